//! Full and read-only disks, closed pipes, ordinary users, and other runs.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use super::{shell, with_cat};
use crate::support::{Project, Ran, sha256};

/// For mounting without being root.
const OWN_MOUNTS: [&str; 3] = ["unshare", "--map-root-user", "--mount"];
const COPY: &str = "pipelines: { p: 'cat {input}' }\ngolden: golden";

#[test]
fn a_tool_that_fills_the_disk_passes_under_no_excuse() {
    let project = with_cat("suites: { t: { path: test } }");
    project.edit("samebits.yaml", "{ cat:", "{ dd: /bin/dd, cat:");
    project.write(
        "test/1-silent.test",
        "RUN: dd if=/dev/zero of=%t 2>/dev/null || true",
    );
    project.write("test/2-tidy.test", "RUN: ! dd if=/dev/zero of=%t; rm %t");
    project.write("test/3-xfail.test", "XFAIL: *\nRUN: cat /dev/zero > %t");
    project.write(
        "test/4-asks-for-it.test",
        "RUN: ! dd if=/dev/zero of=/dev/full",
    );
    project.write(
        "test/5-the-hosts.test",
        "RUN: cat %s\nRUN: ! /bin/dd if=/dev/zero of=%t; rm %t",
    );
    project.write(
        "test/6-quotes-it.test",
        "RUN: ! cat 'No space left on device'",
    );
    for test in 1..=6 {
        let (status, result) = if [4, 6].contains(&test) {
            (0, "pass")
        } else {
            (2, "error")
        };
        let script = format!(
            "mount -t tmpfs -o size=4m small ../tmp && $SAMEBITS run --json --repeat 1 ::{test}"
        );
        let ran = shell(&project, &OWN_MOUNTS, &script).exits(status);
        assert_eq!(ran.results("t::"), result);
        assert_eq!(
            ran.stdout.contains("the disk was full"),
            status == 2,
            "{ran}"
        );
    }
}

#[test]
fn a_full_cache_is_named_and_works_again_once_there_is_room() {
    let project = Project::with_tool("[x86_64]", "pipelines: { p: tool echo a }");
    for room in [0, 16, 40] {
        let script = format!(
            "mkdir -p ../cache && mount -t tmpfs -o size=1m small ../cache && fallocate -l $((1024 - {room}))k ../cache/filler
             $SAMEBITS run --json; echo \"first: $?\" >&2; rm ../cache/filler; $SAMEBITS run --repeat 1 >&2"
        );
        let ran = shell(&project, &OWN_MOUNTS, &script)
            .exits(0)
            .says("first: 2");
        assert!(
            ["No space left", "is full"]
                .iter()
                .any(|words| ran.stdout.contains(words)),
            "{ran}"
        );
    }
}

#[test]
fn a_full_or_read_only_disk_costs_no_golden() {
    let project = with_cat(COPY);
    project
        .write("in/a.txt", "new\n".repeat(50_000))
        .write("golden/p/in/a.txt.golden", "old\n");
    let small =
        "cp -r golden ../kept && mount -t tmpfs -o size=64k small golden && cp -r ../kept/* golden";
    let script =
        format!("{small} && $SAMEBITS bless; echo $? $(find golden -type f -exec cat {{}} +)");
    shell(&project, &OWN_MOUNTS, &script)
        .says("No space left")
        .says("2 old\n");
    for (folder, advice) in [
        ("golden", "Read-only file system"),
        ("../cache", "set SAMEBITS_CACHE"),
    ] {
        let script = format!("mount --bind -o ro {folder} {folder} && $SAMEBITS bless");
        shell(&project, &OWN_MOUNTS, &script).exits(2).says(advice);
        assert_eq!(project.read("golden/p/in/a.txt.golden"), "old\n");
    }
    project.samebits(&["bless"]).exits(0);
}

#[test]
fn commands_at_once_lose_nothing() {
    let project = with_cat(COPY);
    for number in 0..40 {
        project
            .write(&format!("in/{number}"), "new\n")
            .write(&format!("golden/p/gone/{number}.golden"), "");
    }
    let together = |args: &[&str]| {
        let start = |_| {
            project
                .command(args)
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap()
        };
        [0; 4]
            .map(start)
            .map(|child| Ran::from(child.wait_with_output().unwrap()))
    };
    for ran in together(&["bless"]) {
        ran.exits(0);
    }
    assert_eq!(project.files("golden").len(), 41);
    for ran in together(&["run"]) {
        ran.exits(0).never_says("Note");
    }
    assert_eq!(
        project
            .samebits(&["history", "list"])
            .stdout
            .lines()
            .count(),
        4
    );

    let (first, others): (Vec<_>, Vec<_>) = together(&["run", "--out", "../out"])
        .into_iter()
        .partition(|ran| ran.status == Some(0));
    assert_eq!(first.len(), 1);
    for ran in others {
        ran.exits(2).says("--out");
    }
    assert_eq!(
        project
            .samebits(&["report", "../out", "--json"])
            .exits(0)
            .hash("p::in/7", "x86_64"),
        sha256("new\n")
    );
}

/// Every command that ends by itself, in an order in which each can work, with its status.
const EVERY_COMMAND: [(&str, i32); 23] = [
    ("--help", 0),
    ("list", 0),
    ("doctor", 0),
    ("run --repeat 1 --out ../failing --junit ../junit.xml", 1),
    ("bless --repeat 1", 0),
    ("build --archive ../archives", 0),
    (
        "run --repeat 1 --json --archive ../archives --out ../passing",
        0,
    ),
    ("why p --json", 0),
    ("exec --target x86_64 cat /dev/null", 0),
    ("report ../failing", 1),
    ("merge ../passing --out ../merged", 0),
    ("diff samebits.yaml in/a.txt", 1),
    ("explain samebits.yaml", 0),
    ("history list", 0),
    ("compare ../passing ../failing", 1),
    ("dashboard --export ../site", 0),
    ("github matrix", 0),
    ("github publish ../passing --dry-run", 0),
    ("completions bash", 0),
    ("man", 0),
    ("schema", 0),
    ("clean --all", 0),
    ("init --force", 0),
];

fn for_every_command() -> Project {
    let project = with_cat(COPY);
    project.write("Makefile", "tool: tool.c\n\t$(CC) -o tool tool.c\n");
    project
}

#[test]
fn a_closed_pipe_ends_every_command_quietly_with_its_own_status() {
    for closes_errors in [false, true] {
        let project = for_every_command();
        for (line, status) in EVERY_COMMAND {
            let (reader, writer) = std::io::pipe().unwrap();
            drop(reader);
            let errors = if closes_errors {
                writer.try_clone().unwrap().into()
            } else {
                Stdio::piped()
            };
            let output = project
                .command(&Vec::from_iter(line.split(' ')))
                .stdout(writer)
                .stderr(errors)
                .output();
            let ran = Ran::from(output.unwrap())
                .never_says("error")
                .never_says("panic");
            assert_eq!(ran.status, Some(status), "{line}: {ran}");
        }
    }
}

#[test]
fn a_report_that_cannot_be_written_is_no_success() {
    let project = with_cat("pipelines: { p: 'cat {input}' }");
    shell(&project, &[], "$SAMEBITS run --repeat 1 > /dev/full")
        .exits(2)
        .says("cannot write to standard output");
    project
        .run(&["--repeat", "1", "--junit", "/dev/full"])
        .exits(2)
        .says("/dev/full");
}

#[test]
fn every_command_works_for_an_ordinary_user() {
    let project = for_every_command();
    std::fs::set_permissions(project.outside(""), std::fs::Permissions::from_mode(0o777)).unwrap();
    shell(
        &project,
        &[],
        "cp $SAMEBITS ../samebits && chmod -R a+rwX ..",
    )
    .exits(0);
    let as_nobody = [
        "setpriv",
        "--reuid=65534",
        "--regid=65534",
        "--clear-groups",
    ];
    let launcher = if nix::unistd::geteuid().is_root() {
        &as_nobody[..]
    } else {
        &[]
    };
    for (line, status) in EVERY_COMMAND {
        let ran = shell(
            &project,
            launcher,
            &format!("test $UID != 0 && HOME=/nonexistent PATH=/usr/bin ../samebits {line}"),
        );
        assert_eq!(ran.status, Some(status), "{line}: {ran}");
        ran.never_says("ermission");
    }
}
