//! The checks for the `cargo` and `cross` builders.

use std::path::Path;

use anyhow::Result;

use super::{Cell, Column, State};
use crate::base::system::files::text_of;
use crate::base::system::programs;
use crate::engine::prepare::Request;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::Cargo;
use crate::toolchain::build::rust::{Cross, Project};
use crate::toolchain::require::program::version_of;

const RUSTC: &str = "rustc";
const LIBRARY: &str = "Rust's std";
const ENGINE: &str = "container engine";
const CROSS: &str = "cross";
const IMAGE: &str = "image";

/// What every target shares, as far as it could be had.
pub enum Setup<'a> {
    Cargo(Project<'a>),
    Cross(Cross<'a>),
}

pub struct Shared<'a> {
    setup: Option<Setup<'a>>,
    cells: Vec<(&'static str, Cell)>,
    finding: Option<Problem>,
}

fn found(path: &Path) -> Cell {
    Cell {
        state: State::Found,
        version: version_of(path),
        path: Some(text_of(path)),
    }
}

impl<'a> Shared<'a> {
    pub fn examine(request: &Request<'a>, settings: &'a Cargo) -> Self {
        let rows = if settings.uses_cross {
            &[RUSTC, LIBRARY, ENGINE, CROSS, IMAGE][..]
        } else {
            &[RUSTC, LIBRARY]
        };
        let mut shared = Self {
            setup: None,
            cells: rows.iter().map(|row| (*row, Cell::default())).collect(),
            finding: None,
        };
        shared.setup = shared.set_up(request, settings);
        shared
    }

    fn set_up(&mut self, request: &Request<'a>, settings: &'a Cargo) -> Option<Setup<'a>> {
        let Request {
            config,
            cache,
            targets,
            install,
            logs,
            ..
        } = request;
        let project = Project::open(config, settings, cache, targets, *install, logs);
        let project = self.note(RUSTC, project, |project| found(&project.rust.rustc))?;
        if !settings.uses_cross {
            return Some(Setup::Cargo(project));
        }
        let program = programs::find(CROSS).map(|path| Cell {
            state: State::Found,
            version: None,
            path: Some(text_of(&path)),
        });
        self.cells.push((
            CROSS,
            program.clone().unwrap_or(Cell {
                state: State::Missing,
                ..Cell::default()
            }),
        ));
        let engine = self.note(ENGINE, project.engine(), |engine| found(&engine.path))?;
        self.note(CROSS, Cross::new(engine, project), |_| {
            program.unwrap_or_default()
        })
        .map(Setup::Cross)
    }

    fn note<T>(
        &mut self,
        row: &'static str,
        result: Result<T>,
        cell: impl FnOnce(&T) -> Cell,
    ) -> Option<T> {
        match result {
            Ok(value) => {
                self.cells.push((row, cell(&value)));
                Some(value)
            }
            Err(error) => {
                let finding = Problem::from_error(error, Kind::Dependency, row);
                let state = if finding.output.is_empty() {
                    State::Missing
                } else {
                    State::Unusable
                };
                self.cells.push((
                    row,
                    Cell {
                        state,
                        ..Cell::default()
                    },
                ));
                self.finding = Some(Problem {
                    blocks_target: true,
                    ..finding
                });
                None
            }
        }
    }
}

impl Column<'_> {
    pub(super) fn rust(&mut self, shared: &Shared<'_>) {
        self.cells.extend(
            shared
                .cells
                .iter()
                .map(|(row, cell)| ((*row).to_owned(), cell.clone())),
        );
        self.findings.extend(
            shared
                .finding
                .clone()
                .map(|finding| finding.on(&self.target.name)),
        );
        let project = match &shared.setup {
            None => return,
            Some(Setup::Cargo(project)) => project,
            Some(Setup::Cross(cross)) => {
                let image = cross.choose_image(self.target, &self.request.logs.join("image.log"));
                // cross makes a derived one when it builds.
                let state = |is_derived| {
                    if is_derived {
                        State::NotChecked
                    } else {
                        State::Found
                    }
                };
                self.settle(
                    IMAGE,
                    image.map(|image| (state(image.is_derived), Some(image.name))),
                );
                &cross.project
            }
        };
        let library = project
            .rust
            .standard_library(self.target)
            .map(|folder| match folder {
                Some(folder) => (State::Found, Some(text_of(&folder))),
                None => (State::Absent, None),
            });
        self.settle(LIBRARY, library);
    }

    fn settle(&mut self, row: &str, result: Result<(State, Option<String>)>) {
        let (state, path) = result.unwrap_or_else(|error| {
            let finding = Problem::from_error(error, Kind::Dependency, row);
            self.findings.push(Problem {
                blocks_target: true,
                ..finding.on(&self.target.name)
            });
            (State::Missing, None)
        });
        self.cells[row] = Cell {
            state,
            version: None,
            path,
        };
    }
}
