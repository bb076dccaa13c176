//! Programs as dataflow graphs, whatever their language, and the comparison of two of them.
//!
//! 1. A language turns each program into a [`Unit`], a tree of ops linked by their operands.
//! 2. `pairing` proposes which op is which, by an `isomorphism` or else by a `guess`.
//! 3. `inspect` checks that proposal exactly, so it alone carries the proof of equivalence.
//! 4. `explain` turns the mismatches that it finds into notes.

mod conflicts;
mod encoding;
mod explain;
mod guess;
mod inspect;
mod isomorphism;
mod labels;
mod moves;
mod pairing;
mod partition;
mod unit;
mod words;

pub use explain::compare;
pub use unit::{Access, Body, Effect, Op, OpIndex, Place, ROOT, Unit, Value, append};
pub use words::{Marker, Word, Words};
