//! Reads from a C or C++ compiler's command line which files it compiles, links and writes.

use std::fs;
use std::path::{Path, PathBuf};

/// Options whose value is the next word, and is a file that is neither compiled nor linked.
const OPTIONS_WITH_FILES: [&str; 7] = [
    "-include",
    "-imacros",
    "-MF",
    "-MT",
    "-MQ",
    "-soname",
    "-include-pch",
];
/// With one of these the compiler makes no machine code.
const WITHOUT_CODE: [&str; 4] = ["-E", "-M", "-MM", "-fsyntax-only"];
/// A response file may name another, and even itself.
const DEEPEST_RESPONSE_FILE: usize = 8;

/// Whether `path` is C, C++ or assembly, or a header.
pub fn is_source(path: &Path) -> bool {
    pattern!(r"(?i)\.(c|cc|cp|cpp|cxx|c\+\+|s|i|ii|m|mm|h|hh|hpp|hxx|inc|def)$")
        .is_match(&path.to_string_lossy())
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Files {
    pub sources: Vec<PathBuf>,
    /// Whatever else is named, which for a link includes objects and archives.
    pub inputs: Vec<PathBuf>,
    pub outputs: Vec<PathBuf>,
}

/// `words` with each `@FILE` replaced by the words in that file.
pub fn expand(words: Vec<String>) -> Vec<String> {
    expand_to_depth(words, DEEPEST_RESPONSE_FILE)
}

fn expand_to_depth(words: Vec<String>, depth: usize) -> Vec<String> {
    let mut expanded = Vec::new();
    for word in words {
        let file = word.strip_prefix('@').or(word.strip_prefix("-Wl,@"));
        match file.and_then(|file| shlex::split(&fs::read_to_string(file).ok()?)) {
            Some(inner) if depth > 0 => expanded.extend(expand_to_depth(inner, depth - 1)),
            _ => expanded.push(word),
        }
    }
    expanded
}

/// `exists` says whether there is a file at a path.
pub fn files(arguments: &[String], exists: impl Fn(&Path) -> bool) -> Files {
    let has = |option: &str| arguments.iter().any(|word| word == option);
    let mut files = Files::default();
    if WITHOUT_CODE.into_iter().any(has) {
        return files;
    }
    let mut folders = Vec::new();
    let mut libraries = Vec::new();
    let mut words = arguments
        .iter()
        .flat_map(|word| match word.strip_prefix("-Wl,") {
            Some(for_linker) => for_linker.split(',').collect(),
            None => vec![word.as_str()],
        });
    while let Some(word) = words.next() {
        let mut value_of = |option: &str| match word.strip_prefix(option)? {
            "" => words.next(),
            joined => Some(joined),
        };
        if let Some(output) = value_of("-o") {
            files.outputs = vec![output.into()];
        } else if let Some(folder) = value_of("-L") {
            folders.push(Path::new(folder));
        } else if let Some(library) = value_of("-l") {
            libraries.push(library);
        } else if OPTIONS_WITH_FILES.contains(&word) {
            words.next();
        } else if is_source(Path::new(word)) && !word.starts_with('-') {
            files.sources.push(word.into());
        } else if exists(Path::new(word)) {
            files.inputs.push(word.into());
        }
    }

    let is_static = arguments
        .iter()
        .any(|word| pattern!(r"^-static(-pie)?$|-Bstatic").is_match(word));
    for library in libraries {
        let names = match library.strip_prefix(':') {
            Some(name) => vec![name.to_owned()],
            None if is_static => vec![format!("lib{library}.a")],
            None => vec![format!("lib{library}.so"), format!("lib{library}.a")],
        };
        let mut paths = folders
            .iter()
            .flat_map(|folder| names.iter().map(|name| folder.join(name)));
        files.inputs.extend(paths.find(|path| exists(path)));
    }
    if files.outputs.is_empty() && (has("-c") || has("-S")) {
        let ending = if has("-S") { "s" } else { "o" };
        let object = |source: &PathBuf| Some(Path::new(source.file_name()?).with_extension(ending));
        files.outputs = files.sources.iter().filter_map(object).collect();
    } else if files.outputs.is_empty() && !(files.sources.is_empty() && files.inputs.is_empty()) {
        files.outputs.push("a.out".into());
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_inputs_and_outputs_are_told_apart() {
        let existing = ["a.o", "x/libs.a", "x/libd.a", "x/libd.so", "a.d"];
        let exists = |path: &Path| existing.iter().any(|name| path == Path::new(name));
        let paths = |names: &str| names.split_whitespace().map(PathBuf::from).collect();
        for (line, sources, inputs, outputs) in [
            ("-c s/a.c b.cpp", "s/a.c b.cpp", "", "a.o b.o"),
            (
                "-MF a.d -MT a.o -include p.h -c a.c -oq.o",
                "a.c",
                "",
                "q.o",
            ),
            ("m.c a.o", "m.c", "a.o", "a.out"),
            (
                "a.o -ls -L x -ld -lm -o t",
                "",
                "a.o x/libs.a x/libd.so",
                "t",
            ),
            ("-static -Lx -ld -o t", "", "x/libd.a", "t"),
            ("-Lx -l:libd.a -o t", "", "x/libd.a", "t"),
            ("-Wl,--whole-archive,x/libs.a -o t", "", "x/libs.a", "t"),
            ("-S s/a.c", "s/a.c", "", "a.s"),
            ("-E a.c -o a.i", "", "", ""),
            ("--version", "", "", ""),
        ] {
            let expected = Files {
                sources: paths(sources),
                inputs: paths(inputs),
                outputs: paths(outputs),
            };
            assert_eq!(
                files(&shlex::split(line).unwrap(), exists),
                expected,
                "{line}"
            );
        }
    }
}
