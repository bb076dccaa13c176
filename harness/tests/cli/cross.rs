//! The `cross` builder, with the real cross and podman. `scripts/set-up-cross` makes the image.

use std::process::{Command, Stdio};

use crate::support::{Project, Ran, eventually, sha256};

const IMAGE: &str = "localhost/samebits-test-s390x";
/// No test reaches a registry. The limits and the runtime are ones that a nested podman may have.
const OPTIONS: &str =
    "--pull=never --network=none --runtime=runc --ulimit nofile=1024:1024 --ulimit nproc=1024:1024";

fn project(targets: &str, modes: &[&str]) -> Project {
    let mut project = Project::with_crate(targets, "cross: { RUST }", modes);
    project.write(
        "Cross.toml",
        format!("[target.s390x-unknown-linux-gnu]\nimage = '{IMAGE}'\n"),
    );
    // cross itself would choose this, as on any machine with Docker's client and no daemon.
    project.write_script(
        "../bin/docker",
        "echo Cannot connect to the Docker daemon >&2; exit 1",
    );
    let (own, path) = (project.outside("bin"), std::env::var("PATH").unwrap());
    project.set_env(
        "PATH",
        format!(
            "{}:{}/cross/bin:{path}",
            own.display(),
            env!("CARGO_TARGET_TMPDIR")
        ),
    );
    project.set_env("CROSS_CONTAINER_OPTS", OPTIONS);
    project.set_env("CROSS_BUILD_OPTS", OPTIONS);
    project
}

fn podman(args: &[&str]) -> String {
    Ran::from(Command::new("podman").args(args).output().unwrap())
        .exits(0)
        .stdout
}

mod needs_cross {
    use super::*;

    #[test]
    fn cross_builds_in_the_projects_image_and_the_results_are_compared() {
        let mut project = project("[x86_64, s390x]", &["sorted", "native", "built"]);
        let more = format!(
            "[target.x86_64-unknown-linux-gnu]\nimage = '{IMAGE}'\n[build.env]\npassthrough = ['NOTE=inside']\n"
        );
        project.write("Cross.toml", project.read("Cross.toml") + &more);
        // cross would hand this path of the host to the container.
        project.set_env(
            "CARGO_TARGET_S390X_UNKNOWN_LINUX_GNU_LINKER",
            "/only/on/the/host",
        );
        let before = project.files("");
        let ran = project.run(&[]).exits(1);
        assert_eq!(ran.findings("native"), ["byte-order s390x"]);
        assert_eq!(
            (ran.results("sorted").as_str(), ran.findings("sorted").len()),
            ("pass pass", 0)
        );
        assert_eq!(ran.hash("built", "s390x"), sha256("false inside\n"));
        assert_eq!(project.files(""), before);
        project
            .samebits(&["doctor", "--json"])
            .exits(0)
            .says(IMAGE)
            .says("bin/podman");

        project.edit("src/main.rs", "let ports", "let port");
        project
            .run(&["-t", "s390x"])
            .exits(2)
            .says("cannot find value `ports`");
    }

    #[test]
    fn a_fallback_to_the_host_is_stopped_and_explained() {
        // cross has no image of its own for this triple.
        let project = project(
            "[{ name: s390x, triple: s390x-unknown-linux-musl }]",
            &["sorted"],
        );
        let reason =
            "falls back to the host's cargo, because it has no image for s390x-unknown-linux-musl";
        let ran = project.run(&[]).exits(2).says(reason);
        assert_eq!(
            (ran.by_name(), ran.results("sorted")),
            (vec!["error dependency cross".to_owned()], "not-run".into())
        );
        project.samebits(&["doctor"]).exits(1).says(reason);

        project.edit("samebits.yaml", "musl", "gnu");
        project.edit("samebits.yaml", "cross: {", "cross: { features: [absent],");
        project
            .run(&[])
            .exits(2)
            .says("because `cargo metadata` fails")
            .says("absent");
    }

    #[test]
    fn a_missing_image_engine_or_cross_is_named() {
        let mut project = project("[s390x]", &["sorted"]);
        project.write("Cross.toml", "");
        for (command, status) in [("run", 2), ("doctor", 1)] {
            project
                .samebits(&[command])
                .exits(status)
                .says("podman pull")
                .says("cross-rs/s390x-unknown-linux-gnu:");
        }
        project.write(
            "Cross.toml",
            "[target.s390x-unknown-linux-gnu]\nimage = 'oci-archive:no-such-file'",
        );
        project
            .run(&["--install"])
            .exits(2)
            .says("could not be pulled");
        project
            .write("Cross.toml", "[target")
            .run(&[])
            .exits(2)
            .says("check Cross.toml")
            .says("failed to parse");
        project.edit("samebits.yaml", "cross: {", "cross: { engine: docker,");
        project
            .run(&[])
            .exits(2)
            .says("`docker info` fails")
            .says("Cannot connect");
        project.samebits(&["doctor"]).exits(1).says("UNUSABLE");
        project.edit("samebits.yaml", "engine: docker,", "");
        project.hide(&["cross", "docker"]);
        project
            .run(&[])
            .exits(2)
            .says("cargo install cross --version 0.2.5");
    }

    #[test]
    fn a_derived_image_that_changes_is_built_with_afresh_and_a_lock_file_is_not_needed() {
        let project = project("[s390x]", &["built"]);
        std::fs::remove_file(project.root.join("Cargo.lock")).unwrap();
        let script = r#"fn main() { println!("cargo::rerun-if-changed=build.rs\ncargo::rustc-env=NOTE={}", std::fs::read_to_string("/note").unwrap()); }"#;
        project.write("build.rs", script).write(
            "Cross.toml",
            project.read("Cross.toml") + "pre-build = ['echo one >/note']",
        );
        assert_eq!(
            project.run(&[]).exits(0).hash("built", "s390x"),
            sha256("false one\n")
        );
        project.edit("Cross.toml", "one", "two");
        assert_eq!(
            project.run(&[]).exits(0).hash("built", "s390x"),
            sha256("false two\n")
        );
        assert!(!project.root.join("Cargo.lock").exists());

        let mirror = format!(
            "{}{}",
            project.cached("builds", "unlocked").display(),
            project.root.display()
        );
        let made = podman(&[
            "images",
            "--quiet",
            "--filter",
            &format!("label=org.cross-rs.workspace_root={mirror}"),
        ]);
        podman(&[&["rmi", "--force"], &made.lines().collect::<Vec<_>>()[..]].concat());
    }

    #[test]
    fn an_interrupt_ends_the_container() {
        let mut project = project("[s390x]", &["sorted"]);
        let label = format!("test={}", sha256(project.root.to_str().unwrap()));
        project.set_env("CROSS_CONTAINER_OPTS", format!("{OPTIONS} --label {label}"));
        project.write(
            "build.rs",
            "fn main() { std::thread::sleep(std::time::Duration::from_secs(300)) }",
        );
        let mut child = project
            .command(&["run"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let running = || podman(&["ps", "--quiet", "--filter", &format!("label={label}")]);
        eventually("the container starts", || !running().is_empty());
        nix::sys::signal::kill(
            nix::unistd::Pid::from_raw(child.id().cast_signed()),
            nix::sys::signal::SIGINT,
        )
        .unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(2));
        assert_eq!(running(), "");
    }
}
