//! Writes out what `samebits init` proposes for a project: its `samebits.yaml`, and a GitHub
//! workflow. The YAML is put together as text, because it has comments for the user.

use std::collections::HashSet;

use super::Proposal;
use super::cases::{Pipeline, Suite, SuiteKind};
use super::outline::BuildSystem;
use super::pinned::PinnedLlvm;
use super::tools::{Folder, Tools};
use crate::base::text::{list, printable};

const OWN_LLVM: &str =
    "# Check out that commit, take Debian's LLVM out of `packages`, and have it built once:
#   llvm: { source: llvm-project }
# Or name an installation for each target:
#   llvm: /opt/llvm/{target}
";
const RUST_TOOLCHAIN: &str =
    "    # A name of rustup's, a folder, or Debian's own Rust, which needs no rustup:
    # toolchain: debian
";
const MAKE: &str = r#"
# In a copy, so that the targets' object files stay apart.
build:
  script: 'cp -a . "$BUILD_DIR" && make -C "$BUILD_DIR" -B -j"$JOBS" CC="$CC" CXX="$CXX"'
"#;

const GOLDEN: &str = "
# To pin the pipelines' outputs, add this and run `samebits bless`:
# golden: golden
";
/// The name of the pipeline (a command that runs on each input file) that tries every pass.
/// Pipelines and suites share one set of names, so no suite may have this one.
const PASS_PIPELINE: &str = "pass";

pub fn configuration(proposal: &Proposal) -> String {
    let mut text = String::from("version: 1\n");
    text += &targets(proposal);
    if !proposal.packages.is_empty() {
        text += "\n# Debian packages for each target. The host is left as it is.\n";
        text += &format!("packages: {}\n", sequence(&proposal.packages));
    }
    if let Some(file) = &proposal.llvm_pinned_by {
        text += &format!("\n# {} pins an LLVM.\n{OWN_LLVM}", printable(file));
    }
    if let Some(llvm) = &proposal.llvm_sources {
        text += &llvm_sources(llvm);
    }
    text += &build(&proposal.build_system);
    text += &tools(&proposal.tools);
    if let Some(pipeline) = &proposal.pipeline {
        text += &pipelines(pipeline, &proposal.tools);
    }
    if !proposal.suites.is_empty() {
        text += &suites(&proposal.suites);
    }
    text + GOLDEN
}

fn targets(proposal: &Proposal) -> String {
    let mut text = String::from("\n# The first is the reference.");
    if !proposal.build_system.is_cargo() {
        text += " x86_64-clang finds order bugs without an emulator.";
        if proposal.uses_llvm() {
            text +=
                "\n# Add x86_64-reverse to find loops over containers that LLVM orders by address.";
        }
    }
    format!("{text}\ntargets: [{}]\n", list(super::TARGETS))
}

fn llvm_sources(llvm: &PinnedLlvm) -> String {
    let mut text = format!(
        "\n# It is built once for each commit and target, with no code generator unless `args` asks.
llvm:
  source: {}
  args: {}
",
        scalar(&llvm.folder),
        sequence(&llvm.args)
    );
    if !llvm.programs.is_empty() {
        text += "  # The tests start these, besides FileCheck and its companions.\n";
        text += &format!("  programs: {}\n", sequence(&llvm.programs));
    }
    if llvm.external_name.is_none() {
        text += "  # Naming the libraries that you link makes the build several times shorter:\n";
        text += "  # libraries: [MLIROptLib, MLIRFuncDialect]\n";
    }
    text
}

fn build(build_system: &BuildSystem) -> String {
    match build_system {
        BuildSystem::Cmake {
            source,
            test_options,
        } => {
            let source = if source.is_empty() { "." } else { source };
            let args = sequence(test_options.iter().map(|option| format!("-D{option}=ON")));
            format!("\nbuild:\n  cmake: {{ source: {source}, args: {args} }}\n")
        }
        BuildSystem::Cargo {
            uses_cross,
            packages,
        } => {
            let builder = if *uses_cross { "cross" } else { "cargo" };
            let mut text = format!("\nbuild:\n  {builder}:\n    profile: release\n");
            if !packages.is_empty() {
                text += &format!("    packages: {}\n", sequence(packages));
            }
            text + RUST_TOOLCHAIN
        }
        BuildSystem::Make => MAKE.to_owned(),
    }
}

fn tools(tools: &Tools) -> String {
    let mut text = String::from(
        "\n# The programs under test. Each start of one runs on the target, and its output is compared.\ntools:\n",
    );
    for (name, tool) in tools {
        let comment = if tool.is_optional { "# " } else { "" };
        let folder = match tool.folder {
            Folder::AnywhereInBuild => "{build}/**",
            Folder::BuildBin => "{build}/bin",
            Folder::LlvmBin => "{llvm}/bin",
        };
        let path = scalar(&format!("{folder}/{name}"));
        text += &format!("  {comment}{}: {path}\n", scalar(name));
    }
    text
}

fn pipelines(pipeline: &Pipeline, tools: &Tools) -> String {
    match pipeline {
        Pipeline::EveryPass {
            tool,
            passes,
            corpus,
        } => {
            let run = scalar(&format!("{tool} {{input}} --{{pass}}"));
            let passes = sequence([passes]);
            let corpus = sequence(corpus);
            format!(
                "
# The tool is asked for its passes, and each that matches runs on every file.
pipelines:
  {PASS_PIPELINE}:
    run: {run}
    passes: {passes}
    corpus: {corpus}
"
            )
        }
        Pipeline::Guessed { inputs } => {
            let Some((tool, _)) = tools.iter().find(|(_, tool)| !tool.is_optional) else {
                return String::new();
            };
            let run = scalar(&format!("{tool} {{input}}"));
            let corpus = sequence([inputs]);
            format!(
                "
# Each runs on every file of its corpus.
pipelines:
  compile: {{ run: {run}, corpus: {corpus} }}
"
            )
        }
    }
}

fn suites(suites: &[Suite]) -> String {
    let mut text = String::from("\nsuites:\n");
    let mut taken = HashSet::from([PASS_PIPELINE.to_owned()]);
    for Suite { kind, folder } in suites {
        let name = suite_name(folder, &taken);
        let key = match kind {
            SuiteKind::Lit => "lit",
            SuiteKind::RunLines => "path",
        };
        text += &format!("  {}: {{ {key}: {} }}\n", scalar(&name), scalar(folder));
        taken.insert(name);
    }
    text
}

/// The last word of `folder`, with a number if that name is `taken`.
fn suite_name(folder: &str, taken: &HashSet<String>) -> String {
    let words = pattern!(r"[A-Za-z]\w{0,40}").find_iter(folder.trim_start_matches("{build}"));
    let word = words.last().map_or("lit", |word| word.as_str());
    let mut name = word.to_owned();
    let mut number = 1;
    while taken.contains(&name) {
        number += 1;
        name = format!("{word}-{number}");
    }
    name
}

/// `text` as a YAML string. Where it needs quotes it is written as JSON, which YAML also reads.
pub(super) fn scalar(text: &str) -> String {
    let is_keyword = pattern!("(?i)^(y|n|yes|no|on|off|true|false|null)$").is_match(text);
    if !is_keyword && pattern!(r"^[A-Za-z][\w.+/-]*$").is_match(text) {
        text.to_owned()
    } else {
        serde_json::Value::from(text).to_string()
    }
}

fn sequence<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let scalars = items.into_iter().map(|item| scalar(item.as_ref()));
    format!("[{}]", list(scalars))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_is_read_back_as_the_same_string() {
        for text in ["acme-opt", "no", "1.0", "a: b", "{build}/**", "#", "é\"\n"] {
            let read: serde_json::Value = serde_saphyr::from_str(&scalar(text)).unwrap();
            assert_eq!(read, text);
        }
    }

    #[test]
    fn a_suite_is_named_after_its_folder() {
        let taken = HashSet::from(["test".to_owned(), "test-2".to_owned()]);
        for (folder, expected) in [
            ("{build}/tests/unit", "unit"),
            ("{build}/", "lit"),
            ("mlir/test", "test-3"),
        ] {
            assert_eq!(suite_name(folder, &taken), expected);
        }
    }
}
