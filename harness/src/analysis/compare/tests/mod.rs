//! The classifier on examples, and against an oracle that shares no code with it.

mod cpp;
mod cpp_names;
mod dialects;
mod llvm;
mod mlir;
mod oracle;
mod properties;
mod text;
mod verilog;

use super::classify;
use crate::model::excerpt::Line;
use crate::model::policy::Declared;

/// The kinds of difference. If they depend on which side is which, both lists are given.
fn kinds(left: impl AsRef<[u8]>, right: impl AsRef<[u8]>) -> String {
    kinds_with(&Declared::default(), left.as_ref(), right.as_ref())
}

fn kinds_with(declared: &Declared, left: &[u8], right: &[u8]) -> String {
    let names = |left, right| {
        classify(left, right, declared)
            .iter()
            .map(|difference| difference.kind.to_string())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let (forward, backward) = (names(left, right), names(right, left));
    if forward == backward {
        forward
    } else {
        format!("{forward}, and with the sides exchanged {backward}")
    }
}

/// The first difference's words, and the rows of its excerpt.
fn shown(text: &str) -> Vec<String> {
    let [left, right] = sides(text);
    let found = classify(left.as_bytes(), right.as_bytes(), &Declared::default()).remove(0);
    let side = |line: &Option<Line>| match line {
        Some(line) => format!("{} {}", line.at, line.text),
        None => "-".to_owned(),
    };
    let rows = found.excerpt.rows.iter();
    [found.description.to_string()]
        .into_iter()
        .chain(rows.map(|row| format!("{} | {}", side(&row.left), side(&row.right))))
        .collect()
}

/// Both readings of a text in which `«a|b»` reads `a` on the left and `b` on the right, and
/// `‹a¦b›` reads `a`, `b` on two lines on the left and `b`, `a` on the right.
fn sides(text: &str) -> [String; 2] {
    [("$1", "$1\n$2"), ("$2", "$2\n$1")].map(|(choice, order)| {
        let chosen = pattern!(r"(?s)«(.*?)\|(.*?)»").replace_all(text, choice);
        pattern!(r"(?s)‹(.*?)¦(.*?)›")
            .replace_all(&chosen, order)
            .into_owned()
    })
}

/// Each example has the kinds that it must get, and a text for [`sides`] that `wrap` completes.
#[track_caller]
fn check(wrap: impl Fn(&str) -> String, examples: &[(&str, &str)]) {
    check_with(&Declared::default(), wrap, examples);
}

/// For the kinds `differs`, any will do of which one is not equivalent.
#[track_caller]
fn check_with(declared: &Declared, wrap: impl Fn(&str) -> String, examples: &[(&str, &str)]) {
    let mut wrong = String::new();
    for (expected, text) in examples {
        let [left, right] = sides(&wrap(text));
        let (left, right) = (left.as_bytes(), right.as_bytes());
        let differs = |left, right| {
            let found = classify(left, right, declared);
            found
                .iter()
                .any(|difference| !difference.kind.is_equivalent())
        };
        let found = kinds_with(declared, left, right);
        let is_right = match *expected {
            "differs" => differs(left, right) && differs(right, left),
            _ => found == *expected,
        };
        if !is_right {
            wrong += &format!("{text}\n  expected `{expected}`, found `{found}`\n");
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}
