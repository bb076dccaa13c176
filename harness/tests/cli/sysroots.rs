//! Sysroots from Debian's packages, and the cache that holds them.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use crate::support::{NATIVE, Project, Ran, apt, eventually, sha256};

/// Tests Debian's own `seq`, so nothing is built.
fn stock_project(targets: &str, packages: &str) -> Project {
    let project = Project::empty();
    let rest = "tools: { seq: '{sysroot}/usr/bin/seq' }\npipelines: { p: { run: seq 2, corpus: [samebits.yaml] } }";
    project.write(
        "samebits.yaml",
        format!("version: 1\ntargets: {targets}\npackages: {packages}\n{rest}"),
    );
    project
}

#[test]
fn a_pin_holds_a_package_and_its_siblings_at_that_version() {
    let mut project = stock_project(NATIVE, "[pin-dev=1]");
    project.write_script("show", "cat \"$1\"");
    project.edit("samebits.yaml", "'{sysroot}/usr/bin/seq'", "show");
    project.edit("samebits.yaml", "seq 2", "'seq {sysroot}/version'");
    let package = |(name, version)| {
        let depends = if name == "pin-dev" {
            format!("Depends: pin-lib (= {version})\n")
        } else {
            String::new()
        };
        (name, version, format!("Source: pin\n{depends}"))
    };
    apt::offer(
        &mut project,
        &[
            ("pin-dev", 1),
            ("pin-dev", 2),
            ("pin-lib", 1),
            ("pin-lib", 2),
        ]
        .map(package),
    );
    // apt reads such a repository's files in place.
    project.edit("../sources.list", "copy:", "file:");

    let ran = project.run(&[]).exits(0);
    assert_eq!(ran.hash("p", "x86_64"), sha256("1\n"));
    assert_eq!(ran.json()["targets"][0]["packages"]["pin-lib"], "1");
    for (old, new, name) in [
        ("pin-dev=1", "pin-dev=3", "pin-dev"),
        ("pin-dev=3", "no-such-package", "no-such-package"),
    ] {
        project.edit("samebits.yaml", old, new);
        assert_eq!(
            project.run(&[]).exits(2).json()["findings"][0]["name"],
            name
        );
    }
}

mod needs_cross {
    use super::*;

    #[test]
    fn a_missing_package_is_explained_by_what_other_targets_have() {
        let mut project = stock_project("[x86_64, aarch64, s390x]", "[yosys]");
        apt::offer_unevenly(&mut project);
        let run = || project.samebits(&["run", "--target", "s390x"]).exits(2);
        run()
            .says("no yosys for s390x, only for x86_64, aarch64")
            .never_says("sources");

        project.edit("samebits.yaml", "yosys", "libmlir-22-dev");
        project
            .samebits(&["doctor"])
            .exits(1)
            .says("no libmlir-22-dev for aarch64, s390x, only for x86_64")
            .says("that every target has: libmlir-19-dev");

        project.edit("samebits.yaml", "libmlir-22-dev", "libzsdt-dev");
        run()
            .says("for any target")
            .says("did you mean `libzstd-dev`?");

        project.edit("../repo/Packages", "Package: libc6\n", "Package: other\n");
        run().says("its sources have no s390x packages");

        // Nothing listens on this port once the listener has gone.
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let source = format!(
            "deb [trusted=yes] http://{}/ ./\n",
            listener.local_addr().unwrap()
        );
        drop(listener);
        project.write("../sources.list", source);
        let direct =
            "Acquire::http::Proxy::127.0.0.1 \"DIRECT\";\nAcquire::Retries::Delay \"false\";\n";
        project.write("../apt.conf", project.read("../apt.conf") + direct);
        run().says("sources can be reached").never_says("no s390x");
    }

    #[test]
    fn a_killed_fetch_and_two_runs_at_once_leave_a_good_cache() {
        let project = stock_project("[s390x]", "[coreutils]");
        let mut first = project
            .command(&["run"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        eventually("unpacking starts", || {
            project
                .files("../cache/sysroots")
                .iter()
                .any(|file| file.contains("/root/"))
        });
        first.kill().unwrap();
        first.wait().unwrap();

        let start = |_| {
            project
                .command(&["run", "--json"])
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap()
        };
        for child in [0, 1].map(start) {
            assert_eq!(
                Ran::from(child.wait_with_output().unwrap())
                    .exits(0)
                    .hash("p", "s390x"),
                sha256("1\n2\n")
            );
        }
        project.run(&[]).exits(0).never_says("Fetching");
        let root = project.cached("sysroots", "s390x");
        let mut links = walkdir::WalkDir::new(&root)
            .into_iter()
            .flatten()
            .filter_map(|entry| std::fs::read_link(entry.path()).ok());
        assert!(links.all(|link| link.is_relative()));

        // That sysroot, as one of the user's own.
        let own = stock_project(
            &format!("[{{ name: s390x, sysroot: {}/root }}]", root.display()),
            "[not-used]",
        );
        own.run(&[]).exits(0).never_says("Fetching");

        project.write("../cache/builds/mine.txt", "not samebits's");
        project.samebits(&["clean"]).exits(0);
        assert!(!root.exists() && !project.outside("cache/downloads").exists());
        assert_eq!(project.files("../cache/builds"), ["mine.txt"]);
    }

    #[test]
    fn an_ordinary_user_can_fetch_and_run() {
        const NOBODY: u32 = 65534;
        let project = stock_project("[x86_64, s390x]", "[coreutils]");
        let binary = project.outside("samebits");
        std::fs::copy(env!("CARGO_BIN_EXE_samebits"), &binary).unwrap();
        std::fs::set_permissions(project.outside(""), std::fs::Permissions::from_mode(0o777))
            .unwrap();
        let mut command = Command::new(&binary);
        command
            .args(["run", "--json"])
            .current_dir(&project.root)
            .env_remove("XDG_CACHE_HOME")
            .env_remove("SAMEBITS_CACHE");
        command
            .env("HOME", project.outside(""))
            .env("PATH", "/usr/bin")
            .env("TMPDIR", project.outside(""));
        if nix::unistd::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        // Another test's fork may still hold the copy open for writing.
        let mut output = None;
        eventually("the copy starts", || {
            output = command.output().ok();
            output.is_some()
        });
        assert_eq!(
            Ran::from(output.unwrap()).exits(0).results("p"),
            "pass pass"
        );
        assert_ne!(
            project.outside(".cache/samebits").metadata().unwrap().uid(),
            0
        );
    }
}
