//! Finds the passes in a tool's arguments, and gives the arguments that run only some of them, so
//! that `samebits why` can find the pass at fault. A pipeline here is always a pass pipeline.

use std::collections::BTreeSet;

use regex::Regex;

use super::brackets::{find_outside, split_list};

/// Bounds the parser's recursion.
const DEEPEST_NESTING: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    pub name: String,
    /// As it was written, with its options: either a flag or an item of a textual pipeline.
    pub text: String,
    /// The ops that it is nested on, such as `func.func`, from the outside in.
    pub anchors: Vec<String>,
    /// The registered pipeline (one flag that stands for many passes) that it was expanded from.
    pub within: Option<String>,
}

impl Pass {
    fn new(name: &str, text: &str, anchors: &[String]) -> Self {
        Self {
            name: name.to_owned(),
            text: text.to_owned(),
            anchors: anchors.to_vec(),
            within: None,
        }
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
    pub passes: Vec<Pass>,
    /// The flag that takes all passes as one text, such as `--pass-pipeline`. Without one, each
    /// pass is a flag.
    pub flag: Option<String>,
    pub other_args: Vec<String>,
}

impl Pipeline {
    /// `registered` are the names of the tool's passes.
    pub fn from_args(args: &[String], registered: &BTreeSet<String>) -> Self {
        let mut pipeline = Self::default();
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
            // Only a tool with registered passes is taken to mean a pipeline by `-p`.
            let takes_pipeline = matches!(name, "pass-pipeline" | "passes")
                || (name == "p" && !registered.is_empty());
            if takes_pipeline
                && let Some(text) = joined_value.or(args.peek().map(|next| next.as_str()))
                && let Some(passes) = parse(text)
            {
                if joined_value.is_none() {
                    args.next();
                }
                pipeline.flag = Some(flag.to_owned());
                pipeline.passes = passes;
                // A textual pipeline holds all the passes.
                pipeline.other_args.extend(args.cloned());
                break;
            }
            if registered.contains(name) {
                pipeline.passes.push(Pass::new(name, arg, &[]));
            } else {
                pipeline.other_args.push(arg.clone());
            }
        }
        pipeline
    }

    /// The passes come first, as a `--` among the other arguments ends the options.
    pub fn args(&self) -> Vec<String> {
        let mut args = match &self.flag {
            Some(flag) if !self.passes.is_empty() => {
                vec![format!("{flag}={}", print(&self.passes))]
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

/// The passes of a textual pipeline such as `builtin.module(cse, func.func(tile{size=4}))`.
pub fn parse(text: &str) -> Option<Vec<Pass>> {
    parse_nested(text, &[])
}

fn parse_nested(text: &str, anchors: &[String]) -> Option<Vec<Pass>> {
    let mut passes = Vec::new();
    for item in split_list(text) {
        let name = pattern!(r"^[\w.$+-]+").find(item)?.as_str();
        let Some(open) = find_outside(item, "(").next() else {
            passes.push(Pass::new(name, item, anchors));
            continue;
        };
        if anchors.len() == DEEPEST_NESTING {
            return None;
        }
        let mut anchors = anchors.to_vec();
        anchors.push(item[..open].trim().to_owned());
        passes.extend(parse_nested(item[open + 1..].strip_suffix(')')?, &anchors)?);
    }
    Some(passes)
}

/// Neighbouring passes share the anchors that they have in common.
fn print(passes: &[Pass]) -> String {
    let mut text = String::new();
    let mut open_anchors: &[String] = &[];
    for pass in passes {
        let shared = std::iter::zip(open_anchors, &pass.anchors)
            .take_while(|(open, wanted)| open == wanted)
            .count();
        text += &")".repeat(open_anchors.len() - shared);
        if !text.is_empty() {
            text.push(',');
        }
        for anchor in &pass.anchors[shared..] {
            text += anchor;
            text.push('(');
        }
        text += &pass.text;
        open_anchors = &pass.anchors;
    }
    text + &")".repeat(open_anchors.len())
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    fn pipeline(command: &str) -> Pipeline {
        let registered = ["cse".to_owned(), "tile".to_owned()].into();
        Pipeline::from_args(&shlex::split(command).unwrap(), &registered)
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
