//! Reads from an MLIR op's tokens its name, its results, whether it is a symbol, and its effects.
//!
//! The answers go into units: the dataflow graphs, one for the file and one for each symbol, by
//! which two outputs are compared. A `Role` is an op's class in the table of effects, such as pure
//! or terminator.

use std::borrow::Cow;

use super::effects::{self, Role};
use super::lexicon::{SYMBOL, VALUE};
use super::syntax::{Region, Statement};
use crate::analysis::compare::graph::Effect;
use crate::analysis::compare::lexer::{Class, Token, text_at};
use crate::model::policy::Declared;

pub const MODULE: &str = "builtin.module";

/// In its methods, `parent` is the full name of the op around the statement.
#[derive(Clone, Copy)]
pub struct Reader<'a, 'c> {
    pub tokens: &'c [Token<'a>],
    /// The ops that the user says are pure or commutative.
    pub declared: &'c Declared,
}

/// `%name`, or `%name:2` for several results.
pub struct ResultGroup<'a> {
    pub name: &'a str,
    /// `None` if it is not a valid number.
    pub count: Option<u32>,
}

impl<'a> Reader<'a, '_> {
    /// The op's name with its dialect. The printer leaves that out if it is the enclosing op's, or
    /// `builtin`.
    pub fn full_name(&self, statement: &Statement, parent: &str) -> Cow<'a, str> {
        let token = &self.tokens[statement.name];
        match token.class {
            Class::Comment => "comment".into(),
            Class::Punctuation => "resources".into(),
            Class::String => token.text.trim_matches('"').into(),
            _ if token.text.contains('.') => token.text.into(),
            _ if token.text == "module" => MODULE.into(),
            _ => {
                let dialect = parent.split('.').next().unwrap_or(parent);
                format!("{dialect}.{}", token.text).into()
            }
        }
    }

    pub fn results(&self, statement: &Statement) -> impl Iterator<Item = ResultGroup<'a>> {
        let names =
            (statement.start..statement.name).filter(|index| self.tokens[*index].class == VALUE);
        names.map(|index| {
            let count = if self.tokens[index + 1].text == ":" {
                self.tokens[index + 2].text.parse().ok()
            } else {
                Some(1)
            };
            ResultGroup {
                name: self.tokens[index].text,
                count,
            }
        })
    }

    /// The name that the op defines, if it is a symbol in a module. Such an op gets its own unit.
    pub fn symbol(&self, statement: &Statement, parent: &str) -> Option<&'a str> {
        let has_results = statement.start != statement.name;
        if has_results || self.role(parent) != Role::Module {
            return None;
        }
        let own: Vec<&Token<'a>> = statement
            .own_tokens()
            .map(|index| &self.tokens[index])
            .collect();
        if self.tokens[statement.name].class == Class::String {
            return generic_symbol(&own);
        }
        match self.role(&self.full_name(statement, parent)) {
            Role::Symbol => own
                .iter()
                .find(|token| token.class == SYMBOL)
                .map(|token| token.text),
            Role::Pure | Role::Module => leading_symbol(&own),
            // `sv.ifdef @A {` has a name and a body too, but no signature.
            Role::Undeclared if !statement.regions.is_empty() && has_signature(&own) => {
                leading_symbol(&own)
            }
            _ => None,
        }
    }

    /// How many ops `statement` adds to its unit.
    pub fn op_count(&self, statement: &Statement, parent: &str) -> u32 {
        if statement.regions.is_empty() || self.symbol(statement, parent).is_some() {
            return 1;
        }
        let name = self.full_name(statement, parent);
        let children = statement.regions.iter().flat_map(Region::statements);
        1 + children
            .map(|child| self.op_count(child, &name))
            .sum::<u32>()
    }

    /// Whether the unknown name at `at` introduces a parameter of a custom op's regions, as in
    /// `(%arg0: i32)`, `for %i = 0`, `(%i, %j) in` and `%x -> %y`.
    pub fn introduces_parameter(&self, statement: &Statement, role: Role, at: usize) -> bool {
        let is_custom_form = self.tokens[statement.name].class == Class::Word;
        let may_have_parameters = match statement.regions.last() {
            Some(region) => at < region.open,
            // A function's declaration has no body.
            None => role == Role::Symbol,
        };
        let is_placed_as_parameter = match (self.tokens[at - 1].text, text_at(self.tokens, at + 1))
        {
            ("=", _) => false,
            ("->" | "as", _) | (",", "{") => true,
            (_, after) => matches!(after, "=" | ":" | "," | ")" | "in" | "]" | "loc"),
        };
        is_custom_form && may_have_parameters && is_placed_as_parameter
    }

    /// The effect that `role` gives an op with this many `results`, unless its text casts doubt
    /// on that.
    pub fn effect(&self, statement: &Statement, role: Role, results: u32) -> Effect {
        let mut texts = statement.own_tokens().map(|index| self.tokens[index].text);
        let is_effect_free = match role {
            Role::Traps | Role::Allocates => return Effect::Guarded,
            Role::Terminator => return Effect::Pinned,
            // An opaque constant is C++ text, such as `errno`.
            Role::Pure => !texts.any(|text| text == "#emitc.opaque"),
            // A `!name` may be an alias of a memref type, so it counts as one.
            Role::PureOnTensors => {
                results > 0 && !texts.any(|text| text == "memref" || text.starts_with('!'))
            }
            Role::Memory => !statement
                .own_tokens()
                .any(|index| self.orders_access(index)),
            Role::Undeclared | Role::Effects | Role::Symbol | Role::Module => false,
        };
        if is_effect_free {
            Effect::None
        } else {
            Effect::Unknown
        }
    }

    /// Whether the token makes a load or a store volatile or atomic.
    fn orders_access(&self, index: usize) -> bool {
        match self.tokens[index].text {
            "atomic" => true,
            // The generic form has `ordering = 0` for an access that is not atomic.
            "ordering" => self
                .tokens
                .get(index + 2)
                .is_some_and(|value| value.text != "0"),
            text => text.starts_with("volatile"),
        }
    }

    fn role(&self, op: &str) -> Role {
        effects::semantics(op, self.declared).role
    }
}

/// The `sym_name` of an op in generic form that has no operands.
fn generic_symbol<'a>(own: &[&Token<'a>]) -> Option<&'a str> {
    if own.get(1)?.text != ")" {
        return None;
    }
    let attribute = own
        .windows(3)
        .find(|three| three[0].text == "sym_name" && three[1].text == "=")?;
    Some(attribute[2].text)
}

/// The `@name` before which there are only keywords.
fn leading_symbol<'a>(own: &[&Token<'a>]) -> Option<&'a str> {
    let first = own
        .iter()
        .find(|token| !matches!(token.class, Class::Word | Class::String))?;
    (first.class == SYMBOL).then_some(first.text)
}

fn has_signature(own: &[&Token<'_>]) -> bool {
    own.windows(2)
        .any(|pair| pair[0].class == SYMBOL && pair[1].text == "(")
}
