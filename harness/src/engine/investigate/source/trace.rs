//! What `trace.py` records inside gdb: stacks, and the addresses of the ops that they belong to.
//!
//! `samebits why` wants the code that put each printed op in its place. gdb knows an op only by its
//! address, so addresses are tied to the output by the order in which the printer visited them.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::engine::investigate::ir::{Module, Op};

/// In a stack, the innermost frame comes first.
#[derive(Deserialize)]
pub struct Frame {
    pub function: String,
    pub file: Option<PathBuf>,
    pub line: u32,
    /// The address at which this copy of the function starts. Each inlined copy has its own.
    pub instance: u64,
    /// The address at which it continues when its callee returns; `None` for an inlined call.
    pub return_address: Option<u64>,
}

/// An op entering a block, or moving.
#[derive(Deserialize)]
pub struct Placement {
    /// Its position in the sequence of all placements, of any op.
    pub time: u64,
    pub stack: Vec<Frame>,
}

/// All that was recorded in one run. An op is known by its address.
#[derive(Deserialize)]
pub struct Trace {
    placements: HashMap<u64, Vec<Placement>>,
    /// The ops passed to a function that the generic printer calls as it begins an op.
    print_begun: Vec<u64>,
    /// The same for a function that it calls as it ends one.
    print_ended: Vec<u64>,
    /// The stack at which a signal stopped the tool, if one did.
    pub signal_stack: Vec<Frame>,
}

impl Trace {
    /// The placements of each op of `printed`, in printed order. `None` if gdb did not see ops
    /// being placed and printed.
    pub fn placements_in(&self, printed: &Module) -> Option<Vec<&[Placement]>> {
        if self.placements.is_empty() {
            return None;
        }
        let ops = printed.top.preorder();
        let addresses = addresses_by_id(&printed.top.postorder(), &self.print_ended)
            .or_else(|| addresses_by_id(&ops, &self.print_begun))?;
        let placements_of = |op: &&Op| match self.placements.get(&addresses[&op.id]) {
            Some(placements) => placements.as_slice(),
            None => &[],
        };
        Some(ops.iter().map(placements_of).collect())
    }
}

/// Gives each op's address, keyed by its id. `ops` are paired with the addresses at the end of
/// `calls`: other code calls the same functions, but the printer runs last. `None` if there are too
/// few calls.
fn addresses_by_id(ops: &[&Op], calls: &[u64]) -> Option<HashMap<usize, u64>> {
    let by_printer = &calls[calls.len().checked_sub(ops.len())?..];
    let ids = ops.iter().map(|op| op.id);
    Some(ids.zip(by_printer.iter().copied()).collect())
}
