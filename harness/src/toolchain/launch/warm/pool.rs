//! Starts and ends the pool: the process that owns a run's warm servers. A server is a process of a
//! tool that is reused whenever a test starts that tool, to save loading and translating its code
//! again. The pool is samebits itself, started anew, and takes requests on a Unix socket.
//!
//! An idle server is in the pool's process group, and a busy one is in its case's, so whatever ends
//! a group ends its servers. The pool ends them all when its standard input closes, which happens
//! however samebits dies.

use std::fs::DirBuilder;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::BorrowedFd;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::prctl::set_child_subreaper;

use super::children;
use super::dispatcher::Dispatcher;
use super::protocol::{self, CHANNEL, LIBRARY};
use crate::base::system::process::inheritable_descriptors;

/// The `argv[0]` that tells samebits to be the pool.
const PROCESS_NAME: &str = "samebits-warm";
/// The pool's handshake on its standard output. Any other line is an error message.
const READY: &str = "ready\n";

/// A running pool. Dropping this ends it, with all its servers.
pub struct Pool {
    pub folder: PathBuf,
    process: Child,
}

impl Pool {
    /// Starts the pool from a shell that first runs `preamble`, the commands that set a test case's
    /// resource limits, so that servers inherit the same. `jobs`, the number of cases that run at
    /// once, scales the memory for idle servers.
    pub fn start(bash: &Path, preamble: &str, folder: PathBuf, jobs: usize) -> Result<Self> {
        // Whoever reaches the socket can run programs as this user.
        DirBuilder::new().mode(0o700).create(&folder)?;
        let mut process = Command::new(bash)
            .args(["--noprofile", "--norc", "-c"])
            .arg(format!("{preamble}\nexec -a {PROCESS_NAME} \"$0\" \"$@\""))
            .arg(std::env::current_exe()?)
            .arg(&folder)
            .arg(jobs.to_string())
            .env_clear()
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let output = process.stdout.take().context("no pipe")?;
        let pool = Self { folder, process };

        let mut first_line = String::new();
        BufReader::new(output).read_line(&mut first_line)?;
        ensure!(
            first_line == READY,
            "the pool of servers did not start: {}",
            first_line.trim()
        );
        Ok(pool)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // `wait` first closes the pool's standard input, which tells it to exit.
        let _ = self.process.wait();
    }
}

/// Serves as the pool if `Pool::start` started this process.
pub fn run_if_invoked() -> Option<ExitCode> {
    let mut args = std::env::args_os();
    if args.next()? != PROCESS_NAME {
        return None;
    }
    let folder = PathBuf::from(args.next()?);
    let jobs = args.next()?.to_str()?.parse().ok()?;
    if let Err(error) = serve(&folder, jobs) {
        let _ = writeln!(std::io::stdout(), "{error:#}");
    }
    Some(ExitCode::FAILURE)
}

fn serve(folder: &Path, jobs: u64) -> Result<()> {
    // Orphans, such as the spare copies that servers fork, become the pool's children.
    set_child_subreaper(true).context("it cannot adopt processes")?;
    prepare_descriptors()?;
    let listener = protocol::with_socket_path(folder, UnixListener::bind)?;
    // A server's `HOME` and `TMPDIR` while it loads.
    for name in ["home", "tmp"] {
        std::fs::create_dir(folder.join(name))?;
    }
    let dispatcher = &Dispatcher::new(folder, jobs)?;
    std::io::stdout().write_all(READY.as_bytes())?;

    std::thread::scope(|scope| {
        scope.spawn(|| {
            let _ = std::io::stdin().read(&mut [0]);
            children::kill_all_and_exit()
        });
        for client in listener.incoming().flatten() {
            // If no thread can be had, the client gets no answer and starts the tool itself.
            let _ = std::thread::Builder::new()
                .spawn_scoped(scope, move || dispatcher.serve_client(&client));
        }
    });
    Ok(())
}

fn prepare_descriptors() -> Result<()> {
    // Servers must not inherit the descriptors that the pool inherited.
    for number in inheritable_descriptors()? {
        // SAFETY: it was open when listed, and no other thread has started that could close it.
        let descriptor = unsafe { BorrowedFd::borrow_raw(number) };
        let _ = fcntl(descriptor, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC));
    }
    // A new server's descriptors are moved to these numbers, and one move must not overwrite the
    // source of another. So the numbers are taken here, and never closed.
    for number in CHANNEL..=LIBRARY {
        fcntl(std::io::stderr(), FcntlArg::F_DUPFD_CLOEXEC(number))?;
    }
    Ok(())
}
