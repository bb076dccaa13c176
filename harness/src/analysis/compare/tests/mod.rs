//! The classifier on examples, and against an oracle that shares no code with it.

mod cpp;
mod mlir;
mod model;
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
            .map(|each| each.kind.to_string())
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

#[track_caller]
fn check(wrap: impl Fn(&str) -> String, examples: &[(&str, &str)]) {
    let wrong = examples.iter().filter_map(|(expected, text)| {
        let [left, right] = sides(&wrap(text));
        let found = kinds(left, right);
        (found != *expected).then(|| format!("{text}\n  expected `{expected}`, found `{found}`\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}
