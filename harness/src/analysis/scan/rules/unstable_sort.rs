//! `unstable-sort`: a sort by address, or one that is not stable, by a key that can tie. Standard
//! libraries leave equal elements in different orders.

use super::{Rule, Site};
use crate::analysis::scan::effects::{Effects, root_of};
use crate::analysis::scan::flow::{Order, Sort, is_measure, level_after_sort};
use crate::analysis::scan::syntax::{Call, Kind, Node};
use crate::model::hazard::{Detail, Level};

pub struct UnstableSort;

impl Rule for UnstableSort {
    fn check<'a>(&self, effects: &Effects<'a>, node: Node<'a>) -> Option<Site<'a>> {
        let call = Call::of(node)?;
        let sort = Sort::of(call)?;
        let sequence = sort.sequence;
        let site = |level, detail| {
            Some(Site {
                node,
                marks: vec![node],
                level,
                detail,
            })
        };

        let key = match sort.order(&effects.index)? {
            Order::ByAddress => {
                let level = if is_used_as_set(call, sequence) {
                    Level::Possible
                } else {
                    level_after_sort(effects, sequence, node)
                };
                return site(
                    level,
                    Detail::SortByAddress {
                        sequence: sequence.quoted(),
                    },
                );
            }
            Order::ByKey(key) => key,
        };
        if sort.is_stable {
            return None;
        }
        let level = if is_measure(key) && !are_ties_merged(node, sequence) {
            level_after_sort(effects, sequence, node)
        } else {
            Level::Possible
        };
        site(
            level,
            Detail::SortWithTies {
                sequence: sequence.quoted(),
                key: key.quoted(),
            },
        )
    }
}

/// As in `unique(list, have_same_size)`: elements that tie count as the same.
fn are_ties_merged(sort: Node<'_>, sequence: Node<'_>) -> bool {
    let calls = sort
        .function()
        .into_iter()
        .flat_map(Node::descendants)
        .filter_map(Call::of);
    calls
        .filter(|call| call.name() == "unique" && call.node.span().start > sort.span().start)
        .any(|call| {
            call.argument(0)
                .is_some_and(|first| root_of(first).code() == sequence.code())
        })
}

/// Sorting by address is sound as a way to compare or search sets.
fn is_used_as_set(sort: Call<'_>, sequence: Node<'_>) -> bool {
    // A member may be searched by another method.
    let scope = sort
        .node
        .ancestors()
        .find(|outer| outer.is(Kind::Class))
        .or(sort.node.outermost_function());
    let mut later = scope
        .into_iter()
        .flat_map(Node::descendants)
        .filter(|node| node.span().start >= sort.node.span().end);
    later.any(|node| {
        let is_set_operation = match Call::of(node) {
            Some(call) => pattern!(r"binary_search|_bound$|partition_point|^includes$|^equal|^set_|^hash|adjacent_find|^(find|count|insert|lookup|try_emplace)$").is_match(call.name()),
            None => node.is(Kind::Binary) && matches!(node.operator(), "==" | "!=") && node.children().any(|side| side.code() == sequence.code()),
        };
        is_set_operation && node.descendants().any(|inner| inner.code() == sequence.code())
    })
}
