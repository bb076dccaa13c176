//! Hands what preparation made of each target to another machine, and takes it up there.

use std::path::Path;

use anyhow::Result;

use super::{Prepared, Request};
use crate::toolchain::build::archive::{self, Formerly, Manifest};
use crate::toolchain::build::{Built, Survey};

use crate::base::digest::Digest;
use crate::base::progress;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::toolchain::launch::warm::shim;

/// A target's tools, unpacked.
pub struct Archived {
    pub target: String,
    pub manifest: Manifest,
    pub built: Built,
}

impl Prepared<'_> {
    pub fn write_archives(
        &self,
        request: &Request<'_>,
        sources: Digest,
        folder: &Path,
    ) -> Result<()> {
        let Request {
            config,
            cache,
            logs,
            ..
        } = request;
        for (record, target) in self.records.iter().filter_map(|record| {
            Some((
                record,
                config
                    .targets
                    .iter()
                    .find(|target| target.name == record.name)?,
            ))
        }) {
            let own = self
                .findings
                .iter()
                .filter(|finding| finding.targets.contains(&record.name));
            let findings = own
                .map(|finding| Problem {
                    targets: Vec::new(),
                    ..finding.clone()
                })
                .collect();
            let survey = Survey::new(
                findings,
                record.dependencies.clone(),
                record.products.clone(),
            );
            let ready = self
                .ready
                .iter()
                .find(|ready| ready.target.name == record.name);
            let mut manifest = Manifest::new(config, target, sources, logs);
            manifest.places = ready.map(|ready| Formerly::of(config, &ready.places));
            (manifest.compiler, manifest.survey) = (record.compiler.clone(), survey);
            // Without it, a run compiles its own or says why it is cold.
            let shim = ready
                .filter(|_| target.qemu.is_some())
                .and_then(|_| shim::provide(cache, target).ok());
            progress::report(progress::Prepare::Archived {
                file: &archive::write(folder, &manifest, shim.as_deref())?,
            });
        }
        Ok(())
    }

    /// The targets whose archives hold tools. Each of the others gets its finding.
    pub(super) fn open_archives(&mut self, request: &Request<'_>) -> Vec<Archived> {
        let mut archives = Vec::new();
        for (target, folder) in request
            .targets
            .iter()
            .filter_map(|target| Some((target, request.archive?)))
        {
            let opened = archive::open(folder, request.config, target, request.cache).and_then(
                |(mut manifest, built)| {
                    manifest
                        .hand_over_logs(&built, &request.logs)
                        .map(|()| (manifest, built))
                },
            );
            let opened = opened.map_err(|error| {
                let fix = format!(
                    "make it with `samebits build --target {} --archive DIR`, at this commit",
                    target.name
                );
                Problem::error(Kind::Build, "archive", format!("{error:#}"))
                    .with_fix(fix)
                    .into()
            });
            let Some((mut manifest, built)) = self.keep(opened, target, Kind::Build, "archive")
            else {
                continue;
            };
            self.record(target, |record| record.compiler = manifest.compiler.take());
            for finding in self.note_survey(target, std::mem::take(&mut manifest.survey)) {
                self.add(finding.on(&target.name));
            }
            archives.extend(manifest.places.is_some().then(|| Archived {
                target: target.name.clone(),
                manifest,
                built,
            }));
        }
        archives
    }
}
