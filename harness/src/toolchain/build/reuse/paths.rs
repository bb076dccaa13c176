//! Turns the checkout's paths in a compiler's arguments into paths through its link, and turns
//! them back in what the compiler writes for people and for make.

use std::path::Path;

use memchr::memmem;
use serde::{Deserialize, Serialize};

use crate::toolchain::build::checkout::Alias;

/// Options whose value names an output. It reaches neither the code nor ccache's key.
const OUTPUT_OPTIONS: [&str; 5] = ["-o", "-MF", "-MT", "-MQ", "-Wp,-M"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Paths {
    pub checkout: Alias,
    /// It may lie inside the checkout, and is no part of it.
    pub cache: String,
}

impl Paths {
    /// `None` if the code may depend on the checkout's true path. It may take that off `__FILE__`,
    /// for example, so its arguments have to stay as they are.
    pub fn through_link(&self, words: &[String], compiler: &Path) -> Option<Vec<String>> {
        let mut linked = Vec::new();
        let mut has_system_headers = false;
        let mut previous = "";
        for word in words {
            let is_output = OUTPUT_OPTIONS.contains(&previous)
                || OUTPUT_OPTIONS.iter().any(|start| word.starts_with(start));
            if is_output {
                linked.push(word.clone());
            } else if let Some((option, path)) = split_path(word)
                && let Some(path) = self.in_link(path)
            {
                let is_for_system = pattern!("^(-isystem|-idirafter|--sysroot)");
                has_system_headers |= [previous, option].iter().any(|o| is_for_system.is_match(o));
                linked.push(format!("{option}{path}"));
            } else if self.may_depend_on_path(word) {
                return None;
            } else {
                linked.push(word.clone());
            }
            previous = word;
        }
        // GCC would resolve the link in the paths of those headers.
        let is_gcc = pattern!(r"g(cc|\+\+)(-[\d.]+)?$").is_match(&compiler.to_string_lossy())
            && !compiler.to_string_lossy().contains("clang");
        if has_system_headers && is_gcc {
            linked.push("-fno-canonical-system-headers".to_owned());
        }
        Some(linked)
    }

    /// `None` unless `path` is in the checkout.
    pub fn in_link(&self, path: &str) -> Option<String> {
        if below(path, &self.cache).is_some() && below(&self.checkout.folder, &self.cache).is_none()
        {
            return None;
        }
        let rest = below(path, &self.checkout.folder)?;
        Some(format!("{}{rest}", self.checkout.link))
    }

    fn may_depend_on_path(&self, word: &str) -> bool {
        let Alias { link, folder } = &self.checkout;
        if let Some(map) = pattern!(r"^-f\w+-prefix-map=([^=]*)=").captures(word) {
            return folder.starts_with(&map[1]) || link.starts_with(&map[1]);
        }
        // As in `__FILE__ + SOURCE_PATH_SIZE`.
        let is_length =
            pattern!(r"^-D\w*(PATH|DIR|ROOT|FILE|SOURCE|SRC)\w*(SIZE|LEN|OFFSET)\w*=\d");
        let word = word.replace(&format!("{}/", self.cache), "");
        let continues_name = |rest: &str| pattern!(r"^[\w.-]").is_match(rest);
        word.starts_with('@')
            || is_length.is_match(&word)
            || word.split(folder).skip(1).any(|rest| !continues_name(rest))
    }

    pub fn restore_in_messages(&self, text: &[u8]) -> Vec<u8> {
        replace(text, &self.checkout.link, &self.checkout.folder)
    }

    pub fn restore_in_rules(&self, rules: &[u8]) -> Vec<u8> {
        let escape = |path: &str| {
            path.replace(' ', r"\ ")
                .replace('#', r"\#")
                .replace('$', "$$")
        };
        let Alias { link, folder } = &self.checkout;
        replace(rules, &escape(link), &escape(folder))
    }
}

/// The option and the absolute path of a word that names a source, or a folder of them.
fn split_path(word: &str) -> Option<(&str, &str)> {
    let parts = pattern!(
        r"^(|-I|-i(?:system|quote|dirafter|nclude|macros)|--sysroot=|-f\w+-prefix-map=)(/.*)"
    );
    let (_, [option, path]) = parts.captures(word)?.extract();
    Some((option, path))
}

/// What follows `folder` in `path`. In a prefix map, `=` ends the path.
fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    (rest.is_empty() || rest.starts_with(['/', '='])).then_some(rest)
}

fn replace(text: &[u8], old: &str, new: &str) -> Vec<u8> {
    let mut replaced = Vec::new();
    let mut copied = 0;
    for start in memmem::find_iter(text, old) {
        replaced.extend(&text[copied..start]);
        replaced.extend(new.as_bytes());
        copied = start + old.len();
    }
    replaced.extend(&text[copied..]);
    replaced
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(link: &str, folder: &str) -> Paths {
        let (link, folder) = (link.into(), folder.into());
        Paths {
            checkout: Alias { link, folder },
            cache: "/w/p/cache".into(),
        }
    }

    #[test]
    fn sources_go_through_the_link_unless_the_code_may_know_their_path() {
        let same = "-I/w/p2 -I/w/p/cache/b -DB=/w/p/cache/b -o /w/p/a.o -MF/w/p/a.d a.c -DSIZE=4";
        for (compiler, line, expected) in [
            ("g++", same, Some(same)),
            (
                "g++",
                "-I/w/p -I /w/p/i /w/p/a.c",
                Some("-I/L -I /L/i /L/a.c"),
            ),
            ("clang++", "-isystem /w/p/i", Some("-isystem /L/i")),
            (
                "s390x-linux-gnu-gcc-12",
                "-isystem /w/p/i",
                Some("-isystem /L/i -fno-canonical-system-headers"),
            ),
            (
                "gcc",
                "-ffile-prefix-map=/w/p=. -fdebug-prefix-map=/x=y",
                Some("-ffile-prefix-map=/L=. -fdebug-prefix-map=/x=y"),
            ),
            ("gcc", "-fmacro-prefix-map=/w/= /w/p/a.c", None),
            ("gcc", "-DROOT=\"/w/p\" /w/p/a.c", None),
            ("gcc", "-DSOURCE_PATH_SIZE=5 /w/p/a.c", None),
            ("gcc", "-fprofile-use=/w/p/data /w/p/a.c", None),
            ("gcc", "@flags /w/p/a.c", None),
        ] {
            let words = Vec::from_iter(line.split(' ').map(str::to_owned));
            let linked = paths("/L", "/w/p").through_link(&words, Path::new(compiler));
            assert_eq!(linked.map(|words| words.join(" ")).as_deref(), expected);
        }
    }

    #[test]
    fn rules_get_the_true_path_as_make_spells_it() {
        let rules = paths("/my cache/L", "/#1 $x").restore_in_rules(br"a.o: /my\ cache/L/a.c b.h");
        assert_eq!(rules, br"a.o: /\#1\ $$x/a.c b.h");
    }
}
