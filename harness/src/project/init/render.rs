//! A proposal as the files that `init` writes.

use std::collections::HashSet;

use super::{Proposal, System};
use crate::base::text::{list, printable};

const OWN_LLVM: &str = r#"# Name an installation for each target, and take Debian's LLVM out of `packages`:
#   llvm: /opt/llvm/{target}
# Or have it built once, and cached:
#   llvm: { script: scripts/build-llvm.sh, inputs: [llvm-project] }
"#;
const RUST_TOOLCHAIN: &str =
    "    # A name of rustup's, a folder, or Debian's own Rust, which needs no rustup:
    # toolchain: debian
";
const MAKE: &str = r#"
# In a copy, so that the targets' object files stay apart.
build:
  script: 'cp -a . "$BUILD_DIR" && make -C "$BUILD_DIR" -B -j"$JOBS" CC="$CC" CXX="$CXX"'
"#;

/// JSON's strings are YAML's too, whatever a project's files are called.
fn scalar(text: &str) -> String {
    let is_word = pattern!("(?i)^(y|n|yes|no|on|off|true|false|null)$").is_match(text);
    let is_plain = pattern!(r"^[A-Za-z][\w.+/-]*$").is_match(text) && !is_word;
    if is_plain {
        text.to_owned()
    } else {
        serde_json::Value::from(text).to_string()
    }
}

fn sequence<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    format!(
        "[{}]",
        list(items.into_iter().map(|item| scalar(item.as_ref())))
    )
}

pub fn configuration(proposal: &Proposal) -> String {
    let is_rust = matches!(proposal.system, System::Cargo { .. });
    let clang = if is_rust {
        ""
    } else {
        " x86_64-clang finds order bugs without an emulator."
    };
    let mut text = format!(
        "version: 1\n\n# The first is the reference.{clang}\ntargets: [x86_64, aarch64, s390x]\n"
    );
    if !proposal.packages.is_empty() {
        text += &format!(
            "\n# Debian packages for each target. The host is left as it is.\npackages: {}\n",
            sequence(&proposal.packages)
        );
    }
    if let Some(file) = &proposal.pin {
        text += &format!("\n# {} pins an LLVM.\n{OWN_LLVM}", printable(file));
    }
    match &proposal.system {
        System::Cmake { source, options } => {
            let args = sequence(options.iter().map(|option| format!("-D{option}=ON")));
            text += &format!(
                "\nbuild:\n  cmake: {{ source: {}, args: {args} }}\n",
                if source.is_empty() { "." } else { source }
            );
        }
        System::Cargo {
            uses_cross,
            packages,
        } => {
            text += &format!(
                "\nbuild:\n  {}:\n    profile: release\n",
                if *uses_cross { "cross" } else { "cargo" }
            );
            text.extend(
                (!packages.is_empty()).then(|| format!("    packages: {}\n", sequence(packages))),
            );
            text += RUST_TOOLCHAIN;
        }
        System::Make => text += MAKE,
    }
    text += "\n# The programs under test. Each start of one runs on the target, and its output is compared.\ntools:\n";
    for (name, tool) in &proposal.tools {
        text += &format!(
            "  {}{}: {}\n",
            if tool.is_optional { "# " } else { "" },
            scalar(name),
            scalar(&tool.path)
        );
    }
    if let Some(every) = &proposal.passes {
        text += "\n# The tool is asked for its passes, and each that matches runs on every file.\npipelines:\n  pass:\n";
        let (run, passes) = (
            scalar(&format!("{} {{input}} --{{pass}}", every.tool)),
            sequence([&every.pattern]),
        );
        text += &format!(
            "    run: {run}\n    passes: {passes}\n    corpus: {}\n",
            sequence(&every.corpus)
        );
    }
    if let Some((inputs, (tool, _))) = proposal
        .inputs
        .as_ref()
        .zip(proposal.tools.iter().find(|(_, tool)| !tool.is_optional))
    {
        let (run, corpus) = (scalar(&format!("{tool} {{input}}")), sequence([inputs]));
        text += &format!(
            "\n# Each runs on every file of its corpus.\npipelines:\n  compile: {{ run: {run}, corpus: {corpus} }}\n"
        );
    }
    if !proposal.suites.is_empty() {
        text += "\nsuites:\n";
    }
    let mut names = HashSet::from(["pass".to_owned()]);
    for (key, folder) in &proposal.suites {
        let last = pattern!(r"[A-Za-z]\w{0,40}")
            .find_iter(folder.trim_start_matches("{build}"))
            .last();
        let last = last.map_or("lit", |word| word.as_str());
        let mut candidates =
            std::iter::once(last.to_owned()).chain((2..).map(|number| format!("{last}-{number}")));
        let name = candidates
            .find(|name| names.insert(name.clone()))
            .unwrap_or_default();
        text += &format!("  {}: {{ {key}: {} }}\n", scalar(&name), scalar(folder));
    }
    text + "\n# To pin the pipelines' outputs, add this and run `samebits bless`:\n# golden: golden\n"
}

/// `config` is the configuration's path in the user's repository.
pub fn workflow(samebits: &str, config: &str, branch: &str) -> String {
    let version = concat!("v", env!("CARGO_PKG_VERSION"));
    format!(
        "name: Determinism
on:
  push: {{ branches: [{}] }}
  pull_request:
  merge_group:
jobs:
  determinism:
    uses: {samebits}/.github/workflows/samebits.yml@{version}
    permissions: {{ contents: read, checks: write }}
    with: {{ repository: {samebits}, ref: {version}, config: {}, shards: 2 }}
",
        scalar(branch),
        scalar(config)
    )
}
