//! Turns what a C++ file has outside its functions into a unit, in which each function is one op with a
//! unit of its own.
//!
//! Functions and simple variables may move, as long as each is declared before it is used. All else
//! stays in its place.

use foldhash::HashSet;

use super::declaration::{Declarator, Element, is_function};
use super::function::{self, Parameters};
use super::globals::{Global, Globals, class_around};
use super::macros::Macro;
use super::{is_balanced, library};
use crate::analysis::compare::graph::{Access, Effect, Place, ROOT, Unit, Words};
use crate::analysis::compare::languages::grammar::{Draft, Item, Layout, Meaning, Node, Syntax};
use crate::analysis::compare::lexer::Class;
use crate::base::limits::DEEPEST_CLASSIFIED;

/// `None` if it is not sure where the file's declarations end.
pub fn lower<'a>(
    syntax: &Syntax<'a>,
    globals: &Globals<'a, '_>,
    words: &mut Words<'a>,
) -> Option<Unit<'a>> {
    let mut lowerer = FileLowerer {
        syntax,
        globals,
        words,
        declared_so_far: HashSet::default(),
        annotated: HashSet::default(),
    };
    let root = syntax.root();
    let mut file = Draft::new("the file", root.range());
    lowerer.add_items(&mut file, root, Parameters::Free, 0)?;
    let mut unit = Unit::default();
    file.add_to(&mut unit, ROOT, &syntax.tokens, words, &mut |_, _, _| {
        Meaning::Text
    });
    Some(unit)
}

struct FileLowerer<'a, 'c> {
    syntax: &'c Syntax<'a>,
    globals: &'c Globals<'a, 'c>,
    words: &'c mut Words<'a>,
    /// In the namespace or the like that is being read.
    declared_so_far: HashSet<&'a str>,
    /// The functions of which some declaration had a pragma before it.
    annotated: HashSet<&'a str>,
}

/// Whether the node may hold functions.
fn is_container(node: Node<'_, '_>) -> bool {
    match node.kind() {
        "namespace_definition"
        | "linkage_specification"
        | "template_declaration"
        | "declaration_list"
        | "field_declaration_list"
        | "preproc_if"
        | "preproc_ifdef"
        | "preproc_else"
        | "preproc_elif" => true,
        "class_specifier" | "struct_specifier" => node.child("body").is_some(),
        _ => false,
    }
}

/// What follows `extern "C"`, unless that is a list in braces.
fn without_linkage<'s, 'a>(node: Node<'s, 'a>) -> Option<Node<'s, 'a>> {
    let inner = node.child("body")?;
    (node.kind() == "linkage_specification" && !is_container(inner) && !node.has_own_error())
        .then_some(inner)
}

impl<'a> FileLowerer<'a, '_> {
    /// `inherited` says whether a pragma before `container` may apply to the functions in it.
    fn add_items(
        &mut self,
        draft: &mut Draft<'a>,
        container: Node<'_, 'a>,
        inherited: Parameters,
        depth: usize,
    ) -> Option<()> {
        let declared_outside = std::mem::take(&mut self.declared_so_far);
        let mut parameters = inherited;
        for item in container.items(container.range()) {
            let tokens = &self.syntax.tokens[item.tokens.clone()];
            if tokens.iter().all(|token| token.class == Class::Comment) {
                draft.children.push(Draft::new("comment", item.tokens));
                continue;
            }
            let mut child = Draft::new("a declaration", item.tokens.clone());
            child.op.effect = Effect::Pinned;
            child.layout = Layout::Lines;
            if let Some(node) = item.node {
                if !is_balanced(node.tokens()) {
                    return None;
                }
                if let Some(inner) = without_linkage(node) {
                    let item = Item {
                        node: Some(inner),
                        tokens: item.tokens,
                    };
                    self.complete(&mut child, &item, inner, parameters);
                } else if is_container(node) && depth < DEEPEST_CLASSIFIED {
                    self.add_items(&mut child, node, parameters, depth + 1)?;
                } else {
                    self.complete(&mut child, &item, node, parameters);
                }
                if applies_to_next(node) {
                    parameters = Parameters::Fixed;
                } else if !node.kind().starts_with("preproc_") {
                    parameters = inherited;
                }
            }
            draft.children.push(child);
        }
        self.declared_so_far = declared_outside;
        Some(())
    }

    /// Gives a function its unit, and frees what may move.
    fn complete(
        &mut self,
        draft: &mut Draft<'a>,
        item: &Item<'_, 'a>,
        node: Node<'_, 'a>,
        mut parameters: Parameters,
    ) {
        let [declarator] = self.globals.declarators(node)[..] else {
            return;
        };
        let Some(name) = declarator.name.and_then(|name| name.tokens().last()) else {
            return;
        };
        if parameters == Parameters::Fixed {
            self.annotated.insert(name.text);
        } else if self.annotated.contains(name.text) {
            parameters = Parameters::Fixed;
        }
        let mut is_movable =
            parameters == Parameters::Free && self.is_movable(node, &declarator, name.text);
        // The parameters of a function that is defined elsewhere may be the ports of a black box.
        if is_function(&declarator) && self.globals.defined_functions.contains(name.text) {
            let lowered = function::lower(
                self.syntax,
                item,
                &declarator,
                parameters,
                self.globals,
                self.words,
            );
            let Some(function) = lowered else { return };
            is_movable &= !function.has_barrier;
            draft.symbol_unit = Some(Box::new(function.unit));
        }
        draft.name = name.text.into();
        if is_movable {
            draft.op.effect = Effect::None;
            draft.op.is_symbol = true;
            // A class is complete within its methods, so their order binds nothing.
            if class_around(node).is_empty() {
                draft.accesses = self.accesses_to_names(node, &declarator, name.text);
            }
        }
    }

    /// True of a function whose place decides nothing else, and of a variable whose initialiser runs no
    /// code. The order of a class's fields and virtual methods is its layout.
    fn is_movable(&self, node: Node<'_, 'a>, declarator: &Declarator<'_, 'a>, name: &str) -> bool {
        let globals = self.globals;
        let is_plain_name = declarator.name.is_some_and(|name| {
            name.descendants()
                .all(|part| part.kind().ends_with("identifier"))
        });
        if !matches!(
            node.kind(),
            "declaration" | "field_declaration" | "function_definition"
        ) || !is_plain_name
            || node
                .child("type")
                .is_none_or(|written| written.child("body").is_some())
            || globals.pinned_names.contains(name)
            || globals.macros.mentioned.contains(name)
        {
            return false;
        }
        let head_end = node.child("body").map_or(node.range().end, Node::start);
        let head = &self.syntax.tokens[node.start()..head_end];
        if is_function(declarator) {
            // A deduced type needs the body first.
            let is_bound = |text| {
                matches!(
                    text,
                    "virtual" | "auto" | "decltype" | "constexpr" | "consteval" | "="
                )
            };
            let mut parameters = declarator.parameters.into_iter().flat_map(Node::children);
            return !head.iter().any(|token| is_bound(token.text))
                && (node.kind() == "function_definition"
                    || !parameters.any(|one| self.may_be_argument(one)));
        }
        let name_at = declarator.name.map(Node::start);
        node.kind() == "declaration"
            && declarator.element == Element::Value
            && node.range().zip(head).all(|(at, token)| {
                token.class != Class::Word
                    || Some(at) == name_at
                    || self.is_constant_word(token.text)
            })
    }

    /// `R a(N);` makes an object unless `N` is a type, and so does `R a(N * M);`.
    fn may_be_argument(&self, parameter: Node<'_, 'a>) -> bool {
        let written_type = parameter.child("type").map_or("", Node::text);
        let is_type = self.globals.is_value_type(written_type)
            || self.globals.look_up("", written_type) == Some(Global::OtherType);
        let has_name_after_type = parameter
            .child("declarator")
            .is_some_and(|name| name.kind() == "identifier");
        !is_type && !has_name_after_type && parameter.text() != "const"
    }

    fn is_constant_word(&self, word: &str) -> bool {
        matches!(
            word,
            "static" | "const" | "constexpr" | "extern" | "true" | "false"
        ) || self.globals.is_value_type(word)
            || library::is_constant(word)
            || matches!(
                self.globals.macros.get(word),
                Some(Macro::Number | Macro::Expression)
            )
    }

    /// Models "declared before use" as reads and writes, so that the comparison keeps that order. The
    /// item that declares `name` reads every global name in it, and may write its own.
    fn accesses_to_names(
        &mut self,
        node: Node<'_, 'a>,
        declarator: &Declarator<'_, 'a>,
        name: &'a str,
    ) -> Vec<Access> {
        let globals = self.globals;
        let mut accesses = Vec::new();
        for token in node.tokens() {
            if token.class == Class::Word && globals.look_up("", token.text).is_some() {
                accesses.push(Access::read(Place::Name(self.words.text(token.text))));
            }
        }
        let is_qualified = declarator.name.is_some_and(|name| name.tokens().len() > 1);
        let is_first = !is_qualified && self.declared_so_far.insert(name);
        // A function's first declaration stays before its uses; an overload changes what a use means.
        let is_function = matches!(globals.look_up("", name), Some(Global::Function(_)));
        accesses.push(Access {
            place: Place::Name(self.words.text(name)),
            writes: is_first || globals.is_overloaded(name) || !is_function,
        });
        accesses.sort_unstable();
        accesses.dedup();
        accesses
    }
}

/// Whether the item is a pragma, or may be a macro that belongs to the next.
fn applies_to_next(item: Node<'_, '_>) -> bool {
    match item.kind() {
        "preproc_call" => !item
            .tokens()
            .iter()
            .any(|token| matches!(token.text, "once" | "diagnostic")),
        "preproc_if" | "preproc_ifdef" => item
            .descendants()
            .any(|inner| inner.kind() == "preproc_call"),
        kind => kind == "ERROR" || (item.has_own_error() && kind != "function_definition"),
    }
}
