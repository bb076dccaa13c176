//! Masks what is bound to differ in a case's outputs: samebits's own paths, crash reports, and the
//! patterns that the configuration lists.
//!
//! To mask is to replace by a fixed placeholder, as in `<scratch>/work/a.mlir`, or to remove.
//! Outputs are compared byte for byte across targets, so otherwise those would count as
//! differences.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::path::Path;

use regex::bytes::{NoExpand, Regex};

use super::volatile;
use crate::base::system::files::text_of;
use crate::base::text::is_binary;
use crate::engine::cases::Script;
use crate::engine::prepare::Ready;
use crate::project::config::Config;
use crate::toolchain::build::Alias;
use crate::toolchain::build::rust::MIRROR;
use crate::toolchain::observe::Scene;

const LONGEST_FILE_NAME: usize = 255;

/// What to do with the text that LLVM's signal handler, QEMU and the shell print about a crash.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CrashReports {
    Keep,
    Remove,
}

pub struct Masker<'a> {
    /// Each folder with the placeholder for it, the longest first.
    folders: Vec<(String, &'static str)>,
    /// The paths by which compiled code knows the checkout.
    checkouts: Vec<Alias>,
    case_folder: String,
    /// A private copy has this before its original's path.
    private_folder: String,
    /// If the script's commands hold their target's name: every target's name, the longest first.
    target_names: Vec<&'a str>,
    config: &'a Config,
    /// The name of a tool's file, with the tool's own name, where the file's has the target's in it.
    tool_files: Vec<(String, String)>,
    is_built_by_cargo: bool,
    /// samebits may have Cargo build the project in a mirror, a tree of links in the cache. This
    /// matches what comes before the project's own path there.
    mirror_prefix: Option<Regex>,
}

impl<'a> Masker<'a> {
    pub fn new(config: &'a Config, ready: &Ready<'_>, case_folder: &Path, script: &Script) -> Self {
        let mut target_names = Vec::new();
        if script.names_target {
            target_names.extend(config.targets.iter().map(|target| target.name.as_str()));
            target_names.sort_by_key(|name| Reverse(name.len()));
        }
        let is_built_by_cargo = config.cargo().is_some();
        Self {
            folders: folder_placeholders(config, ready, case_folder),
            checkouts: ready.checkouts().cloned().collect(),
            case_folder: text_of(case_folder),
            private_folder: text_of(&Scene::private_folder(case_folder)),
            target_names,
            config,
            tool_files: files_named_by_target(ready),
            is_built_by_cargo,
            mirror_prefix: match &ready.places.build {
                Some(build) if is_built_by_cargo => mirror_prefix(Path::new(build)),
                _ => None,
            },
        }
    }

    /// Equal for two maskers that do the same.
    pub fn identity(&self) -> serde_json::Value {
        let Self {
            folders,
            checkouts,
            case_folder,
            private_folder,
            target_names,
            config,
            tool_files,
            is_built_by_cargo,
            mirror_prefix,
        } = self;
        let checkouts = checkouts.iter().map(|alias| (&alias.link, &alias.folder));
        let masks = config.masks.iter();
        let masks = masks.map(|mask| (mask.pattern.as_str(), &mask.with));
        serde_json::json!([
            folders,
            Vec::from_iter(checkouts),
            [case_folder, private_folder],
            target_names,
            Vec::from_iter(masks),
            Vec::from_iter(config.targets.iter().map(|target| &target.name)),
            tool_files,
            is_built_by_cargo,
            mirror_prefix.as_ref().map(Regex::as_str),
        ])
    }

    /// Masks output that is compared, and that a golden may hold.
    pub fn compared(&self, bytes: Vec<u8>, crash_reports: CrashReports) -> Vec<u8> {
        self.masked(bytes, crash_reports, Match::PathOrStem)
    }

    /// Whether [`Self::compared`] gives the same for text that is cut between lines. A crash report
    /// has several, and so may a match of the user's pattern.
    pub fn works_by_lines(&self, crash_reports: CrashReports) -> bool {
        crash_reports == CrashReports::Keep
            && self.config.masks.is_empty()
            && self
                .folders
                .iter()
                .all(|(folder, _)| !folder.contains('\n'))
    }

    /// Binary formats have lengths and offsets, so the replacement is just as long.
    pub fn binary(&self, bytes: Vec<u8>) -> Vec<u8> {
        let slashes = "/".repeat(self.case_folder.len());
        replace_folder(bytes, &self.case_folder, &slashes, Match::Anywhere)
    }

    fn masked(&self, bytes: Vec<u8>, crash_reports: CrashReports, project: Match) -> Vec<u8> {
        if is_binary(&bytes) {
            return self.binary(bytes);
        }
        let mut text = self.paths_and_threads(bytes, project);
        if crash_reports == CrashReports::Remove {
            text = replace(text, crash_report(), "");
        }
        for mask in &self.config.masks {
            text = replace(text, &mask.pattern, &mask.with);
        }
        text
    }

    /// Masks standard error. No golden has it, so more can be masked than in other output.
    pub fn stderr(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        if bytes.is_empty() {
            return bytes;
        }
        // Its paths and durations are masked even if a tool has put a stray NUL among them.
        if is_binary(&bytes) {
            bytes = replace(bytes, pattern!(Regex, r"\x00"), r"\0");
        }
        let bytes = self.masked(bytes, CrashReports::Remove, Match::WholePath);
        let mut text = String::new();
        for chunk in bytes.utf8_chunks() {
            text += chunk.valid();
            text += &chunk.invalid().escape_ascii().to_string();
        }
        // A target without a sysroot has no such prefix.
        text = text.replace("<sysroot>", "");
        for (file, tool) in &self.tool_files {
            text = text.replace(file, tool);
        }
        for target in &self.target_names {
            text = text.replace(target, "<target>");
        }
        let path = pattern!(r#"[^\s"'`:,()]*/[^\s"'`:,()]*"#);
        let text = path.replace_all(&text, |path: &regex::Captures<'_>| self.path(&path[0]));
        volatile::mask(&text).into_bytes()
    }

    /// A path without the names of architectures and targets, as in `/usr/lib/s390x-linux-gnu`.
    fn path(&self, path: &str) -> String {
        let triple = pattern!(r"(?-u)\w+-((unknown|pc|ibm)-)?linux-(gnu|musl)\w*");
        let path = triple.replace_all(path, "<triple>");
        let is_target = |name| self.config.targets.iter().any(|target| target.name == name);
        let names = path
            .split('/')
            .map(|name| if is_target(name) { "<target>" } else { name });
        names.collect::<Vec<_>>().join("/")
    }

    /// Masks output that is only shown: just its paths and thread ids.
    pub fn shown(&self, text: Vec<u8>) -> Vec<u8> {
        self.paths_and_threads(text, Match::WholePath)
    }

    /// `project` is the rule for the project's folders. Any other has a path that depends on the
    /// target, so a file that is named after it must be masked too.
    fn paths_and_threads(&self, mut text: Vec<u8>, project: Match) -> Vec<u8> {
        text = replace_folder(text, &self.private_folder, "", Match::Anywhere);
        if let Some(prefix) = &self.mirror_prefix {
            text = replace(text, prefix, "");
        }
        for checkout in &self.checkouts {
            text = replace_folder(text, &checkout.link, &checkout.folder, Match::Anywhere);
        }
        for (folder, placeholder) in &self.folders {
            let rule = match *placeholder {
                "<root>" | "<suite>" => project,
                _ => Match::PathOrStem,
            };
            text = replace_folder(text, folder, placeholder, rule);
        }
        // Rust's runtime names a thread by its id.
        let panic = pattern!(Regex, r"(?m-u)' \(\d+\) panicked at ");
        text = replace(text, panic, "' panicked at ");
        let overflow = pattern!(Regex, r"(?m-u)' \(\d+\) has overflowed its stack");
        text = replace(text, overflow, "' has overflowed its stack");
        if self.is_built_by_cargo {
            // A build script's folder is named by the triple and a hash.
            let out_dir = pattern!(
                Regex,
                r#"(?-u)/(?:[^\s"'`()]*/)?target/[\w.-]+/[\w-]+/build/[\w-]+-[0-9a-f]{16}/out\b"#
            );
            text = replace(text, out_dir, "<out>");
        }
        // `mktemp` and its like choose names at random.
        let temporary_file = pattern!(Regex, r"<scratch>/tmp/[\w.-]+");
        replace(text, temporary_file, "<temporary>")
    }

    /// Masks a short text, such as a command, as output that is compared.
    pub fn text(&self, text: &str) -> String {
        let masked = self.compared(text.as_bytes().to_vec(), CrashReports::Keep);
        String::from_utf8_lossy(&masked).into_owned()
    }

    /// Masks an argument or a file's name. Steps and files are paired across targets by those, so
    /// they must read the same on every target.
    pub fn name(&self, name: &str) -> String {
        self.without_target(&self.text(name))
    }

    /// Like `name`, for a file outside the case's folder, which no golden holds.
    pub fn outside_name(&self, path: &Path) -> String {
        let masked = self.masked(
            text_of(path).into_bytes(),
            CrashReports::Keep,
            Match::WholePath,
        );
        self.without_target(&String::from_utf8_lossy(&masked))
    }

    fn without_target(&self, name: &str) -> String {
        // `<sysroot>` is dropped, because a target without a sysroot has no such prefix.
        let mut name = name.replace("<sysroot>", "");
        for target in &self.target_names {
            name = name.replace(target, "<target>");
        }
        name
    }

    pub fn names(&self, names: &[String]) -> Vec<String> {
        names.iter().map(|name| self.name(name)).collect()
    }
}

/// A process is named after its file.
fn files_named_by_target(ready: &Ready<'_>) -> Vec<(String, String)> {
    let mut files = Vec::new();
    for (tool, invocation) in &ready.tools {
        let file = invocation
            .program
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        if file.contains(&ready.target.name) && file != ready.target.name {
            files.push((file.into_owned(), tool.clone()));
        }
    }
    files
}

/// The longest folder comes first, so that it is masked before any that contains it.
fn folder_placeholders(
    config: &Config,
    ready: &Ready<'_>,
    case_folder: &Path,
) -> Vec<(String, &'static str)> {
    let places = &ready.places;
    let mut folders = vec![
        (text_of(case_folder), "<scratch>"),
        (places.sysroot.clone(), "<sysroot>"),
        (text_of(&config.root), "<root>"),
    ];
    if let Some(run_folder) = case_folder.parent() {
        folders.push((text_of(run_folder), "<samebits>"));
    }
    if let Some(build) = &places.build {
        folders.push((build.clone(), "<build>"));
    }
    if let Some(llvm) = &places.llvm
        && config.names_llvm()
    {
        folders.push((llvm.clone(), "<llvm>"));
    }
    for suite in &config.suites {
        if !suite.folder.starts_with(&config.root) {
            folders.push((text_of(&suite.folder), "<suite>"));
        }
    }
    // Tools from an archive print the paths of the machine that built them.
    if let Some(builder) = &ready.build_time_paths {
        folders.push((builder.root.clone(), "<root>"));
        folders.push((builder.sysroot.clone(), "<sysroot>"));
        if let Some(build) = &builder.build {
            folders.push((build.clone(), "<build>"));
        }
        if let Some(llvm) = &builder.llvm {
            folders.push((llvm.clone(), "<llvm>"));
        }
    }
    // A sysroot may be "" or "/", which would match everywhere.
    folders.retain(|(folder, _)| folder.len() > 1);
    folders.sort_by_key(|(folder, _)| Reverse(folder.len()));
    folders
}

/// The trees of links are in the cache's folder of all builds, two levels above `build_folder`.
fn mirror_prefix(build_folder: &Path) -> Option<Regex> {
    let all_builds = regex::escape(&text_of(build_folder.ancestors().nth(2)?));
    Regex::new(&format!("{all_builds}/{MIRROR}-[0-9a-f]{{16}}")).ok()
}

fn crash_report() -> &'static Regex {
    pattern!(
        Regex,
        concat!(
            r"(?m-u)(",
            // LLVM's signal handler.
            r"PLEASE submit a bug report.*",
            r"|^Stack dump.*(\n\d+\.\t.*|\n\d+ +\S+ +0x[0-9a-f]{8,}.*)*",
            r"|^ *#\d+ 0x[0-9a-f]{8,} .*",
            // QEMU.
            r"|qemu: uncaught target signal.*",
            // bash, with a line for each further command of the pipe.
            r"|^<scratch>/script: line \d+: +\d+ .*(\n +\d+ .*\| .*)*",
            // LLVM's `not`.
            r"|^error: (Aborted|Segmentation fault|Bus error|Illegal instruction).*",
            r")\n?"
        )
    )
}

fn replace(text: Vec<u8>, pattern: &Regex, with: &str) -> Vec<u8> {
    match pattern.replace_all(&text, NoExpand(with.as_bytes())) {
        Cow::Owned(changed) => changed,
        Cow::Borrowed(_) => text,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Match {
    Anywhere,
    /// `/src` does not match in `/srcs`, `/usr/src` or `/src.log`.
    WholePath,
    /// Like `WholePath`, but it matches in `/src.log`. Goldens hold such text as `<root>.log`.
    PathOrStem,
}

fn replace_folder(text: Vec<u8>, folder: &str, with: &str, rule: Match) -> Vec<u8> {
    let mut masked = Vec::new();
    let mut copied = 0;
    for start in memchr::memmem::find_iter(&text, folder) {
        let end = start + folder.len();
        let (before, after) = (&text[..start], &text[end..]);
        let is_match = match rule {
            Match::Anywhere => true,
            Match::WholePath => is_whole_path(before, after) && !starts_with_suffix(after),
            Match::PathOrStem => is_whole_path(before, after),
        };
        if is_match {
            masked.extend(&text[copied..start]);
            masked.extend(with.as_bytes());
            copied = end;
        }
    }
    if copied == 0 {
        return text;
    }
    masked.extend(&text[copied..]);
    masked
}

/// A full stop that ends a sentence is no suffix.
fn starts_with_suffix(text: &[u8]) -> bool {
    matches!(text, [b'.' | b'+' | b'@' | b'~', next, ..] if next.is_ascii_alphanumeric())
}

/// Whether a folder that is found between these texts is that folder, and not part of another path.
fn is_whole_path(before: &[u8], after: &[u8]) -> bool {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    // The word before it is a parent folder in `/usr/src`, and an option in `-I/src`.
    let before_that_word = before
        .iter()
        .rev()
        .take(LONGEST_FILE_NAME)
        .find(|byte| !is_in_name(byte) && **byte != b'.');
    let has_parent = before.last().is_some_and(is_in_name) && before_that_word == Some(&b'/');
    !has_parent && !after.first().is_some_and(is_in_name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_folder_itself_is_masked() {
        let text = b"/src/a -I/src file:///src/b /srcs /usr/src/c \"/src\"".to_vec();
        let masked = replace_folder(text, "/src", "<root>", Match::WholePath);
        assert_eq!(
            String::from_utf8_lossy(&masked),
            "<root>/a -I<root> file://<root>/b /srcs /usr/src/c \"<root>\""
        );
    }

    #[test]
    fn a_sibling_of_the_folder_is_masked_only_where_goldens_need_it() {
        for (rule, expected) in [
            (Match::WholePath, "/src.log /src@2/a in <root>. <root>:1"),
            (
                Match::PathOrStem,
                "<root>.log <root>@2/a in <root>. <root>:1",
            ),
        ] {
            let text = b"/src.log /src@2/a in /src. /src:1".to_vec();
            let masked = replace_folder(text, "/src", "<root>", rule);
            assert_eq!(String::from_utf8_lossy(&masked), expected);
        }
    }

    #[test]
    fn a_crash_report_is_removed_and_the_text_around_it_is_kept() {
        for report in [
            "PLEASE submit a bug report to someone\n",
            "Stack dump:\n0.\tProgram arguments: opt\n1  opt 0x000055d0c0de0000\n",
            " #3 0x000055d0c0de0000 (opt+0x1234)\n",
            "qemu: uncaught target signal 11 (Segmentation fault) - core dumped\n",
            "<scratch>/script: line 9:  41 Aborted opt\n     42 Done | cat\n",
            "error: Aborted\n",
        ] {
            let text = format!("before\n{report}error: after\n").into_bytes();
            let masked = replace(text, crash_report(), "");
            assert_eq!(String::from_utf8_lossy(&masked), "before\nerror: after\n");
        }
    }
}
