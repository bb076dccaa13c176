//! `container:`, with the real podman and the bare Debian image that `scripts/set-up-cross` makes.
//! No test reaches a registry: where a pull would start, a script stands in for the engine.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{Project, Ran, apt, eventually, sha256};

const IMAGE: &str = "localhost/samebits-test-debian";

/// A project whose tools are the image's own programs, on a host with no apt and only `engines`.
fn project(rest: &str, engines: &[&str]) -> Project {
    let mut project = Project::empty();
    project.write("in/a.txt", "alpha\n").write(
        "samebits.yaml",
        format!(
            "version: 1\ntargets: [x86_64]\ntools: {{ show: /bin/cat, shell: /bin/dash }}\n{rest}\n"
        ),
    );
    let path = project.outside("path");
    fs::create_dir(&path).unwrap();
    for engine in engines {
        symlink(which::which(engine).unwrap(), path.join(engine)).unwrap();
    }
    project.set_env("PATH", path);
    project.set_env("SAMEBITS_CONTAINER", "");
    project
}

#[test]
fn a_host_without_apt_turns_to_the_default_image_and_says_what_is_missing() {
    let project = project(
        "packages: [zlib1g]\npipelines: { p: { run: show, corpus: [in/*] } }",
        &[],
    );
    project
        .run(&[])
        .exits(2)
        .says("cannot give Debian's packages, so samebits runs in debian:12")
        .says("\"verdict\": \"incomplete\"");
    project.samebits(&["list"]).exits(0).says("p::in/a.txt");
    project
        .run(&["--container", "yes"])
        .exits(2)
        .says("name an image");

    project.write_script(
        "../path/docker",
        "echo \"$@\" >>../asked\ncase $1 in info) ;; pull) echo Error: denied; exit 1 ;; *) exit 1 ;; esac",
    );
    project
        .samebits(&["build"])
        .exits(2)
        .says("pass --install, or run: docker pull docker.io/library/debian:12");
    assert!(!project.read("../asked").contains("pull"));
    project
        .run(&["--install", "--container", "acme/ci"])
        .exits(2)
        .says("docker could not pull docker.io/acme/ci")
        .says("denied");
}

#[test]
fn init_on_a_host_without_apt_proposes_an_llvm_of_the_default_image() {
    let project = project("", &[]);
    project.write(
        "CMakeLists.txt",
        "project(a)\nfind_package(MLIR 18 REQUIRED)\nadd_executable(a-opt a.cpp)\n",
    );
    project
        .samebits(&["init", "--force"])
        .exits(0)
        .says("names LLVM 18");
    assert!(project.read("samebits.yaml").contains("libmlir-19-dev"));
}

#[test]
fn an_engines_own_status_is_no_verdict() {
    let project = project("container: acme/ci", &[]);
    for status in [0, 1, 125] {
        let image = format!("{} amd64", sha256(""));
        project.write_script(
            "../path/docker",
            &format!("case $1 in image) echo {image} ;; run) exit {status} ;; esac"),
        );
        let ran = project.run(&[]).exits(2).says("did not run to its end");
        assert_eq!(ran.json()["verdict"], "incomplete");
    }
}

fn podman(args: &[&str]) -> String {
    Ran::from(Command::new("podman").args(args).output().unwrap())
        .exits(0)
        .stdout
}

mod needs_cross {
    use super::*;

    /// Gives `project`'s containers a label, and returns the filter that lists them.
    fn label(project: &mut Project, more_options: &str) -> String {
        let label = format!("test={}", sha256(project.root.to_str().unwrap()));
        let options = format!("--runtime=runc --label {label} {more_options}");
        project.set_env("SAMEBITS_CONTAINER_OPTIONS", options);
        format!("--filter=label={label}")
    }

    #[test]
    fn a_host_without_apt_installs_runs_and_keeps_its_packages_in_an_image() {
        let mut project = project(
            &format!(
                "container: {IMAGE}\nrequires: [{{ program: acme, package: acme }}]\n\
                 corpus: ['../a,b: \"c\"/*']\ngolden: ../golden\n\
                 build: {{ script: 'echo \"$NAMED ${{GITHUB_TOKEN:-none}}\" >../far/built' }}\n\
                 pipelines: {{ p: {{ run: 'show /version link {{input}}', files: [link] }} }}"
            ),
            &["podman", "runc"],
        );
        project
            .write("../a,b: \"c\"/in.txt", "corpus\n")
            .write("../far/file", "linked\n");
        symlink("../far/file", project.root.join("link")).unwrap();
        project.write_script("../deb/usr/bin/acme", "true");
        apt::offer(&mut project, &[("acme", 7, String::new())]);
        let (repository, sources) = (project.outside("repo"), project.outside("sources.list"));
        let containers = label(
            &mut project,
            &format!(
                "-v {0}:{0} -v {1}:/etc/apt/sources.list -v {0}:/etc/apt/sources.list.d",
                repository.display(),
                sources.display()
            ),
        );
        // The script would otherwise ask for the image's compilers.
        let stand_in = "{ name: x86_64, cc: /bin/true, cxx: /bin/true }";
        project.edit("samebits.yaml", "[x86_64]", &format!("[{stand_in}]"));
        project.set_env("NAMED", "named");
        project.set_env("GITHUB_TOKEN", "made-up-token");

        project
            .run(&[])
            .exits(2)
            .says(&format!("add acme to {IMAGE}"));
        let installing = project.samebits(&["bless", "--install"]).exits(0);
        let saved = installing.stderr.split_whitespace();
        let mut saved = saved.filter(|word| word.starts_with("localhost/samebits-installed:"));
        let saved = saved.next().unwrap();
        assert_eq!(project.files("../golden").len(), 1);

        let ran = project.run(&["--out", "../out/run", "--junit", "../junit.xml"]);
        let ran = ran.exits(0).never_says("Installing").never_says("observ");
        assert_eq!(ran.hash("p", "x86_64"), sha256("7\nlinked\ncorpus\n"));
        assert_eq!(project.read("../far/built"), "named none\n");
        assert!(project.read("../junit.xml").contains("<testcase"));
        project
            .samebits(&["report", "../out/run"])
            .exits(0)
            .never_says("Entering");
        project.write("../far/file", "changed\n");
        assert_eq!(project.run(&[]).exits(1).findings("p"), ["golden x86_64"]);

        assert_eq!(podman(&["ps", "--all", "--quiet", &containers]), "");
        assert_ne!(podman(&["images", "--quiet", saved]), "");
        project
            .samebits(&["clean"])
            .exits(0)
            .says("Removed 1 image");
        assert_eq!(podman(&["images", "--quiet", saved]), "");
    }

    #[test]
    fn input_status_and_signals_pass_through_and_no_container_is_left() {
        let mut project = project(&format!("container: {IMAGE}"), &["podman", "runc"]);
        let containers = label(&mut project, "");
        let start = |script: &str| {
            let mut command = project.command(&["exec", "-t", "x86_64", "shell", "-c", script]);
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped());
            command.spawn().unwrap()
        };
        let mut child = start("cat; echo apart >&2; exit 126");
        child.stdin.take().unwrap().write_all(b"input\n").unwrap();
        let ran = Ran::from(child.wait_with_output().unwrap())
            .exits(126)
            .says("apart");
        assert_eq!(ran.stdout, "input\n");

        let mut child = start("yes");
        drop(child.stdout.take());
        assert_eq!(
            child.wait().unwrap().code(),
            Some(128 + Signal::SIGPIPE as i32)
        );

        for (signal, status) in [(Signal::SIGTERM, Some(9)), (Signal::SIGKILL, None)] {
            let mut child = start(&format!(
                "trap 'exit 9' TERM; : >{signal}; sleep 600 & wait"
            ));
            eventually("the tool starts", || {
                project.root.join(signal.as_str()).exists()
            });
            kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
            assert_eq!(child.wait().unwrap().code(), status);
            eventually("the container goes", || {
                podman(&["ps", "--all", "--quiet", &containers]).is_empty()
            });
        }
    }
}
