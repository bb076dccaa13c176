//! How a samebits in a container and the samebits that started it on the host talk to each other.
//!
//! They exchange files in a folder that both see. Unlike a socket, that also works where the
//! engine runs containers in a virtual machine.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::environment::variable;
use super::files::write_unsynced;
use super::lock::{Lock, Mode};
use super::process::stop_if_interrupted;

/// Set in a container that samebits started, to the image's full name.
pub const IMAGE_VARIABLE: &str = "SAMEBITS_IN_IMAGE";
/// Where the shared folder is in the container.
pub const SHARED_FOLDER: &str = "/.samebits-shared";
pub const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The image in which another samebits has started this one.
pub fn current_image() -> Option<String> {
    variable(IMAGE_VARIABLE)
}

/// Whether this is any container of Docker's or podman's, whoever started it.
pub fn is_any_container() -> bool {
    ["/.dockerenv", "/run/.containerenv"]
        .iter()
        .any(|mark| Path::new(mark).exists())
}

#[derive(Clone, Copy, Debug)]
pub enum Message {
    /// To the container: what to run, and how.
    Plan,
    /// To the container: a signal that the host has caught.
    Signal,
    /// To the host: the packages that are wanted.
    Install,
    /// To the container: whether they were installed.
    Installed,
    /// To the host: the command's exit status. The engine's own could mean that the engine failed.
    Status,
}

/// The shared folder, which holds at most one message of each kind.
pub struct Mailbox {
    pub folder: PathBuf,
}

impl Mailbox {
    pub fn in_container() -> Self {
        Self {
            folder: SHARED_FOLDER.into(),
        }
    }

    pub fn send(&self, message: Message, contents: &impl Serialize) -> Result<()> {
        write_unsynced(&self.file(message), &serde_json::to_vec(contents)?)
    }

    pub fn read<T: DeserializeOwned>(&self, message: Message) -> Option<T> {
        serde_json::from_slice(&fs::read(self.file(message)).ok()?).ok()
    }

    /// Reads the message and removes it.
    pub fn take<T: DeserializeOwned>(&self, message: Message) -> Option<T> {
        let contents = self.read(message)?;
        fs::remove_file(self.file(message)).ok()?;
        Some(contents)
    }

    fn file(&self, message: Message) -> PathBuf {
        self.folder.join(format!("{message:?}.json"))
    }
}

/// Has the host install `packages` in this container. Only the host can act as root in it, and can
/// keep the packages for later runs.
pub fn install_through_host(packages: &[&str]) -> Result<()> {
    let mailbox = Mailbox::in_container();
    let turn = mailbox.folder.join("install.lock");
    let _turn = Lock::acquire(&turn, Mode::Exclusive, "the container's packages")?;
    mailbox.send(Message::Install, &packages)?;
    loop {
        stop_if_interrupted()?;
        if let Some(succeeded) = mailbox.take::<bool>(Message::Installed) {
            ensure!(
                succeeded,
                "{} could not be installed in the container; the reason is above",
                packages.join(" ")
            );
            return Ok(());
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}
