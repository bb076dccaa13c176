//! Works out what keeps the items of a Verilog module in order: a name is declared before it is used,
//! and a call may do anything.

use foldhash::HashSet;

use super::items::ItemKind;
use super::names::{identifiers, name_of};
use super::races::Races;
use crate::analysis::compare::graph::{Access, Place, Words};
use crate::analysis::compare::languages::grammar::{Item, Node};

const PURE_SYSTEM_FUNCTIONS: [&str; 5] = ["$signed", "$unsigned", "$clog2", "$bits", "$countones"];

pub struct Effects<'a> {
    /// The names in the header and in the items so far.
    seen: HashSet<&'a str>,
    /// The functions that only compute a value from their arguments.
    pure_functions: HashSet<&'a str>,
    races: Races<'a>,
}

impl<'a> Effects<'a> {
    pub fn new(header: Node<'_, 'a>, contents: &[Item<'_, 'a>]) -> Self {
        let in_header: HashSet<&str> = identifiers(header).map(name_of).collect();
        let mut pure_functions = HashSet::default();
        for node in contents.iter().filter_map(|item| item.node) {
            if let (ItemKind::Function, function) = ItemKind::of(node)
                && is_pure(function)
            {
                pure_functions.extend(name_of_function(function));
            }
        }
        Self {
            races: Races::new(in_header.clone(), contents),
            seen: in_header,
            pure_functions,
        }
    }

    /// Whether the item calls a task or a function with effects, or changes what it does not name plainly.
    pub fn may_do_anything(&self, item: Node<'_, 'a>) -> bool {
        item.descendants().any(|node| match node.kind() {
            "tf_call" => {
                let is_dotted = node.tokens().get(1).is_none_or(|next| next.text != "(");
                is_dotted || !self.pure_functions.contains(name_of(node))
            }
            "variable_lvalue" => node.tokens().iter().any(|token| token.text == "."),
            "event_trigger" | "disable_statement" | "procedural_continuous_assignment" => true,
            kind => kind.contains("assertion") || is_call(node),
        })
    }

    pub fn accesses(
        &mut self,
        kind: ItemKind,
        item: Node<'_, 'a>,
        words: &mut Words<'a>,
    ) -> Vec<Access> {
        let mut accesses = Vec::new();
        let shadowed = if kind == ItemKind::Function {
            locals_of(item)
        } else {
            HashSet::default()
        };
        for identifier in identifiers(item) {
            let name = name_of(identifier);
            if shadowed.contains(name) {
                continue;
            }
            let word = words.text(name);
            // The first mention in an assignment or an instance declares an implicit net.
            let is_new = self.seen.insert(name);
            let may_declare_implicitly =
                is_new && matches!(kind, ItemKind::Assignment | ItemKind::Instance);
            let is_declared = kind != ItemKind::Process && is_declared_by_item(identifier);
            accesses.push(Access {
                place: Place::Name(word),
                writes: is_declared || may_declare_implicitly,
            });
        }
        match kind {
            ItemKind::Parameter => {
                accesses.push(Access::write(Place::Name(words.text("parameter"))))
            }
            ItemKind::Process => self.races.add_accesses(item, words, &mut accesses),
            _ => {}
        }
        accesses
    }
}

/// Whether evaluating `expression` may change something.
pub fn has_call(expression: Node<'_, '_>) -> bool {
    expression.descendants().any(|node| {
        is_call(node) || matches!(node.kind(), "inc_or_dec_expression" | "operator_assignment")
    })
}

fn is_call(node: Node<'_, '_>) -> bool {
    match node.kind() {
        "system_tf_call" => !PURE_SYSTEM_FUNCTIONS.contains(&node.text()),
        "function_subroutine_call" | "subroutine_call" | "constant_function_call" => false,
        kind => kind.ends_with("_call"),
    }
}

/// Whether the function calls nothing, and mentions only itself, its inputs and its own variables.
fn is_pure(function: Node<'_, '_>) -> bool {
    let mut own = locals_of(function);
    own.extend(name_of_function(function));
    let has_outputs =
        |text: &str| matches!(text, "output" | "inout" | "ref" | "static") || text.starts_with('`');
    // Unless the function is automatic, its variables keep their values from one call to the next.
    let has_state = function
        .tokens()
        .get(1)
        .is_none_or(|token| token.text != "automatic")
        && function
            .descendants()
            .any(|node| node.kind() == "variable_decl_assignment");
    !has_state
        && identifiers(function).all(|identifier| own.contains(name_of(identifier)))
        && !function.descendants().any(is_call)
        && !function
            .tokens()
            .iter()
            .any(|token| has_outputs(token.text))
}

/// The inputs and variables that are in scope in the whole function.
fn locals_of<'a>(function: Node<'_, 'a>) -> HashSet<&'a str> {
    let declarations = function.outermost(|node| {
        matches!(
            node.kind(),
            "tf_item_declaration" | "tf_port_list" | "block_item_declaration" | "statement"
        )
    });
    let mut locals: HashSet<&str> = declarations
        .filter(|node| node.kind() != "statement")
        .flat_map(identifiers)
        .filter(|name| is_declared_by_item(*name) || name.parent().kind() == "tf_port_item")
        .map(name_of)
        .collect();
    locals.remove(name_of_function(function).unwrap_or_default());
    locals
}

fn name_of_function<'a>(function: Node<'_, 'a>) -> Option<&'a str> {
    function.children().last()?.child("name").map(name_of)
}

fn is_declared_by_item(identifier: Node<'_, '_>) -> bool {
    let parent = identifier.parent();
    match parent.kind() {
        "net_decl_assignment"
        | "variable_decl_assignment"
        | "param_assignment"
        | "name_of_instance" => parent.start() == identifier.start(),
        "function_body_declaration" => identifier.field() == "name",
        kind if kind.starts_with("list_of_") => {
            kind.ends_with("port_identifiers") || kind.ends_with("variable_identifiers")
        }
        _ => false,
    }
}
