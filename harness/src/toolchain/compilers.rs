//! A target's compilers, made to use its sysroot and flags whatever the project does.
//!
//! A build is given wrapper scripts as its C and C++ compilers. They add `--sysroot` and the flags,
//! so these apply even if the project ignores `CFLAGS`. During a build they start the compiler
//! through the recorder, which notes what it made.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::base::digest::Digest;
use crate::base::system::files::{text_of, write_script};
use crate::base::system::process::first_line;
use crate::base::system::programs;
use crate::base::text::{command_line, quote};
use crate::project::config::Target;
use crate::project::config::target::Iteration;
use crate::toolchain::provision::sysroot::Sysroot;
use crate::toolchain::{ccache, launch, reversal};

/// The variable that gives the wrappers ccache's path, or nothing. The path is not written into
/// them, because ccache may come and go between builds.
pub const CCACHE: &str = "SAMEBITS_CCACHE";

/// The recorder's path in a folder of wrappers. It is there only while that folder's build runs.
pub const RECORDER: &str = "recorder/samebits-record";
/// The variable with the running build's recorder. It takes precedence over the wrapper's own,
/// because a project that was configured in its source tree calls another target's wrapper.
pub const RECORDER_VARIABLE: &str = "SAMEBITS_RECORDER";

/// Variables through which the host's flags and search paths would reach a build.
const HOST_VARIABLES: [&str; 8] = [
    "CFLAGS",
    "CXXFLAGS",
    "CPPFLAGS",
    "LDFLAGS",
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
];

pub struct Toolchain<'a> {
    pub target: &'a Target,
    pub sysroot: &'a Sysroot,
    /// A folder of LLVM's programs that run on the host, in the target's version.
    pub host_llvm: Option<PathBuf>,
    /// The first line of the C++ compiler's `--version`, or empty.
    pub version: String,
    pub cc: PathBuf,
    pub cxx: PathBuf,
    /// The words that go before a program that the build has just made, in order to run it.
    pub emulator: Vec<String>,
}

impl<'a> Toolchain<'a> {
    pub fn new(target: &'a Target, sysroot: &'a Sysroot, host_llvm: Option<PathBuf>) -> Self {
        // A missing compiler is no error here. Those that the builder needs have been checked
        // already, and a Rust project may need neither.
        let locate = |name: &str| programs::find(name).unwrap_or_else(|| name.into());
        let cc = locate(&target.cc);
        let cxx = locate(&target.cxx);
        let version = first_line(Command::new(&cxx).arg("--version").env("LC_ALL", "C"));
        let emulator = match launch::command_prefix(target, sysroot) {
            Ok(prefix) => prefix,
            // A missing QEMU is reported elsewhere, and `samebits doctor` goes on without it.
            Err(_) => Vec::from_iter(target.qemu.clone()),
        };
        Self {
            target,
            sysroot,
            host_llvm,
            version: version.unwrap_or_default(),
            cc,
            cxx,
            emulator,
        }
    }

    /// Everything about the toolchain that calls for a new build folder when it changes. It is part
    /// of the folder's key in the cache.
    pub fn identity(&self) -> Value {
        let mut parts = vec![
            json!(self.target.processor),
            json!(self.target.triple),
            json!(self.target.flags),
            json!(self.sysroot.root),
            json!(self.sysroot.packages),
            json!(self.host_llvm),
            json!(self.version),
            json!([self.cc, self.cxx]),
            json!(self.emulator),
        ];
        if let Some(prefix) = &self.sysroot.own_llvm {
            parts.push(json!(text_of(prefix)));
        }
        if let Some(source) = self.target.llvm_tree() {
            parts.push(json!(source.args));
        }
        if self.is_reversed() {
            parts.push(json!(reversal::HEADER));
        }
        Value::Array(parts)
    }

    /// A word that is equal for two toolchains only if they compile alike.
    pub fn fingerprint(&self) -> String {
        let mut settings = json!([
            self.cc,
            self.cxx,
            self.version,
            self.target.flags,
            self.sysroot.root
        ])
        .to_string();
        if self.is_reversed() {
            settings += reversal::HEADER;
        }
        format!("{:016x}", Digest::of(settings.as_bytes()).first_word())
    }

    pub fn is_reversed(&self) -> bool {
        self.target.iteration == Iteration::Reversed
    }

    /// What the wrappers in `folder` add after the project's own flags.
    pub fn flags(&self, folder: &Path) -> Vec<String> {
        let mut flags = self.target.flags.clone();
        if self.is_reversed() {
            flags.push(reversal::flag(folder));
        }
        flags
    }

    /// Writes wrappers for the C and the C++ compiler into `folder`, and returns their paths.
    pub fn write_compilers(&self, folder: &Path) -> Result<[PathBuf; 2]> {
        if self.is_reversed() {
            reversal::write_header(folder)?;
        }
        Ok([
            self.write_wrapper(&self.cc, folder, "c")?,
            self.write_wrapper(&self.cxx, folder, "c++")?,
        ])
    }

    fn write_wrapper(&self, compiler: &Path, folder: &Path, language: &str) -> Result<PathBuf> {
        // The wrapper keeps the compiler's name, from which CMake finds `ar` and similar tools.
        let name = compiler.file_name().context("a compiler has no name")?;
        let wrapper = folder.join(language).join(name);
        let mut words = vec![text_of(compiler)];
        words.extend(self.target.target_flag(&text_of(compiler)));
        if let Some(root) = self.sysroot.for_compiler() {
            words.push(format!("--sysroot={}", root.display()));
        }
        // ccache runs inside the wrapper, where it sees the real compiler and every flag. In the
        // script this is no word at all, unless there is a ccache and a folder for it.
        let ccache = format!(r#"${{CCACHE_DIR:+${{{CCACHE}:+"${CCACHE}"}}}}"#);
        let compiler = command_line(words);
        // The target's flags come last, so that they win over the project's.
        let flags = command_line(self.flags(folder));
        let command = format!(r#"{ccache} {compiler} "$@" {flags}"#);
        let role = ["wrapper", &self.target.name, &self.fingerprint()];
        write_script(&wrapper, &recorded_call(folder, &role, &command))?;
        Ok(wrapper)
    }

    /// A build command that the host's search paths and flags do not leak into. Its wrappers use
    /// ccache if the caller sets `CCACHE_DIR`.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for name in HOST_VARIABLES {
            command.env_remove(name);
        }
        command.env("LC_ALL", "C");
        ccache::isolate(&mut command, &self.version);
        command.env(CCACHE, ccache::find().unwrap_or_default());
        self.sysroot
            .confine_pkg_config(&mut command, &self.target.processor);
        command
    }
}

/// A script that runs the shell words `command`, through the recorder if a build is running. `role`
/// tells the recorder what the command is.
pub fn recorded_call(folder: &Path, role: &[&str], command: &str) -> String {
    let own_recorder = text_of(&folder.join(RECORDER));
    let own_recorder = quote(&own_recorder);
    let role = command_line(role);
    format!(
        r#"set -- {command}
for recorder in "${RECORDER_VARIABLE}" {own_recorder}; do
  if [ -x "$recorder" ]; then exec "$recorder" {role} "$@"; fi
done
exec "$@""#
    )
}
