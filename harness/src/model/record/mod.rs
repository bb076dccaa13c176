//! What a run records: its targets, its cases, and what each case did on each target.

mod activity;
mod blobs;
mod case;
mod channel;
mod explanation;
mod origin;
mod outcome;
mod rerun;
mod run;
mod step;
mod target;
pub mod transcript;

pub use activity::{Activity, Refusal, Side, StartedProgram, Unseen, WrittenFile};
pub use blobs::Blobs;
pub use case::{CaseRecord, Golden, group_of, is_one_rejection};
pub use channel::{Channel, Fingerprint, StepKey};
pub use explanation::{Candidate, Explanation, Mistake, ProvedFix, Reduction, Sign, SourceLine};
pub use origin::{Commit, CommitKey, Origin};
pub use outcome::{Observation, Obstacle, ObstacleIdentity, Outcome, Skip, TestResult};
pub use rerun::{Rerun, Variation};
pub use run::{DEFAULT_NAMES, FORMAT, Run, Selection};
pub use step::{Exit, Expects, Frame, Step};
pub use target::{Dependency, TargetRecord};
pub use transcript::transcript;
