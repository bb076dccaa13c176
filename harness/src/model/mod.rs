//! Plain data: runs, outcomes, findings and reports.
//!
//! A *case* is one test, or one input file of a *pipeline*, which is a command that is run over a
//! corpus. A *target* is one build of the compiler, usually for one architecture.
//!
//! | Module | Holds |
//! |---|---|
//! | `record` | What a run stored: what each case did on each target |
//! | `problem` | What went wrong outside any case, such as a failed build, as the run stored it |
//! | `finding` | What is wrong with one case, as judging the records shows |
//! | `failure`, `difference`, `excerpt` | A finding's evidence |
//! | `run_finding` | What is wrong with the whole run: a stored problem, or what judging shows |
//! | `report` | All findings of a run, and the verdict |
//! | `kind`, `policy` | The names of the kinds of finding, and which of them a project accepts |
//! | `hazard` | What the scan of C++ source finds, and the edits that fix it |
//! | `dialect` | What a project's `.td` files say about its ops |
//! | `shard`, `piece` | The parts of a run that is split over machines |
//! | `lit_helpers`, `location` | FileCheck and its companions; a line of a file |

pub mod dialect;
pub mod difference;
pub mod excerpt;
pub mod failure;
pub mod finding;
pub mod hazard;
pub mod kind;
pub mod lit_helpers;
pub mod location;
pub mod piece;
pub mod policy;
pub mod problem;
pub mod record;
pub mod report;
pub mod run_finding;
pub mod shard;
