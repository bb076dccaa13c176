//! What `trace.py` records inside gdb: stacks, and the addresses of the ops that they belong to.
//!
//! `samebits why` wants the code that put each printed op in its place. gdb knows an op only by its
//! address, so addresses are tied to the output by the order in which the printer visited them.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::engine::investigate::ir::{Module, Op};
use crate::model::location::Location;

/// In a stack, the innermost frame comes first.
#[derive(Clone, Deserialize)]
pub struct Frame {
    pub function: String,
    pub file: Option<PathBuf>,
    pub line: u32,
    /// The address at which this copy of the function starts. Each inlined copy has its own.
    pub instance: u64,
    /// The address at which it continues when its callee returns; `None` for an inlined call.
    pub return_address: Option<u64>,
    /// The numbers and texts among its arguments that gdb can read, by name, if they were asked for.
    #[serde(default)]
    pub arguments: HashMap<String, String>,
}

/// Something that happened to an op.
#[derive(Deserialize)]
pub struct Event {
    /// Its position among all events, of any op.
    pub time: u64,
    pub deed: Deed,
    pub stack: Vec<Frame>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Deed {
    /// It entered a block.
    Created,
    Moved,
    Changed,
}

impl Deed {
    pub fn description(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Moved => "last moved",
            Self::Changed => "last changed",
        }
    }

    pub fn gives_values(self) -> bool {
        !matches!(self, Self::Moved)
    }
}

/// The first error that was reported on an op.
#[derive(Deserialize)]
pub struct Refusal {
    pub op: u64,
    pub stack: Vec<Frame>,
}

/// One instruction of a watched line.
#[derive(Deserialize)]
pub struct Hit {
    /// How often it ran with this stack. Counting stops after a while.
    pub count: u32,
    pub stack: Vec<Frame>,
}

/// A piece of output, to any file but standard error.
#[derive(Deserialize)]
pub struct Write {
    pub digest: String,
    length: usize,
    pub stack: Vec<Frame>,
}

impl Write {
    /// Whether it holds just what the innermost statement prints. The debugger turns off the buffers
    /// of C's streams, but not those of `std::ofstream`, of LLVM's streams, or from `setvbuf`.
    pub fn is_unbuffered(&self) -> bool {
        const SMALLEST_BUFFER: usize = 512;
        let buffers = pattern!(r"basic_filebuf|__basic_file|raw_\w*ostream");
        self.length < SMALLEST_BUFFER
            && !self
                .stack
                .iter()
                .any(|frame| buffers.is_match(&frame.function))
    }
}

/// All that was recorded in one run. An op is known by its address.
#[derive(Deserialize)]
pub struct Trace {
    histories: HashMap<u64, Vec<Event>>,
    /// The op of these is not known, as MLIR's headers change its attributes in place.
    attribute_sets: Vec<Event>,
    pub refusal: Option<Refusal>,
    /// The ops passed to a function that the generic printer calls as it begins an op.
    print_begun: Vec<u64>,
    /// The same for a function that it calls as it ends one.
    print_ended: Vec<u64>,
    pub hits: Vec<Hit>,
    /// The watched lines that have code of their own, by their files' names without folders.
    lines_with_code: Vec<(String, u32)>,
    pub writes: Vec<Write>,
    /// The stack at the start of `main`.
    main_stack: Vec<Frame>,
    /// The stack at which a signal stopped the tool, if one did.
    pub signal_stack: Vec<Frame>,
}

impl Trace {
    /// The history of each op of `printed`, in printed order. `None` if gdb did not see ops being
    /// placed and printed.
    pub fn histories_in(&self, printed: &Module) -> Option<Vec<&[Event]>> {
        if self.histories.is_empty() {
            return None;
        }
        let ops = printed.top.preorder();
        let addresses = addresses_by_id(&printed.top.postorder(), &self.print_ended)
            .or_else(|| addresses_by_id(&ops, &self.print_begun))?;
        Some(
            ops.iter()
                .map(|op| self.history_of(addresses[&op.id]))
                .collect(),
        )
    }

    pub fn history_of(&self, op: u64) -> &[Event] {
        self.histories.get(&op).map_or(&[], Vec::as_slice)
    }

    /// The stack of each event, of any op, the latest first.
    pub fn latest_events(&self) -> Vec<&[Frame]> {
        let mut events: Vec<&Event> = self.histories.values().flatten().collect();
        events.sort_by_key(|event| Reverse(event.time));
        events.into_iter().map(|event| &*event.stack).collect()
    }

    pub fn attribute_sets_after(&self, time: u64) -> Vec<&[Frame]> {
        let later = self.attribute_sets.iter().filter(|event| event.time > time);
        later.map(|event| &*event.stack).collect()
    }

    pub fn could_stop_at(&self, place: &Location) -> bool {
        self.lines_with_code
            .contains(&(file_name(place).to_owned(), place.line))
    }

    /// Some that reach the tool's own code, if it has any.
    pub fn stacks(&self) -> impl Iterator<Item = &[Frame]> {
        let of_ops = self.histories.values().flatten().map(|event| &*event.stack);
        let of_lines = self.hits.iter().map(|hit| &*hit.stack);
        of_ops.chain(of_lines).chain([&*self.main_stack])
    }
}

/// gdb is given this, as a build's paths are its own.
pub fn file_name(place: &Location) -> &str {
    place.file.rsplit('/').next().unwrap_or_default()
}

/// Gives each op's address, keyed by its id. `ops` are paired with the addresses at the end of
/// `calls`: other code calls the same functions, but the printer runs last. `None` if there are too
/// few calls.
fn addresses_by_id(ops: &[&Op], calls: &[u64]) -> Option<HashMap<usize, u64>> {
    let by_printer = &calls[calls.len().checked_sub(ops.len())?..];
    let ids = ops.iter().map(|op| op.id);
    Some(ids.zip(by_printer.iter().copied()).collect())
}
