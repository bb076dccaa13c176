//! Tables of recorded runs, and of what judging must make of them.

mod baseline;
mod cases;
mod causes;
mod excuses;
mod failures;
mod observed;
mod planted;
mod runs;

use crate::analysis::judge::fixtures::{judged, outline};
use crate::model::record::Run;

/// Each row is what it shows, a run, and the `outline` of its report.
#[track_caller]
fn check(rows: Vec<(&str, Run, &[&str])>) {
    for (what, run, expected) in rows {
        assert_eq!(outline(&judged(&run)), expected, "{what}");
    }
}
