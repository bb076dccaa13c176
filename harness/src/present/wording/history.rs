//! The words for stored runs, and for how a test case's failure has developed over them (its
//! trend). The terminal and the dashboard share them.

use jiff::Timestamp;

use crate::store::history::changes::Trend;
use crate::store::history::summary::Head;

pub fn trend_word(trend: Trend) -> &'static str {
    match trend {
        Trend::New => "new",
        Trend::StillFailing => "still failing",
        Trend::NewlySeen => "newly seen",
        Trend::Flaky => "flaky",
        Trend::Fixed => "fixed",
        Trend::Accepted => "accepted",
        Trend::Dropped => "dropped",
    }
}

/// The run's commit as people write it, with a `+` for uncommitted changes; or else its time.
pub fn run_name(head: &Head) -> String {
    match &head.commit {
        Some(commit) if head.is_dirty => format!("{commit:.7}+"),
        Some(commit) => format!("{commit:.7}"),
        None => {
            let started = Timestamp::from_second(head.started).unwrap_or_default();
            started.strftime("%m-%d %H:%M").to_string()
        }
    }
}
