//! Finds where a script names each of its steps. That gives an order that is the same on every
//! target, so that steps can be compared, and tells whether `not` expects a step to fail.
//!
//! A step is one start of a tool under test. The commands of a pipe start together, so the order in
//! which steps started means nothing.

use std::collections::HashMap;

use crate::engine::cases::Script;
use crate::engine::execute::step_files::StepNote;
use crate::model::record::Expects;

/// A key that sorts steps in the order in which the script's text has them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    line: u32,
    /// The rightmost column of this step and those that feed it, so that no step sorts before its
    /// input.
    column: usize,
    /// 1 for the first step of a pipe.
    depth_in_pipe: usize,
}

pub struct Placement {
    pub rank: Rank,
    pub expects: Expects,
}

/// One placement for each of `notes`. `mask` takes samebits's own paths out of a text, since an
/// argument such as `1` may be found in one target's build folder and not in another's.
pub fn place(
    notes: &[&StepNote],
    script: &Script,
    mask: &dyn Fn(&str) -> String,
) -> Vec<Placement> {
    let mut commands: HashMap<u32, String> = HashMap::new();
    for line in &script.lines {
        commands
            .entry(line.number)
            .or_insert_with(|| mask(&line.command));
    }
    let mut writer_of_pipe = HashMap::new();
    for (index, note) in notes.iter().enumerate() {
        if let Some(pipe) = note.writes_pipe {
            writer_of_pipe.entry(pipe).or_insert(index);
        }
    }
    let command_of = |note: &StepNote| commands.get(&note.line).map_or("", String::as_str);
    let feeder_of = |index: &usize| writer_of_pipe.get(&notes[*index].reads_pipe?).copied();
    let columns: Vec<usize> = notes
        .iter()
        .map(|note| column_of(note, command_of(note), mask))
        .collect();

    let mut placements = Vec::new();
    for (index, note) in notes.iter().enumerate() {
        // Bounded, because named pipes can form a circle.
        let pipe_columns: Vec<usize> = std::iter::successors(Some(index), feeder_of)
            .take(notes.len())
            .map(|step| columns[step])
            .collect();
        placements.push(Placement {
            rank: Rank {
                line: note.line,
                column: pipe_columns.iter().copied().max().unwrap_or(0),
                depth_in_pipe: pipe_columns.len(),
            },
            expects: expectation(&command_of(note)[..columns[index]]),
        });
    }
    placements
}

/// The offset of the mention of the step's tool in `command` whose words fit its arguments best.
fn column_of(note: &StepNote, command: &str, mask: &dyn Fn(&str) -> String) -> usize {
    let args: Vec<String> = note.args.iter().map(|arg| mask(arg)).collect();
    let is_in_name = |c: char| c.is_alphanumeric() || "_-./".contains(c);
    let text_after = |start: usize| &command[start + note.tool.len()..];
    command
        .match_indices(&note.tool)
        .map(|(start, _)| start)
        .filter(|&start| !command[..start].ends_with(is_in_name))
        .filter(|&start| !text_after(start).starts_with(is_in_name))
        .min_by_key(|&start| mismatch(&args, text_after(start)))
        .unwrap_or(0)
}

/// How badly the words at the start of `text` fit `args`: the number of arguments that they lack,
/// and then the difference in number.
fn mismatch(args: &[String], text: &str) -> (usize, usize) {
    let words = text.split(['|', ';', '&', '\n', '<', '>']).next();
    let words = words.unwrap_or("");
    let absent = args.iter().filter(|arg| !words.contains(*arg)).count();
    let difference = words.split_whitespace().count().abs_diff(args.len());
    (absent, difference)
}

/// How a step should end, from the text of its line `before` the tool's name.
fn expectation(before: &str) -> Expects {
    let same_command = before.rsplit(['|', ';', '&', '\n']).next().unwrap_or("");
    // `not` or `!` right before the tool, apart from `env` and assignments.
    let negation = pattern!(r"(?:^|[\s|;&(])(?:not|!)\s+(?:env\s+)?(?:\S+=\S*\s+)*$");
    if pattern!(r"\bnot\s+--crash\b").is_match(same_command) {
        Expects::Crash
    } else if negation.is_match(before) {
        Expects::Failure
    } else {
        Expects::Success
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::cases::ScriptLine;

    fn note(arg: &str, reads_pipe: Option<u64>, writes_pipe: Option<u64>) -> StepNote {
        StepNote {
            tool: "opt".into(),
            args: vec![arg.into()],
            reads_pipe,
            writes_pipe,
            ..StepNote::default()
        }
    }

    #[test]
    fn steps_are_ordered_by_the_text_and_then_by_their_pipes() {
        let apart = [note("b", None, None), note("a", None, None)];
        let piped = [note("a", Some(7), None), note("b", None, Some(7))];
        for (command, notes, expected) in [
            ("opt a; opt b", &apart, ["a", "b"]),
            ("opt b && opt a", &apart, ["b", "a"]),
            ("my-opt b; opt a; opt b", &apart, ["a", "b"]),
            ("opt b | opt a", &piped, ["b", "a"]),
            ("opt a < <(opt b)", &piped, ["b", "a"]),
            ("sh hidden.sh", &piped, ["b", "a"]),
        ] {
            let script = Script {
                lines: vec![ScriptLine {
                    number: 0,
                    command: command.into(),
                }],
                ..Script::default()
            };
            let placements = place(&notes.each_ref(), &script, &str::to_owned);
            let mut order = [0, 1];
            order.sort_by_key(|&index| placements[index].rank);
            assert_eq!(
                order.map(|index| &notes[index].args[0]),
                expected,
                "{command}"
            );
        }
    }

    #[test]
    fn only_a_negation_of_the_step_itself_counts() {
        for (before, expected) in [
            ("", Expects::Success),
            ("not ", Expects::Failure),
            ("cat a | ! ", Expects::Failure),
            ("not env A=1 B= ", Expects::Failure),
            ("not --crash ", Expects::Crash),
            ("not --crash a | ", Expects::Success),
            ("not a; ", Expects::Success),
            ("knot ", Expects::Success),
        ] {
            assert_eq!(expectation(before), expected, "{before}");
        }
    }
}
