//! Tells whether two failures of one case are the same, on two targets or in two runs.
//!
//! One crash can leave unequal evidence: a target may print no stack, and an offset in a stripped
//! tool is another on each.

use crate::model::failure::{Crash, CrashedIn, Reason};
use crate::model::finding::Finding;
use crate::model::kind::Kind;
use crate::model::location::Location;

/// Whether two findings of one case say the same.
pub fn is_same(a: &Finding, b: &Finding) -> bool {
    if a.kind() != b.kind() || a.acceptance != b.acceptance {
        return false;
    }
    if a.kind() == Kind::Crash {
        return a.signature() == b.signature();
    }
    a.identity() == b.identity()
        && a.location() == b.location()
        && a.caveats == b.caveats
        && a.complaint() == b.complaint()
}

/// Whether both are crashes of one step, and nothing that they left speaks against one cause.
pub fn may_be_same_crash(a: &Finding, b: &Finding) -> bool {
    let (Some(first), Some(second)) = (a.crash(), b.crash()) else {
        return false;
    };
    let places_agree = match (&first.function, &second.function) {
        (Some(CrashedIn::Function(a)), Some(CrashedIn::Function(b)))
        | (Some(CrashedIn::CalleeOf(a)), Some(CrashedIn::CalleeOf(b))) => a == b,
        _ => true,
    };
    let is_same_end = match (&first.reason, &second.reason) {
        (None, None) => {
            first.signal == second.signal || (first.is_bad_access() && second.is_bad_access())
        }
        (Some(Reason::Assertion { .. }), _) => is_same_assertion(first, second),
        (a, b) => a == b,
    };
    // Compilers inline and name functions differently, and the project's own assertion needs none.
    let is_one_own_assertion = is_own_assertion(a) || is_own_assertion(b);
    a.place == b.place
        && a.acceptance == b.acceptance
        && is_same_end
        && (places_agree || is_one_own_assertion)
}

/// Whether the crash `new` is `old`, of an earlier run. An older samebits may have recorded that
/// one, which blamed no generated code, and no assertion's line unless it was on the stack.
pub fn is_same_crash_as_before(old: &Finding, new: &Finding) -> bool {
    if old.signature() == new.signature() {
        return true;
    }
    let (Some(before), Some(now)) = (old.crash(), new.crash()) else {
        return false;
    };
    if before.reason.as_ref().map(Reason::text) != now.reason.as_ref().map(Reason::text) {
        return false;
    }
    if is_own_assertion(new) && !is_own_assertion(old) {
        let file = |crash: &Crash| crash.assertion_line().map(|line| line.file.clone());
        return file(before) == file(now);
    }
    let is_generated = |finding: &Finding| finding.location().is_some_and(Location::is_generated);
    is_generated(new)
        && !is_generated(old)
        && !before.functions.is_empty()
        && now.functions.starts_with(&before.functions)
}

/// Each target has its libraries' headers in folders of its own, so only the files' names count.
fn is_same_assertion(a: &Crash, b: &Crash) -> bool {
    let place = |crash: &Crash| {
        let location = crash.assertion_line()?;
        Some((location.file_name().to_owned(), location.line))
    };
    a.reason.as_ref().map(Reason::text) == b.reason.as_ref().map(Reason::text)
        && place(a) == place(b)
}

/// Whether the line that is blamed is that of an assertion which failed.
fn is_own_assertion(finding: &Finding) -> bool {
    let asserted = finding.crash().and_then(Crash::assertion_line);
    matches!((asserted, finding.location()), (Some(asserted), Some(blamed))
        if asserted.line == blamed.line && asserted.file_name() == blamed.file_name())
}
