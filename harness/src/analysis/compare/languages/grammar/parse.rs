//! Parses an output with a tree-sitter grammar, within a budget of steps.
//!
//! Recovering from errors can take quadratic time, and most outputs are in another language. A
//! limit on time would make reports depend on the machine's speed, so steps are counted instead.

use std::ops::ControlFlow;

use tree_sitter::{Language, ParseOptions, ParseState, Parser};

use super::flatten;
use super::syntax::Syntax;
use crate::base::limits::LARGEST_PARSED_BY_GRAMMAR;

/// tree-sitter reports its progress after this many steps.
const STEPS_PER_REPORT: usize = 100;
/// Dense, ambiguous code takes a few steps for each byte.
const STEPS_PER_BYTE: usize = 8;
const STEPS_FOR_ANY_TEXT: usize = 100_000;
/// Reports from within an error may be this many, and a tenth of all the others.
const REPORTS_OF_ERRORS_FOR_ANY_TEXT: usize = 50;

pub struct Grammar {
    pub language: Language,
    /// The kinds of node that are comments.
    pub comments: &'static [&'static str],
    /// The kinds of node that are one token, although the grammar divides them.
    pub whole_tokens: &'static [&'static str],
    /// The kinds of node that are many tokens, although the grammar does not divide them.
    pub free_text: &'static [&'static str],
}

impl Grammar {
    /// `None` if the text is too large, the budget ran out, or there are too many errors. A few are
    /// left in the tree.
    pub fn parse<'a>(&self, text: &'a str) -> Option<Syntax<'a>> {
        if text.len() > LARGEST_PARSED_BY_GRAMMAR {
            return None;
        }
        let mut parser = Parser::new();
        parser.set_language(&self.language).ok()?;
        let most_reports = (STEPS_FOR_ANY_TEXT + text.len() * STEPS_PER_BYTE) / STEPS_PER_REPORT;
        let (mut reports, mut reports_of_errors) = (0, 0);
        let mut on_progress = |state: &ParseState| {
            reports += 1;
            reports_of_errors += usize::from(state.has_error());
            let most_errors = REPORTS_OF_ERRORS_FOR_ANY_TEXT + reports / 10;
            if reports > most_reports || reports_of_errors > most_errors {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let tree = parser.parse_with_options(
            &mut |offset, _| text.as_bytes().get(offset..).unwrap_or_default(),
            None,
            Some(ParseOptions::new().progress_callback(&mut on_progress)),
        )?;
        flatten::flatten(&tree, text, self)
    }
}
