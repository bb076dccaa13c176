//! Pairs each target that walks containers backwards with the one that it is otherwise equal to, and
//! refuses it where nothing would be reversed.

use anyhow::Result;

use super::{Iteration, Target};
use crate::project::config::Build;
use crate::project::config::document::Spanned;
use crate::project::config::source::ConfigFile;

/// Sets `forward_twin`.
pub fn find_twins(targets: &mut [Target]) {
    for index in 0..targets.len() {
        let twin = targets.iter().find(|other| is_twin(&targets[index], other));
        targets[index].forward_twin = twin.map(|twin| twin.name.clone());
    }
}

fn is_twin(reversed: &Target, forward: &Target) -> bool {
    reversed.iteration == Iteration::Reversed
        && forward.iteration == Iteration::Forward
        && reversed.triple == forward.triple
        && reversed.cc == forward.cc
        && reversed.cxx == forward.cxx
        && reversed.flags == forward.flags
        && reversed.cpu == forward.cpu
        && reversed.sysroot == forward.sysroot
        && reversed.packages == forward.packages
        && reversed.llvm == forward.llvm
}

/// Without C++ to compile, a reversed target would agree with its twin and prove nothing. The error
/// points at `list`.
pub fn check_build(
    source: &ConfigFile,
    list: &Spanned<()>,
    targets: &[Target],
    build: Option<&Build>,
) -> Result<()> {
    let is_reversed = |target: &&Target| target.iteration == Iteration::Reversed;
    let Some(Target { name, .. }) = targets.iter().find(is_reversed) else {
        return Ok(());
    };
    let (reason, help) = match build {
        Some(Build::Cmake { .. } | Build::Script { .. }) => return Ok(()),
        Some(Build::Cargo(_)) => ("this project is built by Cargo", "remove the target"),
        None => ("there is no `build:`", "add `build:`, or remove the target"),
    };
    let message = format!("target `{name}` reverses containers as C++ is compiled, but {reason}");
    Err(source.error(list, message, help))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::super::Resolver;
    use super::*;

    #[test]
    fn a_twin_differs_in_nothing_but_the_direction() {
        for (list, twin) in [
            ("[x86_64-reverse, x86_64-clang, x86_64]", Some("x86_64")),
            ("[x86_64-reverse, s390x, x86_64-clang]", None),
            ("[{ name: x86_64-reverse, flags: [-O0] }, x86_64]", None),
            ("[{ name: x86_64-reverse, packages: [aa] }, x86_64]", None),
            (
                "[{ name: r, from: s390x, iteration: reversed }, x86_64, s390x]",
                Some("s390x"),
            ),
            ("[{ name: copy, from: x86_64 }, x86_64]", None),
        ] {
            let source = ConfigFile {
                name: "test".into(),
                text: list.into(),
            };
            let resolver = Resolver {
                source: &source,
                root: Path::new("/"),
                shared_packages: &[],
                shared_llvm: None,
            };
            let targets = resolver.resolve_all(source.parse().unwrap()).unwrap();
            assert_eq!(targets[0].forward_twin.as_deref(), twin, "{list}");
        }
    }
}
