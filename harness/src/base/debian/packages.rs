//! The names of the packages that have compilers, emulators, debuggers and the C and C++ libraries.
//!
//! samebits uses them to install what the host lacks, or to advise it, and to fill sysroots.

pub const C_LIBRARY: &str = "libc6";
pub const CCACHE: &str = "ccache";
/// podman only recommends what it needs to run without root, and to reach a registry.
pub const PODMAN: [&str; 3] = ["podman", "uidmap", "ca-certificates"];
pub const GIT: &str = "git";
pub const PKG_CONFIG: &str = "pkgconf";

/// The architecture of the code that a host program makes or inspects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Architecture {
    Host,
    Foreign,
}

/// The package that has `program`, if it is one that builds and runs commonly need.
pub fn for_program(program: &str, architecture: Architecture) -> Option<String> {
    if let Some(package) = for_gcc(program, architecture) {
        return Some(package);
    }
    if pattern!(r"^clang(\+\+)?(-\d+)?$").is_match(program) {
        return Some(program.replace("++", ""));
    }
    let package = match program {
        "bash" | "git" | "cmake" | "python3" => program,
        "ninja" => "ninja-build",
        _ if pattern!(r"^qemu-\w+$").is_match(program) => "qemu-user",
        _ if pattern!(r"^qemu-\w+-static$").is_match(program) => "qemu-user-static",
        _ => return None,
    };
    Some(package.to_owned())
}

/// The package for a GCC such as `gcc`, `g++-12` or `s390x-linux-gnu-gcc`. It is always the C++
/// package, which brings the C compiler and the C library's headers with it.
fn for_gcc(program: &str, architecture: Architecture) -> Option<String> {
    let parts = pattern!(r"^(?:(?<triple>\w+-linux-\w+)-)?g(?:cc|\+\+)(?<version>-\d+)?$")
        .captures(program)?;
    let mut package = "g++".to_owned();
    if let Some(version) = parts.name("version") {
        package.push_str(version.as_str());
    }
    if let Some(triple) = parts.name("triple")
        && architecture == Architecture::Foreign
    {
        package.push('-');
        package.push_str(&triple.as_str().replace('_', "-"));
    }
    Some(package)
}

/// What a sysroot needs for C to be compiled against it, and for C++ if GCC's version is known.
pub fn for_compiling(gcc_major_version: Option<&str>) -> Vec<String> {
    let mut packages = vec!["libc6-dev".to_owned()];
    if let Some(version) = gcc_major_version {
        packages.push(format!("libstdc++-{version}-dev"));
    }
    packages
}

/// The gdb that can debug code of `architecture`. The program and its package have the same name.
pub fn debugger(architecture: Architecture) -> &'static str {
    match architecture {
        Architecture::Host => "gdb",
        Architecture::Foreign => "gdb-multiarch",
    }
}

/// Whether `package` has the shared library of C, C++ or LLVM, whose version can change a tool's
/// output.
pub fn is_runtime_library(package: &str) -> bool {
    package == C_LIBRARY || package == "libstdc++6" || package.starts_with("libllvm")
}

#[cfg(test)]
mod tests {
    use super::Architecture::{Foreign, Host};
    use super::*;

    #[test]
    fn a_program_leads_to_its_package() {
        for (program, architecture, expected) in [
            ("gcc", Host, Some("g++")),
            ("g++-12", Foreign, Some("g++-12")),
            ("x86_64-linux-gnu-gcc", Host, Some("g++")),
            (
                "x86_64-linux-gnu-gcc",
                Foreign,
                Some("g++-x86-64-linux-gnu"),
            ),
            (
                "s390x-linux-gnu-g++-12",
                Foreign,
                Some("g++-12-s390x-linux-gnu"),
            ),
            ("clang++-19", Foreign, Some("clang-19")),
            ("ninja", Host, Some("ninja-build")),
            ("cmake", Host, Some("cmake")),
            ("qemu-s390x", Foreign, Some("qemu-user")),
            ("qemu-s390x-static", Foreign, Some("qemu-user-static")),
            ("/opt/cross/bin/gcc", Foreign, None),
        ] {
            assert_eq!(
                for_program(program, architecture).as_deref(),
                expected,
                "{program}"
            );
        }
    }
}
