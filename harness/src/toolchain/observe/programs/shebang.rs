//! Reads a script's `#!` line as the kernel does.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::base::system::files::read_start;

#[derive(Debug, PartialEq)]
pub struct Shebang {
    pub interpreter: PathBuf,
    /// The whole rest of the line is one argument.
    pub argument: Option<OsString>,
}

impl Shebang {
    pub fn of(script: &Path) -> Option<Self> {
        Self::parse(&read_start(script))
    }

    fn parse(start: &[u8]) -> Option<Self> {
        let line = pattern!(
            regex::bytes::Regex,
            r"(?-u)^#![ \t]*([^ \t\n]+)[ \t]*([^\n]*?)[ \t]*(?:\n|$)"
        );
        let (_, [interpreter, argument]) = line.captures(start)?.extract();
        let argument = Some(OsStr::from_bytes(argument).to_owned());
        Some(Self {
            interpreter: OsStr::from_bytes(interpreter).into(),
            argument: argument.filter(|argument| !argument.is_empty()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_line_gives_an_interpreter_and_at_most_one_argument() {
        for (start, expected) in [
            ("#!/bin/sh\necho", Some(("/bin/sh", None))),
            (
                "#! /usr/bin/env  perl -w \n",
                Some(("/usr/bin/env", Some("perl -w"))),
            ),
            ("#!/bin/sh\r\n", Some(("/bin/sh\r", None))),
            ("#!/bin/sh", Some(("/bin/sh", None))),
            ("#!\n/bin/sh", None),
            ("echo", None),
        ] {
            let expected = expected.map(|(interpreter, argument)| Shebang {
                interpreter: interpreter.into(),
                argument: argument.map(OsString::from),
            });
            assert_eq!(Shebang::parse(start.as_bytes()), expected, "{start}");
        }
    }
}
