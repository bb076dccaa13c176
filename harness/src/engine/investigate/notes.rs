//! Turns an error into a note in the explanation that `samebits why` gives, so that one answer can
//! be missing while the others stand.

use super::runner::OutOfTime;
use crate::base::system::process::interrupted;
use crate::model::record::Explanation;

/// `consequence` says what is missing because of `error`. After an interrupt everything fails, so
/// nothing is added here: `Driver::explain` adds one note that says so.
pub fn add_note(explanation: &mut Explanation, consequence: &str, error: &anyhow::Error) {
    if interrupted() {
        return;
    }
    let mut note = format!("{consequence}: {error:#}");
    if error.is::<OutOfTime>() {
        note += "; raise the budget";
    }
    explanation.notes.push(note);
}
