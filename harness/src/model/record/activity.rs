//! What a step was seen to do besides using its standard streams, and what could not be seen.

use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Activity {
    /// The files that the step left written, sorted by name. Ignored files are left out.
    pub written: Vec<WrittenFile>,
    /// Sorted, without repeats and without the tool itself. Never compared.
    pub started: Vec<StartedProgram>,
    /// The files outside the sysroot that it read or looked for, as one masked path a line. Never
    /// compared.
    pub read: Digest,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WrittenFile {
    /// Masked, so that it is the same on every target: `out.v` (from where the script starts),
    /// `<root>/test/a.h`, `<build>/out.txt`, `<scratch>/home/x`, `/var/x` or `<temporary 2>/x.v`.
    pub name: String,
    /// As they were when the step ended.
    pub contents: Digest,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StartedProgram {
    /// Its file's name.
    pub name: String,
    /// Masked.
    pub path: String,
    pub side: Side,
}

/// Whose program a step started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    Target,
    Host,
    /// The host's shell or coreutils, which need no mention.
    HostBasics,
}

/// What could not be observed of a case's steps.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unseen {
    /// No step was observed. That leaves out the files written outside the case's folder or removed
    /// again, the programs started and the files looked for. A native tool also had the host's view
    /// of its own path and of its sysroot's files.
    Everything(Refusal),
    /// The system would not let samebits read this process's calls, because the process is not
    /// dumpable or Yama forbids it.
    Process { name: String },
    /// A 32-bit program of the host.
    OtherAbi { name: String },
}

/// Why the host lets no step be observed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Refusal {
    /// The host is neither x86_64 nor aarch64.
    Architecture,
    /// The kernel lacks the seccomp user notification of Linux 5.14.
    Kernel,
    /// Another seccomp listener is above samebits.
    OtherObserver,
    /// ptrace or reading a child's memory is forbidden, as by Yama's `ptrace_scope` 2 or 3.
    Ptrace,
}
