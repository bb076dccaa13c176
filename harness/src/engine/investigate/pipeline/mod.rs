//! Finds the passes in a tool's arguments, and gives the arguments that run only some of them, so
//! that `samebits why` can find the pass at fault. A pipeline here is always a pass pipeline.

mod text;
pub mod yosys;

use regex::Regex;

use super::capabilities::{Capabilities, Family};
pub use text::parse;

#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    pub name: String,
    /// As it was written, with its options: a flag, an item of a textual pipeline or a command of
    /// a script.
    pub text: String,
    /// The ops that it is nested on, such as `func.func`, from the outside in.
    pub anchors: Vec<String>,
    /// How many of `anchors` were already open where it was written.
    pub continued_anchors: usize,
    /// The registered pipeline (one flag that stands for many passes) that it was expanded from.
    pub within: Option<String>,
}

impl Pass {
    fn new(name: &str, text: &str, anchors: &[String]) -> Self {
        Self {
            name: name.to_owned(),
            text: text.to_owned(),
            anchors: anchors.to_vec(),
            continued_anchors: 0,
            within: None,
        }
    }

    /// Whether it is one of LLVM's standard pipelines, such as `-O2` or `lto<O3>`.
    pub fn is_llvm_pipeline(&self) -> bool {
        is_optimisation_level(&self.text)
            || pattern!(r"^(default|(thin|fat)?lto(-pre-link)?)<").is_match(&self.text)
    }

    /// As an item of a textual pipeline: `--tile=size=4` becomes `tile{size=4}`.
    pub fn as_pipeline_item(&self) -> String {
        if !self.text.starts_with('-') {
            return self.text.clone();
        }
        match self.text.split_once('=') {
            Some((_, options)) => format!("{}{{{options}}}", self.name),
            None => self.name.clone(),
        }
    }
}

/// A tool's arguments, with the passes set apart.
#[derive(Clone, Default)]
pub struct Pipeline {
    pub family: Family,
    pub passes: Vec<Pass>,
    /// The flag that takes all passes as one text, such as `--pass-pipeline`. Without one, each
    /// pass is a flag.
    pub flag: Option<String>,
    /// The tool may not know the form `FLAG=TEXT`, so the text stays an argument of its own.
    pub has_separate_text: bool,
    /// For yosys, whose passes are the commands of a script.
    pub script: Option<yosys::Script>,
    pub other_args: Vec<String>,
    /// Why the passes could not be set apart, if the tool is known to have some.
    pub obstacle: Option<String>,
}

impl Pipeline {
    pub fn from_args(args: &[String], capabilities: &Capabilities) -> Self {
        let family = capabilities.family;
        if family == Family::Yosys {
            return yosys::pipeline(args);
        }
        let mut pipeline = Self {
            family,
            ..Self::default()
        };
        pipeline.read_flags(args, capabilities);
        pipeline
    }

    fn read_flags(&mut self, args: &[String], capabilities: &Capabilities) {
        let registered = &capabilities.passes;
        let is_llvm_opt = self.family == Family::LlvmOpt;
        let mut args = args.iter().peekable();
        while let Some(arg) = args.next() {
            let (flag, joined_value) = match arg.split_once('=') {
                Some((flag, value)) => (flag, Some(value)),
                None => (arg.as_str(), None),
            };
            let name = flag
                .strip_prefix("--")
                .or(flag.strip_prefix('-'))
                .unwrap_or("");
            // Only a tool that is known to have passes is taken to mean a pipeline by `-p`.
            let takes_pipeline = matches!(name, "pass-pipeline" | "passes")
                || (name == "p" && (is_llvm_opt || !registered.is_empty()));
            if takes_pipeline
                && let Some(text) = joined_value.or(args.peek().map(|next| next.as_str()))
                && let Some(passes) = parse(text)
            {
                if joined_value.is_none() {
                    args.next();
                    self.has_separate_text = !is_llvm_opt && !capabilities.is_mlir_opt;
                }
                self.flag = Some(flag.to_owned());
                self.passes = passes;
                // A textual pipeline holds all the passes.
                self.other_args.extend(args.cloned());
                break;
            }
            if registered.contains(name) || (is_llvm_opt && is_optimisation_level(arg)) {
                self.passes.push(Pass::new(name, arg, &[]));
            } else {
                self.other_args.push(arg.clone());
            }
        }
    }

    /// The passes come first, as a `--` among the other arguments ends the options.
    pub fn args(&self) -> Vec<String> {
        if let Some(script) = &self.script {
            return script.args(&self.passes, &self.other_args);
        }
        let mut args = match &self.flag {
            Some(flag) if !self.passes.is_empty() => {
                let text = text::print(&self.passes, self.family);
                if self.has_separate_text {
                    vec![flag.clone(), text]
                } else {
                    vec![format!("{flag}={text}")]
                }
            }
            _ => self.passes.iter().map(|pass| pass.text.clone()).collect(),
        };
        args.extend_from_slice(&self.other_args);
        args
    }

    pub fn remove_args(&mut self, unwanted: &Regex) {
        self.other_args.retain(|arg| !unwanted.is_match(arg));
    }

    /// Puts `flags` first, and removes any earlier use of them, with one dash or two.
    pub fn add_flags(&mut self, flags: &[&str]) {
        let is_added = |arg: &str| {
            let name = arg.trim_start_matches('-');
            flags
                .iter()
                .any(|flag| flag.trim_start_matches('-') == name)
        };
        self.other_args.retain(|arg| !is_added(arg));
        self.other_args
            .splice(0..0, flags.iter().map(|flag| (*flag).to_owned()));
    }
}

fn is_optimisation_level(arg: &str) -> bool {
    pattern!("^--?O[0-3sz]$").is_match(arg)
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    fn pipeline(command: &str) -> Pipeline {
        let mlir_opt = Capabilities {
            passes: ["cse".to_owned(), "tile".to_owned()].into(),
            is_mlir_opt: true,
            family: Family::Other,
        };
        Pipeline::from_args(&shlex::split(command).unwrap(), &mlir_opt)
    }

    #[test]
    fn an_unknown_tool_gets_its_text_back_as_it_was_given() {
        let unknown = Capabilities {
            passes: ["proc".to_owned()].into(),
            ..Capabilities::default()
        };
        for (text, passes) in [("proc; opt", 0), ("proc -x", 0), ("proc,opt", 2)] {
            let args = ["-p", text].map(str::to_owned);
            let pipeline = Pipeline::from_args(&args, &unknown);
            assert_eq!(pipeline.args(), args);
            assert_eq!(pipeline.passes.len(), passes, "{text}");
        }
    }

    #[test]
    fn llvms_levels_are_pipelines_and_its_groups_stay_apart() {
        let opt = Capabilities {
            family: Family::LlvmOpt,
            ..Capabilities::default()
        };
        for (command, standard_pipelines) in [
            ("-Os -S", &[true][..]),
            ("-p=lto<O3>,function(loop-unroll<O2>)", &[true, false]),
            (
                "-passes=function(loop(a,b),loop(c)),function(d)",
                &[false; 4],
            ),
        ] {
            let args = shlex::split(command).unwrap();
            let pipeline = Pipeline::from_args(&args, &opt);
            let found: Vec<bool> = pipeline.passes.iter().map(Pass::is_llvm_pipeline).collect();
            assert_eq!(found, standard_pipelines, "{command}");
            assert_eq!(pipeline.args(), args);
        }
    }

    /// The arguments that run only the passes in `range`.
    fn only(command: &str, range: Range<usize>) -> String {
        let mut pipeline = pipeline(command);
        pipeline.passes = pipeline.passes[range].to_vec();
        pipeline.args().join(" ")
    }

    #[test]
    fn passes_are_told_from_other_arguments() {
        for (command, expected) in [
            (
                "cse -cse --x '--tile=size=4 x=1'",
                &["cse", "tile{size=4 x=1}"][..],
            ),
            ("-p 'a,m(b{x=1})' --cse", &["a", "b{x=1}"]),
            ("--passes=a --passes=b", &["a"]),
            ("'--pass-pipeline=a(b'", &[]),
            ("--pass-pipeline", &[]),
        ] {
            let passes = pipeline(command).passes;
            let items: Vec<String> = passes.iter().map(Pass::as_pipeline_item).collect();
            assert_eq!(items, expected, "{command}");
        }
    }

    #[test]
    fn the_other_arguments_follow_the_chosen_passes() {
        assert_eq!(
            only("cse -cse --split-input-file '--tile=size=4 x=1'", 1..2),
            "--tile=size=4 x=1 cse --split-input-file"
        );
        assert_eq!(
            only("'-passes=function<eager-inv>(gvn<pre;x>,dce)' a", 0..1),
            "-passes=function<eager-inv>(gvn<pre;x>) a"
        );
    }

    #[test]
    fn any_part_of_a_nested_text_keeps_its_anchors_and_options() {
        let text = r#"builtin.module(a, func.func(b{l=1,2 p="x(y),z"},c), any(gpu.module(d{p={e,f}})), g)"#;
        for (flag, separator) in [
            ("--pass-pipeline", '='),
            ("-pass-pipeline", ' '),
            ("-p", ' '),
        ] {
            let command = format!("in.mlir {flag}{separator}'{text}'");
            for (range, expected) in [
                (0..2, r#"builtin.module(a,func.func(b{l=1,2 p="x(y),z"}))"#),
                (
                    2..5,
                    "builtin.module(func.func(c),any(gpu.module(d{p={e,f}})),g)",
                ),
            ] {
                assert_eq!(only(&command, range), format!("{flag}={expected} in.mlir"));
            }
            assert_eq!(only(&command, 0..0), "in.mlir");
        }
    }

    #[test]
    fn an_added_flag_is_not_given_twice() {
        let mut pipeline = pipeline("in.mlir -generic --cse");
        pipeline.add_flags(&["--generic"]);
        assert_eq!(pipeline.args(), ["--cse", "--generic", "in.mlir"]);
    }
}
