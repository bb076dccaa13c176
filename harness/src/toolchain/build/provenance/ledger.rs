//! The ledger of a project: which target's build made each piece of machine code, and from what. It
//! outlives builds and build folders, as object files in a source tree do.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::journal::{Call, Maker};
use crate::toolchain::build::compiled::Code;
use crate::toolchain::build::receipt::Time;

/// Beyond this many records, the oldest are forgotten.
const MOST_RECORDS: usize = 100_000;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// The maker's compiler, with the maker's flags.
    Own,
    /// The compiler of this name, which is not the maker's or lacked its flags.
    OtherCompiler(String),
    /// It appeared during the build, but no compiler was seen to make it.
    Unseen { fits_target: bool },
    /// The build's make has a rule for it, and took the file that was there before any known build.
    Leftover { fits_target: bool },
    /// No build makes it.
    Prebuilt,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub maker: Maker,
    pub code: Code,
    pub path: PathBuf,
    pub origin: Origin,
    /// The start of the first build that had it.
    pub since: Time,
    /// The hash of the command that made it, if that was seen.
    pub command: Option<u64>,
    /// That command has since been run again, and failed.
    pub is_outdated: bool,
    /// The file names of its sources.
    pub sources: Vec<String>,
    pub inputs: Vec<Code>,
    /// The static libraries among its inputs, each with the code of one member.
    #[serde(default)]
    pub archives: BTreeMap<PathBuf, Code>,
}

impl Record {
    fn is_linked(&self) -> bool {
        self.path
            .extension()
            .is_none_or(|end| end != "o" && end != "s")
    }
}

/// Why some code must not be tested for a target.
#[derive(Debug, PartialEq, Eq)]
pub enum Fault {
    /// The build of this other target made it, or uses the same file.
    SharedWith(String),
    /// It was made for the same target when that had other compilers, flags or packages.
    EarlierSettings,
    OtherCompiler(String),
    UnseenCompiler,
    Outdated,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    records: Vec<Record>,
}

impl Ledger {
    /// Adds the calls of a build that began at `started`. Each replaces what the same command made
    /// in an earlier build, unless that is still linked into something.
    pub fn add_calls(&mut self, calls: &[&Call], started: Time) {
        let earlier: HashMap<_, _> = self
            .records
            .iter()
            .map(|record| ((record.maker.clone(), record.code), record.since))
            .collect();
        let mut added: Vec<Record> = Vec::new();
        let mut last_success = HashMap::new();
        for call in calls {
            last_success.insert((&call.maker, call.command), call.succeeded);
            for (path, code) in &call.outputs {
                let names = call
                    .sources
                    .iter()
                    .filter_map(|path| path.file_name()?.to_str());
                added.push(Record {
                    maker: call.maker.clone(),
                    code: *code,
                    path: path.clone(),
                    origin: call
                        .other_compiler
                        .clone()
                        .map_or(Origin::Own, Origin::OtherCompiler),
                    since: earlier
                        .get(&(call.maker.clone(), *code))
                        .copied()
                        .unwrap_or(started),
                    command: Some(call.command),
                    is_outdated: false,
                    sources: names.map(str::to_owned).collect(),
                    inputs: call.input_code(),
                    archives: call.archives(),
                });
            }
        }
        let mut linked: HashSet<Code> = HashSet::new();
        linked.extend(
            self.records
                .iter()
                .chain(&added)
                .flat_map(|record| &record.inputs),
        );
        for record in &added {
            linked.remove(&record.code);
        }
        self.records.retain_mut(|record| {
            let Some(command) = record.command else {
                return true;
            };
            match last_success.get(&(&record.maker, command)) {
                None => true,
                Some(true) => linked.contains(&record.code),
                Some(false) => {
                    record.is_outdated = true;
                    true
                }
            }
        });
        self.add(added);
    }

    pub fn add(&mut self, records: Vec<Record>) {
        self.records.extend(records);
        let excess = self.records.len().saturating_sub(MOST_RECORDS);
        self.records.drain(..excess);
    }

    pub fn index(&self) -> Index<'_> {
        let mut by_code: HashMap<Code, Vec<&Record>> = HashMap::new();
        for record in &self.records {
            by_code.entry(record.code).or_default().push(record);
        }
        Index { by_code }
    }

    /// Where programs and libraries were written, by `maker` first and the latest first.
    pub fn linked_files(&self, maker: &Maker) -> Vec<&Path> {
        let is_linked = |record: &&Record| record.command.is_some() && record.is_linked();
        let mut records: Vec<&Record> = self.records.iter().rev().filter(is_linked).collect();
        records.sort_by_key(|record| record.maker != *maker);
        records.iter().map(|record| record.path.as_path()).collect()
    }

    /// The file names of all that `maker`'s own compiler has compiled.
    pub fn sources_of(&self, maker: &Maker) -> HashSet<&str> {
        let is_own = |record: &&Record| record.maker == *maker && record.origin == Origin::Own;
        let records = self.records.iter().filter(is_own);
        records
            .flat_map(|record| &record.sources)
            .map(String::as_str)
            .collect()
    }
}

pub struct Index<'a> {
    by_code: HashMap<Code, Vec<&'a Record>>,
}

impl<'a> Index<'a> {
    pub fn records(&self, code: Code) -> impl Iterator<Item = &'a Record> {
        self.by_code.get(&code).into_iter().flatten().copied()
    }

    /// The code of all programs and libraries.
    pub fn linked_code(&self) -> impl Iterator<Item = Code> {
        let codes = self.by_code.keys().copied();
        codes.filter(|code| self.records(*code).any(Record::is_linked))
    }

    /// The start of the first build that made `code`. `None` if make had it before any known build.
    pub fn made_since(&self, code: Code) -> Option<Time> {
        if self
            .records(code)
            .any(|record| matches!(record.origin, Origin::Leftover { .. }))
        {
            return None;
        }
        self.records(code).map(|record| record.since).min()
    }

    /// What is wrong with `code` for `maker`, with the record of the part that is at fault. Nothing
    /// is, if the maker has once made the very same code properly.
    pub fn fault(&self, code: Code, maker: &Maker) -> Option<(Fault, &'a Record)> {
        self.fault_below(code, maker, &mut Vec::new())
    }

    /// `above` is the code that this was linked into. A partial link can give its input's code.
    fn fault_below(
        &self,
        code: Code,
        maker: &Maker,
        above: &mut Vec<Code>,
    ) -> Option<(Fault, &'a Record)> {
        let mut latest = None;
        for record in self.records(code).filter(|record| record.maker == *maker) {
            if above.contains(&code) && !record.inputs.is_empty() {
                continue;
            }
            latest = Some(self.fault_of_own(record, above)?);
        }
        if latest.is_some() {
            return latest;
        }
        let is_others =
            |record: &&Record| record.maker != *maker && record.origin != Origin::Prebuilt;
        let other = self.records(code).filter(is_others).last()?;
        if other.maker.target == maker.target {
            return Some((Fault::EarlierSettings, other));
        }
        Some((Fault::SharedWith(other.maker.target.clone()), other))
    }

    fn fault_of_own(
        &self,
        record: &'a Record,
        above: &mut Vec<Code>,
    ) -> Option<(Fault, &'a Record)> {
        let fault = match &record.origin {
            _ if record.is_outdated => Fault::Outdated,
            Origin::OtherCompiler(name) => Fault::OtherCompiler(name.clone()),
            Origin::Unseen { fits_target: false } | Origin::Leftover { fits_target: false } => {
                Fault::UnseenCompiler
            }
            Origin::Leftover { fits_target: true } => {
                let other = self.records(record.code).find(|other| {
                    matches!(other.origin, Origin::Leftover { .. })
                        && other.path == record.path
                        && other.maker.target != record.maker.target
                })?;
                Fault::SharedWith(other.maker.target.clone())
            }
            Origin::Own | Origin::Unseen { fits_target: true } | Origin::Prebuilt => {
                above.push(record.code);
                let mut inputs = record.inputs.iter();
                let fault = inputs.find_map(|code| self.fault_below(*code, &record.maker, above));
                above.pop();
                return fault;
            }
        };
        Some((fault, record))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A maker's name is its target's letter, and perhaps a mark for other settings.
    fn maker(name: &str) -> Maker {
        Maker {
            target: name[..1].into(),
            fingerprint: name.into(),
        }
    }

    fn record(name: &str, code: u64, origin: Origin, inputs: &[u64]) -> Record {
        Record {
            maker: maker(name),
            code: Code(code),
            path: "t".into(),
            origin,
            since: Time::default(),
            command: Some(code),
            is_outdated: false,
            sources: Vec::new(),
            inputs: inputs.iter().copied().map(Code).collect(),
            archives: BTreeMap::new(),
        }
    }

    #[test]
    fn code_is_fit_only_if_the_target_made_every_part_of_it() {
        let own = |name, code, inputs| record(name, code, Origin::Own, inputs);
        let gcc = |name| record(name, 1, Origin::OtherCompiler("gcc".into()), &[]);
        let leftover = |name| record(name, 1, Origin::Leftover { fits_target: true }, &[]);
        let unseen = |fits_target| record("a", 1, Origin::Unseen { fits_target }, &[]);
        let prebuilt = |name| record(name, 1, Origin::Prebuilt, &[]);
        let shared = || Some(Fault::SharedWith("b".into()));
        let rows = [
            (vec![], None),
            (vec![own("a", 1, &[]), own("b", 1, &[])], None),
            (vec![own("b", 1, &[])], shared()),
            (vec![own("a'", 1, &[])], Some(Fault::EarlierSettings)),
            (vec![own("a", 1, &[2]), own("b", 2, &[])], shared()),
            (vec![own("a", 1, &[1]), own("b", 1, &[])], shared()),
            (vec![own("a", 1, &[2])], None),
            (vec![gcc("a")], Some(Fault::OtherCompiler("gcc".into()))),
            (vec![own("a", 1, &[]), gcc("a")], None),
            (vec![leftover("a")], None),
            (vec![leftover("a"), leftover("b")], shared()),
            (vec![unseen(true)], None),
            (vec![unseen(false)], Some(Fault::UnseenCompiler)),
            (vec![prebuilt("b")], None),
            (vec![prebuilt("a"), own("b", 1, &[])], None),
        ];
        for (row, (records, expected)) in rows.into_iter().enumerate() {
            let ledger = Ledger { records };
            let fault = ledger.index().fault(Code(1), &maker("a"));
            assert_eq!(fault.map(|(fault, _)| fault), expected, "row {row}");
        }
    }

    #[test]
    fn code_is_outdated_until_its_failed_command_succeeds_again() {
        let mut ledger = Ledger {
            records: vec![
                record("a", 1, Origin::Own, &[2]),
                record("a", 2, Origin::Own, &[]),
            ],
        };
        for (outputs, expected) in [
            (vec![], Some(Fault::Outdated)),
            (vec![("t.o".into(), Code(2))], None),
        ] {
            let call = Call {
                maker: maker("a"),
                other_compiler: None,
                command: 2,
                succeeded: !outputs.is_empty(),
                sources: Vec::new(),
                inputs: Vec::new(),
                assembly: Vec::new(),
                outputs,
            };
            ledger.add_calls(&[&call], Time::default());
            let fault = ledger.index().fault(Code(1), &maker("a"));
            assert_eq!(fault.map(|(fault, _)| fault), expected);
            assert_eq!(ledger.records.len(), 2);
        }
    }
}
