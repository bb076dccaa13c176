//! Follows the variable or member that holds a sequence, or a table of them, to each of its uses.

use super::sort::{Sort, is_sort};
use super::{Flow, Reach, worst};
use crate::analysis::scan::debugging::is_for_debugging;
use crate::analysis::scan::index::{Declaration, Index, Use};
use crate::analysis::scan::syntax::{Call, Field, Kind, Node};
use crate::model::hazard::{Action, Level};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Holder<'a> {
    pub variable: Declaration<'a>,
    pub shape: Shape,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shape {
    Sequence,
    /// A map or an array, with a sequence for each key.
    Table,
}

impl<'a> Holder<'a> {
    pub fn sequence(variable: Declaration<'a>) -> Self {
        Self {
            variable,
            shape: Shape::Sequence,
        }
    }

    pub fn of(index: &Index<'a>, sequence: Node<'a>) -> Option<Self> {
        if sequence.is(Kind::Subscript) {
            return Some(Self {
                variable: index.variable(sequence.child(Field::Operand)?)?,
                shape: Shape::Table,
            });
        }
        index.variable(sequence).map(Self::sequence)
    }
}

/// What the project does with a member.
pub enum MemberUse<'a> {
    Sorted,
    Read(Reach<'a>),
    /// It is only filled, searched or emptied.
    Unread,
}

impl<'a> Flow<'_, 'a> {
    pub(super) fn of_mention(&mut self, mention: Node<'a>, shape: Shape) -> Option<Reach<'a>> {
        match shape {
            Shape::Sequence => self.of_range(mention),
            Shape::Table => match self.sequences_in(mention) {
                Some(sequences) => worst(
                    sequences
                        .into_iter()
                        .filter_map(|sequence| self.of_range(sequence)),
                ),
                None => Some(Reach::new(Level::Possible, Action::PassesOn, mention)),
            },
        }
    }

    /// `at` is the code that fills it.
    pub(super) fn of_member(&mut self, member: Holder<'a>, at: Node<'a>) -> MemberUse<'a> {
        let uses = self.index.uses(member.variable).into_iter();
        let mentions: Vec<Node> = uses
            .filter_map(|found| match found {
                Use::Certain(mention) => Some(mention),
                Use::Doubtful(mention) if mention.source.key() == at.source.key() => Some(mention),
                _ => None,
            })
            .collect();
        if mentions.iter().any(|mention| self.is_sorted(*mention)) {
            return MemberUse::Sorted;
        }
        let reach = self.follow(member, |flow| {
            let read = mentions
                .into_iter()
                .filter(|mention| !is_for_debugging(flow.index, *mention));
            worst(read.filter_map(|mention| flow.of_mention(mention, member.shape)))
        });
        reach.map_or(MemberUse::Unread, MemberUse::Read)
    }

    fn is_sorted(&self, mention: Node<'a>) -> bool {
        let in_statement = mention
            .ancestors()
            .take_while(|outer| !matches!(outer.kind(), Kind::Block | Kind::Lambda));
        in_statement.filter_map(Call::of).any(|call| {
            is_sort(call) && !Sort::of(call).is_some_and(|sort| sort.leaves_ties(self.index))
        })
    }

    /// The expressions for the sequences that this use of `table` takes out of it. `None` if the
    /// whole table goes elsewhere.
    fn sequences_in(&self, table: Node<'a>) -> Option<Vec<Node<'a>>> {
        let parent = table.parent()?;
        if parent.is(Kind::Subscript) {
            return Some(vec![parent]);
        }
        if parent.is(Kind::RangeFor) {
            return Some(sequences_in_loop(parent));
        }
        let method = Call::on(table)?;
        Some(match method.name() {
            "lookup" | "at" | "front" | "back" => vec![method.node],
            "find" | "begin" => match Declaration::initialized_by(method.node) {
                Some(iterator) => uses_of(iterator).filter_map(second_of).collect(),
                None => Vec::from_iter(second_of(method.node)),
            },
            _ => Vec::new(),
        })
    }
}

fn sequences_in_loop(code: Node<'_>) -> Vec<Node<'_>> {
    let names = code
        .child(Field::Declarator)
        .into_iter()
        .flat_map(Node::descendants)
        .filter(|node| node.is(Kind::Identifier));
    let last = names.last().and_then(Declaration::of);
    let uses = last.into_iter().flat_map(uses_of);
    uses.map(|entry| second_of(entry).unwrap_or(entry))
        .collect()
}

fn uses_of(local: Declaration<'_>) -> impl Iterator<Item = Node<'_>> {
    let scope = local.local_scope().into_iter();
    scope.flat_map(move |scope| local.mentions(scope))
}

/// The `entry.second` around `entry`.
fn second_of(entry: Node<'_>) -> Option<Node<'_>> {
    let access = entry.parent_if(Kind::Member)?;
    match access.child(Field::Name)?.code() {
        "second" => Some(access),
        "getSecond" | "getValue" => access.parent(),
        _ => None,
    }
}
