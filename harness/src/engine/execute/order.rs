//! Puts a case's steps in the order in which its script names them. The parts of a pipe start
//! together, so the order in which they started means nothing.

use std::collections::HashMap;

use super::step_files::StepNote;
use crate::engine::cases::Script;
use crate::model::record::Expects;

/// Sorts like the script reads: by line, place in the line, then distance down the pipe.
pub type Rank = (u32, usize, usize);

pub fn ranks(notes: &[&StepNote], script: &Script) -> Vec<(Rank, Expects)> {
    // Of equals, the first wins.
    let commands: HashMap<u32, &str> = script
        .lines
        .iter()
        .rev()
        .map(|line| (line.number, line.command.as_str()))
        .collect();
    let writers: HashMap<u64, usize> = notes
        .iter()
        .enumerate()
        .rev()
        .filter_map(|(index, note)| Some((note.writes_pipe?, index)))
        .collect();
    let command_of = |note: &StepNote| commands.get(&note.line).copied().unwrap_or("");
    let columns: Vec<usize> = notes
        .iter()
        .map(|note| column(command_of(note), note))
        .collect();
    let feeder = |index: usize| writers.get(&notes[index].reads_pipe?).copied();
    let rank = |index: usize| {
        let pipe: Vec<usize> = std::iter::successors(Some(index), |index| feeder(*index))
            .take(notes.len())
            .collect();
        let furthest = pipe.iter().map(|index| columns[*index]).max().unwrap_or(0);
        (
            (notes[index].line, furthest, pipe.len()),
            expectation(command_of(notes[index]), columns[index]),
        )
    };
    (0..notes.len()).map(rank).collect()
}

/// Where the command names this step: the mention of its tool whose words fit its arguments best.
fn column(command: &str, note: &StepNote) -> usize {
    let is_name = |c: char| c.is_alphanumeric() || "_-./".contains(c);
    let mentions = command
        .match_indices(&note.tool)
        .map(|(start, _)| start)
        .filter(|start| {
            !command[..*start].ends_with(is_name)
                && !command[start + note.tool.len()..].starts_with(is_name)
        });
    let misfit = |start: &usize| {
        let own = command[start + note.tool.len()..]
            .split(['|', ';', '&', '\n', '<', '>'])
            .next()
            .unwrap_or("");
        let absent = note
            .args
            .iter()
            .filter(|arg| !own.contains(arg.as_str()))
            .count();
        (
            absent,
            own.split_whitespace().count().abs_diff(note.args.len()),
        )
    };
    mentions.min_by_key(misfit).unwrap_or(0)
}

fn expectation(command: &str, column: usize) -> Expects {
    let negation = pattern!(r"(?:^|[\s|;&(])(?:not|!)\s+(?:env\s+)?(?:\S+=\S*\s+)*$");
    let own_part = command[..column]
        .rsplit(['|', ';', '&', '\n'])
        .next()
        .unwrap_or("");
    match negation.is_match(&command[..column]) {
        _ if pattern!(r"\bnot\s+--crash\b").is_match(own_part) => Expects::Crash,
        true => Expects::Failure,
        false => Expects::Success,
    }
}
