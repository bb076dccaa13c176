//! One way in which two outputs differ.

use crate::model::excerpt::Excerpt;
use crate::model::kind::Kind;

/// What differs, and where.
pub type Description = String;
/// The description without what is particular to one input.
pub type Signature = String;

#[derive(Clone, Debug)]
pub struct Difference {
    pub kind: Kind,
    pub description: Description,
    pub excerpt: Excerpt,
    pub clue: Clue,
    /// Undeclared ops; if they are pure, the outputs are equivalent.
    pub needs_pure: Vec<String>,
    pub signature: Signature,
}

impl Difference {
    pub fn new(kind: Kind, message: String, excerpt: Excerpt) -> Self {
        Self {
            kind,
            signature: message.clone(),
            description: message,
            excerpt,
            clue: Clue::None,
            needs_pure: Vec::new(),
        }
    }
}

/// A detail that narrows down the cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clue {
    /// Text that is not parsed has the same lines in another order.
    Reordered,
    None,
    CharSign,
    Saturation,
    NanSign,
}
