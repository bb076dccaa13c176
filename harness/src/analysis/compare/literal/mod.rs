//! Tells how two lines that differ only in their literals differ: in byte order, rounding or value.
//!
//! It works on the words of any text, parsed or not, so it knows the notations of many languages.

mod blob;
mod float;
mod format;
mod integer;
mod number;

use crate::base::text::shorten;
use crate::model::difference::{Change, Relation};
use crate::model::kind::Kind;
use number::{Number, Type};

/// How many characters of a literal a report quotes.
const LONGEST_SHOWN: usize = 40;
/// How many words may lie from a `:` to the type that it announces, as in `: tensor<4xf32>`.
const COLON_REACH: usize = 4;

/// The first change of each kind between the words (tokens) of two lines. Empty if they differ in
/// more than literals.
pub fn compare(left: &[&str], right: &[&str]) -> Vec<Change> {
    if left.len() != right.len() {
        if is_resized_list(left, right) {
            return vec![Change::ConstantList];
        }
        return Vec::new();
    }
    let types = types_named_in(left);
    let mut changes: Vec<Change> = Vec::new();
    for (position, (a, b)) in left.iter().zip(right).enumerate() {
        if a == b {
            continue;
        }
        let Some(change) = compare_literals(a, b, type_of_literal(left, &types, position)) else {
            return Vec::new();
        };
        if changes
            .iter()
            .all(|earlier| earlier.kind() != change.kind())
        {
            changes.push(change);
        }
    }
    // In a list of changed values, one that looks byte-swapped is chance.
    if changes.iter().any(|change| change.kind() == Kind::Value) {
        changes.retain(|change| change.kind() != Kind::ByteOrder);
    }
    changes
}

/// Whether the digits in a word that starts with a letter give a width or a value.
pub fn is_type_or_value(word: &str) -> bool {
    Type::named(word).is_some() || blob::is_bare_hex(word)
}

/// Whether a list of constants became a splat, or the reverse, as `dense<[1, 2]>` and `dense<0>`.
fn is_resized_list(left: &[&str], right: &[&str]) -> bool {
    let left_rest = left.iter().filter(|word| !is_list_content(word));
    let right_rest = right.iter().filter(|word| !is_list_content(word));
    left_rest.eq(right_rest) && left.contains(&"dense")
}

fn is_list_content(word: &str) -> bool {
    matches!(word, "," | "[" | "]")
        || is_boolean(word)
        || word.starts_with("\"0x")
        || number::parse(word, None).is_some()
}

fn is_boolean(word: &str) -> bool {
    matches!(word, "true" | "false")
}

struct TypeName {
    position: usize,
    named: Type,
}

fn types_named_in(words: &[&str]) -> Vec<TypeName> {
    let mut types = Vec::new();
    for (position, word) in words.iter().enumerate() {
        if let Some(named) = Type::named(word) {
            types.push(TypeName { position, named });
        }
    }
    types
}

/// The type of the literal at `position`. It may stand after it, as in `1 : i32`, or before it,
/// as in `i32 1` and `int x = 1`.
fn type_of_literal(words: &[&str], types: &[TypeName], position: usize) -> Option<Type> {
    let (earlier, later) = types.split_at(types.partition_point(|name| name.position < position));
    let (before, after) = (earlier.last(), later.first());
    let is_just_before = before.is_some_and(|name| name.position + 1 == position);
    let is_after_colon = after.is_some_and(|name| {
        let start = name.position.saturating_sub(COLON_REACH).max(position);
        words[start..name.position].contains(&":")
    });
    let chosen = if is_after_colon && !is_just_before {
        after
    } else {
        before.or(after)
    };
    chosen.map(|name| name.named)
}

/// `None` unless both words are literals, and not just two spellings of one integer. `hint` is the
/// type that their line gives them.
fn compare_literals(left: &str, right: &str, hint: Option<Type>) -> Option<Change> {
    if let (Some(left), Some(right)) = (blob::parse(left), blob::parse(right)) {
        return Some(Change::Blob(blob::relate(&left, &right, hint)));
    }
    let changed = |relation| {
        Some(Change::Literal {
            left: shorten(left, LONGEST_SHOWN),
            right: shorten(right, LONGEST_SHOWN),
            relation,
        })
    };
    let are_strings = left.starts_with('"') && right.starts_with('"');
    if are_strings || (is_boolean(left) && is_boolean(right)) {
        return changed(None);
    }
    match (number::parse(left, hint), number::parse(right, hint)) {
        (Some(Number::Integer(a)), Some(Number::Integer(b))) => {
            if a.value != b.value {
                let width = a.width.or(hint.and_then(Type::integer_width));
                let relation = integer::relate(a.value, b.value, width);
                changed(relation.or_else(|| blob::relate_bare_hex(left, right)))
            } else if a.value == 0 && left.starts_with('-') != right.starts_with('-') {
                changed(Some(Relation::ZeroSign))
            } else {
                None
            }
        }
        (Some(a), Some(b)) => changed(float::relate(a.to_float(), b.to_float())),
        // Words such as `deadbeef` count as literals only if their bytes are related.
        _ => changed(Some(blob::relate_bare_hex(left, right)?)),
    }
}
