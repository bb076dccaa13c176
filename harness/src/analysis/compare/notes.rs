//! Gathers single differences into one for each kind, with the lines that show it.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::text::count;
use crate::model::difference::Clue;
use crate::model::difference::Difference;
use crate::model::excerpt::Excerpt;
use crate::model::kind::Kind;

/// The lines, from 0, on which something stands in each output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Sighting {
    pub left: Option<u32>,
    pub right: Option<u32>,
}

pub struct Note {
    pub kind: Kind,
    pub message: String,
    pub symbol: Option<String>,
    pub sightings: Vec<Sighting>,
    /// The sightings are the same ops in another order.
    pub is_reorder: bool,
    /// Permuted parameters elsewhere would explain it.
    pub follows_ports: bool,
    pub clue: Clue,
}

impl Note {
    pub fn new(kind: Kind, message: String, sighting: Sighting) -> Self {
        Self {
            kind,
            message,
            symbol: None,
            sightings: vec![sighting],
            is_reorder: false,
            follows_ports: false,
            clue: Clue::None,
        }
    }
}

struct Gathered {
    first: Note,
    others: usize,
}

#[derive(Default)]
pub struct Notes {
    kinds: BTreeMap<(Kind, bool), Gathered>,
    /// Undeclared ops that took part in a conflict.
    pub suspects: BTreeSet<String>,
    /// The lines at which the parts being compared begin.
    pub offsets: (u32, u32),
}

impl Notes {
    pub fn add(&mut self, mut note: Note) {
        for Sighting { left, right } in &mut note.sightings {
            (*left, *right) = (
                left.map(|line| line + self.offsets.0),
                right.map(|line| line + self.offsets.1),
            );
        }
        match self.kinds.get_mut(&(note.kind, note.follows_ports)) {
            None => drop(self.kinds.insert(
                (note.kind, note.follows_ports),
                Gathered {
                    first: note,
                    others: 0,
                },
            )),
            Some(gathered) => {
                gathered.others += 1;
                if !note.is_reorder && !gathered.first.is_reorder {
                    gathered.first.sightings.extend(note.sightings);
                }
            }
        }
    }

    pub fn suspect<'a>(&mut self, names: impl Iterator<Item = &'a str>) {
        for name in names {
            if !self.suspects.contains(name) {
                self.suspects.insert(name.to_owned());
            }
        }
    }

    pub fn len(&self) -> usize {
        self.kinds
            .values()
            .map(|gathered| 1 + gathered.others)
            .sum()
    }

    pub fn kinds(&self) -> impl Iterator<Item = Kind> {
        self.kinds.keys().map(|(kind, _)| *kind)
    }

    pub fn into_differences(mut self, left: &[u8], right: &[u8]) -> Vec<Difference> {
        if self.kinds.contains_key(&(Kind::ParameterOrder, false))
            || self.kinds.contains_key(&(Kind::Structure, false))
        {
            self.kinds.remove(&(Kind::Structure, true));
        }
        let (left, right) = (super::excerpt::lines(left), super::excerpt::lines(right));
        let difference = |Gathered { first, others }| {
            let mut message = first
                .symbol
                .as_ref()
                .map_or(String::new(), |symbol| format!("in {symbol}, "))
                + &first.message;
            if others > 0 {
                message += &format!(" (and {})", count(others, "more place"));
            }
            let excerpt = if first.is_reorder {
                Excerpt::of_reorder(&left, &first.sightings)
            } else {
                Excerpt::of_lines(&left, &right, &first.sightings)
            };
            // "The lines differ" says too little to tell one cause from another.
            let signature = if first.kind == Kind::Structure && first.clue != Clue::Reordered {
                format!("{}: {}", first.message, excerpt.gist())
            } else {
                first.message
            };
            Difference {
                clue: first.clue,
                signature,
                ..Difference::new(first.kind, message, excerpt)
            }
        };
        self.kinds.into_values().map(difference).collect()
    }
}
