//! Makes an op of each statement in the body of a C++ function, or a barrier if it is not understood.

use super::expression::Uses;
use super::function::Context;
use super::locals::ScopeKind;
use super::{barrier, commuting, op_name, statement};
use crate::analysis::compare::graph::{Effect, Forwards};
use crate::analysis::compare::languages::grammar::{Draft, Item, Layout, Node, Syntax, names_in};
use crate::analysis::compare::lexer::{Class, Token};
use crate::base::limits::DEEPEST_CLASSIFIED;

/// What the previous statement means for the next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Previous {
    Complete,
    /// A pragma for high-level synthesis (HLS) applies to its whole scope, or to a loop after it.
    HlsPragma,
    /// Any other directive may apply to the next statement, which must then stay behind it.
    Directive,
    /// Code that is not understood, and that the next statement may be part of.
    Unfinished,
}

pub struct BodyLowerer<'a, 'c> {
    syntax: &'c Syntax<'a>,
    pub context: Context<'a, 'c>,
    pub has_barrier: bool,
    /// Without one, a label only gives a loop a name.
    may_have_goto: bool,
    previous: Previous,
    depth: usize,
}

impl<'a, 'c> BodyLowerer<'a, 'c> {
    pub fn new(syntax: &'c Syntax<'a>, function: Node<'_, 'a>, context: Context<'a, 'c>) -> Self {
        let has_word = |word| function.tokens().iter().any(|token| token.text == word);
        Self {
            syntax,
            has_barrier: false,
            may_have_goto: has_word("goto") || context.globals.macros.mentioned.contains("goto"),
            context,
            previous: Previous::Complete,
            depth: 0,
        }
    }

    /// Adds a block to `draft`. `None` if it is not sure where the statements in it end.
    pub fn add_body(&mut self, draft: &mut Draft<'a>, body: Node<'_, 'a>) -> Option<()> {
        self.context.locals.enter_scope(ScopeKind::Body);
        let range = body.range();
        let items = if body.kind() == "compound_statement" {
            if body.text() != "{" || body.tokens().last()?.text != "}" {
                return None;
            }
            body.items(range.start + 1..range.end - 1)
        } else {
            body.parent().items(range)
        };
        self.add_items(draft, items)?;
        self.context.locals.leave_scope();
        Some(())
    }

    fn add_items(&mut self, draft: &mut Draft<'a>, items: Vec<Item<'_, 'a>>) -> Option<()> {
        let block = draft.children.last().map_or(0, |last| last.op.block + 1);
        self.depth += 1;
        for item in items {
            let mut child = self.draft(&item)?;
            child.op.block = block;
            draft.children.push(child);
        }
        self.depth -= 1;
        Some(())
    }

    fn draft(&mut self, item: &Item<'_, 'a>) -> Option<Draft<'a>> {
        let tokens = &self.syntax.tokens[item.tokens.clone()];
        let mut draft = Draft::new("comment", item.tokens.clone());
        draft.layout = Layout::Spaces;
        if tokens.iter().all(|token| token.class == Class::Comment) {
            return Some(draft);
        }
        let previous = std::mem::replace(&mut self.previous, Previous::Complete);
        let node = item.node.filter(|node| {
            self.depth < DEEPEST_CLASSIFIED
                && !node.has_own_error()
                && self.is_understood_without_bodies(*node)
        });
        match node {
            Some(node) if node.kind() == "preproc_call" => {
                self.make_pragma(&mut draft, node, previous)
            }
            Some(node) if previous != Previous::Unfinished => self.complete(&mut draft, node)?,
            _ => self.make_barrier(&mut draft, item, tokens)?,
        }
        let is_loop = matches!(&*draft.name, "for" | "while" | "do" | "label");
        if previous == Previous::Directive || (previous == Previous::HlsPragma && is_loop) {
            draft.op.effect = draft.op.effect.max(Effect::Jump);
        }
        Some(draft)
    }

    fn is_understood_without_bodies(&self, statement: Node<'_, 'a>) -> bool {
        let context = &self.context;
        match statement.kind() {
            "preproc_call" => statement.text().ends_with("pragma"),
            "compound_statement" => true,
            _ if has_bodies(statement) => {
                context.globals.macros.get(statement.text()).is_none()
                    && statement.children().all(|part| match part.kind() {
                        // The grammar ends a statement at a pragma before its body.
                        _ if is_body(part) && is_missing(part) => false,
                        "else_clause" => {
                            !part.has_own_error() && context.globals.macros.get("else").is_none()
                        }
                        _ => is_body(part) || context.is_understood(part),
                    })
            }
            kind => {
                (kind.ends_with("_statement") || kind == "declaration")
                    && context.is_understood(statement)
            }
        }
    }

    fn complete(&mut self, draft: &mut Draft<'a>, node: Node<'_, 'a>) -> Option<()> {
        match node.kind() {
            "compound_statement" => {
                draft.name = "block".into();
                self.context.locals.enter_scope(ScopeKind::Block);
                self.add_body(draft, node)?;
                self.context.locals.leave_scope();
            }
            "labeled_statement" | "case_statement" => self.complete_label(draft, node)?,
            _ if has_bodies(node) => self.complete_control(draft, node)?,
            _ => {
                let uses = statement::read(&mut self.context, &[node]);
                draft.name = op_name::of_simple(node, &uses);
                if !uses.is_opaque {
                    commuting::add_operands(draft, node, &self.context);
                }
                set_effects(draft, uses);
            }
        }
        Some(())
    }

    /// A loop or a branch. What its head declares is seen only in its bodies.
    fn complete_control(&mut self, draft: &mut Draft<'a>, node: Node<'_, 'a>) -> Option<()> {
        draft.name = node.text().into();
        self.context.locals.enter_scope(ScopeKind::Block);
        let (bodies, head): (Vec<_>, Vec<_>) = node.children().partition(|part| is_body(*part));
        let uses = statement::read(&mut self.context, &head);
        if let [condition] = head[..]
            && condition.kind() == "condition_clause"
            && condition
                .descendants()
                .all(|inner| inner.kind() != "declaration")
            && !uses.is_opaque
        {
            let mut part = draft.part(node.text(), condition.range());
            commuting::add_operands(&mut part, condition, &self.context);
            draft.children.push(part);
        }
        set_effects(draft, uses);
        // A loop may never end.
        if matches!(node.text(), "for" | "while" | "do") {
            draft.op.effect = draft.op.effect.max(Effect::Guarded);
        }
        for body in bodies {
            let body = if body.kind() == "else_clause" {
                body.children().last()?
            } else {
                body
            };
            self.add_body(draft, body)?;
        }
        self.context.locals.leave_scope();
        Some(())
    }

    /// A label opens no scope.
    fn complete_label(&mut self, draft: &mut Draft<'a>, node: Node<'_, 'a>) -> Option<()> {
        let (bodies, head): (Vec<_>, Vec<_>) = node.children().partition(|part| is_body(*part));
        draft.name = "label".into();
        if node.kind() == "case_statement" {
            draft.name = "case".into();
            statement::read(&mut self.context, &head);
        }
        if node.kind() == "case_statement" || self.may_have_goto {
            draft.op.effect = Effect::Jump;
        }
        let start = bodies
            .first()
            .map_or(node.range().end, |first| first.start());
        self.add_items(draft, node.items(start..node.range().end))
    }

    /// Nothing passes a pragma or what holds it, and the names in it stay.
    fn make_pragma(&mut self, draft: &mut Draft<'a>, pragma: Node<'_, 'a>, previous: Previous) {
        draft.name = op_name::of_directive(pragma);
        draft.op.effect = Effect::Pragma;
        let names = pragma
            .tokens()
            .iter()
            .flat_map(|token| names_in(token.text));
        self.context.locals.fixed_names.extend(names);
        let subject = pragma.tokens().get(1).map_or("", |token| token.text);
        let is_hls = subject.eq_ignore_ascii_case("HLS");
        self.has_barrier |= !is_hls && !matches!(subject, "omp" | "unroll");
        self.previous = match previous {
            Previous::Complete | Previous::HlsPragma if is_hls => Previous::HlsPragma,
            Previous::Unfinished => Previous::Unfinished,
            _ => Previous::Directive,
        };
    }

    fn make_barrier(
        &mut self,
        draft: &mut Draft<'a>,
        item: &Item<'_, 'a>,
        tokens: &[Token<'a>],
    ) -> Option<()> {
        barrier::fix_names(&mut self.context, item.node, tokens)?;
        let last = tokens.iter().rfind(|token| token.class != Class::Comment)?;
        self.previous =
            if tokens[0].text.starts_with('#') && item.node.is_some_and(|node| !node.has_error()) {
                Previous::Directive
            } else if matches!(last.text, ";" | "}") {
                Previous::Complete
            } else {
                Previous::Unfinished
            };
        self.has_barrier = true;
        draft.name = tokens[0].text.into();
        draft.op.effect = Effect::Jump;
        draft.layout = Layout::Lines;
        Some(())
    }
}

fn set_effects<'a>(draft: &mut Draft<'a>, uses: Uses<'a>) {
    draft.op.effect = uses.effect;
    draft.accesses = uses.accesses;
    if draft.name == "return" {
        draft.op.forwards = Forwards::ToCaller;
    } else if uses.unknown_callee.is_some() {
        draft.op.forwards = Forwards::ToCallee;
    }
}

fn has_bodies(statement: Node<'_, '_>) -> bool {
    matches!(
        statement.kind(),
        "for_statement"
            | "while_statement"
            | "do_statement"
            | "if_statement"
            | "switch_statement"
            | "labeled_statement"
            | "case_statement"
    )
}

fn is_missing(body: Node<'_, '_>) -> bool {
    match body.kind() {
        "else_clause" => body.children().last().is_none_or(is_missing),
        _ => body.range().is_empty(),
    }
}

/// Whether a child of a statement that has bodies is one of those.
fn is_body(part: Node<'_, '_>) -> bool {
    match part.parent().kind() {
        "labeled_statement" => part.field() != "label",
        "case_statement" => part.field() != "value",
        _ => matches!(part.field(), "body" | "consequence" | "alternative"),
    }
}
