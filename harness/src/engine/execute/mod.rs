//! Runs cases on targets in parallel, and reports their outcomes as one ordered stream of events.
//!
//! The `executor` asks `rounds` for jobs, and `workers` take them from a `queue`. Each job gets a
//! `scratch` folder, in which its `script` runs. There a tool's name leads to the `trampoline`,
//! which starts the tool and leaves `step_files`. Afterwards, `collect` turns the folder, and
//! what the observer saw meanwhile, into an outcome. `reuse` keeps emulated outcomes for later runs.
//!
//! A step is one such start of a tool. It is warm if it reuses a server, a process that has run the
//! tool before, which saves QEMU translating its code again. Otherwise it is cold.

mod capture;
mod collect;
mod executor;
mod job;
mod launchers;
mod layout;
mod mask;
mod queue;
mod reuse;
mod rounds;
mod scratch;
mod script;
mod shake;
mod step_files;
pub mod trampoline;
mod volatile;
mod warm_plan;
mod workers;

pub use capture::Captured;
pub use collect::ProjectFiles;
pub use executor::{Event, Executor};
use job::Cell;
pub use job::{Job, Repeats, Role, Trial};
pub use rounds::{Expected, REPEATS_WHEN_FLAKY};
pub use shake::HEAP_VARIABLES;
pub use shake::{CONFIRMING_RUNS, CONFIRMING_STEADY_RUNS};
pub use warm_plan::FEWEST_WARM_CASES;
