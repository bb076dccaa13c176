//! Remembers what a log's recent messages meant, so that a repeated one is not interpreted again.
//! One missing header is reported by every file that includes it.

use foldhash::HashMap;

use crate::analysis::diagnose::catalog::Audience;
use crate::analysis::diagnose::log::rules::{Match, Meaning};
use crate::model::problem::Problem;

const MOST_MESSAGES: usize = 256;
const LONGEST_MESSAGE: usize = 4096;

#[derive(Clone, Default)]
pub struct Interpretation {
    /// What the message says of the job, such as that it stopped. `None` if no rule (a pattern for
    /// a known message) matches.
    pub meaning: Option<Meaning>,
    pub findings: Vec<Problem>,
}

impl Interpretation {
    pub fn of(found: &Match<'_>, audience: Audience) -> Self {
        Self {
            meaning: Some(found.rule.means),
            findings: found.findings(audience),
        }
    }
}

#[derive(Default)]
pub struct Cache(HashMap<String, Interpretation>);

impl Cache {
    pub fn get_or_insert_with(
        &mut self,
        message: &str,
        interpret: impl FnOnce() -> Interpretation,
    ) -> Interpretation {
        if let Some(known) = self.0.get(message) {
            return known.clone();
        }
        if self.0.len() == MOST_MESSAGES {
            self.0.clear();
        }
        let interpretation = interpret();
        if message.len() < LONGEST_MESSAGE {
            self.0.insert(message.to_owned(), interpretation.clone());
        }
        interpretation
    }
}
