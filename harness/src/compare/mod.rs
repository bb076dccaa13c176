//! Says how two outputs differ. Pure: bytes in, differences out.

mod excerpt;

use crate::finding::Kind;
pub use excerpt::{Excerpt, Line};

pub struct Difference {
    pub kind: Kind,
    pub message: String,
    pub excerpt: Excerpt,
}

/// Every kind of difference between two outputs; none if they are identical.
pub fn classify(left: &[u8], right: &[u8]) -> Vec<Difference> {
    let difference = || Difference {
        kind: Kind::Structure,
        message: "the outputs differ".into(),
        excerpt: Excerpt::of(left, right),
    };
    (left != right).then(difference).into_iter().collect()
}
