//! Why a file that samebits came across, while looking for a dependency under `requires:`, will not
//! do.
//!
//! When the dependency is reported as missing, each rejection is one line of what was found
//! instead, such as `/usr/lib/libz.so.1, which can be run against but not linked`.

use std::fmt;
use std::path::PathBuf;

use crate::base::debian;
use crate::project::config::target::{ElfKind, describe_elf};

#[derive(PartialEq)]
pub enum Rejection {
    Candidate {
        path: PathBuf,
        flaw: Flaw,
    },
    /// CMake or Python gave no candidate, and complained.
    ProbeFailed {
        complaint: String,
    },
    /// There is no interpreter to import a module with.
    NoPython,
}

#[derive(PartialEq)]
pub enum Flaw {
    /// The requirement has a range, and the candidate does not say its version.
    UnknownVersion,
    VersionOutOfRange(String),
    /// It is on the host, and the target has a sysroot.
    OutsideSysroot,

    // CMake packages
    RefusedByProject {
        version: Option<String>,
    },
    RefusedByCmake,

    // pkg-config modules
    PkgConfigFails {
        complaint: String,
    },
    NoPkgConfig,

    // Libraries
    HostLibrary,
    ForeignLibrary(ElfKind),
    DanglingLink,
    /// There is only a versioned file, such as `libz.so.1`.
    RuntimeOnly,
    DoesNotLink {
        complaint: String,
    },

    // Programs
    ForeignProgram(ElfKind),
    MissingInterpreter(String),
    /// It fails on arguments with which it should succeed.
    DoesNotWork {
        complaint: Option<String>,
    },
    CannotBeRun {
        error: String,
    },
    /// The target's launcher cannot start it.
    DoesNotStart,
}

impl fmt::Display for Rejection {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Candidate { path, flaw } => write!(out, "{}, {flaw}", path.display()),
            Self::ProbeFailed { complaint } => write!(out, "nothing usable: {complaint}"),
            Self::NoPython => write!(out, "no python3 on PATH"),
        }
    }
}

/// The words that follow the candidate's path.
impl fmt::Display for Flaw {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownVersion => write!(out, "whose version cannot be told"),
            Self::VersionOutOfRange(version) => write!(out, "version {version}"),
            Self::OutsideSysroot => {
                write!(out, "the host's, which a build in a sysroot does not use")
            }
            Self::RefusedByProject { version } => {
                if let Some(version) = version {
                    write!(out, "version {version}, ")?;
                }
                write!(out, "which the project's own find_package did not accept")
            }
            Self::RefusedByCmake => write!(out, "which CMake did not accept"),
            Self::PkgConfigFails { complaint } => write!(out, "but: {complaint}"),
            Self::NoPkgConfig => write!(
                out,
                "but the host has no pkg-config to read it; install {}",
                debian::packages::PKG_CONFIG
            ),
            Self::HostLibrary => write!(out, "the host's, for {}", std::env::consts::ARCH),
            Self::ForeignLibrary(kind) => write!(out, "for {}", describe_elf(*kind)),
            Self::DanglingLink => write!(out, "a link that leads nowhere"),
            Self::RuntimeOnly => write!(out, "which can be run against but not linked"),
            Self::DoesNotLink { complaint } => write!(out, "which does not link: {complaint}"),
            Self::ForeignProgram(kind) => write!(out, "a program for {}", describe_elf(*kind)),
            Self::MissingInterpreter(interpreter) => {
                write!(out, "a script for {interpreter}, which is not there")
            }
            Self::DoesNotWork { complaint } => {
                let complaint = complaint.as_deref().unwrap_or("it fails without a word");
                write!(out, "which does not work: {complaint}")
            }
            Self::CannotBeRun { error } => write!(out, "{error}"),
            Self::DoesNotStart => write!(out, "which does not start"),
        }
    }
}
