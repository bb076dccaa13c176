//! What code does that shows its order: creating IR, printing, appending, and so on. A call has the
//! effects that the scan knows of its name, or else those of the project's function that it starts.

pub mod anchors;
mod builders;
mod counters;
pub mod folding;
mod helpers;
mod known;
mod macros;

use std::sync::{Arc, Mutex};

use foldhash::HashMap;

pub use counters::is_value_kept;
pub use known::names_ir;

use crate::analysis::scan::index::{Declaration, Index, Role};
use crate::analysis::scan::syntax::{Call, Field, Kind, Name, Node};

/// How many calls deep an effect is looked for.
const DEEPEST_HELPER: u8 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect<'a> {
    Creates(Place<'a>),
    /// Takes the next value of the counter with this name.
    TakesName(&'a str),
    Moves,
    Erases,
    /// To this stream, if one is named.
    Prints(Option<Node<'a>>),
    /// Emits a diagnostic.
    Reports,
    /// To this sequence.
    Appends(Node<'a>),
    /// Adds an operand or an argument to this piece of IR.
    Extends(Node<'a>),
}

/// Where new IR goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place<'a> {
    InsertionPoint,
    /// The function with this name chooses.
    ChosenBy(&'a str),
}

#[derive(Clone, Copy)]
pub struct Found<'a> {
    pub effect: Effect<'a>,
    /// The helpers between the code and the effect.
    pub depth: u8,
    /// For IR that is created or moved.
    pub anchor: Anchor<'a>,
    /// If a method appends to a member, and the effect names only the object.
    pub member: Option<Node<'a>>,
}

/// What decides the exact place of new or moved IR.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Anchor<'a> {
    /// The insertion point that the builder has.
    Builder,
    /// The IR that this expression refers to.
    At(Node<'a>),
    /// Something that holds much IR, such as a parent.
    Shared,
    Unknown,
}

impl<'a> Found<'a> {
    pub fn direct(effect: Effect<'a>, node: Node<'a>) -> Self {
        let has_place = matches!(effect, Effect::Creates(_) | Effect::Moves);
        let anchor = if has_place {
            anchors::given_to(node)
        } else {
            None
        };
        Self {
            effect,
            depth: 0,
            anchor: anchor.unwrap_or(Anchor::Builder),
            member: None,
        }
    }
}

type Summaries<'a> = HashMap<(Node<'a>, u8), Arc<[Found<'a>]>>;

pub struct Effects<'a> {
    pub index: Index<'a>,
    /// By the function and the depth that was searched, so that recursion cannot change an answer.
    summaries: Mutex<Summaries<'a>>,
}

impl<'a> Effects<'a> {
    pub fn new(index: Index<'a>) -> Self {
        Self {
            index,
            summaries: Mutex::default(),
        }
    }

    /// Of this node alone, without the nodes inside it.
    pub fn at(&self, node: Node<'a>) -> Vec<Found<'a>> {
        self.at_depth(node, DEEPEST_HELPER)
    }

    /// Whether `node` calls a helper with a builder, or a lambda that can capture one.
    pub fn is_given_builder(&self, node: Node<'a>) -> bool {
        Call::of(node).is_some_and(|call| {
            let is_lambda = self
                .index
                .callees(call)
                .iter()
                .any(|callee| callee.role == Role::Variable);
            is_lambda
                || call
                    .arguments()
                    .any(|argument| builders::is_builder(&self.index, argument))
        })
    }

    fn at_depth(&self, node: Node<'a>, budget: u8) -> Vec<Found<'a>> {
        let direct = match node.kind() {
            Kind::Call => {
                return Call::of(node).map_or_else(Vec::new, |call| self.of_call(call, budget));
            }
            Kind::Binary => match known::of_shift(&self.index, node) {
                Some(effect) => Some(effect),
                None => return self.of_functions(&self.index.operators_called(node), None, budget),
            },
            Kind::Assignment => known::of_assignment(&self.index, node)
                .or_else(|| counters::of_step(&self.index, node)),
            Kind::Subscript => known::of_subscript(&self.index, node),
            Kind::Update => counters::of_step(&self.index, node),
            Kind::New => node
                .child(Field::Type)
                .and_then(Name::of)
                .and_then(|name| known::of_construction(name.text())),
            Kind::Identifier if node.code().starts_with("NEW_ID") => {
                Some(Effect::TakesName("autoidx"))
            }
            _ => None,
        };
        direct
            .into_iter()
            .map(|effect| Found::direct(effect, node))
            .collect()
    }

    fn of_call(&self, call: Call<'a>, budget: u8) -> Vec<Found<'a>> {
        let index = &self.index;
        let direct = builders::of_call(index, call).or_else(|| known::of_call(index, call));
        if let Some(effect) = direct {
            return vec![Found::direct(effect, call.node)];
        }
        if call.callee.is(Kind::Identifier)
            && self.is_creating_macro(call.name(), call.node, budget)
        {
            return vec![Found::direct(
                Effect::Creates(Place::InsertionPoint),
                call.node,
            )];
        }
        if known::is_inert(index, call) {
            return Vec::new();
        }
        let definitions = index.definitions_called(call);
        if !definitions.is_empty() {
            return self.of_functions(&definitions, Some(call), budget);
        }
        let effect = builders::of_unseen_function(index, call)
            .or_else(|| known::of_unseen_function(index, call));
        effect
            .into_iter()
            .map(|effect| Found {
                effect,
                depth: 1,
                anchor: Anchor::Builder,
                member: None,
            })
            .collect()
    }
}

/// The nodes in `code` that run when it does: not a lambda that is only stored, nor what `sizeof`
/// is given.
pub fn evaluated(code: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    code.descendants_except(move |node| match node.kind() {
        Kind::Lambda => node != code && Declaration::initialized_by(node).is_some(),
        Kind::Unevaluated | Kind::Decltype | Kind::TemplateArguments | Kind::Class => true,
        _ => false,
    })
}

/// The variable or member that `expression` is, or is a part or an element of.
pub fn root_of(expression: Node<'_>) -> Node<'_> {
    let mut node = expression.without_parentheses();
    loop {
        let inner = match node.kind() {
            Kind::Member | Kind::Subscript | Kind::Pointer => node.child(Field::Operand),
            Kind::Call => Call::of(node).and_then(|call| call.receiver),
            Kind::Binary => node.child(Field::Left),
            _ => None,
        };
        match inner {
            Some(inner) if !inner.is(Kind::This) => node = inner.without_parentheses(),
            _ => return node,
        }
    }
}
