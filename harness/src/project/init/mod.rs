//! Looks at a project, and proposes a configuration for it. It runs none of the project's code.

mod cargo;
mod cmake;
mod files;
mod llvm;
mod render;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};
use indexmap::IndexMap;

use crate::analysis::diagnose::catalog::DEBIAN_12_LLVM;
use crate::base::text::list;
use files::Files;
pub use render::{configuration, workflow};

/// LLVM's static libraries are linked against these, and Debian does not make them depend on them.
const LINKED_BY_LLVM: [&str; 2] = ["zlib1g-dev", "libzstd-dev"];
const CMAKE_FOLDERS: [&str; 4] = ["", "mlir", "compiler", "src"];

enum System {
    Cmake {
        source: &'static str,
        options: Vec<String>,
    },
    Cargo {
        uses_cross: bool,
        packages: Vec<String>,
    },
    Make,
}

pub struct Proposal {
    system: System,
    packages: Vec<String>,
    /// The file that shows that it pins an LLVM.
    pin: Option<String>,
    tools: IndexMap<String, Tool>,
    /// The key and the folder of each.
    suites: Vec<(&'static str, String)>,
    passes: Option<EveryPass>,
    /// A pattern of files to give to the first tool, where no tests say how to call it.
    inputs: Option<String>,
    pub warnings: Vec<String>,
}

struct Tool {
    path: String,
    /// It may not be built, so it is only offered in a comment.
    is_optional: bool,
}

struct EveryPass {
    tool: String,
    pattern: String,
    corpus: BTreeSet<String>,
}

pub fn propose(root: &Path) -> Result<Proposal> {
    let files = Files::of(root);
    let is_cmake = |folder: &&str| root.join(folder).join("CMakeLists.txt").is_file();
    let (system, outline) = match CMAKE_FOLDERS.into_iter().find(is_cmake) {
        found if found != Some("") && files.has("Cargo.toml") => cargo::read(root, &files)?,
        Some(source) => {
            let outline = cmake::read(&root.join(source));
            (
                System::Cmake {
                    source,
                    options: outline.test_options.clone(),
                },
                outline,
            )
        }
        None => (System::Make, read_makefile(root, &files)?),
    };
    let (pin, tools, warnings) = (llvm::pin(&files), IndexMap::new(), Vec::new());
    let suites = suites(&files, &outline);
    let mut proposal = Proposal {
        system,
        packages: Vec::new(),
        pin,
        tools,
        suites,
        passes: None,
        inputs: None,
        warnings,
    };
    proposal.warnings.extend(proposal.pin.as_ref().map(|file| {
        format!(
            "{file} pins an LLVM, and Debian's may not build the project. The configuration shows how to name yours"
        )
    }));
    proposal.choose_packages(&files, &outline);
    proposal.choose_tools(&files, &outline);
    proposal.passes = every_pass(&files, &proposal);
    if proposal.suites.is_empty() && proposal.passes.is_none() {
        proposal.inputs = cargo::likely_inputs(&files)
            .filter(|_| matches!(proposal.system, System::Cargo { .. }));
        proposal.warnings.push(match &proposal.inputs {
            Some(inputs) => {
                format!("the pipeline over {inputs} is a guess; give it the arguments that your compiler takes")
            }
            None => "no tests were found; add `pipelines:` or `suites:`".into(),
        });
    }
    Ok(proposal)
}

fn read_makefile(root: &Path, files: &Files) -> Result<cmake::Outline> {
    let Some((_, makefile)) = files.texts(pattern!(r"^(GNUm|M|m)akefile$")).next() else {
        let other = ["meson.build", "configure", "BUILD.bazel"]
            .into_iter()
            .find(|file| files.has(file));
        let seen = other.map_or(String::new(), |file| format!("; init cannot read {file}"));
        bail!(
            "{} has no CMakeLists.txt or Makefile, and no Cargo.toml{seen}. Run init in the project's top folder, or write the \
             configuration yourself with `build: {{ script: … }}` (docs/building.md)",
            root.display()
        );
    };
    let assignments = pattern!(r"(?m)^(\w+) *[:?]?= *(\S+)\s*$").captures_iter(&makefile);
    let makefile = assignments.fold(makefile.clone(), |text, set| {
        text.replace(
            &format!("$({})", &set[1]),
            if pattern!("^(CC|CXX)$").is_match(&set[1]) {
                "$(CC)"
            } else {
                &set[2]
            },
        )
    });
    // A rule that links, for a file with no suffix.
    let rule = pattern!(
        r"(?m)^(?:[\w./-]*/)?([\w+-]+) *:(?:[^=\n].*)?\n(?:\t.*\n)*?\t.*\$[({](?:CC|CXX|LINK\.\w+)[)}].*-o\b"
    );
    let programs = rule
        .captures_iter(&makefile)
        .filter(|rule| !["all", "test", "check"].contains(&&rule[1]))
        .map(|rule| cmake::Program {
            name: rule[1].to_owned(),
            is_optional: false,
        });
    Ok(cmake::Outline {
        programs: programs.collect(),
        ..Default::default()
    })
}

fn suites(files: &Files, outline: &cmake::Outline) -> Vec<(&'static str, String)> {
    let parent = |file: &String| {
        file.rsplit_once('/')
            .map_or(".", |(folder, _)| folder)
            .to_owned()
    };
    let configured = files
        .names
        .iter()
        .filter(|file| pattern!(r"(^|/)lit\.cfg(\.py)?$").is_match(file));
    let configured: BTreeSet<String> = configured.map(parent).collect();
    let with_run_lines = files
        .texts(pattern!(r"(^|/)tests?/"))
        .filter(|(_, text)| text.contains("RUN:"));
    let test_folder = |(file, _): (&String, _)| {
        Some(
            pattern!(r"^(.*?/)??tests?\b")
                .find(file)?
                .as_str()
                .to_owned(),
        )
    };
    let (key, folders) = match () {
        () if !outline.suites.is_empty() => ("lit", outline.suites.iter().cloned().collect()),
        () if !configured.is_empty() => ("lit", configured),
        () => ("path", with_run_lines.filter_map(test_folder).collect()),
    };
    // lit finds a suite within a suite by itself.
    let is_outermost = |folder: &&String| {
        !folders
            .iter()
            .any(|other| folder.starts_with(&format!("{other}/")))
    };
    folders
        .iter()
        .filter(is_outermost)
        .map(|folder| (key, folder.clone()))
        .collect()
}

impl Proposal {
    fn choose_packages(&mut self, files: &Files, outline: &cmake::Outline) {
        let finds = |name: &str| outline.packages.iter().any(|(package, _)| package == name);
        let family = match () {
            () if finds("MLIR") => "libmlir",
            () if finds("LLVM") || finds("Clang") => "llvm",
            () => return,
        };
        let asked = outline
            .packages
            .iter()
            .filter(|(name, _)| name == "MLIR" || name == "LLVM")
            .find_map(|(_, version)| *version);
        let wanted = asked
            .map(|version| (version, "find_package".to_owned()))
            .or_else(|| llvm::version(files));
        let aim = wanted
            .as_ref()
            .map_or(DEBIAN_12_LLVM, |(version, _)| *version);
        let nearest = llvm::on_offer(family)
            .into_iter()
            .min_by_key(|version| (version.abs_diff(aim), *version < aim));
        let version = nearest.unwrap_or(aim);
        self.warnings.extend(match wanted {
            None => Some(format!("the project does not say which LLVM it needs, so the configuration has {version}")),
            Some((wanted, place)) => (wanted != version).then(|| {
                format!("{place} names LLVM {wanted}, and apt's nearest is {version}. `llvm:` names one of your own")
            }),
        });
        self.packages.push(format!("{family}-{version}-dev"));
        if finds("Clang") {
            self.packages.extend([
                format!("libclang-{version}-dev"),
                format!("clang-{version}"),
            ]);
        }
        self.packages.extend(LINKED_BY_LLVM.map(str::to_owned));
    }

    fn choose_tools(&mut self, files: &Files, outline: &cmake::Outline) {
        let programs = || {
            outline
                .programs
                .iter()
                .filter(|program| crate::base::text::is_name(&program.name))
        };
        let has_certain = programs().any(|program| !program.is_optional);
        for cmake::Program { name, is_optional } in programs() {
            let folder = if matches!(self.system, System::Cargo { .. }) {
                "bin"
            } else {
                "**"
            };
            self.tools.insert(
                name.clone(),
                Tool {
                    path: format!("{{build}}/{folder}/{name}"),
                    is_optional: *is_optional && has_certain,
                },
            );
        }
        // The host's copy could not load a plugin that was built for the target.
        let loads_plugin = pattern!(
            r"(?:RUN:|\|)\s*(?:not +)?(mlir-opt|opt|clang) [^|\n]*-(?:load|fplugin|fpass-plugin)"
        );
        for (_, test) in files
            .texts(pattern!(r"(^|/)tests?/"))
            .filter(|_| !self.packages.is_empty())
        {
            for (_, [name]) in loads_plugin
                .captures_iter(&test)
                .map(|found| found.extract())
            {
                self.tools.entry(name.to_owned()).or_insert(Tool {
                    path: format!("{{llvm}}/bin/{name}"),
                    is_optional: false,
                });
            }
        }
        let optional: Vec<&String> = self
            .tools
            .iter()
            .filter(|(_, tool)| tool.is_optional)
            .map(|(name, _)| name)
            .collect();
        if !optional.is_empty() {
            self.warnings.push(format!(
                "these may not be built, so they are in comments: {}",
                list(optional)
            ));
        } else if self.tools.is_empty() {
            self.warnings
                .push("no program was found; name yours under `tools:`".into());
            self.tools.insert(
                "my-compiler".into(),
                Tool {
                    path: "{build}/**/my-compiler".into(),
                    is_optional: false,
                },
            );
        }
    }
}

/// The project's own MLIR passes, over the MLIR files that it has.
fn every_pass(files: &Files, proposal: &Proposal) -> Option<EveryPass> {
    let is_driver = |(name, tool): &(&String, &Tool)| {
        name.ends_with("-opt") && tool.path.starts_with("{build}") && !tool.is_optional
    };
    let (tool, _) = proposal.tools.iter().find(is_driver)?;
    let declaration = pattern!(
        r#"(?:\b\w*Pass\s*<|getArgument\(\)[^;{]*\{\s*return|PassPipelineRegistration\s*<[^(;]*>\s*\w*\s*\()\s*"(\w[\w.+-]*)""#
    );
    // A wildcard covers tomorrow's passes too.
    let prefix = tool.trim_end_matches("opt");
    let widen = |name: &str| {
        if name.starts_with(prefix) {
            format!("{prefix}*")
        } else {
            name.to_owned()
        }
    };
    let mut names = BTreeSet::new();
    for (_, source) in files.texts(pattern!(r"\.(td|cpp|cc|h)$")) {
        names.extend(
            declaration
                .captures_iter(&source)
                .map(|found| widen(&found[1])),
        );
    }
    // One pattern for all, as a pass that is declared need not be registered.
    let pattern = match Vec::from_iter(names).as_slice() {
        [] => return None,
        [only] => only.clone(),
        several => format!("{{{}}}", several.join(",")),
    };
    let folder = |file: &String| {
        file.split_once('/')
            .map_or("*.mlir".to_owned(), |(top, _)| format!("{top}/**/*.mlir"))
    };
    let inputs = files
        .names
        .iter()
        .filter(|file| pattern!(r"^[^.*?\[{][^*?\[{]*\.mlir$").is_match(file));
    let corpus: BTreeSet<String> = inputs.map(folder).collect();
    (!corpus.is_empty()).then(|| EveryPass {
        tool: tool.clone(),
        pattern,
        corpus,
    })
}
