//! Makes an op of each item of a Verilog module, and of each statement in a process.

use super::commuting;
use super::effects::Effects;
use super::mentions::is_pragma;
use crate::analysis::compare::graph::{Effect, Forwards, Words};
use crate::analysis::compare::languages::grammar::{Draft, Item, Layout, Node, Syntax};
use crate::analysis::compare::lexer::{Class, Token};
use crate::base::limits::DEEPEST_CLASSIFIED;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ItemKind {
    /// Of ports, nets, variables or constants.
    Declaration,
    /// One that an instance can override by position.
    Parameter,
    Function,
    Assignment,
    Instance,
    Process,
    Assertion,
    Other,
}

impl ItemKind {
    /// With the node that is the item itself, without its attributes.
    pub fn of<'s, 'a>(item: Node<'s, 'a>) -> (Self, Node<'s, 'a>) {
        let mut core = item;
        while core.kind().ends_with("_item")
            && core.kind() != "concurrent_assertion_item"
            && let Some(inner) = core.children().last()
        {
            core = inner;
        }
        let kind = match core.kind() {
            "port_declaration"
            | "net_declaration"
            | "data_declaration"
            | "local_parameter_declaration"
                if !declares_types(core) =>
            {
                Self::Declaration
            }
            "parameter_declaration" if !declares_types(core) => Self::Parameter,
            "function_declaration" => Self::Function,
            "continuous_assign" => Self::Assignment,
            "module_instantiation" | "gate_instantiation" | "udp_instantiation" => Self::Instance,
            "always_construct" | "initial_construct" => Self::Process,
            "concurrent_assertion_item" => Self::Assertion,
            _ => Self::Other,
        };
        (kind, core)
    }
}

/// Such a declaration brings in names that are not followed.
fn declares_types(declaration: Node<'_, '_>) -> bool {
    let keywords = ["typedef", "enum", "import", "type", "nettype", "new"];
    declaration
        .tokens()
        .iter()
        .any(|token| keywords.contains(&token.text))
}

/// Joins each item with what comes before it and may apply to it: attributes, which the grammar sometimes
/// leaves outside, and macros. Any directive between them goes along.
pub fn with_prefixes<'s, 'a>(items: Vec<Item<'s, 'a>>) -> Vec<Item<'s, 'a>> {
    let mut joined = Vec::with_capacity(items.len());
    let mut prefix: Option<Item<'s, 'a>> = None;
    for mut item in items {
        let is_prefix = item.node.is_some_and(may_apply_to_next);
        let is_in_between = item.node.is_none_or(|node| node.text().starts_with('`'));
        if let Some(earlier) = prefix.take() {
            item.tokens.start = earlier.tokens.start;
            if is_in_between {
                prefix = Some(Item {
                    node: earlier.node,
                    tokens: item.tokens,
                });
                continue;
            }
        }
        if is_prefix {
            prefix = Some(item);
        } else {
            joined.push(item);
        }
    }
    joined.extend(prefix);
    joined
}

fn may_apply_to_next(item: Node<'_, '_>) -> bool {
    let mut leading = item
        .descendants()
        .take_while(|node| node.start() == item.start());
    matches!(item.kind(), "attribute_instance" | "ERROR")
        || leading.any(|node| node.kind() == "text_macro_usage" && node.range() == item.range())
}

/// A comment is free to move. Anything else stays in its place.
pub fn not_understood<'a>(item: &Item<'_, 'a>, tokens: &[Token<'a>]) -> Draft<'a> {
    if tokens
        .iter()
        .all(|token| token.class == Class::Comment && !is_pragma(token))
    {
        return Draft::new("comment", item.tokens.clone());
    }
    let mut draft = Draft::new(name_of(item, tokens), item.tokens.clone());
    draft.op.effect = Effect::Pinned;
    draft.layout = Layout::Lines;
    draft
}

pub fn draft<'a>(
    item: &Item<'_, 'a>,
    syntax: &Syntax<'a>,
    effects: &mut Effects<'a>,
    words: &mut Words<'a>,
) -> Draft<'a> {
    let tokens = &syntax.tokens[item.tokens.clone()];
    let Some(node) = item.node else {
        return not_understood(item, tokens);
    };
    let (kind, core) = ItemKind::of(node);
    if kind == ItemKind::Other
        || tokens
            .iter()
            .any(|token| is_pragma(token) || token.text.starts_with('`'))
    {
        return not_understood(item, tokens);
    }
    let mut draft = Draft::new(name_of(item, tokens), item.tokens.clone());
    draft.accesses = effects.accesses(kind, core, words);
    draft.op.is_sealed = true;
    if kind == ItemKind::Assertion || (kind != ItemKind::Function && effects.may_do_anything(core))
    {
        draft.op.effect = Effect::Unknown;
    }
    match kind {
        ItemKind::Process | ItemKind::Function => add_statements(&mut draft, core, 0),
        ItemKind::Instance => {
            draft.op.forwards = Forwards::ToCallee;
            commuting::add_connections(&mut draft, core);
        }
        ItemKind::Assignment | ItemKind::Declaration => {
            commuting::add_operands(&mut draft, core, 0)
        }
        _ => {}
    }
    draft
}

/// The item's keyword, or the module that it instantiates.
fn name_of<'a>(item: &Item<'_, 'a>, tokens: &[Token<'a>]) -> &'a str {
    let Some(node) = item.node else {
        return if tokens[0].class == Class::Comment {
            "pragma"
        } else {
            tokens[0].text
        };
    };
    let (_, core) = ItemKind::of(node);
    let first = core
        .children()
        .find(|child| child.kind() == "attribute_instance");
    match first.and(core.children().last()) {
        Some(after_attributes) => after_attributes.text(),
        None => core.text(),
    }
}

/// Makes children of the statements and conditions directly inside `node`. They all keep their order.
fn add_statements<'a>(draft: &mut Draft<'a>, node: Node<'_, 'a>, depth: usize) {
    if depth == DEEPEST_CLASSIFIED {
        return;
    }
    let is_condition = |inner: Node<'_, '_>| {
        inner.kind() == "cond_predicate" && inner.parent().kind() == "conditional_statement"
    };
    for statement in node.outermost(|inner| inner.kind() == "statement" || is_condition(inner)) {
        let mut child = Draft::new(name_of_statement(statement), statement.range());
        child.op.effect = Effect::Unknown;
        // Whatever stands between two statements, such as `else`, starts another block.
        child.op.block = match draft.children.last() {
            Some(last) if last.tokens.end == child.tokens.start => last.op.block,
            Some(last) => last.op.block + 1,
            None => 0,
        };
        add_statements(&mut child, statement, depth + 1);
        if child.children.is_empty() {
            commuting::add_operands(&mut child, statement, 0);
        }
        draft.children.push(child);
    }
}

/// It must not depend on a name that may change.
fn name_of_statement<'a>(statement: Node<'_, 'a>) -> &'a str {
    if statement.kind() == "cond_predicate" {
        return "if";
    }
    let item = statement.children().last().and_then(Node::first_child);
    match item.map(|item| (item.kind(), item.text())) {
        Some(("blocking_assignment", _)) => "blocking assignment",
        Some(("nonblocking_assignment", _)) => "nonblocking assignment",
        Some((
            "seq_block"
            | "conditional_statement"
            | "case_statement"
            | "loop_statement"
            | "procedural_timing_control_statement",
            keyword,
        )) => keyword,
        Some((_, task)) if task.starts_with('$') => task,
        _ => "statement",
    }
}
