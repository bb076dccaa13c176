//! Reads a call that sorts: what it sorts, and by what.

use super::container::compares_addresses;
use crate::analysis::scan::effects::root_of;
use crate::analysis::scan::index::{Declaration, Index};
use crate::analysis::scan::syntax::{Call, Field, Kind, Node};

pub struct Sort<'a> {
    pub sequence: Node<'a>,
    pub is_stable: bool,
    comparator: Option<Node<'a>>,
}

impl<'a> Sort<'a> {
    pub fn of(call: Call<'a>) -> Option<Self> {
        let sorts = matches!(
            call.name(),
            "sort" | "stable_sort" | "array_pod_sort" | "partial_sort" | "c_sort" | "c_stable_sort"
        );
        if !sorts || call.receiver.is_some() {
            return None;
        }
        let first = call.argument(0)?;
        let start = Call::of(first).filter(|start| matches!(start.name(), "begin" | "rbegin"));
        let is_pair_of_iterators = start.is_some() || call.name.qualifier() == "std";
        let range_arguments =
            1 + usize::from(is_pair_of_iterators) + usize::from(call.name() == "partial_sort");
        Some(Self {
            sequence: start
                .and_then(|start| start.receiver.or(start.argument(0)))
                .unwrap_or(first),
            is_stable: call.name().contains("stable"),
            comparator: call.argument(range_arguments),
        })
    }

    /// `None` if the order is total, or is not understood.
    pub fn order(&self, index: &Index<'a>) -> Option<Order<'a>> {
        order_of(index, self.sequence, self.comparator)
    }

    /// Whether the order from before it can show through.
    pub fn leaves_ties(&self, index: &Index<'a>) -> bool {
        matches!(self.order(index), Some(Order::ByKey(key)) if is_measure(key))
    }
}

pub enum Order<'a> {
    ByAddress,
    /// By this part of an element, and nothing else.
    ByKey(Node<'a>),
}

fn order_of<'a>(
    index: &Index<'a>,
    sequence: Node<'a>,
    comparator: Option<Node<'a>>,
) -> Option<Order<'a>> {
    let element = index
        .type_of(sequence)
        .and_then(|sequence| sequence.element());
    let elements_are_addresses = element
        .as_ref()
        .is_some_and(|element| compares_addresses(index, element));
    let is_plain = |comparator: Node| {
        pattern!(r"^(\w+::)?(less|greater|less_first)\b").is_match(comparator.code())
    };
    let Some(comparator) = comparator.filter(|comparator| !is_plain(*comparator)) else {
        return if elements_are_addresses {
            Some(Order::ByAddress)
        } else {
            None
        };
    };
    let function = if comparator.is(Kind::Lambda) {
        comparator
    } else {
        index.functions_named(comparator).first()?.definition()?
    };
    let results: Vec<Node> = function.returned().map(Node::without_parentheses).collect();
    let last = results
        .last()
        .filter(|last| last.is(Kind::Binary) && matches!(last.operator(), "<" | ">"))?;
    let (left, right) = (last.child(Field::Left)?, last.child(Field::Right)?);
    let is_element = |side: Node<'a>| {
        index
            .variable(side)
            .is_some_and(|variable| is_parameter_of(variable, function))
    };
    let compares_elements = is_element(left) && is_element(right);
    let is_address = |side: Node<'a>| {
        let takes_address =
            pattern!(r"getAsOpaquePointer\(\)$|getImpl\(\)$|getOperation\(\)$|^&|uintptr_t")
                .is_match(side.code());
        takes_address
            || index
                .type_of(side)
                .is_some_and(|found| found.pointers > 0 && found.name != "char")
    };
    if (is_address(left) && is_address(right)) || (compares_elements && elements_are_addresses) {
        return Some(Order::ByAddress);
    }
    let is_compound = pattern!(r"\b(tie|make_pair|make_tuple|pair|tuple)\b").is_match(left.code());
    if results.len() > 1 || compares_elements || is_compound || left.is(Kind::Pointer) {
        return None;
    }
    Some(Order::ByKey(left))
}

fn is_parameter_of<'a>(variable: Declaration<'a>, function: Node<'a>) -> bool {
    variable.holder.kind().is_parameter() && function.contains(variable.holder)
}

/// Whether the key is named as an amount, which two elements can plainly share. An offset, an index
/// or a name is mostly unique.
pub fn is_measure(key: Node<'_>) -> bool {
    let measure = pattern!(
        r"(?i)(size|count|length|weight|cost|benefit|priority|score|latency|depth|height|width|degree|rank|level|freq|frequency|uses|align|alignment|delay|area)(\(\))?$|getNum[A-Z]\w*\(\)$"
    );
    let name = if key.is(Kind::Subscript) {
        root_of(key)
    } else {
        key
    };
    let name = Call::of(name)
        .filter(|call| call.argument(0).is_some())
        .map_or(name, |call| call.name.identifier);
    measure.is_match(name.code().trim_end_matches('s')) || measure.is_match(name.code())
}

/// Goes by the name alone, so that the project's own sorts count.
pub fn is_sort(call: Call<'_>) -> bool {
    call.name().contains("sort") || call.name().contains("Sort")
}

/// The calls in `code` that sort something, from `start` on.
pub fn sorts_in<'a>(code: Node<'a>, start: Node<'a>) -> impl Iterator<Item = Call<'a>> {
    let later = code
        .descendants()
        .filter(move |node| node.span().end >= start.span().start);
    later.filter_map(Call::of).filter(|call| is_sort(*call))
}

pub fn mentions(code: Node<'_>, name: Node<'_>) -> bool {
    code.descendants()
        .any(|node| node.kind() == name.kind() && node.code() == name.code())
}
