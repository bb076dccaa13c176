//! Programs as dataflow graphs, whatever their language, and the comparison of two of them.
//!
//! 1. A language turns each program into a [`Unit`], a tree of ops linked by their operands.
//! 2. `pairing` proposes which op is which, by `fingerprint`, an `isomorphism` or a `guess`.
//! 3. `inspect` checks that proposal exactly, so it alone carries the proof of equivalence.
//! 4. `explain` turns the mismatches that it finds into notes.

mod aliases;
mod conflicts;
mod echoes;
mod encoding;
mod explain;
mod fingerprint;
mod guess;
mod inspect;
mod isomorphism;
mod labels;
mod moves;
mod op;
mod pairing;
mod parameters;
mod partition;
mod unit;
mod words;

pub use explain::compare;
pub use op::{Access, Body, Effect, Forwards, Op, OpIndex, Place, ROOT, Value};
pub use unit::{AliasLine, Unit, append};
pub use words::{Marker, Word, Words, mix};
