//! The words for what `samebits why` found an unstable case to depend on.

use super::cause::of_variation;
use crate::model::finding::SourceLanguage;
use crate::model::record::{Explanation, Variation};

/// What makes an unstable case's output change.
pub fn dependence(explanation: &Explanation) -> Option<String> {
    let culprit = match &explanation.pass {
        Some(pass) => format!("`{pass}`"),
        None => "the tool".to_owned(),
    };
    Some(match explanation.varies_with? {
        Variation::ThreadCount if explanation.is_race => {
            format!("a race between the threads of {culprit}. The case is stable with one thread.")
        }
        Variation::ThreadCount => {
            format!("the number of threads in {culprit}. The case is stable with one thread.")
        }
        other => format!(
            "{}. The case is stable while that is held still.",
            other.description()
        ),
    })
}

/// The same as a finding's cause, with the mistakes that usually lie behind it.
pub fn likely_cause(explanation: &Explanation, language: SourceLanguage) -> Option<String> {
    let usual = of_variation(explanation.varies_with?, language);
    Some(format!("{}\nMost often, {usual}", dependence(explanation)?))
}
