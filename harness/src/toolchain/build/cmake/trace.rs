//! Reads from CMake's trace which files a project read or looked for while it was configured. CMake
//! does not count those among its inputs, so it would not configure again when they change.

use std::collections::BTreeSet;
use std::io::BufRead;
use std::path::{Path, PathBuf};

use serde::Deserialize;

pub const FILE: &str = "trace.jsonl";

/// CMake's arguments for writing a trace to `file`.
pub fn arguments(file: &Path) -> [String; 3] {
    [
        "--trace-expand".into(),
        "--trace-format=json-v1".into(),
        format!("--trace-redirect={}", file.display()),
    ]
}

#[derive(Deserialize)]
struct Command {
    cmd: String,
    args: Vec<String>,
    file: PathBuf,
    /// 1 for a command that is directly in a CMakeLists.txt.
    frame: u32,
}

#[derive(Default)]
pub struct Consulted {
    /// Without those that the project wrote itself.
    pub read: BTreeSet<PathBuf>,
    /// Paths, which may have wildcards.
    pub searched: BTreeSet<PathBuf>,
}

pub fn consulted(trace: impl BufRead) -> Consulted {
    let mut found = Consulted::default();
    let mut written = BTreeSet::new();
    let mut folder = PathBuf::new();
    for line in trace.split(b'\n').map_while(Result::ok) {
        let Ok(command) = serde_json::from_slice::<Command>(&line) else {
            continue;
        };
        if command.frame == 1 && command.file.ends_with("CMakeLists.txt") {
            folder = command.file.with_file_name("");
        }
        let args: Vec<&str> = command
            .args
            .iter()
            .flat_map(|list| list.split(';'))
            .collect();
        match (command.cmd.to_lowercase().as_str(), args.as_slice()) {
            (
                "file",
                [
                    "READ" | "STRINGS" | "MD5" | "SHA1" | "SHA256" | "SHA512",
                    file,
                    ..,
                ],
            )
            | ("file", ["COPY_FILE", file, ..]) => {
                found.read.insert(folder.join(file));
            }
            ("file", ["WRITE" | "APPEND", file, ..]) => {
                written.insert(folder.join(file));
            }
            ("file", ["GLOB", _, rest @ ..]) => found.searched.extend(patterns(&folder, rest)),
            ("file", ["GLOB_RECURSE", _, rest @ ..]) => {
                for pattern in patterns(&folder, rest) {
                    let name = pattern.file_name().unwrap_or_default();
                    found
                        .searched
                        .insert(pattern.with_file_name("**").join(name));
                }
            }
            ("aux_source_directory", [sources, ..]) => {
                found.searched.insert(folder.join(sources).join("*.[cC]*"));
            }
            ("include", [file, "OPTIONAL", ..]) => {
                found.searched.insert(folder.join(file));
            }
            ("if" | "elseif", words) => {
                let tests = words.windows(2).filter(|pair| pair[0] == "EXISTS");
                found
                    .searched
                    .extend(tests.map(|pair| folder.join(pair[1])));
            }
            _ => {}
        }
    }
    found.read.retain(|file| !written.contains(file));
    found
}

/// The patterns among the arguments that follow the variable in `file(GLOB)`.
fn patterns(folder: &Path, args: &[&str]) -> Vec<PathBuf> {
    let mut patterns = Vec::new();
    let mut args = args.iter();
    while let Some(arg) = args.next() {
        match *arg {
            "LIST_DIRECTORIES" | "RELATIVE" => {
                args.next();
            }
            "FOLLOW_SYMLINKS" | "CONFIGURE_DEPENDS" | "" => {}
            pattern => patterns.push(folder.join(pattern)),
        }
    }
    patterns
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn paths_are_relative_to_the_folder_that_is_being_configured() {
        let paths = |names: &str| names.split_whitespace().map(PathBuf::from).collect();
        for (commands, read, searched) in [
            ("FILE STRINGS a.txt A", "/p/sub/a.txt", ""),
            ("file WRITE a.txt x, file READ a.txt A", "", ""),
            (
                "file GLOB S RELATIVE /p *.c;/q/*.h",
                "",
                "/p/sub/*.c /q/*.h",
            ),
            ("file GLOB_RECURSE S src/*.c", "", "/p/sub/src/**/*.c"),
            (
                "if NOT EXISTS /p/x, include y OPTIONAL",
                "",
                "/p/x /p/sub/y",
            ),
        ] {
            let call = json!({"cmd": "f", "args": [], "file": "/p/sub/CMakeLists.txt", "frame": 1});
            let mut trace = format!("{{\"version\":{{}}}}\n{call}\n");
            for command in commands.split(", ") {
                let words: Vec<_> = command.split(' ').collect();
                let line =
                    json!({"cmd": words[0], "args": words[1..], "file": "/p/f.cmake", "frame": 2});
                trace += &format!("{line}\n");
            }
            let found = consulted(trace.as_bytes());
            assert_eq!(found.read, paths(read), "{commands}");
            assert_eq!(found.searched, paths(searched), "{commands}");
        }
    }
}
