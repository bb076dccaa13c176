//! The values of `{target}`, `{sysroot}`, `{llvm}` and `{build}` for one target. The user writes
//! these placeholders in the configuration's paths and commands, so that one text serves every
//! target.

use std::path::Path;

use regex::Captures;

use crate::base::system::files::text_of;
use crate::toolchain::provision::sysroot::Sysroot;

#[derive(Clone)]
pub struct Places {
    /// The target's name.
    pub target: String,
    /// Empty for the host's own root, so that `{sysroot}/usr` reads `/usr`.
    pub sysroot: String,
    /// The prefix of the target's LLVM, if it has one.
    pub llvm: Option<String>,
    /// The project's build folder, if there is one.
    pub build: Option<String>,
}

impl Places {
    pub fn new(target: &str, sysroot: &Sysroot, build: Option<&Path>) -> Self {
        Self {
            target: target.to_owned(),
            sysroot: text_of(&sysroot.root).trim_end_matches('/').to_owned(),
            llvm: sysroot.llvm_with("bin").as_deref().map(text_of),
            build: build.map(text_of),
        }
    }

    /// The value of the placeholder `{name}`.
    pub fn get(&self, name: &str) -> Option<&str> {
        match name {
            "target" => Some(&self.target),
            "sysroot" => Some(&self.sysroot),
            "llvm" => self.llvm.as_deref(),
            "build" => self.build.as_deref(),
            _ => None,
        }
    }

    /// `text` with placeholders for the folders, so that it reads the same for every target.
    pub fn abbreviate(&self, text: &str) -> String {
        let mut text = text.to_owned();
        // `llvm` comes before `sysroot`, which may contain it.
        for name in ["build", "llvm", "sysroot"] {
            let Some(path) = self.get(name) else {
                continue;
            };
            // The host's own LLVM is the same folder for every target.
            let is_hosts_llvm = name == "llvm" && path.starts_with("/usr/");
            if !path.is_empty() && !is_hosts_llvm {
                text = text.replace(path, &format!("{{{name}}}"));
            }
        }
        text
    }

    /// Replaces the placeholders in text that no shell will read. Other braced words stay.
    pub fn fill(&self, text: &str) -> String {
        let value = |found: &Captures<'_>| self.get(&found[1]).unwrap_or(&found[0]).to_owned();
        pattern!(r"\{(\w+)\}").replace_all(text, value).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn places(sysroot: &str, llvm: &str) -> Places {
        Places {
            target: "s390x".into(),
            sysroot: sysroot.into(),
            llvm: Some(llvm.into()),
            build: None,
        }
    }

    #[test]
    fn folders_that_differ_between_targets_become_placeholders() {
        for (places, text, expected) in [
            (
                places("/s", "/s/llvm"),
                "/s/llvm/a /s/b",
                "{llvm}/a {sysroot}/b",
            ),
            (places("", "/usr/llvm"), "/usr/llvm/a", "/usr/llvm/a"),
        ] {
            assert_eq!(places.abbreviate(text), expected);
        }
    }

    #[test]
    fn a_placeholder_without_a_value_stays() {
        let filled = places("", "/l").fill("{sysroot}/usr {target} {build} {input}");
        assert_eq!(filled, "/usr s390x {build} {input}");
    }
}
