//! Turns Verilog, and the SystemVerilog that compilers emit, into a dataflow graph, so that two outputs
//! can be proved equivalent.
//!
//! Each module is a unit. Its items are ops, and so is each internal name, which every mention of
//! that name takes as an operand. Whatever is not understood stays in its place, with its names.

mod commuting;
mod effects;
mod items;
mod mentions;
mod module;
mod names;
mod races;

use super::Language;
use super::grammar::{Draft, Grammar, Meaning};
use crate::analysis::compare::graph::{Access, Effect, Place, ROOT, Unit, Words};
use crate::model::policy::Declared;
use mentions::Mentions;

pub struct Verilog;

fn grammar() -> Grammar {
    Grammar {
        language: tree_sitter_systemverilog::LANGUAGE.into(),
        comments: &["one_line_comment", "block_comment"],
        whole_tokens: &["escaped_identifier", "primary_literal", "string_literal"],
        free_text: &["macro_text"],
    }
}

impl Language for Verilog {
    fn parse<'a>(
        &self,
        text: &'a str,
        _declared: &Declared,
        words: &mut Words<'a>,
    ) -> Option<Unit<'a>> {
        if !text.contains("endmodule") {
            return None;
        }
        let syntax = grammar().parse(text)?;
        let root = syntax.root();
        if !root.children().any(module::is_understood) {
            return None;
        }
        let mentions = Mentions::of(&syntax);

        let mut file = Draft::new("the file", root.range());
        for item in items::with_prefixes(root.items(root.range())) {
            let tokens = &syntax.tokens[item.tokens.clone()];
            let mut draft = items::not_understood(&item, tokens);
            if let Some(node) = item.node
                && let Some(unit) = module::lower(&syntax, &item, &mentions, words)
            {
                // Of two modules of one name, some tools take the first and some the last.
                let name = unit.symbol.unwrap_or_default();
                let place = Place::Name(words.text(names::unescaped(name)));
                draft.accesses.push(Access::write(place));
                draft.name = "module".into();
                draft.op.is_symbol = true;
                draft.symbol_unit = Some(Box::new(unit));
                if item.tokens.start == node.start() && !mentions::reaches_later_text(node, tokens)
                {
                    draft.op.effect = Effect::None;
                }
            }
            file.children.push(draft);
        }
        let mut unit = Unit::default();
        file.add_to(&mut unit, ROOT, &syntax.tokens, words, &mut |_, _, _| {
            Meaning::Text
        });
        Some(unit)
    }
}
