//! Keeps the packages that `--install` adds to an image, as a further image on top of it.
//!
//! That image is made from a container in which only apt has run. The command's own container has
//! the project's leftovers, and the links and folders that lead to its mounts.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::invocation::{Container, Invocation};
use super::own_copy::{self, PORTABLE};
use super::{Engine, Image, init};
use crate::base::digest::Digest;
use crate::base::progress::{self, OptionalStep};
use crate::base::system::files::{text_of, write_atomically};
use crate::base::system::lock::Mode;
use crate::base::system::process::{ask, ask_patiently, supervise};
use crate::base::text::command_line;
use crate::store::cache::{Area, Cache, Entry};

const RECORD: &str = "image.json";

/// What `clean` needs to know to remove the image.
#[derive(Serialize, Deserialize)]
struct Record {
    engine: PathBuf,
    tag: String,
}

pub(super) struct Installed<'a> {
    engine: &'a Engine,
    base: &'a Image,
    entry: Entry,
    tag: String,
}

impl<'a> Installed<'a> {
    pub fn on(cache: &Cache, engine: &'a Engine, base: &'a Image) -> Result<Self> {
        let identity = (engine.path.file_name(), &base.id);
        let entry = cache.shared_entry(Area::Containers, "image", &identity)?;
        let digest = Digest::of(text_of(&entry.folder).as_bytes());
        Ok(Self {
            engine,
            base,
            tag: format!("localhost/samebits-installed:{:016x}", digest.first_word()),
            entry,
        })
    }

    /// The id of the image that has all that has been installed so far.
    pub fn newest(&self) -> Result<String> {
        Ok(match self.engine.image(&self.tag)? {
            Some(image) => image.id,
            None => self.base.id.clone(),
        })
    }

    /// Installs `packages` for later commands, and in the `running` container.
    pub fn add(
        &self,
        packages: &[String],
        invocation: &Invocation<'_>,
        running: &Container<'_>,
    ) -> Result<()> {
        self.add_to_image(packages, invocation, format!("{}-install", running.name))?;
        // This finds the files that were just downloaded, and would only repeat the output.
        let mut command = self.engine.command();
        command
            .args(["exec", &running.name])
            .arg(own_copy::in_container(PORTABLE))
            .arg(init::INSTALL)
            .args(packages);
        let answer = ask_patiently(&mut command)?;
        ensure!(answer.success, "{}", answer.text);
        Ok(())
    }

    fn add_to_image(
        &self,
        packages: &[String],
        invocation: &Invocation<'_>,
        name: String,
    ) -> Result<()> {
        // Each command builds on the image that the one before it left, so neither loses a package.
        let _turn = self.entry.lock(Mode::Exclusive, "the image")?;
        let container = Container::new(self.engine, name);
        let mut command = invocation.for_saving(&container);
        command
            .args([&self.newest()?, init::INSTALL])
            .args(packages)
            .stdout(std::io::stderr());
        let status = supervise(&mut command, None)?;
        ensure!(
            status.is_some_and(|status| status.success()),
            "the container that was to install them failed"
        );
        let record = Record {
            engine: self.engine.path.clone(),
            tag: self.tag.clone(),
        };
        write_atomically(
            &self.entry.folder.join(RECORD),
            &serde_json::to_vec(&record)?,
        )?;
        progress::report(progress::Prepare::SavingImage { image: &self.tag });
        // It would otherwise start a samebits that it does not have, and be of no use by hand.
        let (entry_point, shell) = (r#"--change=ENTRYPOINT ["env"]"#, r#"--change=CMD ["bash"]"#);
        let commit = ["commit", entry_point, shell, &container.name, &self.tag];
        let answer = ask_patiently(self.engine.command().args(commit))?;
        ensure!(answer.success, "cannot save the image: {}", answer.text);
        Ok(())
    }
}

/// Whether anything has been installed in an image for this cache.
pub fn exists(cache: &Cache) -> bool {
    !records(cache).is_empty()
}

/// Removes the images that were made for this cache, and returns how many there were. The images
/// that they were made from are the user's, and stay.
pub fn remove_all(cache: &Cache) -> usize {
    let mut removed = 0;
    for record in records(cache) {
        if progress::carry_on(OptionalStep::RemoveImage, remove(&record)) == Some(true) {
            removed += 1;
        }
    }
    removed
}

/// `Ok(false)` if the image had gone already.
fn remove(record: &Record) -> Result<bool> {
    // An engine that has moved since is looked for on PATH.
    let program = match record.engine.file_name() {
        Some(name) if !record.engine.exists() => Path::new(name),
        _ => &record.engine,
    };
    let engine = |words: &[&str]| ask(Command::new(program).args(words));
    if engine(&["rmi", &record.tag])?.success {
        return Ok(true);
    }
    if engine(&["info"])?.success && !engine(&["image", "inspect", &record.tag])?.success {
        return Ok(false);
    }
    let command = command_line([&text_of(program), "rmi", &record.tag]);
    bail!("`{command}` fails");
}

fn records(cache: &Cache) -> Vec<Record> {
    let entries = fs::read_dir(cache.root.join(Area::Containers.name()));
    let files = entries.into_iter().flatten().flatten();
    files
        .filter_map(|entry| fs::read(entry.path().join(RECORD)).ok())
        .filter_map(|json| serde_json::from_slice(&json).ok())
        .collect()
}
