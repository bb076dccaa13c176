//! A target's compilers, made to use its sysroot and flags whatever the project does.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::base::system::files::{text_of, write_script};
use crate::base::system::process::first_line;
use crate::base::system::programs;
use crate::base::text::command_line;
use crate::project::config::Target;
use crate::toolchain::launch;
use crate::toolchain::provision::sysroot::Sysroot;

const CCACHE: &str = "SAMEBITS_CCACHE";

pub struct Toolchain<'a> {
    pub target: &'a Target,
    pub sysroot: &'a Sysroot,
    /// A folder of LLVM's programs that run on the host, in the target's version.
    pub host_llvm: Option<PathBuf>,
    pub version: String,
    compilers: [PathBuf; 2],
    /// What runs a program that the build has just made.
    pub emulator: Vec<String>,
}

impl<'a> Toolchain<'a> {
    pub fn new(target: &'a Target, sysroot: &'a Sysroot, host_llvm: Option<PathBuf>) -> Self {
        // Those that the builder needs have been found; a Rust project may need neither.
        let compilers = [&target.cc, &target.cxx]
            .map(|name| programs::find(name).unwrap_or_else(|| name.into()));
        let version = first_line(
            Command::new(&compilers[1])
                .arg("--version")
                .env("LC_ALL", "C"),
        )
        .unwrap_or_default();
        // A missing QEMU has its own finding, and `doctor` goes on without it.
        let emulator = launch::launcher(target, sysroot).map_or_else(
            |_| Vec::from_iter(target.qemu.clone()),
            |launcher| launcher.prefix(),
        );
        Self {
            target,
            sysroot,
            host_llvm,
            version,
            compilers,
            emulator,
        }
    }

    pub fn identity(&self) -> serde_json::Value {
        let Self {
            target,
            sysroot,
            host_llvm,
            version,
            compilers,
            emulator,
        } = self;
        let mut identity = serde_json::json!([
            target.processor,
            target.flags,
            sysroot.root,
            sysroot.packages,
            host_llvm,
            version,
            compilers,
            emulator
        ]);
        if let Some((parts, prefix)) = identity.as_array_mut().zip(sysroot.own_llvm.as_deref()) {
            parts.push(text_of(prefix).into());
        }
        identity
    }

    /// Writes the C and C++ compilers into `folder` as one-word commands. The target's flags come
    /// last, so that they win over the project's.
    pub fn write_compilers(&self, folder: &Path) -> Result<[PathBuf; 2]> {
        let write = |language: &str, compiler: &Path| -> Result<PathBuf> {
            // CMake finds `ar` and its like by the compiler's name.
            let wrapper = folder
                .join(language)
                .join(compiler.file_name().context("a compiler has no name")?);
            let mut words = vec![text_of(compiler)];
            words.extend(self.target.selector(&words[0]));
            words.extend(
                self.sysroot
                    .for_compiler()
                    .map(|root| format!("--sysroot={}", root.display())),
            );
            // Inside the wrapper, ccache sees the real compiler and every flag. It may come and go between builds.
            let (before, after) = (command_line(words), command_line(&self.target.flags));
            write_script(
                &wrapper,
                &format!(r#"exec ${{{CCACHE}:+"${CCACHE}"}} {before} "$@" {after}"#),
            )?;
            Ok(wrapper)
        };
        Ok([
            write("c", &self.compilers[0])?,
            write("c++", &self.compilers[1])?,
        ])
    }

    /// A build command that the host's search paths and flags do not leak into.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        for name in [
            "CFLAGS",
            "CXXFLAGS",
            "CPPFLAGS",
            "LDFLAGS",
            "CPATH",
            "C_INCLUDE_PATH",
            "CPLUS_INCLUDE_PATH",
            "LIBRARY_PATH",
        ] {
            command.env_remove(name);
        }
        command
            .env("LC_ALL", "C")
            .env(CCACHE, programs::find("ccache").unwrap_or_default());
        self.sysroot
            .confine_pkg_config(&mut command, &self.target.processor);
        command
    }
}
