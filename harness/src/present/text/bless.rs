//! What `samebits bless` prints as it saves the cases' outputs as goldens, the expected outputs of
//! later runs.

use crate::base::text::{count, printable};
use crate::engine::bless::{Event, Objection, REPEATS_TO_TRUST, Tally, prevents_blessing};
use crate::present::report::{excerpt, terminal};

pub fn event(event: Event<'_>) -> String {
    match event {
        // Only the failures that a new golden would not cure are shown.
        Event::Judged(report) => terminal::findings(report, prevents_blessing),
        Event::Refused { id, objection } => {
            format!("refused  {}: {}\n", printable(id), reason(objection))
        }
        Event::Skipped { id } => format!(
            "skipped  {}: it is accepted as unstable, so no golden can pin it\n",
            printable(id)
        ),
        Event::Added { path } => format!("added    {}\n", printable(&path)),
        Event::Changed { path, excerpt } => {
            let excerpt = excerpt::draw(&excerpt.between("before", "now"));
            format!("changed  {}\n{excerpt}", printable(&path))
        }
        Event::Removed { path } => format!("removed  {}\n", printable(&path)),
    }
}

/// Why a case was refused a golden, and what to do about that.
fn reason(objection: Objection) -> String {
    const WAY_OUT: &str = "fix that, or list it under `known:` or `allow:`";
    match objection {
        Objection::Fails(kind) => format!("it fails ({kind}); {WAY_OUT}"),
        Objection::TargetsDisagree(kind) => format!("the targets disagree ({kind}); {WAY_OUT}"),
        Objection::Flaky { runs_needed } => format!(
            "the history knows it as flaky, so this output may be luck. If you have fixed that, bless it with \
             --repeat {REPEATS_TO_TRUST}, or after {} in which it is steady",
            count(runs_needed, "more whole run")
        ),
        Objection::NeedsEveryTarget => {
            "it has a golden for each group of targets; bless it without --target".to_owned()
        }
    }
}

pub fn tally(tally: &Tally) -> String {
    let Tally {
        added,
        changed,
        removed,
        unchanged,
        refused,
    } = tally;
    format!(
        "{added} added, {changed} changed, {removed} removed, {unchanged} unchanged, \
         {refused} refused\n"
    )
}
