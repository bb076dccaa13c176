//! Collects what a C++ file declares outside its functions, so that it can be told what a name that is
//! not local reads or writes.

use foldhash::{HashMap, HashSet};

use super::declaration::{self, Declarator, Element, has_keyword, is_function};
use super::library::{self, Call};
use super::macros::{Macro, Macros};
use crate::analysis::compare::languages::grammar::{Node, Syntax, names_in};
use crate::model::policy::Declared;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Global {
    /// A number or an array of them that nothing can change.
    Constant,
    /// A number, or an array of or a pointer to them.
    Variable,
    Function(Call),
    /// Another name for a type of numbers.
    ValueType,
    OtherType,
    /// An object of another type, or a name with declarations of several kinds.
    Other,
}

pub struct Globals<'a, 'd> {
    /// By the class that they are members of, if any, and their name.
    names: HashMap<(&'a str, &'a str), Global>,
    /// For each function, the texts of the parameters' types in each of its declarations.
    signatures: HashMap<&'a str, HashSet<Vec<&'a str>>>,
    /// Those that have a body in the file.
    pub defined_functions: HashSet<&'a str>,
    pub macros: Macros<'a>,
    /// The names in pragmas outside functions, and the parameters of templates. No local that has one
    /// can be renamed.
    pub fixed_names: HashSet<&'a str>,
    /// The names that a pragma mentions or that have attributes, such as `constructor`.
    pub pinned_names: HashSet<&'a str>,
    /// The names in pragmas that make streams of arrays, for which even a read has an effect.
    pub streams: HashSet<&'a str>,
    /// The classes that have no member but those in the file.
    whole_classes: HashSet<&'a str>,
    /// It includes a header that may define macros of any name.
    pub has_unseen_macros: bool,
    /// The functions that the user says are pure.
    declared: &'d Declared,
}

impl<'a, 'd> Globals<'a, 'd> {
    /// `None` if a macro could change how the text divides into statements.
    pub fn collect(syntax: &Syntax<'a>, declared: &'d Declared) -> Option<Self> {
        let mut globals = Self {
            names: HashMap::default(),
            signatures: HashMap::default(),
            defined_functions: HashSet::default(),
            macros: Macros::collect(syntax.root())?,
            fixed_names: HashSet::default(),
            pinned_names: HashSet::default(),
            streams: HashSet::default(),
            whole_classes: HashSet::default(),
            has_unseen_macros: false,
            declared,
        };
        let mut end_of_body = 0;
        for node in syntax.root().descendants() {
            if matches!(
                node.kind(),
                "preproc_call" | "preproc_arg" | "string_literal"
            ) {
                globals.add_streams(node);
            }
            if node.kind() == "preproc_include" {
                let path = node.child("path").map_or("", Node::text);
                globals.has_unseen_macros |= !library::is_known_header(path);
            } else if node.kind() == "compound_statement" {
                end_of_body = end_of_body.max(node.range().end);
            } else if node.start() >= end_of_body {
                globals.add(node);
            }
        }
        Some(globals)
    }

    /// `class` is that of the function in which the name is used, or empty.
    pub fn look_up(&self, class: &str, name: &str) -> Option<Global> {
        let find = |class: &str| self.names.get(&(class, name)).copied();
        // Any other class may have a member of any name.
        let is_class_seen = class.is_empty() || self.whole_classes.contains(class);
        match find(class) {
            None if !is_class_seen => find("").map(|_| Global::Other),
            found => found.or_else(|| find("")),
        }
    }

    pub fn is_value_type(&self, name: &str) -> bool {
        match (self.macros.get(name), self.look_up("", name)) {
            (Some(kind), _) => kind == Macro::ValueType,
            (None, Some(global)) => global == Global::ValueType,
            (None, None) => library::is_value_type(name),
        }
    }

    /// What calling `name` does, if anything is known of it.
    pub fn call(&self, class: &str, name: &str) -> Option<Call> {
        if self.declared.is_pure(name) || self.macros.get(name) == Some(Macro::Expression) {
            return Some(Call::Pure);
        }
        match self.look_up(class, name) {
            Some(Global::Function(call)) => Some(call),
            Some(Global::ValueType) => Some(Call::Pure),
            Some(_) => Some(Call::Unknown),
            None if self.is_value_type(name) => Some(Call::Pure),
            None => library::function(name),
        }
    }

    pub fn is_overloaded(&self, name: &str) -> bool {
        self.signatures.get(name).is_some_and(|all| all.len() > 1)
    }

    pub fn declarators<'s>(&self, declaration: Node<'s, 'a>) -> Vec<Declarator<'s, 'a>> {
        declaration::declarators(declaration, |name| self.is_value_type(name))
    }

    /// `text` is a pragma, or may be put into one.
    fn add_streams(&mut self, text: Node<'_, 'a>) {
        let words = || text.tokens().iter().flat_map(|token| names_in(token.text));
        if words().any(|word| pattern!(r"(?i)^(stream|axis|ap_fifo|ap_hs|fifo)$").is_match(word)) {
            self.streams.extend(words());
        }
    }

    fn add(&mut self, node: Node<'_, 'a>) {
        match node.kind() {
            "declaration" | "field_declaration" | "function_definition" => {
                self.add_declaration(node)
            }
            "type_definition" => {
                for declarator in self.declarators(node) {
                    self.add_type(declarator.name, is_single_value(&declarator));
                }
            }
            "alias_declaration" => {
                let descriptor = node.child("type");
                let is_value = descriptor.is_some_and(|descriptor| {
                    descriptor.children().count() == 1
                        && descriptor.child("type").is_some_and(|inner| {
                            self.is_value_type(declaration::name_of_type(inner))
                        })
                });
                self.add_type(node.child("name"), is_value);
            }
            "class_specifier" | "struct_specifier" | "union_specifier" | "enum_specifier"
                if node.child("body").is_some() =>
            {
                self.add_type(node.child("name"), false);
                if node
                    .children()
                    .all(|child| child.kind() != "base_class_clause")
                {
                    self.whole_classes
                        .extend(node.child("name").map(Node::text));
                }
            }
            "template_parameter_list" => {
                for parameter in node.children() {
                    let name = parameter
                        .tokens()
                        .iter()
                        .take_while(|token| token.text != "=")
                        .last();
                    if let Some(name) = name {
                        self.define("", name.text, Global::Other);
                    }
                }
                self.fixed_names
                    .extend(node.tokens().iter().map(|token| token.text));
            }
            "preproc_call" => {
                for name in node.tokens().iter().flat_map(|token| names_in(token.text)) {
                    self.fixed_names.insert(name);
                    self.pinned_names.insert(name);
                }
            }
            _ => {}
        }
    }

    fn add_type(&mut self, name: Option<Node<'_, 'a>>, is_value: bool) {
        if let Some(name) = name {
            // Types are looked up without their scope, so two of one name must agree.
            let global = if is_value {
                Global::ValueType
            } else {
                Global::OtherType
            };
            self.define("", name.text(), global);
        }
    }

    fn add_declaration(&mut self, declaration: Node<'_, 'a>) {
        let is_plain = self.has_plain_head(declaration);
        if !is_plain {
            let names = head_of(declaration)
                .flat_map(Node::tokens)
                .map(|token| token.text);
            self.pinned_names.extend(names);
        }
        for declarator in self.declarators(declaration) {
            if declaration.kind() == "function_definition" {
                let last = declarator.name.and_then(|name| name.tokens().last());
                self.defined_functions.extend(last.map(|token| token.text));
            }
            let Some(name) = declarator.name.filter(|name| name.tokens().len() == 1) else {
                continue;
            };
            let global = if is_function(&declarator) {
                Global::Function(self.add_signature(name.text(), &declarator))
            } else if declarator.element == Element::Opaque || !is_plain {
                Global::Other
            } else if declarator.element == Element::Value
                && (has_keyword(declaration, "const") || has_keyword(declaration, "constexpr"))
            {
                Global::Constant
            } else {
                Global::Variable
            };
            self.define(class_around(declaration), name.text(), global);
        }
    }

    /// Whether the declaration has no attribute, and nothing that may expand to one.
    pub fn has_plain_head(&self, declaration: Node<'_, 'a>) -> bool {
        let is_odd = |node: Node<'_, '_>| {
            node.kind() == "ERROR"
                || node.kind().contains("attribute")
                || node.kind().contains("asm")
                || node.kind().starts_with("ms_")
                || self.macros.get(node.text()) == Some(Macro::Other)
        };
        !declaration.has_own_error()
            && !head_of(declaration).flat_map(Node::descendants).any(is_odd)
    }

    /// Returns what a call of that overload does.
    fn add_signature(&mut self, name: &'a str, function: &Declarator<'_, 'a>) -> Call {
        let mut signature = Vec::new();
        let mut call = Call::TakesValues;
        for parameter in function.parameters.into_iter().flat_map(Node::children) {
            let declarator = self.declarators(parameter).pop();
            let takes_value = match declarator {
                Some(declarator) => matches!(declarator.element, Element::Value | Element::Pointer),
                None => parameter
                    .child("type")
                    .is_some_and(|node| self.is_value_type(declaration::name_of_type(node))),
            };
            if !takes_value || parameter.has_error() {
                call = Call::Unknown;
            }
            let own_name = declarator
                .and_then(|declarator| declarator.name)
                .map(Node::start);
            let tokens = parameter.range().zip(parameter.tokens());
            signature.extend(
                tokens
                    .filter(|(at, _)| Some(*at) != own_name)
                    .map(|(_, token)| token.text),
            );
            signature.push(",");
        }
        self.signatures.entry(name).or_default().insert(signature);
        call
    }

    fn define(&mut self, class: &'a str, name: &'a str, global: Global) {
        let known = self.names.entry((class, name)).or_insert(global);
        *known = match (*known, global) {
            _ if *known == global => global,
            (Global::Function(_), Global::Function(_)) => Global::Function(Call::Unknown),
            _ => Global::Other,
        };
    }
}

fn is_single_value(declarator: &Declarator<'_, '_>) -> bool {
    declarator.element == Element::Value && declarator.dimensions == 0
}

/// The parts of a declaration or a definition, without a function's body.
fn head_of<'s, 'a>(declaration: Node<'s, 'a>) -> impl Iterator<Item = Node<'s, 'a>> {
    let is_body = |node: &Node<'_, '_>| node.field() == "body" || node.child("body").is_some();
    declaration.children().filter(move |child| !is_body(child))
}

/// The name of the class that `node` lies in; empty if there is none.
pub fn class_around<'a>(node: Node<'_, 'a>) -> &'a str {
    match node
        .ancestors()
        .find(|outer| outer.kind() == "field_declaration_list")
    {
        Some(body) => body
            .parent()
            .child("name")
            .map_or("a class without a name", Node::text),
        None => "",
    }
}
