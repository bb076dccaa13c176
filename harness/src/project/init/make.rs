//! Guesses from a Makefile's text which programs it links, so that `samebits init` can propose them
//! as the programs to test.

use super::files::Files;
use super::outline::{Outline, Program};

const PHONY_TARGETS: [&str; 3] = ["all", "test", "check"];

/// `None` if the project has no Makefile.
pub fn read(files: &Files) -> Option<Outline> {
    let (_, makefile) = files.texts(pattern!(r"^(GNUm|M|m)akefile$")).next()?;
    Some(Outline {
        programs: linked_programs(&makefile),
        ..Outline::default()
    })
}

fn linked_programs(makefile: &str) -> Vec<Program> {
    // A rule whose target has no suffix, and whose recipe calls a compiler with `-o`.
    let link_rule = pattern!(
        r"(?m)^(?:[\w./-]*/)?([\w+-]+) *:(?:[^=\n].*)?\n(?:\t.*\n)*?\t.*\$[({](?:CC|CXX|LINK\.\w+)[)}].*-o\b"
    );
    link_rule
        .captures_iter(&expand_variables(makefile))
        .filter(|rule| !PHONY_TARGETS.contains(&&rule[1]))
        .map(|rule| Program {
            name: rule[1].to_owned(),
            is_optional: false,
        })
        .collect()
}

/// Expands the variables whose value is one word, except `CC` and `CXX`, which mark a link rule.
fn expand_variables(makefile: &str) -> String {
    let mut expanded = makefile.to_owned();
    for assignment in pattern!(r"(?m)^(\w+) *[:?]?= *(\S+)\s*$").captures_iter(makefile) {
        let (_, [name, value]) = assignment.extract();
        if !matches!(name, "CC" | "CXX") {
            expanded = expanded.replace(&format!("$({name})"), value);
        }
    }
    expanded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_the_target_of_a_rule_that_links() {
        for (makefile, expected) in [
            ("acme: a.o\n\t$(CC) a.o -o $@\n", &["acme"][..]),
            (
                "CXX = g++\nOUT := bin/acme\n$(OUT): a.o\n\techo\n\t$(CXX) -o $@\n",
                &["acme"],
            ),
            ("a.o: a.c\n\t$(CC) -c -o $@\n", &[]),
            ("all: a.c\n\t$(CC) a.c -o acme\n", &[]),
            ("clean:\n\trm -f acme\n", &[]),
        ] {
            let programs = linked_programs(makefile);
            let names: Vec<&str> = programs
                .iter()
                .map(|program| program.name.as_str())
                .collect();
            assert_eq!(names, expected, "{makefile}");
        }
    }
}
