//! The names by which a command takes a run of the history.

use anyhow::{Context, Result, ensure};

use super::timeline::{Entry, Timeline};

impl Timeline {
    /// A branch or `latest` for its newest whole run, a commit, or an id; `~N` goes back so many whole runs on its branch.
    pub fn resolve(&self, reference: &str) -> Result<&Entry> {
        let (name, back) = match reference.rsplit_once('~') {
            Some((name, "")) => (name, 1),
            Some((name, count)) => (
                name,
                count
                    .parse()
                    .with_context(|| format!("`{reference}` has no number after its ~"))?,
            ),
            None => (reference, 0),
        };
        let whole = || {
            self.entries
                .iter()
                .rev()
                .filter(|entry| !entry.head.partial)
        };
        let is_commit = |entry: &&Entry| {
            name.len() >= 4
                && entry
                    .head
                    .commit
                    .as_ref()
                    .is_some_and(|commit| commit.starts_with(name))
        };
        let by_id = || {
            let mut matching = self
                .entries
                .iter()
                .filter(|entry| name.len() >= 8 && entry.head.id.starts_with(name));
            matching.next().filter(|_| matching.next().is_none())
        };
        let named = (whole().find(|entry| entry.head.branch == name || name == "latest"))
            .or_else(|| {
                whole()
                    .filter(is_commit)
                    .min_by_key(|entry| (entry.head.is_dirty, !entry.head.is_from_ci))
            })
            .or_else(by_id);
        let named = named.with_context(|| {
            format!("`{name}` is no run's folder or id, and no branch or commit with a whole run; `samebits history list` shows them")
        })?;
        let mut line = self.story_of(named);
        line.retain(|entry| !entry.head.partial || entry.head.id == named.head.id);
        ensure!(
            back < line.len(),
            "the history of {} does not go back to `{reference}`",
            named.head.branch
        );
        Ok(line[line.len() - 1 - back])
    }
}
