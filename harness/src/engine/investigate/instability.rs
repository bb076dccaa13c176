//! Turns a difference that comes by chance into two runs that can be relied on to differ.
//! `samebits why` needs that to test each pass and each smaller input.
//!
//! The replay is the tool's command, and the `Symptom` that results says how to make the two runs.

use anyhow::{Result, bail};

use super::replay::Replay;
use super::replayer::Replayer;
use super::runner::Runner;
use super::symptom::Symptom;
use crate::engine::execute::{CONFIRMING_RUNS, CONFIRMING_STEADY_RUNS, Trial};
use crate::model::record::Variation;

/// How often a run is repeated in the hope that it differs, where that is left to chance.
const TRIES_BY_CHANCE: u8 = 4;
/// How many layouts of the heap are tried. The first reverses the order of any two pointers, but
/// their hashes change places in only half of the layouts.
const HEAP_LAYOUTS: u8 = 6;

/// Two runs as under `--shake`: a steady one, in which the clock, addresses, random bytes and so on
/// are fixed, and one with a single one of them varied. `None` if no such pair differs.
pub fn by_shaking(runner: &Runner<'_>, target: usize, replay: &Replay) -> Result<Option<Symptom>> {
    let steady_against = |variation, tries| {
        let trials = [Variation::Steady, variation].map(Trial::Shaken);
        Symptom::between_runs(target, trials, tries)
    };
    let (steady_runs, varied_runs) = if runner.executor.addresses_move_when_shaken(target) {
        (CONFIRMING_STEADY_RUNS, CONFIRMING_RUNS)
    } else {
        (2, 1)
    };
    // If steady runs differ, no variation can be blamed.
    if shows(
        runner,
        &steady_against(Variation::Steady, steady_runs - 1),
        replay,
    )? {
        return Ok(None);
    }
    for variation in Variation::ALL {
        let tries = match variation {
            Variation::Steady => continue,
            Variation::HeapLayout => HEAP_LAYOUTS,
            Variation::LoadAddresses | Variation::ThreadCount => TRIES_BY_CHANCE,
            _ => 1,
        };
        let symptom = steady_against(variation, tries);
        if always_shows(runner, &symptom, replay, varied_runs)? {
            return Ok(Some(symptom));
        }
    }
    Ok(None)
}

/// For a `symptom` that varies the number of threads: whether runs differ with the same number too.
pub fn is_race(runner: &Runner<'_>, symptom: &Symptom, replay: &Replay) -> Result<bool> {
    if symptom.variation() != Some(Variation::ThreadCount) {
        return Ok(false);
    }
    let trials = [Trial::Shaken(Variation::ThreadCount); 2];
    let repeated = Symptom::between_runs(symptom.first_side().target, trials, TRIES_BY_CHANCE);
    shows(runner, &repeated, replay)
}

/// Ordinary runs that are tried several times: first as they are, then with the allocator tuned to
/// give other addresses. Fails if none differs.
pub fn by_repeating(runner: &Runner<'_>, target: usize, replay: &Replay) -> Result<Symptom> {
    for second in [Trial::Again, Trial::MovedHeap] {
        let symptom = Symptom::between_runs(target, [Trial::Again, second], TRIES_BY_CHANCE);
        if shows(runner, &symptom, replay)? {
            return Ok(symptom);
        }
    }
    replay.ensure_no_file_is_lost()?;
    bail!(
        "`{}` is stable when it runs alone",
        replay.display_command()
    )
}

fn always_shows(
    runner: &Runner<'_>,
    symptom: &Symptom,
    replay: &Replay,
    times: u8,
) -> Result<bool> {
    for _ in 0..times {
        if !shows(runner, symptom, replay)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn shows(runner: &Runner<'_>, symptom: &Symptom, replay: &Replay) -> Result<bool> {
    let replayer = Replayer {
        runner: runner.clone(),
        symptom: symptom.clone(),
    };
    replayer.shows_symptom(replay)
}
