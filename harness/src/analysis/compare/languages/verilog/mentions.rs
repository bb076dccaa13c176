//! Finds the names in a Verilog file that something refers to from outside the module that declares
//! them, or in text that is not parsed. Those cannot change in any module.

use foldhash::HashSet;

use super::names::{is_identifier, unescaped};
use crate::analysis::compare::languages::grammar::{Node, Syntax, names_in};
use crate::analysis::compare::lexer::{Class, Token};

#[derive(Default)]
pub struct Mentions<'a> {
    names: HashSet<&'a str>,
    /// A macro that pastes tokens can make any name, and `.*` in a `bind` may mean any.
    covers_all: bool,
    /// A string has `%m`, which prints the names of instances and functions.
    pub prints_scopes: bool,
}

impl<'a> Mentions<'a> {
    pub fn of(syntax: &Syntax<'a>) -> Self {
        let mut mentions = Self::default();
        for token in &syntax.tokens {
            mentions.covers_all |= token.text == "``";
            mentions.prints_scopes |= token.class == Class::String && token.text.contains("%m");
            if is_pragma(token) {
                mentions.names.extend(names_in(token.text));
            }
        }
        let root = syntax.root();
        for item in root.items(root.range()) {
            match item.node {
                Some(module) if module.kind() == "module_declaration" && !module.has_error() => {
                    for node in module.outermost(refers_to_names_elsewhere) {
                        mentions.add_all(node.tokens());
                    }
                }
                Some(other) => mentions.add_all(other.tokens()),
                None if syntax.tokens[item.tokens.start].class == Class::Comment => {}
                None => mentions.add_all(&syntax.tokens[item.tokens]),
            }
        }
        mentions
    }

    pub fn contains(&self, name: &str) -> bool {
        self.covers_all || self.names.contains(name)
    }

    fn add_all(&mut self, tokens: &[Token<'a>]) {
        for token in tokens {
            self.covers_all |= token.text == ".*";
            match token.class {
                Class::Word => self.names.extend([unescaped(token.text)]),
                Class::Punctuation | Class::Number => {}
                _ => self.names.extend(names_in(token.text)),
            }
        }
    }
}

fn refers_to_names_elsewhere(node: Node<'_, '_>) -> bool {
    match node.kind() {
        "text_macro_definition"
        | "text_macro_usage"
        | "bind_directive"
        | "class_declaration"
        | "randomize_call"
        | "pragma" => true,
        // yosys gives nearly everything a `src`, which is a position in a file.
        "attr_spec" => node.text() != "src",
        _ => is_identifier(node) && node.code_before() == "." && !is_formal_name(node),
    }
}

/// The `d` of `.d(net)`, which names a port or a parameter of another module.
fn is_formal_name(identifier: Node<'_, '_>) -> bool {
    let parent = identifier.parent().kind();
    matches!(
        parent,
        "named_port_connection" | "named_parameter_assignment"
    ) && identifier.code_after() == "("
}

/// Whether the token is a comment that tools obey, such as `// synthesis translate_off`.
pub fn is_pragma(token: &Token<'_>) -> bool {
    let pragma = pattern!(
        r"(?i)^/[/*]\s*(synthesis|synopsys|pragma|verilator|cadence|ambit|altera|xilinx|exemplar|spyglass|vcs|coverage|lint\w*|\$s|translate_\w+|psl)\b"
    );
    // These apply only to the statement that they are in.
    let of_case = pattern!(r"^/[/*]\s*\w+(\s+(parallel|full)_case)+\s*(\*/)?$");
    // CIRCT puts one before the text for each file.
    let starts_file = || token.text.contains("----- 8< -----");
    token.class == Class::Comment
        && ((pragma.is_match(token.text) && !of_case.is_match(token.text)) || starts_file())
}

/// Whether the module has a directive or a pragma that may still be in force after its end.
pub fn reaches_later_text(module: Node<'_, '_>, tokens: &[Token<'_>]) -> bool {
    let mut open_conditions = 0;
    for token in tokens {
        match token.text {
            "`ifdef" | "`ifndef" => open_conditions += 1,
            "`endif" | "`else" | "`elsif" if open_conditions == 0 => return true,
            "`endif" => open_conditions -= 1,
            _ => {}
        }
    }
    let is_other_directive = |node: Node<'_, '_>| {
        is_directive(node)
            && !matches!(
                node.kind(),
                "conditional_compilation_directive" | "text_macro_usage"
            )
    };
    open_conditions > 0
        || tokens.iter().any(is_pragma)
        || module.descendants().any(is_other_directive)
}

fn is_directive(node: Node<'_, '_>) -> bool {
    node.text().starts_with('`')
        && node
            .first_child()
            .is_none_or(|child| child.start() > node.start())
}
