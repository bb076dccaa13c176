//! Outputs that do not match their goldens, the expected outputs that `bless` saves.

use crate::base::text::saved::Form;
use crate::model::excerpt::Excerpt;

#[derive(Clone, Debug, Default)]
pub struct GoldenMismatch {
    /// One for each group of targets that has a golden and does not match it. Empty if there is no
    /// golden.
    pub deviations: Vec<Deviation>,
    /// The golden is on the left.
    pub excerpts: Vec<Excerpt>,
}

/// How an output differs from the golden at `path`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Deviation {
    /// Only in the golden's form, such as its line endings, which an editor or a checkout changed.
    GoldenSavedAs {
        path: String,
        form: Form,
    },
    /// Only in that the output has this form.
    OutputSavedAs {
        path: String,
        form: Form,
    },
    TrailingWhitespace {
        path: String,
    },
    Contents {
        path: String,
    },
}
