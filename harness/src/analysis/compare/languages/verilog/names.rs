//! Decides which names of a Verilog module are internal, and so free to change.
//!
//! A name is internal only if each mention of it declares a net or a variable, or is a plain use after
//! such a declaration and within its scope. Changing all of its mentions alike then keeps every binding,
//! whatever scopes there are.

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use tree_sitter::Language;

use super::mentions::{Mentions, is_pragma};
use crate::analysis::compare::languages::grammar::{Item, Node, Syntax};
use crate::analysis::compare::lexer::Class;

#[derive(Default)]
pub struct Names<'a> {
    /// In the order of their first mention, without the backslash of an escaped one.
    pub all: IndexMap<&'a str, Name, RandomState>,
    /// For each identifier, the position of its token and its index in `all`; in order.
    pub mentions: Vec<(usize, u32)>,
}

#[derive(Default)]
pub struct Name {
    pub is_fixed: bool,
    /// The position of the token up to which a declaration of it is in scope.
    visible_until: usize,
}

impl<'a> Names<'a> {
    pub fn of(module: Node<'_, 'a>, mentions: &Mentions<'_>, grammar: &Language) -> Self {
        let mut names = Self::default();
        for node in module.descendants() {
            if is_identifier(node) && !is_in_other_namespace(node) {
                names.add(node, mentions);
            }
        }
        // It connects by name without saying which.
        let has_wildcard = module.tokens().iter().any(|token| token.text == ".*");
        for (text, name) in &mut names.all {
            name.is_fixed |= has_wildcard || mentions.contains(text) || is_keyword(text, grammar);
        }
        names
    }

    fn add(&mut self, identifier: Node<'_, 'a>, mentions: &Mentions<'_>) {
        let entry = self.all.entry(unescaped(identifier.text()));
        self.mentions
            .push((identifier.start(), entry.index() as u32));
        let name = entry.or_default();
        if let Some(declaration) = internal_declaration(identifier) {
            name.visible_until = name.visible_until.max(end_of_scope(declaration));
            name.is_fixed |= mentions.prints_scopes
                && matches!(
                    declaration.kind(),
                    "name_of_instance" | "function_declaration"
                );
        } else if !is_plain_use(identifier) || identifier.start() >= name.visible_until {
            name.is_fixed = true;
        }
    }

    /// Fixes what `item` declares if it asks tools to keep the name, as `(* keep *)` does.
    pub fn fix_if_kept(&mut self, item: &Item<'_, 'a>, syntax: &Syntax<'a>) {
        let Some(node) = item.node else { return };
        let keeps = pattern!(r"(?i)keep|touch|debug|preserve|public|noprune|probe");
        let tokens = &syntax.tokens[item.tokens.clone()];
        let mut in_attributes = tokens
            .split(|token| token.text == "(*")
            .skip(1)
            .flat_map(|rest| rest.iter().take_while(|token| token.text != "*)"));
        // A macro before the item may stand for such an attribute.
        let before = &syntax.tokens[item.tokens.start..node.start()];
        let is_kept = before.iter().any(|token| token.text.starts_with('`'))
            || tokens.iter().any(is_pragma)
            || in_attributes.any(|token| token.class == Class::Word && keeps.is_match(token.text));
        if !is_kept {
            return;
        }
        for inner in node.descendants() {
            if is_identifier(inner)
                && internal_declaration(inner).is_some()
                && let Some(name) = self.all.get_mut(unescaped(inner.text()))
            {
                name.is_fixed = true;
            }
        }
    }
}

pub fn is_identifier(node: Node<'_, '_>) -> bool {
    matches!(node.kind(), "simple_identifier" | "escaped_identifier")
}

/// `\name` and `name` are the same identifier.
pub fn unescaped(text: &str) -> &str {
    text.strip_prefix('\\').unwrap_or(text)
}

/// A module's name, an attribute's, or one after a dot. None of them can mean a net of this module.
fn is_in_other_namespace(identifier: Node<'_, '_>) -> bool {
    let is_implicit_connection =
        identifier.field() == "port_name" && identifier.code_after() != "(";
    identifier.field() == "instance_type"
        || identifier.parent().kind() == "attr_spec"
        || (identifier.code_before() == "." && !is_implicit_connection)
}

/// The grammar takes a keyword for a name wherever only a name fits.
fn is_keyword(text: &str, grammar: &Language) -> bool {
    // Searching the grammar is slow, and no keyword has these.
    let may_be_keyword = text.starts_with(|c: char| c.is_ascii_lowercase())
        && !text.contains(|c: char| matches!(c, 'A'..='Z' | '2'..='9' | '.' | '['))
        && text.matches(|c: char| c.is_ascii_digit()).count() <= 1;
    let is_reserved_by_tools = matches!(
        text,
        "bool" | "mailbox" | "process" | "semaphore" | "wone" | "wreal"
    );
    is_reserved_by_tools || (may_be_keyword && grammar.id_for_node_kind(text, false) != 0)
}

/// The node that declares `identifier`, if its name is of no concern outside the module.
///
/// Other code can reach into an instance or call a function by name, unless yosys made that name up.
fn internal_declaration<'s, 'a>(identifier: Node<'s, 'a>) -> Option<Node<'s, 'a>> {
    let parent = identifier.parent();
    let is_made_up = || pattern!(r"^_\d+_$|^\\\$").is_match(identifier.text());
    match parent.kind() {
        "net_decl_assignment" | "variable_decl_assignment"
            if parent.start() == identifier.start() =>
        {
            let is_member = parent.parent().parent().kind() == "struct_union_member";
            (!is_member).then_some(parent)
        }
        "for_variable_declaration" if identifier.code_after() == "=" => Some(parent),
        "name_of_instance" if is_made_up() => Some(parent),
        "function_body_declaration" if identifier.field() == "name" && is_made_up() => {
            Some(parent.parent())
        }
        _ => None,
    }
}

fn end_of_scope(declaration: Node<'_, '_>) -> usize {
    let scope = declaration.ancestors().find(|node| {
        let kind = node.kind();
        kind.ends_with("_block")
            || kind.ends_with("_generate_construct")
            || matches!(
                kind,
                "loop_statement"
                    | "function_declaration"
                    | "task_declaration"
                    | "module_declaration"
                    | "interface_declaration"
                    | "program_declaration"
                    | "checker_declaration"
            )
    });
    scope.map_or(0, |scope| scope.range().end)
}

fn is_plain_use(identifier: Node<'_, '_>) -> bool {
    let is_in_expression = matches!(
        identifier.parent().kind(),
        "hierarchical_identifier" | "net_lvalue" | "constant_primary"
    );
    // In `'{a: 1}`, the name may be that of a member.
    let may_be_member = || {
        identifier.code_after() == ":"
            && matches!(identifier.code_before(), "'{" | "{" | ",")
            && identifier
                .ancestors()
                .any(|node| node.kind() == "assignment_pattern")
    };
    is_in_expression && identifier.code_before() != "::" && !may_be_member()
}

/// Those that may mean something in this module.
pub fn identifiers<'s, 'a>(node: Node<'s, 'a>) -> impl Iterator<Item = Node<'s, 'a>> {
    node.descendants()
        .filter(|inner| is_identifier(*inner) && !is_in_other_namespace(*inner))
}

pub fn name_of<'a>(node: Node<'_, 'a>) -> &'a str {
    unescaped(node.text())
}
