//! Parses an output with a tree-sitter grammar, within a budget of steps.
//!
//! Recovering from errors can take quadratic time, and most outputs are in another language. A
//! limit on time would make reports depend on the machine's speed, so steps are counted instead.

use std::ops::ControlFlow;

use tree_sitter::{Language, ParseOptions, ParseState, Parser, Tree};

/// tree-sitter reports its progress after this many steps.
const STEPS_PER_REPORT: usize = 100;
/// Dense, ambiguous code takes a few steps for each byte.
const STEPS_PER_BYTE: usize = 8;
const STEPS_FOR_ANY_TEXT: usize = 100_000;

/// What to do with text that the grammar does not accept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Errors {
    /// Give up at the first.
    Refuse,
    /// Go on, and leave error nodes in the tree.
    Recover,
}

/// `None` if the budget ran out, or if there is an error that `errors` refuses.
pub fn parse(grammar: &Language, text: &str, errors: Errors) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(grammar).ok()?;
    let mut reports_left = (STEPS_FOR_ANY_TEXT + text.len() * STEPS_PER_BYTE) / STEPS_PER_REPORT;
    let mut on_progress = |state: &ParseState| {
        if reports_left == 0 || (errors == Errors::Refuse && state.has_error()) {
            return ControlFlow::Break(());
        }
        reports_left -= 1;
        ControlFlow::Continue(())
    };
    let tree = parser.parse_with_options(
        &mut |offset, _| text.as_bytes().get(offset..).unwrap_or_default(),
        None,
        Some(ParseOptions::new().progress_callback(&mut on_progress)),
    )?;
    if errors == Errors::Refuse && tree.root_node().has_error() {
        return None;
    }
    Some(tree)
}
