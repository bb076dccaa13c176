//! The passes in a tool's arguments, and the arguments that run only some of them. Pure.

use std::collections::BTreeSet;

use super::brackets;

#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    pub name: String,
    /// As a flag or in a pipeline's text, with its options.
    pub text: String,
    /// The ops in which it is nested, from the outside.
    pub nest: Vec<String>,
    /// The registered pipeline that it comes from.
    pub within: Option<String>,
}

#[derive(Clone, Default)]
pub struct Pipeline {
    /// Every other argument.
    pub rest: Vec<String>,
    pub passes: Vec<Pass>,
    /// The flag that takes the passes as one text. Without it, each is a flag.
    pub flag: Option<String>,
}

impl Pipeline {
    pub fn of(args: &[String], registered: &BTreeSet<String>) -> Self {
        let mut pipeline = Self::default();
        let mut words = args.iter().peekable();
        while let Some(arg) = words.next() {
            let (flag, value) = arg
                .split_once('=')
                .map_or((arg.as_str(), None), |(flag, value)| (flag, Some(value)));
            let name = flag
                .strip_prefix("--")
                .or(flag.strip_prefix('-'))
                .unwrap_or("");
            let takes_text = ["pass-pipeline", "passes"].contains(&name)
                || (name == "p" && !registered.is_empty());
            let text = value
                .or(words.peek().map(|next| next.as_str()))
                .filter(|_| takes_text && pipeline.flag.is_none());
            if let Some(passes) = text.and_then(parse) {
                words.next_if(|_| value.is_none());
                (pipeline.flag, pipeline.passes) = (Some(flag.to_owned()), passes);
            } else if registered.contains(name) && pipeline.flag.is_none() {
                pipeline.passes.push(Pass {
                    name: name.into(),
                    text: arg.clone(),
                    nest: Vec::new(),
                    within: None,
                });
            } else {
                pipeline.rest.push(arg.clone());
            }
        }
        pipeline
    }

    pub fn with(&self, passes: &[Pass]) -> Self {
        Self {
            rest: self.rest.clone(),
            passes: passes.to_vec(),
            flag: self.flag.clone(),
        }
    }

    /// The passes come first, as `--` may end the options.
    pub fn args(&self) -> Vec<String> {
        let passes = match &self.flag {
            Some(flag) if !self.passes.is_empty() => {
                vec![format!("{flag}={}", print(&self.passes))]
            }
            _ => self.passes.iter().map(|pass| pass.text.clone()).collect(),
        };
        [passes, self.rest.clone()].concat()
    }

    /// Without the arguments that `unwanted` matches.
    pub fn without(&self, unwanted: &regex::Regex) -> Self {
        Self {
            rest: self
                .rest
                .iter()
                .filter(|arg| !unwanted.is_match(arg))
                .cloned()
                .collect(),
            ..self.clone()
        }
    }

    pub fn and(mut self, args: &[&str]) -> Self {
        let name = |arg: &str| arg.trim_start_matches('-').to_owned();
        self.rest
            .retain(|old| args.iter().all(|arg| name(arg) != name(old)));
        self.rest
            .splice(0..0, args.iter().map(|arg| (*arg).to_owned()));
        self
    }
}

impl Pass {
    /// As it is written in a pipeline's text.
    pub fn as_text(&self) -> String {
        match self.text.strip_prefix('-').map(|flag| flag.split_once('=')) {
            None => self.text.clone(),
            Some(Some((_, options))) => format!("{}{{{options}}}", self.name),
            Some(None) => self.name.clone(),
        }
    }
}

const DEEPEST: usize = 64;

pub fn parse(text: &str) -> Option<Vec<Pass>> {
    fn add(text: &str, nest: &[String], passes: &mut Vec<Pass>) -> Option<()> {
        for item in brackets::items(text) {
            let name = pattern!(r"^[\w.$+-]+").find(item)?.as_str().to_owned();
            match brackets::find_all(item, "(").next() {
                Some(_) if nest.len() == DEEPEST => return None,
                Some(open) => {
                    let nest = [nest, &[item[..open].trim().to_owned()]].concat();
                    add(item[open + 1..].strip_suffix(')')?, &nest, passes)?;
                }
                None => passes.push(Pass {
                    name,
                    text: item.to_owned(),
                    nest: nest.to_vec(),
                    within: None,
                }),
            }
        }
        Some(())
    }
    let mut passes = Vec::new();
    add(text, &[], &mut passes).map(|()| passes)
}

fn print(passes: &[Pass]) -> String {
    let (mut text, mut open): (String, &[String]) = (String::new(), &[]);
    for pass in passes {
        let shared = open
            .iter()
            .zip(&pass.nest)
            .take_while(|(a, b)| a == b)
            .count();
        text += &")".repeat(open.len() - shared);
        text += if text.is_empty() { "" } else { "," };
        text.extend(
            pass.nest[shared..]
                .iter()
                .map(|anchor| format!("{anchor}(")),
        );
        text += &pass.text;
        open = &pass.nest;
    }
    text + &")".repeat(open.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(command: &str) -> Pipeline {
        Pipeline::of(
            &shlex::split(command).unwrap(),
            &["cse".to_owned(), "tile".to_owned()].into(),
        )
    }

    fn only(pipeline: &Pipeline, range: std::ops::Range<usize>) -> String {
        pipeline.with(&pipeline.passes[range]).args().join(" ")
    }

    #[test]
    fn only_registered_flags_are_passes() {
        let pipeline = of("cse -cse --split-input-file '--tile=size=4 x=1'");
        assert_eq!(
            only(&pipeline, 1..2),
            "--tile=size=4 x=1 cse --split-input-file"
        );
        assert_eq!(
            pipeline
                .passes
                .iter()
                .map(Pass::as_text)
                .collect::<Vec<_>>(),
            ["cse", "tile{size=4 x=1}"]
        );
    }

    #[test]
    fn any_part_of_a_nested_text_keeps_its_anchors_and_options() {
        let text = r#"builtin.module(a, func.func(b{l=1,2 p="x(y),z"},c), any(gpu.module(d{p={e,f}})), g)"#;
        for flag in ["--pass-pipeline=", "-pass-pipeline ", "-p "] {
            let pipeline = of(&format!("in.mlir {flag}'{text}'"));
            let part = |range| {
                only(&pipeline, range)
                    .split_once('=')
                    .map(|(_, rest)| rest.to_owned())
            };
            assert_eq!(
                part(0..2).unwrap(),
                r#"builtin.module(a,func.func(b{l=1,2 p="x(y),z"})) in.mlir"#
            );
            assert_eq!(
                part(2..5).unwrap(),
                "builtin.module(func.func(c),any(gpu.module(d{p={e,f}})),g) in.mlir"
            );
            assert_eq!(only(&pipeline, 0..0), "in.mlir");
        }
        assert_eq!(
            only(&of("'-passes=function<eager-inv>(gvn<pre;x>,dce)'"), 0..1),
            "-passes=function<eager-inv>(gvn<pre;x>)"
        );
        assert!(of("'--pass-pipeline=a(b'").passes.is_empty());
    }
}
