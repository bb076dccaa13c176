//! One target's column in the table of dependencies that `samebits doctor` prints. The checks fill
//! it in, and later ones read what earlier ones found.

use indexmap::IndexMap;

use super::{Cell, State};
use crate::engine::prepare::Request;
use crate::model::problem::Problem;
use crate::model::record::Dependency;
use crate::project::config::Target;

// The rows that more than one check reads or sets.
pub const C_COMPILER: &str = "C compiler";
pub const CXX_COMPILER: &str = "C++ compiler";
pub const QEMU: &str = "QEMU";
pub const SYSROOT: &str = "sysroot";

pub struct Column<'a> {
    pub request: &'a Request<'a>,
    pub target: &'a Target,
    /// By the name of the row. Rows are shown in the order in which they were first set.
    pub cells: IndexMap<String, Cell>,
    pub problems: Vec<Problem>,
    /// The requirements that were looked for. Their versions are compared across targets.
    pub dependencies: Vec<Dependency>,
}

impl<'a> Column<'a> {
    pub fn new(request: &'a Request<'a>, target: &'a Target) -> Self {
        Self {
            request,
            target,
            cells: IndexMap::new(),
            problems: Vec::new(),
            dependencies: Vec::new(),
        }
    }

    /// Whether the host's compilers build the project for this target.
    pub fn is_compiled_on_host(&self) -> bool {
        let config = self.request.config;
        config.build.is_some() && config.compiles_for(self.target)
    }

    pub fn set(&mut self, row: &str, cell: Cell) {
        self.cells.insert(row.to_owned(), cell);
    }

    /// `row` must have been set.
    pub fn state(&self, row: &str) -> State {
        self.cells[row].state
    }

    /// Adds a problem of this target.
    pub fn report(&mut self, problem: Problem) {
        self.problems.push(problem.on(&self.target.name));
    }

    /// `row` must have been set. Its cell keeps its path and version.
    pub fn mark_unusable(&mut self, row: &str, problem: Problem) {
        self.cells[row].state = State::Unusable;
        self.report(problem);
    }
}
