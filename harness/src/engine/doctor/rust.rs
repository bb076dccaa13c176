//! Fills in the rows that a Rust project adds to the table of dependencies that `samebits doctor`
//! prints. The project is built by Cargo, or in a container by the `cross` tool.

use anyhow::Error;
use indexmap::IndexMap;

use super::column::Column;
use super::{Cell, State};
use crate::base::system::programs;
use crate::engine::prepare::Request;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::Cargo;
use crate::toolchain::build::rust::{Cross, Project};

const RUSTC: &str = "rustc";
const STANDARD_LIBRARY: &str = "Rust's std";
const ENGINE: &str = "container engine";
const CROSS: &str = "cross";
const IMAGE: &str = "image";

/// What all targets share: the toolchain, and for cross the container engine. It is checked once.
pub struct RustSetup<'a> {
    cells: IndexMap<&'static str, Cell>,
    builder: Result<Builder<'a>, Problem>,
}

enum Builder<'a> {
    Cargo(Project<'a>),
    Cross(Cross<'a>),
}

/// The row at which setting up a builder stopped, and why.
struct Failure {
    row: &'static str,
    error: Error,
}

impl<'a> RustSetup<'a> {
    pub fn examine(request: &Request<'a>, settings: &'a Cargo) -> Self {
        let mut rows = vec![RUSTC, STANDARD_LIBRARY];
        if settings.uses_cross {
            rows.extend([ENGINE, CROSS, IMAGE]);
        }
        let mut cells: IndexMap<&str, Cell> = rows
            .into_iter()
            .map(|row| (row, Cell::new(State::NotChecked)))
            .collect();

        let builder = match set_up(request, settings, &mut cells) {
            Ok(builder) => Ok(builder),
            Err(Failure { row, error }) => {
                let problem = blocking_problem(row, error);
                // If the program printed something, it exists but does not work.
                let state = if problem.output.is_empty() {
                    State::Missing
                } else {
                    State::Unusable
                };
                cells.insert(row, Cell::new(state));
                Err(problem)
            }
        };
        Self { cells, builder }
    }

    /// Copies the shared rows into `column`, and checks the target's image and standard library.
    pub fn check(&self, column: &mut Column<'_>) {
        for (row, cell) in &self.cells {
            column.set(row, cell.clone());
        }
        match &self.builder {
            Ok(Builder::Cargo(project)) => check_standard_library(column, project),
            Ok(Builder::Cross(cross)) => {
                check_image(column, cross);
                check_standard_library(column, &cross.project);
            }
            Err(problem) => column.report(problem.clone()),
        }
    }
}

/// Takes the steps that a build would take, and fills in the row of each that succeeds.
fn set_up<'a>(
    request: &Request<'a>,
    settings: &'a Cargo,
    cells: &mut IndexMap<&'static str, Cell>,
) -> Result<Builder<'a>, Failure> {
    let project = Project::open(
        request.config,
        settings,
        request.cache,
        request.targets,
        request.install,
        &request.logs,
    )
    .map_err(|error| Failure { row: RUSTC, error })?;
    cells.insert(RUSTC, Cell::found_with_version(&project.rust.rustc));
    if !settings.uses_cross {
        return Ok(Builder::Cargo(project));
    }

    // Before the engine, so that a missing engine does not hide a missing cross.
    let cross_cell = match programs::find("cross") {
        Some(path) => Cell::found(&path),
        None => Cell::new(State::Missing),
    };
    cells.insert(CROSS, cross_cell);
    let engine = project
        .engine()
        .map_err(|error| Failure { row: ENGINE, error })?;
    cells.insert(ENGINE, Cell::found_with_version(&engine.path));
    let cross = Cross::new(engine, project).map_err(|error| Failure { row: CROSS, error })?;
    Ok(Builder::Cross(cross))
}

fn check_image(column: &mut Column<'_>, cross: &Cross<'_>) {
    match cross.choose_image(column.target, &column.request.logs.join("image.log")) {
        Ok(image) => {
            // An image that cross builds itself does not exist before the first build.
            let state = if image.is_derived {
                State::NotChecked
            } else {
                State::Found
            };
            column.set(
                IMAGE,
                Cell {
                    path: Some(image.name),
                    ..Cell::new(state)
                },
            );
        }
        Err(error) => mark_missing(column, IMAGE, error),
    }
}

fn check_standard_library(column: &mut Column<'_>, project: &Project<'_>) {
    match project.rust.standard_library(column.target) {
        Ok(Some(folder)) => column.set(STANDARD_LIBRARY, Cell::found(&folder)),
        Ok(None) => column.set(STANDARD_LIBRARY, Cell::new(State::Absent)),
        Err(error) => mark_missing(column, STANDARD_LIBRARY, error),
    }
}

fn mark_missing(column: &mut Column<'_>, row: &str, error: Error) {
    column.set(row, Cell::new(State::Missing));
    column.report(blocking_problem(row, error));
}

fn blocking_problem(row: &str, error: Error) -> Problem {
    Problem {
        blocks_target: true,
        ..Problem::from_error(error, Kind::Dependency, row)
    }
}
