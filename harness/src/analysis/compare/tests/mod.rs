//! The classifier on examples, and against an oracle that shares no code with it.

mod cpp;
mod mlir;
mod oracle;
mod properties;
mod text;

use super::classify;
use crate::model::policy::Declared;

/// The kinds of difference, which must not depend on which side is which.
#[track_caller]
fn kinds(left: impl AsRef<[u8]>, right: impl AsRef<[u8]>) -> String {
    let names = |left, right| {
        classify(left, right, &Declared::default())
            .iter()
            .map(|difference| difference.kind.to_string())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let forward = names(left.as_ref(), right.as_ref());
    assert_eq!(
        forward,
        names(right.as_ref(), left.as_ref()),
        "with the sides exchanged"
    );
    forward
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
    let mut wrong = String::new();
    for (expected, text) in examples {
        let [left, right] = sides(&wrap(text));
        let found = kinds(left, right);
        if found != *expected {
            wrong += &format!("{text}\n  expected `{expected}`, found `{found}`\n");
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}
