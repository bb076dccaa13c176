//! The first process of a container. It starts as root, makes the place look like the host, runs
//! the command as the user, and reaps whatever is orphaned meanwhile.

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use nix::errno::Errno;
use nix::libc;
use nix::sys::signal::{Signal, kill};
use nix::sys::stat::{Mode, umask};
use nix::sys::wait::{WaitStatus, wait};
use nix::unistd::{Gid, Pid, Uid, setgid, setgroups, setuid};
use serde::{Deserialize, Serialize};
use signal_hook::iterator::Signals;

use super::own_copy::{self, PORTABLE, UNCHANGED};
use crate::base::debian;
use crate::base::system::container::{Mailbox, Message, POLL_INTERVAL};
use crate::base::system::files::create_folder;
use crate::base::system::streams::write_error_line;

/// The first argument that gives samebits each role.
pub const RUN: &str = "--container-init";
pub const INSTALL: &str = "--container-install";
/// In the shared folder.
pub const DOWNLOADS: &str = "downloads";

const USUAL_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// What to run. It travels in a file, as an engine shows a container's variables to anyone who asks.
#[derive(Default, Serialize, Deserialize)]
pub struct Plan {
    pub args: Vec<OsString>,
    pub current_folder: PathBuf,
    pub home: Option<PathBuf>,
    pub variables: Vec<(String, String)>,
    /// These hold only where the image does not set them.
    pub fallback_variables: Vec<(String, String)>,
    /// Searched after the image's own `PATH`.
    pub more_programs: Option<PathBuf>,
    /// Each link that leads to a mount on the host, and its text.
    pub links: Vec<(PathBuf, PathBuf)>,
    pub groups: Vec<u32>,
    pub umask: u32,
    /// Rows and columns. An engine passes them on only if standard input is attached.
    pub terminal_size: Option<(u16, u16)>,
    /// Both outputs go to one place. An engine would carry them apart, and mix up their order.
    pub joins_outputs: bool,
}

/// Takes up one of the two roles, if this process was started for it.
pub fn run_if_invoked() -> Option<ExitCode> {
    let mut args = std::env::args_os();
    if args.next()? != own_copy::in_container(PORTABLE) {
        return None;
    }
    let result = match args.next()?.to_str()? {
        RUN => run(),
        INSTALL => install(args.map(|name| name.display().to_string()).collect()),
        _ => return None,
    };
    Some(result.unwrap_or_else(|error| {
        write_error_line(&format!("error: in the container: {error:#}"));
        ExitCode::FAILURE
    }))
}

fn read_plan(mailbox: &Mailbox) -> Result<Plan> {
    let plan = mailbox.read(Message::Plan);
    plan.context("the host's files are not there; the engine must run on the same machine")
}

fn install(packages: Vec<String>) -> Result<ExitCode> {
    let mailbox = Mailbox::in_container();
    let mut proxies = read_plan(&mailbox)?.variables;
    proxies.retain(|(name, _)| name.to_ascii_lowercase().ends_with("_proxy"));
    debian::images::install(&packages, &mailbox.folder.join(DOWNLOADS), &proxies)?;
    Ok(ExitCode::SUCCESS)
}

fn run() -> Result<ExitCode> {
    let mailbox = Mailbox::in_container();
    let plan = read_plan(&mailbox)?;
    // The user made this folder, so its owner is who the user is in here: root under a rootless
    // engine, and the same number as on the host under any other.
    let owner = fs::metadata(&mailbox.folder)?;
    let user = User {
        id: owner.uid(),
        group: owner.gid(),
    };
    for (link, text) in &plan.links {
        make_link(link, text)?;
    }
    create_folder(&plan.current_folder)?;
    if let Some(home) = &plan.home {
        user.move_into(home);
    }
    if let Some(size) = plan.terminal_size {
        resize_terminal(size);
    }
    umask(Mode::from_bits_truncate(plan.umask));

    let signals = Signals::new([libc::SIGTERM])?;
    let mut command = command_of(&plan);
    if plan.joins_outputs {
        command.stderr(std::io::stdout());
    }
    user.apply_to(&mut command, &plan.groups);
    let child = command.spawn().context("cannot start samebits")?;
    let child = Pid::from_raw(child.id().cast_signed());
    std::thread::spawn(move || pass_on_signals(signals, child));
    let status = reap_until_end_of(child)?;
    mailbox.send(Message::Status, &status)?;
    Ok(status.into())
}

fn make_link(link: &Path, text: &Path) -> Result<()> {
    // An image has empty folders such as /home, where the host may have a link.
    let _ = fs::remove_dir(link);
    if link.symlink_metadata().is_ok() {
        return Ok(());
    }
    create_folder(link.parent().unwrap_or(link))?;
    symlink(text, link).with_context(|| format!("cannot create {}", link.display()))
}

fn resize_terminal((rows, columns): (u16, u16)) {
    let size = libc::winsize {
        ws_row: rows,
        ws_col: columns,
        ws_xpixel: 0,
        ws_ypixel: 0,
    };
    // SAFETY: the request only reads a `winsize`.
    unsafe { libc::ioctl(libc::STDOUT_FILENO, libc::TIOCSWINSZ, &raw const size) };
}

fn command_of(plan: &Plan) -> Command {
    // The image's C library is preferred, because what a test preloads was built for that one.
    let unchanged = own_copy::in_container(UNCHANGED);
    let probe = Command::new(&unchanged).arg("--version").output();
    let mut command = match probe {
        Ok(output) if output.status.success() => Command::new(unchanged),
        _ => Command::new(own_copy::in_container(PORTABLE)),
    };
    command
        .arg0(UNCHANGED)
        .args(&plan.args)
        .current_dir(&plan.current_folder);
    for (name, value) in &plan.fallback_variables {
        if std::env::var_os(name).is_none() {
            command.env(name, value);
        }
    }
    let mut path = std::env::var_os("PATH").unwrap_or(USUAL_PATH.into());
    if let Some(folder) = &plan.more_programs {
        path.push(":");
        path.push(folder);
    }
    command.env("PATH", path).envs(plan.variables.clone());
    if let Some(home) = &plan.home {
        command.env("HOME", home);
    }
    command
}

#[derive(Clone, Copy)]
struct User {
    id: u32,
    group: u32,
}

impl User {
    /// Gives the user a home and a name. Few programs need either, so a failure is no error.
    fn move_into(self, home: &Path) {
        let _ = fs::create_dir_all(home);
        if self.id == 0 {
            return;
        }
        let device_of = |path: &Path| fs::metadata(path).map(|found| found.dev()).ok();
        // The engine made these as root, on its way to the mounts. Those are on other devices,
        // and the host's files are left as they are.
        for folder in [home.to_owned(), home.join(".cache")] {
            if device_of(&folder) == device_of(Path::new("/")) {
                let _ = chown(&folder, Some(self.id), Some(self.group));
            }
        }
        let accounts = fs::read_to_string("/etc/passwd").unwrap_or_default();
        let id = self.id.to_string();
        let is_known = accounts
            .lines()
            .any(|line| line.split(':').nth(2) == Some(&id));
        if !is_known && let Ok(mut file) = fs::File::options().append(true).open("/etc/passwd") {
            let (group, home) = (self.group, home.display());
            let _ = writeln!(file, "samebits:x:{id}:{group}::{home}:/bin/sh");
        }
    }

    fn apply_to(self, command: &mut Command, groups: &[u32]) {
        if self.id == 0 {
            return;
        }
        let groups: Vec<Gid> = groups.iter().copied().map(Gid::from_raw).collect();
        // SAFETY: these are three system calls, which allocate nothing.
        unsafe {
            command.pre_exec(move || {
                setgroups(&groups)?;
                setgid(Gid::from_raw(self.group))?;
                Ok(setuid(Uid::from_raw(self.id))?)
            });
        }
    }
}

/// Passes on the signals that the host caught, and the one with which the engine stops a container.
fn pass_on_signals(mut from_engine: Signals, child: Pid) {
    let mailbox = Mailbox::in_container();
    loop {
        let from_host = mailbox.take::<i32>(Message::Signal);
        for number in from_engine.pending().chain(from_host) {
            if let Ok(signal) = Signal::try_from(number) {
                let _ = kill(child, signal);
            }
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Returns `child`'s status as a shell would give it.
fn reap_until_end_of(child: Pid) -> Result<u8> {
    loop {
        match wait() {
            Ok(WaitStatus::Exited(id, status)) if id == child => return Ok(status as u8),
            Ok(WaitStatus::Signaled(id, signal, _)) if id == child => {
                return Ok(128 + signal as u8);
            }
            // The second is for an orphan that a real-time signal ended, which nix cannot name.
            Ok(_) | Err(Errno::EINTR | Errno::EINVAL) => {}
            Err(error) => return Err(error).context("cannot wait for samebits"),
        }
    }
}
