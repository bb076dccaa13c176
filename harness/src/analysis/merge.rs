//! Joins runs that were split by shard or by target into the run that they are pieces of.

use std::collections::{BTreeSet, HashSet};

use indexmap::{IndexMap, IndexSet};

use crate::base::text::{count, list};
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use crate::model::record::{
    CaseRecord, Outcome, Rerun, Run, Selection, Skip, TargetRecord, TestResult,
};
use crate::model::shard::Shard;

pub const MISSING_PIECE: &str = "missing piece";
const FOREIGN_PIECE: &str = "foreign piece";
pub const UNREADABLE_PIECE: &str = "unreadable piece";

pub struct Piece {
    /// Its folder, as the user named it.
    pub name: String,
    pub run: Run,
}

/// Why `run` and `other` are not pieces of one whole.
fn mismatch(run: &Run, other: &Run) -> Option<String> {
    let sources = |run: &Run| run.selection.as_ref()?.sources;
    let fixed = |run: &Run| {
        Vec::from_iter(
            run.all_cases()
                .into_iter()
                .filter(|id| !run.is_discovered(id))
                .map(str::to_owned),
        )
    };
    let commit = |run: &Run| run.commit.clone().unwrap_or_else(|| "none".into());
    match () {
        () if run.commit != other.commit => {
            Some(format!("is of the commit {}, and the rest are of {}", commit(run), commit(other)))
        }
        () if run.config_sha256 != other.config_sha256 => Some("is of another configuration".into()),
        () if run.samebits != other.samebits => {
            Some(format!("was run by samebits {}, and the rest by {}", run.samebits, other.samebits))
        }
        () if sources(run).zip(sources(other)).is_some_and(|(a, b)| a != b) || fixed(run) != fixed(other) => {
            Some("was run on other files: the tests, the corpus, the goldens or uncommitted changes differ".into())
        }
        () => None,
    }
}

/// Keeps the pieces of the run that most of them belong to, and gives a finding for each of the others.
pub fn set_strangers_aside(pieces: &mut Vec<Piece>) -> Vec<Problem> {
    let friends = |piece: &Piece| {
        pieces
            .iter()
            .filter(|other| mismatch(&piece.run, &other.run).is_none())
            .count()
    };
    let Some(usual) = pieces.iter().rev().max_by_key(|piece| friends(piece)) else {
        return Vec::new();
    };
    let reasons: Vec<Option<String>> = pieces
        .iter()
        .map(|piece| {
            Some(format!(
                "{} {}",
                piece.name,
                mismatch(&piece.run, &usual.run)?
            ))
        })
        .collect();
    let mut each = reasons.iter();
    pieces.retain(|_| each.next().is_some_and(Option::is_none));
    let finding = |message| {
        Problem::error(Kind::Harness, FOREIGN_PIECE, message)
            .with_fix("it was left out; run that piece again")
    };
    reasons.into_iter().flatten().map(finding).collect()
}

/// `None` without a piece. `findings` are about pieces that could not be used.
pub fn join(pieces: Vec<Piece>, mut findings: Vec<Problem>) -> Option<Run> {
    let discovered = pieces
        .first()?
        .run
        .selection
        .iter()
        .flat_map(|selection| selection.discovered.clone())
        .collect();
    let ids: IndexSet<&str> = pieces
        .iter()
        .flat_map(|piece| piece.run.all_cases())
        .collect();
    let ids: Vec<String> = ids.into_iter().map(str::to_owned).collect();
    let unknown = unknown_cases(&pieces, &ids);
    let selections = || {
        pieces
            .iter()
            .filter_map(|piece| piece.run.selection.as_ref())
    };
    let ran = pieces
        .iter()
        .flat_map(|piece| &piece.run.targets)
        .map(|target| &target.name);
    let names: IndexSet<String> = selections()
        .flat_map(|selection| &selection.targets)
        .chain(ran)
        .cloned()
        .collect();
    let shards: BTreeSet<u64> = selections()
        .filter_map(|selection| Some(selection.shard?.of))
        .collect();
    let sources = selections().find_map(|selection| selection.sources);
    if pieces
        .iter()
        .all(|piece| piece.run.partial && piece.run.selection.is_none())
    {
        findings.push(
            Problem::error(
                Kind::Harness,
                MISSING_PIECE,
                "these runs do not say what they are pieces of",
            )
            .with_fix("run them again with this samebits"),
        );
    }

    let mut whole: Option<Run> = None;
    let mut targets: IndexMap<String, TargetRecord> = IndexMap::new();
    let mut cases: IndexMap<String, CaseRecord> = IndexMap::new();
    let mut covered: HashSet<(String, String)> = HashSet::new();
    for Piece { mut run, .. } in pieces {
        // What an earlier merge lacked, this one may have.
        run.findings.retain(|finding| {
            ![MISSING_PIECE, FOREIGN_PIECE, UNREADABLE_PIECE].contains(&finding.name.as_str())
        });
        // A target that could not be built has no outcomes, and is not missing: its finding says why.
        let has_failed = run.findings.iter().any(Problem::is_error);
        for case in std::mem::take(&mut run.cases) {
            let tried = run
                .targets
                .iter()
                .filter(|target| has_failed || case.outcomes.contains_key(&target.name));
            covered.extend(tried.map(|target| (case.id.clone(), target.name.clone())));
            add_case(&mut cases, case);
        }
        for target in std::mem::take(&mut run.targets) {
            add_target(&mut targets, target, &mut findings);
        }
        for finding in std::mem::take(&mut run.findings) {
            let is_known = |other: &Problem| {
                (&other.name, &other.targets, &other.message, &other.output)
                    == (
                        &finding.name,
                        &finding.targets,
                        &finding.message,
                        &finding.output,
                    )
            };
            findings.extend((!findings.iter().any(is_known)).then_some(finding));
        }
        match &mut whole {
            Some(whole) => {
                whole.milliseconds = whole.milliseconds.saturating_add(run.milliseconds);
                whole.started = run.started.min(std::mem::take(&mut whole.started));
            }
            None => whole = Some(run),
        }
    }

    for (id, target, was_asked) in unknown {
        if let Some(case) = cases.get_mut(&id).filter(|_| was_asked) {
            let skipped_by = Some("this target does not have the case".into());
            let absent = Outcome {
                skip: Skip::Absent,
                skipped_by,
                ..Outcome::without_running(TestResult::Unsupported)
            };
            case.outcomes.entry(target.clone()).or_insert(absent);
        }
        covered.insert((id, target));
    }

    let missing = missing_pieces(
        &ids,
        &names,
        &covered,
        shards.first().copied().filter(|_| shards.len() == 1),
    );
    let partial =
        !missing.is_empty() || findings.iter().any(|finding| finding.name == MISSING_PIECE);
    findings.extend(missing);
    let case = |id: &String| {
        let mut case = cases.swap_remove(id).unwrap_or_else(|| CaseRecord {
            id: id.clone(),
            file: id.split_once("::").map_or("", |(_, file)| file).to_owned(),
            ..CaseRecord::default()
        });
        case.outcomes
            .sort_by_cached_key(|target, _| names.get_index_of(target));
        case
    };
    Some(Run {
        partial,
        cases: ids.iter().map(case).collect(),
        targets: names
            .iter()
            .map(|name| {
                targets.swap_remove(name).unwrap_or_else(|| TargetRecord {
                    name: name.clone(),
                    ..TargetRecord::default()
                })
            })
            .collect(),
        selection: Some(Selection {
            cases: Vec::new(),
            targets: names.into_iter().collect(),
            shard: None,
            sources,
            discovered,
        }),
        findings,
        ..whole?
    })
}

/// The cases that no piece with a target knows of: each id, the target, and whether its tools could be asked.
fn unknown_cases(pieces: &[Piece], ids: &[String]) -> Vec<(String, String, bool)> {
    let mut targets: IndexMap<&String, (HashSet<&str>, bool)> = IndexMap::new();
    for Piece { run, .. } in pieces {
        // A merged run names targets that none of its pieces had.
        for target in run
            .targets
            .iter()
            .filter(|target| !target.processor.is_empty())
        {
            let (known, was_asked) = targets.entry(&target.name).or_default();
            known.extend(run.all_cases());
            *was_asked |= !run.findings.iter().any(Problem::is_error);
        }
    }
    let unknown = targets
        .into_iter()
        .flat_map(|(target, (known, was_asked))| {
            ids.iter()
                .filter(move |id| !known.contains(id.as_str()))
                .map(move |id| (id.clone(), target.clone(), was_asked))
        });
    unknown.collect()
}

fn add_target(
    targets: &mut IndexMap<String, TargetRecord>,
    target: TargetRecord,
    findings: &mut Vec<Problem>,
) {
    let Some(known) = targets
        .get_mut(&target.name)
        .filter(|known| !known.processor.is_empty())
    else {
        targets.insert(target.name.clone(), target);
        return;
    };
    let differing: Vec<&String> = known
        .packages
        .iter()
        .filter(|(name, version)| {
            target
                .packages
                .get(*name)
                .is_some_and(|other| other != *version)
        })
        .map(|(name, _)| name)
        .collect();
    if !differing.is_empty() {
        let message = format!(
            "the pieces ran with different versions of {}",
            list(differing.iter().take(8))
        );
        findings.push(
            Problem::error(Kind::Dependency, "sysroot", message)
                .on(&target.name)
                .with_severity(Severity::Note),
        );
    }
    if known.packages.is_empty() && known.compiler.is_none() {
        *known = target;
    }
}

fn add_case(cases: &mut IndexMap<String, CaseRecord>, mut case: CaseRecord) {
    let Some(known) = cases
        .get_mut(&case.id)
        .filter(|known| !known.outcomes.is_empty())
    else {
        cases.insert(case.id.clone(), case);
        return;
    };
    // A run repeats what differs. It could not if neither piece saw all of the outputs.
    let (ours, theirs) = (known.groups().len(), case.groups().len());
    for (target, outcome) in std::mem::take(&mut case.outcomes) {
        let reruns = case.reruns.remove(&target).unwrap_or_default();
        add_outcome(known, target, outcome, reruns);
    }
    known.explanations.append(&mut case.explanations);
    known.saved_as = known.saved_as.or(case.saved_as);
    known.differs_only_when_merged |=
        case.differs_only_when_merged || known.groups().len() > ours.max(theirs).max(1);
}

/// Where pieces overlap, the second outcome is a rerun, so that a disagreement is not lost.
fn add_outcome(case: &mut CaseRecord, target: String, mut outcome: Outcome, reruns: Vec<Rerun>) {
    let mut all = case.reruns.remove(&target).unwrap_or_default();
    match case.outcomes.get_mut(&target) {
        None => {
            all = reruns;
            case.outcomes.insert(target.clone(), outcome);
        }
        Some(first) => {
            // Whichever came first: what could not be tested stands, and then what ran to its end.
            let standing =
                |outcome: &Outcome| (!outcome.result.is_undecided(), outcome.finished().is_none());
            let mut others = reruns;
            if standing(&outcome) < standing(first) {
                std::mem::swap(first, &mut outcome);
                std::mem::swap(&mut all, &mut others);
            }
            let differently = (outcome.sha256 != first.sha256).then(|| Box::new(outcome));
            all.extend(others.into_iter().filter(|_| differently.is_none()));
            all.push(Rerun {
                variation: None,
                is_shaken: false,
                differently,
            });
        }
    }
    if !all.is_empty() {
        case.reruns.insert(target, all);
    }
}

/// One finding for each set of targets that some cases lack.
fn missing_pieces(
    ids: &[String],
    targets: &IndexSet<String>,
    covered: &HashSet<(String, String)>,
    shards: Option<u64>,
) -> Vec<Problem> {
    let mut gaps: IndexMap<Vec<String>, Vec<String>> = IndexMap::new();
    for id in ids {
        let lacking: Vec<String> = targets
            .iter()
            .filter(|target| !covered.contains(&(id.clone(), (*target).clone())))
            .cloned()
            .collect();
        if !lacking.is_empty() {
            gaps.entry(lacking).or_default().push(id.clone());
        }
    }
    let finding = |(targets, cases): (Vec<String>, Vec<String>)| {
        let numbers: BTreeSet<u64> = shards
            .into_iter()
            .flat_map(|of| cases.iter().map(move |id| Shard::holding(id, of).number))
            .collect();
        let of_shards = shards.map_or(String::new(), |of| {
            format!(
                " (of shard {})",
                list(
                    numbers
                        .iter()
                        .map(|&number| Shard { number, of }.to_string())
                )
            )
        });
        let message = format!(
            "no piece has {}{of_shards} on {}",
            count(cases.len(), "case"),
            list(&targets)
        );
        Problem {
            targets,
            cases,
            ..Problem::error(Kind::Harness, MISSING_PIECE, message)
                .with_fix("see whether that job failed, and merge again with its run")
        }
    };
    gaps.into_iter().map(finding).collect()
}
