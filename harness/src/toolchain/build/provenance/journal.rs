//! The journal of one build, to which the recorder adds a line for each compiler or make that ends.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::toolchain::build::builder::BuildDir;
use crate::toolchain::build::compiled::{Code, Unit};
use crate::toolchain::build::receipt::Time;
use crate::toolchain::compilers::Toolchain;

pub const FILE: &str = "recorder/journal";

/// A target with its compilers, as they were when something was compiled.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Maker {
    pub target: String,
    pub fingerprint: String,
}

impl Maker {
    pub fn of(toolchain: &Toolchain<'_>) -> Self {
        Self {
            target: toolchain.target.name.clone(),
            fingerprint: toolchain.fingerprint(),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub enum Event {
    Started(Time),
    Compiler(Call),
    /// make, or Ninja.
    Make(MakeCall),
}

#[derive(Serialize, Deserialize)]
pub struct Call {
    pub maker: Maker,
    /// The compiler's name, if it is not the maker's compiler with the maker's flags.
    pub other_compiler: Option<String>,
    /// A hash of the command line and its folder.
    pub command: u64,
    pub succeeded: bool,
    pub sources: Vec<PathBuf>,
    /// The objects that it linked.
    pub inputs: Vec<Piece>,
    /// Those of its sources that are assembly, which another call may have written.
    #[serde(default)]
    pub assembly: Vec<Code>,
    pub outputs: Vec<(PathBuf, Code)>,
}

impl Call {
    pub fn input_code(&self) -> Vec<Code> {
        let objects = self.inputs.iter().map(|input| input.unit.code);
        objects.chain(self.assembly.iter().copied()).collect()
    }

    /// The static libraries that it linked, each with the code of one member.
    pub fn archives(&self) -> BTreeMap<PathBuf, Code> {
        let members = self
            .inputs
            .iter()
            .filter(|input| input.path.extension().is_some_and(|end| end == "a"));
        members
            .map(|member| (member.path.clone(), member.unit.code))
            .collect()
    }
}

#[derive(Serialize, Deserialize)]
pub struct MakeCall {
    pub folder: PathBuf,
    /// `None` for Ninja.
    pub arguments: Option<Vec<String>>,
    pub succeeded: bool,
}

/// A unit, and the file that it was in when it was used.
#[derive(Clone, Serialize, Deserialize)]
pub struct Piece {
    pub path: PathBuf,
    pub size: u64,
    pub modified: Time,
    pub unit: Unit,
}

impl Piece {
    pub fn new(path: &Path, unit: Unit) -> Option<Self> {
        let file = path.metadata().ok()?;
        Some(Self {
            path: path.canonicalize().ok()?,
            size: file.len(),
            modified: Time::modified(&file),
            unit,
        })
    }
}

/// What one run of a script did.
#[derive(Default)]
pub struct Activity {
    /// The project's files that it compiled.
    pub compiled: BTreeSet<PathBuf>,
    /// The files that did not compile or link, and the folders in which make failed.
    pub failures: BTreeSet<PathBuf>,
    pub ran_make: bool,
}

/// The part of a build's journal that starts at an offset.
pub struct Journal {
    path: PathBuf,
    offset: usize,
}

impl Journal {
    pub(super) fn whole(dir: &BuildDir<'_>) -> Self {
        Self {
            path: dir.state(FILE),
            offset: 0,
        }
    }

    pub fn from_now(dir: &BuildDir<'_>) -> Self {
        let path = dir.state(FILE);
        let offset = path.metadata().map_or(0, |file| file.len() as usize);
        Self { path, offset }
    }

    /// A line that was cut short, as by a kill, is left out.
    pub(super) fn events(&self) -> Vec<Event> {
        let bytes = fs::read(&self.path).unwrap_or_default();
        let lines = bytes
            .get(self.offset..)
            .unwrap_or_default()
            .split(|byte| *byte == b'\n');
        lines
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect()
    }

    /// A configure script's trials do not count, as it removes their files.
    pub fn activity(&self, root: &Path, products: &Path) -> Activity {
        let is_kept = |file: &PathBuf| {
            (file.starts_with(root) || file.starts_with(products)) && file.exists()
        };
        let mut activity = Activity::default();
        for event in self.events() {
            match event {
                Event::Started(_) => {}
                Event::Make(call) => {
                    activity.ran_make = true;
                    if !call.succeeded {
                        activity.failures.insert(call.folder);
                    }
                }
                Event::Compiler(call) if call.succeeded => {
                    let sources = call.sources.into_iter().filter(is_kept);
                    activity
                        .compiled
                        .extend(sources.filter(|file| !file.starts_with(products)));
                }
                Event::Compiler(call) => {
                    let objects = call.inputs.into_iter().map(|input| input.path);
                    activity
                        .failures
                        .extend(objects.chain(call.sources).filter(is_kept));
                }
            }
        }
        activity
    }
}
