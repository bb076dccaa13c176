//! Reads what a program, or its runtime, printed as it went down.

use crate::base::text::shorten;
use crate::model::failure::Reason;
use crate::model::location::Location;

const LONGEST_TEXT: usize = 200;
/// An assertion's message comes last, after the condition.
const LONGEST_ASSERTION: usize = 500;

/// A failed `assert` or an `llvm_unreachable`, which name their own line.
pub struct Assertion<'a> {
    /// The file is as the compiler was given it.
    pub location: Location,
    /// As the C++ compiler spells it.
    pub function: Option<&'a str>,
}

/// The program's own last words, or else those of the runtime, whose heap checks may also fail
/// while a crash is being reported.
pub fn reason(stderr: &str) -> Option<Reason> {
    if let Some(found) = own_words(stderr) {
        let text = found.as_str().trim();
        return Some(
            if text.starts_with("Assertion") || text.starts_with("UNREACHABLE") {
                Reason::Assertion {
                    text: shorten(text, LONGEST_ASSERTION),
                    printed_at: assertion(stderr).map(|assertion| assertion.location),
                }
            } else {
                Reason::Fatal(shorten(text, LONGEST_TEXT))
            },
        );
    }
    let of_runtime = pattern!(concat!(
        r"(?m)^(?:(?:[mc]alloc|realloc|free|m\w+_chunk|malloc_\w+|_?int_\w+|tcache_\w+)\(\): .*",
        r"|double free or corruption.*|corrupted (?:size vs|double-linked list).*",
        r"|\*\*\* .* \*\*\*: terminated|Fatal glibc error: .*",
        r"|fatal runtime error: .*|memory allocation of \d+ bytes failed)",
    ));
    let first = of_runtime.find(stderr)?;
    Some(Reason::Runtime(shorten(
        first.as_str().trim(),
        LONGEST_TEXT,
    )))
}

fn own_words(stderr: &str) -> Option<regex::Match<'_>> {
    let words = pattern!(concat!(
        r"(?m)Assertion [`'].*' failed|Assertion failed: .*|^LLVM ERROR: .*|UNREACHABLE executed.*",
        r"|^ +what\(\): .*|^terminate called.*|panicked at .*|ERROR: [A-Za-z]+Sanitizer: [\w-]+",
    ));
    words.find_iter(stderr).last()
}

/// The assertion with which the program ended, if it named its line.
pub fn assertion(stderr: &str) -> Option<Assertion<'_>> {
    let words = own_words(stderr)?;
    let start = stderr[..words.start()].rfind('\n').map_or(0, |end| end + 1);
    let line = &stderr[start..words.end()];
    let forms = [
        // glibc puts the program's name first, and libstdc++ does not.
        pattern!(
            r"^(?:.*?: )??(?<file>[^:]+):(?<line>\d+): (?:(?<function>.*?): )??Assertion [`']"
        ),
        // musl.
        pattern!(r"^Assertion failed: .* \((?<file>[^:]+): (?<function>.+): (?<line>\d+)\)$"),
        pattern!(r"^UNREACHABLE executed at (?<file>.+):(?<line>\d+)!"),
    ];
    let found = forms.iter().find_map(|form| form.captures(line))?;
    Some(Assertion {
        location: Location {
            file: found["file"].trim().to_owned(),
            line: found["line"].parse().ok()?,
        },
        function: found.name("function").map(|function| function.as_str()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_assertion_names_its_line_and_function() {
        for (stderr, place, function) in [
            (
                "a\nopt: /my src/a.cpp:12: void ns::tile(int): Assertion `n && \"b.c:3: x\"' failed.\nStack dump:",
                "/my src/a.cpp:12",
                Some("void ns::tile(int)"),
            ),
            ("tool: a.c:5: Assertion `n' failed.", "a.c:5", None),
            (
                "/usr/include/c++/12/array:208: T& at(size_t): Assertion '__n < N' failed.",
                "/usr/include/c++/12/array:208",
                Some("T& at(size_t)"),
            ),
            (
                "Assertion failed: f(n) (a.c: main: 7)",
                "a.c:7",
                Some("main"),
            ),
            (
                "no\nUNREACHABLE executed at lib/A.cpp:9!",
                "lib/A.cpp:9",
                None,
            ),
        ] {
            let found = assertion(stderr).expect(stderr);
            assert_eq!(found.location.to_string(), place);
            assert_eq!(found.function, function);
        }
        assert!(assertion("a.c:1: f: Assertion `n' failed.\nLLVM ERROR: later").is_none());
    }

    #[test]
    fn the_runtimes_last_words_are_kept() {
        for words in [
            "realloc(): invalid old size",
            "free(): double free detected in tcache 2",
            "munmap_chunk(): invalid pointer",
            "double free or corruption (out)",
            "corrupted size vs. prev_size",
            "*** stack smashing detected ***: terminated",
            "fatal runtime error: stack overflow",
        ] {
            let stderr = format!("a\n{words}\nStack dump:\nmalloc(): corrupted top size\n");
            assert_eq!(reason(&stderr), Some(Reason::Runtime(words.into())));
        }
        assert_eq!(reason("note: in free(): unused\nparse(): done"), None);
    }
}
