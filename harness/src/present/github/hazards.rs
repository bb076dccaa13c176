//! Turns the scan's hazards into annotations. They are workflow commands, which need no token.

use super::annotations::{Annotation, Level, Position};
use super::commands::{MOST_OF_A_LEVEL, command};
use crate::model::hazard::{self, Hazard};
use crate::present::wording::hazard::message;

/// The scan ran at the top of the repository. The runner would show no more than these.
pub fn annotate_hazards(hazards: &[Hazard]) -> String {
    let mut commands = String::new();
    for (wanted, level) in [
        (hazard::Level::Likely, Level::Failure),
        (hazard::Level::Possible, Level::Notice),
    ] {
        let annotations = hazards
            .iter()
            .filter(|hazard| hazard.level == wanted)
            .filter_map(|hazard| {
                let position = Position::new("", &hazard.file, hazard.line)?;
                Some(Annotation::new(
                    position,
                    level,
                    hazard.detail.rule().name(),
                    &[message(hazard)],
                ))
            });
        commands.extend(
            annotations
                .take(MOST_OF_A_LEVEL)
                .map(|annotation| command(&annotation)),
        );
    }
    commands
}
