//! Reads a call that sorts: what it sorts, and by what.

use super::container::compares_addresses;
use crate::analysis::scan::effects::root_of;
use crate::analysis::scan::index::{Declaration, Index, Type};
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
        if !sorts {
            return None;
        }
        // A linked list's own.
        if let Some(list) = call.receiver {
            return Some(Self {
                sequence: list,
                is_stable: true,
                comparator: call.argument(0),
            });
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
        let comparator = self
            .comparator
            .and_then(|comparator| definition_of(index, comparator));
        // Two blocks, or two ops in them, need not dominate each other.
        let is_partial = comparator.is_some_and(|function| {
            function
                .returned()
                .all(|result| pattern!(r"[dD]ominates\(").is_match(result.code()))
        });
        is_partial || matches!(self.order(index), Some(Order::ByKey(key)) if is_measure(key))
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
    let is_plain = |comparator: &Node| {
        pattern!(r"^(\w+::)?(less|greater|less_first)\b").is_match(comparator.code())
    };
    let function = match comparator.filter(|comparator| !is_plain(comparator)) {
        None if elements_are_addresses => return Some(Order::ByAddress),
        // A class that compares an address of its own does so to be searched.
        None => {
            let less = index
                .methods(&element?, "operator<", sequence)
                .first()?
                .definition()?;
            return order_by(index, less, Elements::Other)
                .filter(|order| matches!(order, Order::ByKey(_)));
        }
        Some(comparator) if comparator.code().contains("less_second") => {
            return Some(Order::ByKey(comparator));
        }
        Some(comparator) => definition_of(index, comparator)?,
    };
    order_by(
        index,
        function,
        if elements_are_addresses {
            Elements::Addresses
        } else {
            Elements::Other
        },
    )
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Elements {
    Addresses,
    Other,
}

/// `function` compares two elements.
fn order_by<'a>(index: &Index<'a>, function: Node<'a>, elements: Elements) -> Option<Order<'a>> {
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
    let is_address = |side: Node<'a>| {
        let takes_address =
            pattern!(r"getAsOpaquePointer\(\)$|getImpl\(\)$|getOperation\(\)$|^&|uintptr_t")
                .is_match(side.code());
        let is_pointer = index
            .type_of(side)
            .is_some_and(|found| found.pointers > 0 && found.name != "char");
        takes_address || is_pointer || (is_element(side) && elements == Elements::Addresses)
    };
    if let Some(keys) = Call::of(left).filter(|call| {
        matches!(
            call.name(),
            "tie" | "make_pair" | "make_tuple" | "pair" | "tuple"
        )
    }) {
        return if keys.arguments().any(is_address) {
            Some(Order::ByAddress)
        } else {
            None
        };
    }
    if is_address(left) && is_address(right) {
        return Some(Order::ByAddress);
    }
    if results.len() > 1
        || is_element(left)
        || matches!(left.kind(), Kind::Pointer | Kind::BracedValue)
    {
        return None;
    }
    let local = index
        .variable(left)
        .filter(|variable| function.contains(variable.identifier));
    Some(Order::ByKey(
        local.and_then(Declaration::initializer).unwrap_or(left),
    ))
}

/// Whether the class `comparator` compares addresses. MLIR's `Value` has no `<`, so a `std::map` of
/// values mostly has such a class.
pub fn orders_by_address<'a>(index: &Index<'a>, comparator: &Type<'a>) -> bool {
    let calls = comparator
        .spelling
        .map(|user| index.methods(comparator, "operator()", user));
    let mut definitions = calls
        .into_iter()
        .flatten()
        .filter_map(Declaration::definition);
    definitions.any(|less| {
        less.returned().count() == 1
            && matches!(
                order_by(index, less, Elements::Other),
                Some(Order::ByAddress)
            )
    })
}

/// The lambda, the function or the `operator()` that compares.
fn definition_of<'a>(index: &Index<'a>, comparator: Node<'a>) -> Option<Node<'a>> {
    if comparator.is(Kind::Lambda) {
        return Some(comparator);
    }
    let mut found = index.functions_named(comparator);
    if found.is_empty() {
        found = index.methods(&index.type_of(comparator)?, "operator()", comparator);
    }
    found.into_iter().find_map(Declaration::definition)
}

fn is_parameter_of<'a>(variable: Declaration<'a>, function: Node<'a>) -> bool {
    variable.holder.kind().is_parameter() && function.contains(variable.holder)
}

/// Whether the key is named as an amount, which two elements can plainly share. An offset, an index
/// or a name is mostly unique.
pub fn is_measure(key: Node<'_>) -> bool {
    let measure = pattern!(
        r"(?i)(size|count|length|weight|cost|benefit|priority|score|latency|depth|height|width|degree|level|freq|frequency|uses|align|alignment|delay|area)(\(\))?$|(?-i)get(Rank|Num[A-Z]\w*)\(\)$"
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

/// Whether `code` is `sequence.insert(position, x)`, at a position that a search has found.
pub fn is_sorted_insertion<'a>(index: &Index<'a>, code: Node<'a>) -> bool {
    let call =
        Call::of(code).filter(|call| call.name() == "insert" && call.arguments().count() == 2);
    let Some(position) = call.and_then(|call| call.argument(0)) else {
        return false;
    };
    let iterator = index.variable(position);
    let is_stepped = iterator.is_some_and(|iterator| {
        let mut uses = iterator
            .local_scope()
            .into_iter()
            .flat_map(|scope| iterator.mentions(scope));
        uses.any(|used| used.index < code.index && used.parent_if(Kind::Update).is_some())
    });
    let found_by = iterator
        .and_then(Declaration::initializer)
        .unwrap_or(position);
    is_stepped || pattern!(r"(lower_bound|upper_bound|partition_point)\(").is_match(found_by.code())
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

/// Whether `argument` goes to a function of the project that sorts it.
pub fn is_sorted_by_helper<'a>(index: &Index<'a>, argument: Node<'a>) -> bool {
    let helper =
        Call::given(argument).and_then(|call| index.definitions_called(call).into_iter().next());
    let parameter = helper.and_then(|helper| {
        Declaration::of_definition(*helper.parameters().get(argument.position())?)
    });
    parameter
        .filter(|parameter| parameter.is_reference)
        .is_some_and(|parameter| {
            let mut sorts = parameter
                .local_scope()
                .into_iter()
                .flat_map(|body| sorts_in(body, parameter.identifier));
            sorts.any(|sort| mentions(sort.node, parameter.identifier))
        })
}
