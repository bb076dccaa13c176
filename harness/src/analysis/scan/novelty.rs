//! Tells the hazards that a change adds from those that were there before it.

use foldhash::{HashMap, HashMapExt};

use crate::model::hazard::{Hazard, Level};

/// Ways to recognise an old hazard, the strictest first. Lines are no part of any, so that moving
/// code, renaming its file, its function or a variable, or editing beside the hazard adds nothing.
const IDENTITIES: [fn(&Hazard) -> String; 7] = [
    |hazard| [&*hazard.file, &hazard.function, &hazard.code].join("\0"),
    |hazard| [&*hazard.file, &hazard.function, hazard.detail.subject()].join("\0"),
    |hazard| [&*hazard.file, &hazard.function, &hazard.detail.shape()].join("\0"),
    |hazard| [&*hazard.function, &hazard.code].join("\0"),
    |hazard| [&*hazard.file, &hazard.code].join("\0"),
    |hazard| [&*hazard.function, hazard.detail.subject()].join("\0"),
    |hazard| [&*hazard.code, &hazard.detail.shape()].join("\0"),
];

/// Each old hazard accounts for only one of the `current`, so a copy of one is new.
pub fn added(mut current: Vec<Hazard>, old: &[Hazard]) -> Vec<Hazard> {
    let mut unmatched: Vec<&Hazard> = old.iter().collect();
    for identity in IDENTITIES {
        let key = |hazard: &Hazard| (hazard.detail.rule(), identity(hazard));
        let mut by_key: HashMap<_, Vec<usize>> = HashMap::new();
        for (position, hazard) in unmatched.iter().enumerate().rev() {
            by_key.entry(key(hazard)).or_default().push(position);
        }
        let mut is_matched = vec![false; unmatched.len()];
        current.retain(|hazard| {
            let Some(candidates) = by_key.get_mut(&key(hazard)) else {
                return true;
            };
            // One that was only possible, and is now likely, is new.
            let covers = |old: &usize| {
                unmatched[*old].level == Level::Likely || hazard.level == Level::Possible
            };
            let Some(found) = candidates.iter().rposition(covers) else {
                return true;
            };
            is_matched[candidates.remove(found)] = true;
            false
        });
        let mut is_matched = is_matched.into_iter();
        unmatched.retain(|_| is_matched.next() == Some(false));
    }
    current
}
