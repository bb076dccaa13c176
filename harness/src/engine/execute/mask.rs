//! Removes from a case's outputs what is bound to differ: our own paths, stack dumps, and what the
//! configuration calls volatile.

use std::borrow::Cow;
use std::path::Path;

use regex::bytes::{NoExpand, Regex};

use crate::engine::cases::Script;
use crate::toolchain::build::rust::MIRROR;

use crate::base::system::files::text_of;
use crate::base::text::is_binary;
use crate::engine::prepare::Ready;
use crate::project::config::{Config, Mask};

pub struct Masker<'a> {
    /// Each folder with what stands for it, the longest first.
    folders: Vec<(String, &'static str)>,
    scratch: String,
    /// Every target's name, the longest first, if the script puts its own into its commands.
    targets: Vec<&'a str>,
    masks: &'a [Mask],
    is_built_by_cargo: bool,
    /// What comes before the project's path in a mirror of it.
    mirror: Option<Regex>,
}

impl<'a> Masker<'a> {
    pub fn new(config: &'a Config, ready: &Ready<'_>, scratch: &Path, script: &Script) -> Self {
        let places = &ready.places;
        let mut folders = vec![
            (text_of(scratch), "<scratch>"),
            (places.sysroot.clone(), "<sysroot>"),
            (text_of(&config.root), "<root>"),
        ];
        folders.extend(scratch.parent().map(|run| (text_of(run), "<samebits>")));
        folders.extend(places.build.clone().map(|build| (build, "<build>")));
        folders.extend(
            places
                .llvm
                .clone()
                .filter(|_| config.names_llvm())
                .map(|llvm| (llvm, "<llvm>")),
        );
        folders.extend(
            config
                .suites
                .iter()
                .filter(|suite| !suite.folder.starts_with(&config.root))
                .map(|suite| (text_of(&suite.folder), "<suite>")),
        );
        if let Some(old) = &ready.formerly {
            folders.extend([
                (old.root.clone(), "<root>"),
                (old.sysroot.clone(), "<sysroot>"),
            ]);
            folders.extend(old.build.clone().map(|build| (build, "<build>")));
        }
        let mut targets: Vec<&str> = config
            .targets
            .iter()
            .filter(|_| script.names_target)
            .map(|target| target.name.as_str())
            .collect();
        targets.sort_by_key(|name| std::cmp::Reverse(name.len()));
        let builds = places
            .build
            .as_ref()
            .filter(|_| config.cargo().is_some())
            .and_then(|build| Path::new(build).ancestors().nth(2));
        let mirror = builds.and_then(|builds| {
            Regex::new(&format!(
                "{}/{MIRROR}-[0-9a-f]{{16}}",
                regex::escape(&text_of(builds))
            ))
            .ok()
        });
        folders.retain(|(folder, _)| folder.len() > 1);
        folders.sort_by_key(|(folder, _)| std::cmp::Reverse(folder.len()));
        Self {
            folders,
            scratch: text_of(scratch),
            masks: &config.masks,
            targets,
            is_built_by_cargo: config.cargo().is_some(),
            mirror,
        }
    }

    /// For output that is compared. `after_crash` says whether it may hold a stack dump.
    pub fn compared(&self, bytes: Vec<u8>, after_crash: bool) -> Vec<u8> {
        if is_binary(&bytes) {
            return replace_folder(bytes, &self.scratch, &"/".repeat(self.scratch.len()), false);
        }
        let mut text = self.paths(bytes);
        if after_crash {
            text = replace(text, crash_report(), "");
        }
        self.masks
            .iter()
            .fold(text, |text, mask| replace(text, &mask.pattern, &mask.with))
    }

    /// For output that is only shown.
    pub fn paths(&self, bytes: Vec<u8>) -> Vec<u8> {
        let bytes = self
            .mirror
            .iter()
            .fold(bytes, |text, mirror| replace(text, mirror, ""));
        let text = self.folders.iter().fold(bytes, |text, (folder, name)| {
            replace_folder(text, folder, name, true)
        });
        // Rust's runtime names a thread by its id.
        let mut text = replace(
            text,
            pattern!(Regex, r"(?m-u)' \(\d+\) panicked at "),
            "' panicked at ",
        );
        text = replace(
            text,
            pattern!(Regex, r"(?m-u)' \(\d+\) has overflowed its stack"),
            "' has overflowed its stack",
        );
        if self.is_built_by_cargo {
            // A build script's folder is named by the triple and a hash.
            let folder = pattern!(
                Regex,
                r#"(?-u)/(?:[^\s"'`()]*/)?target/[\w.-]+/[\w-]+/build/[\w-]+-[0-9a-f]{16}/out\b"#
            );
            text = replace(text, folder, "<out>");
        }
        // `mktemp` and its like choose names at random.
        replace(
            text,
            pattern!(Regex, r"<scratch>/tmp/[\w.-]+"),
            "<temporary>",
        )
    }

    /// For an argument or a file's name, which must read the same on every target to be paired.
    /// A target without a sysroot has nothing where the others have `<sysroot>`.
    pub fn name(&self, name: &str) -> String {
        let name = self.word(name).replace("<sysroot>", "");
        self.targets
            .iter()
            .fold(name, |name, target| name.replace(target, "<target>"))
    }

    pub fn word(&self, word: &str) -> String {
        String::from_utf8_lossy(&self.compared(word.as_bytes().to_vec(), false)).into_owned()
    }
}

/// What LLVM's signal handler, QEMU and the shell print about a crash.
fn crash_report() -> &'static Regex {
    pattern!(
        Regex,
        r"(?m-u)(PLEASE submit a bug report.*|^Stack dump.*(\n\d+\.\t.*|\n\d+ +\S+ +0x[0-9a-f]{8,}.*)*|^ *#\d+ 0x[0-9a-f]{8,} .*|qemu: uncaught target signal.*|^<scratch>/script: line \d+: +\d+ .*(\n +\d+ .*\| .*)*|^error: (Aborted|Segmentation fault|Bus error|Illegal instruction).*)\n?"
    )
}

fn replace(text: Vec<u8>, pattern: &Regex, with: &str) -> Vec<u8> {
    match pattern.replace_all(&text, NoExpand(with.as_bytes())) {
        Cow::Owned(changed) => changed,
        Cow::Borrowed(_) => text,
    }
}

/// With `whole`, `/src` is left alone in `/srcs` and `/usr/src`.
fn replace_folder(text: Vec<u8>, folder: &str, with: &str, whole: bool) -> Vec<u8> {
    let continues_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let mut masked = Vec::new();
    let mut done = 0;
    for start in memchr::memmem::find_iter(&text, folder) {
        let end = start + folder.len();
        let word_before = text[..start]
            .iter()
            .rev()
            .take(255)
            .find(|byte| !continues_name(byte) && **byte != b'.');
        let is_inside_path =
            word_before == Some(&b'/') && text[..start].last().is_some_and(continues_name);
        if !whole || !(is_inside_path || text.get(end).is_some_and(continues_name)) {
            masked.extend(&text[done..start]);
            masked.extend(with.as_bytes());
            done = end;
        }
    }
    if done == 0 {
        return text;
    }
    masked.extend(&text[done..]);
    masked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_folder_itself_is_masked() {
        let text = b"/src/a -I/src file:///src/b /srcs /usr/src/c \"/src\"".to_vec();
        let masked = replace_folder(text, "/src", "<root>", true);
        assert_eq!(
            String::from_utf8_lossy(&masked),
            "<root>/a -I<root> file://<root>/b /srcs /usr/src/c \"<root>\""
        );
    }
}
