//! Divides a compiler's command into steps that ccache can keep, which compile one file each, and
//! the link that is left.

use std::path::{Path, PathBuf};

use crate::base::system::files::text_of;

/// Options for compiling whose value may be the next word.
const WITH_VALUE: [&str; 8] = [
    "-D",
    "-U",
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-include",
    "-imacros",
];

pub struct Steps {
    pub compiles: Vec<Vec<String>>,
    pub link: Option<Vec<String>>,
}

impl Steps {
    /// `None` if `words` compile nothing, or cannot safely be kept. Objects that are only there to
    /// be linked go into `scratch`.
    pub fn of(words: &[String], scratch: &Path) -> Option<Self> {
        // Standard input can be read only once, and another machine has another processor.
        let cannot_be_kept = pattern!(r"^(-|/dev/stdin|-E|-S|-MM?|-fsyntax-only|-m\w+=native.*)$");
        if words.iter().any(|word| cannot_be_kept.is_match(word)) {
            return None;
        }
        let has = |option: &str| words.iter().any(|word| word == option);
        if has("-c") && words.iter().filter(|word| is_source(word)).count() == 1 {
            return Some(Self {
                compiles: vec![words.to_vec()],
                link: None,
            });
        }
        let roles = roles(words)?;
        let mut compiles = Vec::new();
        let mut link = Vec::new();
        for (index, (word, role)) in words.iter().zip(&roles).enumerate() {
            if *role != Role::Source {
                link.push(word.clone());
                continue;
            }
            let options = words.iter().zip(&roles);
            let options = options.filter(|(_, role)| **role == Role::Option);
            let mut compile = Vec::from_iter(options.map(|(word, _)| word.clone()));
            compile.push(word.clone());
            if !has("-c") {
                let object = text_of(&scratch.join(format!("{index}.o")));
                compile.extend(["-c".to_owned(), "-o".to_owned(), object.clone()]);
                link.push(object);
            }
            compiles.push(compile);
        }
        if compiles.is_empty() || (has("-c") && roles.contains(&Role::ForLink)) {
            return None;
        }
        Some(Self {
            compiles,
            link: (!has("-c")).then_some(link),
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Source,
    /// It goes to every step.
    Option,
    ForLink,
}

/// `None` if one of `words` is not known to mean the same when the command is divided. Many options
/// write files that are named after the output.
fn roles(words: &[String]) -> Option<Vec<Role>> {
    let for_link = pattern!(concat!(
        r"^(-[olL].*|-Wl,.*|-fuse-ld=.*|-shared|-static.*|-rdynamic|-(no-)?pie|-s",
        r"|[^-@].*\.(o|a|so[.\d]*))$"
    ));
    let option = pattern!(concat!(
        r"^(-[DUIOfm].+|-W[^,]*|-g(gdb|dwarf-|line-tables-only)?\d?|-i(system|quote|dirafter).+",
        r"|-std=.+|--(sysroot|target)=.+|-pthread|-pedantic.*|-pipe|-w|-c)$"
    ));
    let names_output = pattern!(r"^-f.*(prof|coverage|dump|stack-usage|lto|record|trace|-info)");
    let mut roles = Vec::new();
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        let role = if WITH_VALUE.contains(&word) {
            Role::Option
        } else if for_link.is_match(word) {
            Role::ForLink
        } else if is_source(word) {
            Role::Source
        } else if option.is_match(word) && !names_output.is_match(word) {
            Role::Option
        } else {
            return None;
        };
        roles.push(role);
        if WITH_VALUE.contains(&word) || ["-o", "-l", "-L"].contains(&word) {
            words.next()?;
            roles.push(role);
        }
    }
    Some(roles)
}

fn is_source(word: &str) -> bool {
    pattern!(r"^[^-@].*\.(c|cc|cpp|cxx|c\+\+|C|S)$").is_match(word)
}

/// What a command that compiles one file writes.
pub struct Outputs {
    pub object: PathBuf,
    /// The rules for make that list the headers.
    pub dependencies: Option<PathBuf>,
}

pub fn outputs(words: &[String]) -> Option<Outputs> {
    let value_of = |option: &str| {
        let position = words.iter().rposition(|word| word.starts_with(option))?;
        match &words[position][option.len()..] {
            "" => words.get(position + 1).map(PathBuf::from),
            joined => Some(PathBuf::from(joined.split(",-").next()?)),
        }
    };
    let source = Path::new(words.iter().find(|word| is_source(word))?);
    let by_default = Path::new(source.file_name()?).with_extension("o");
    let object = value_of("-o").unwrap_or(by_default);
    let mut dependencies = ["-MF", "-Wp,-MD,", "-Wp,-MMD,"]
        .into_iter()
        .find_map(value_of);
    if words.iter().any(|word| word == "-MD" || word == "-MMD") {
        dependencies.get_or_insert(object.with_extension("d"));
    }
    Some(Outputs {
        object,
        dependencies,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(str::to_owned).collect()
    }

    #[test]
    fn a_command_is_divided_only_if_every_word_is_known() {
        for (line, expected) in [
            ("-MD -unknown -c a.c -o a.o", "-MD -unknown -c a.c -o a.o"),
            ("-c -O2 a.c b.c", "-c -O2 a.c; -c -O2 b.c"),
            (
                "-g -I i a.c b.o -lm -o t -Wall",
                "-g -I i -Wall a.c -c -o s/3.o; -g -I i s/3.o b.o -lm -o t -Wall",
            ),
            ("a.o b.o -o t", ""),
            ("-c a.c b.c -o t", ""),
            ("-MD a.c -o t", ""),
            ("-x c++ a.c -o t", ""),
            ("-gsplit-dwarf a.c -o t", ""),
            ("-fprofile-arcs a.c -o t", ""),
            ("-c -xc - -o a.o", ""),
            ("-c -march=native a.c", ""),
            ("-c -E a.c", ""),
            ("--version", ""),
        ] {
            let mut commands = Vec::new();
            if let Some(steps) = Steps::of(&words(line), Path::new("s")) {
                commands.extend(
                    steps
                        .compiles
                        .iter()
                        .chain(&steps.link)
                        .map(|c| c.join(" ")),
                );
            }
            assert_eq!(commands.join("; "), expected, "{line}");
        }
    }

    #[test]
    fn the_object_and_its_rules_are_found() {
        for (line, object, dependencies) in [
            ("-c s/a.c", "a.o", None),
            ("-MMD -c a.c -ob/c.o", "b/c.o", Some("b/c.d")),
            ("-MD -MF r -c a.c -o c.o", "c.o", Some("r")),
            ("-Wp,-MD,r -c a.c", "a.o", Some("r")),
        ] {
            let outputs = outputs(&words(line)).unwrap();
            assert_eq!(outputs.object, Path::new(object));
            assert_eq!(outputs.dependencies.as_deref(), dependencies.map(Path::new));
        }
    }
}
