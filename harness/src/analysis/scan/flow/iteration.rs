//! The ways in which code walks over a range: loops, iterators and the libraries' algorithms.

use crate::analysis::scan::syntax::{Call, Field, Kind, Node};

/// What a library's function does with a range, or with a pair of iterators.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// Its result has the same order.
    Adapts,
    /// It calls a function for each element, and its result has the same order.
    Maps,
    /// It joins each element with the one at the same position of another range.
    Pairs,
    Visits,
    Prints,
    /// It writes to an iterator.
    Copies,
    Appends,
    Searches,
    /// The order makes no difference to its result.
    Summarizes,
}

pub fn use_by(call: Call<'_>) -> Option<Use> {
    if call.receiver.is_some() {
        return None;
    }
    Some(match call.name() {
        "to_vector"
        | "to_vector_of"
        | "enumerate"
        | "reverse"
        | "make_first_range"
        | "make_second_range"
        | "make_range"
        | "make_early_inc_range"
        | "make_filter_range"
        | "make_pointee_range"
        | "filter_to_vector"
        | "drop_begin"
        | "begin"
        | "cbegin"
        | "adl_begin"
        | "keys"
        | "values"
        | "interleaved"
        | "interleaved_array"
        | "StrJoin"
        | "concat"
        | "join"
        | "make_move_iterator" => Use::Adapts,
        "zip" | "zip_equal" | "zip_first" => Use::Pairs,
        "map_range" | "map_to_vector" => Use::Maps,
        "for_each" => Use::Visits,
        "interleave" | "interleaveComma" => Use::Prints,
        "copy" | "copy_if" | "transform" => Use::Copies,
        "move" if call.argument(1).is_some() => Use::Copies,
        "append_range" => Use::Appends,
        "find_if" | "find_if_not" | "max_element" | "min_element" => Use::Searches,
        "any_of"
        | "all_of"
        | "none_of"
        | "count"
        | "count_if"
        | "is_contained"
        | "find"
        | "size"
        | "distance"
        | "accumulate"
        | "hasSingleElement"
        | "all_equal"
        | "set_is_subset"
        | "set_subtract"
        | "set_intersect"
        | "parallelForEach"
        | "failableParallelForEach"
        | "unique"
        | "lower_bound"
        | "upper_bound"
        | "includes"
        | "equal"
        | "set_intersection"
        | "set_difference"
        | "inserter"
        | "erase_if"
        | "erase"
        | "binary_search"
        | "assert" => Use::Summarizes,
        _ => return None,
    })
}

pub fn is_start(method: &str) -> bool {
    matches!(method, "begin" | "cbegin" | "rbegin")
}

/// As in `map | std::views::keys`.
pub fn is_piped(range: Node<'_>) -> bool {
    let pipe = range
        .parent_if(Kind::Binary)
        .filter(|pipe| range.field() == Field::Left && pipe.operator() == "|");
    pipe.and_then(|pipe| pipe.child(Field::Right))
        .is_some_and(|view| view.code().contains("views::"))
}

/// Whether the code around `expression` walks over it, if it is a container.
pub fn is_iterated(expression: Node<'_>) -> bool {
    if expression.field() == Field::Right && expression.parent_if(Kind::RangeFor).is_some() {
        return true;
    }
    // A diagnostic prints a whole range.
    let is_printed = expression.field() == Field::Right
        && expression
            .parent_if(Kind::Binary)
            .is_some_and(|shift| shift.operator() == "<<" && shift.code().contains("emit"));
    if is_printed || is_piped(expression) {
        return true;
    }
    if let Some(method) = Call::on(expression) {
        return is_start(method.name()) || matches!(method.name(), "keys" | "values");
    }
    Call::given(expression).is_some_and(|call| match use_by(call) {
        _ if call.receiver.is_some() => matches!(call.name(), "insert_range" | "set_union"),
        Some(Use::Appends) => expression.position() == 1,
        Some(used) => used != Use::Summarizes,
        None => call.name() == "set_union" && expression.position() == 1,
    })
}
