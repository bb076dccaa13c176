//! The files that a step writes, wherever they are, and those that it looks for.

use std::process::Command;

use super::{TWO, project, suite};
use crate::support::{Ran, sha256};

#[test]
fn each_file_that_a_step_leaves_is_compared_wherever_it_is() {
    let project = suite(TWO, &[]);
    let shared = project.outside("shared");
    let elsewhere = format!("driver save-value {}", shared.display());
    let table = [
        (
            "reused",
            "driver save-value %t; driver save-same %t",
            "Output/",
        ),
        (
            "removed",
            "f=$(mktemp); driver save-value $f; rm $f",
            "<temporary 1>",
        ),
        (
            "beside",
            "driver save-value %s.h; grep -q value %s.h",
            "<root>/test/beside.test.h",
        ),
        ("build", "driver save-value %{build}/out", "<build>/out"),
        (
            "descriptor",
            "driver save-value /dev/fd/3 3>out; rm out",
            "out",
        ),
        (
            "inherited",
            "driver shell '%{build}/libexec/helper value >&3' 3>out; rm out",
            "out",
        ),
        (
            "moved",
            "driver shell 'mkdir a; %{build}/libexec/helper save-value a/x; mv a b'; rm -r b",
            "b/x",
        ),
        ("elsewhere", &elsewhere, "<temporary 1>"),
        (
            "fixed",
            "driver shell '%{build}/libexec/helper save-value $TMPDIR/a.v'",
            "<scratch>/tmp/a.v",
        ),
        (
            "installed",
            "driver shell '%{build}/libexec/helper save-value x; install x %S/program; rm x'",
            "<root>/test/program",
        ),
    ];
    for (name, command, _) in table {
        project.write(&format!("test/{name}.test"), format!("RUN: {command}\n"));
    }
    project.write("test/beside.test.h", "checked in\n");

    let ran = project.run(&["-j4"]).exits(1);
    for (name, _, file) in table {
        let id = format!("t::{name}");
        assert_eq!(ran.results(&id), "pass pass", "{name}: {ran}");
        assert_eq!(ran.findings(&id), ["value other"], "{name}: {ran}");
        assert!(ran.detail(&id, "files").contains(file), "{name}: {ran}");
    }
    assert_eq!(project.read("test/beside.test.h"), "checked in\n");
    assert!(!project.cached("builds", "other").join("out").exists());
}

#[test]
fn what_is_no_output_fails_no_case() {
    let project = suite(
        TWO,
        &[
            (
                "scratch",
                "driver shell '%{build}/libexec/helper save-value x; rm x; echo same'",
            ),
            ("random", "driver leak $TMPDIR; driver leak %S"),
            ("folder", "d=$(mktemp -d); driver save-same $d/x; rm -r $d"),
            ("unwritten", "driver update %{build}/libexec/helper"),
            (
                "redirected",
                "driver shell 'echo same; echo took $$ ms >&2' 2>err; rm err",
            ),
            // Only one target's build folder has that word in it.
            (
                "order",
                "driver same z-z %{build}; driver same other %{build}",
            ),
            ("jit", "driver save-value $HOME/jit-1.dump; driver same"),
            ("cache", "driver save-value a.pyc; driver same"),
            (
                "private",
                "test ! -e %S/mark && driver save-same %S/mark && test -e %S/mark",
            ),
            (
                "cleared",
                "mkdir %S/d && driver save-same %S/d/x && rm -r %S/d",
            ),
        ],
    );
    let log = project.outside("log");
    project.write(
        "test/log.test",
        format!("RUN: driver log {}\n", log.display()),
    );
    let before = project.files("test");
    project.run(&["-j4"]).exits(0);
    assert_eq!(project.files("test"), before);
    assert!(!project.root.join("test/d").exists());
    assert_eq!(std::fs::read_to_string(log).unwrap(), "a line\n".repeat(4));
}

#[test]
fn cases_that_write_two_shared_files_in_opposite_orders_both_finish() {
    let project = suite("[x86_64]", &[]);
    let path = |name: &str| project.outside(name).display().to_string();
    for (own, other) in [("a", "b"), ("b", "a")] {
        let (own_file, other_file) = (path(own), path(other));
        let wait = format!("until test -e {other_file}; do sleep 0.05; done");
        project.write(
            &format!("test/{own}.test"),
            format!("RUN: driver save-same {own_file}; {wait}; driver save-same {other_file}\n"),
        );
    }
    project.run(&["-j2", "--repeat", "1"]).exits(0);
}

/// Every kind of change to a tree, with what can be seen after each.
const CHANGES: &str = r#"set -e; cd "$1"
echo more >>kept/a; cat kept/a
mkdir -p new/deep; (cd new/deep; echo x >x; cat ../../kept/a; ls ..)
ln -s ../kept/a new/link; ln kept/b new/hard; echo through >>new/hard; cat new/link kept/b
mv kept/b new; chmod 600 kept/a; touch -d @86400 kept/a; stat -c '%a %Y %s' kept/a
rmdir gone || echo not empty
cp -r gone copied; mv gone moved; rm -r copied/sub; mkdir gone; ls gone
truncate -s 2 moved/sub/c; cat moved/sub/c
tar cf new.tar new; mkdir again; tar xf new.tar -C again; rm new.tar
mkfifo pipe; echo piped >pipe & cat pipe; wait; rm pipe
cat kept/b || echo no b
find . -printf '%y %p\n' | sort
"#;

#[test]
fn a_step_changes_the_project_as_it_would_a_real_one_and_leaves_it_as_it_was() {
    let project = project("[x86_64]", "");
    let (tree, real) = (project.root.join("tree"), project.outside("real"));
    for file in ["kept/a", "kept/b", "gone/sub/c"] {
        project.write(&format!("tree/{file}"), format!("{file}\n"));
    }
    project.write("changes.sh", CHANGES);
    let copy = Command::new("cp").arg("-r").args([&tree, &real]).output();
    Ran::from(copy.unwrap()).exits(0);
    let mut shell = Command::new("sh");
    shell
        .env("LC_ALL", "C")
        .arg(project.root.join("changes.sh"))
        .arg(real);
    project.write(
        "expected",
        Ran::from(shell.output().unwrap()).exits(0).stdout,
    );

    let run = format!(
        "driver shell 'sh changes.sh {}' | diff - expected",
        tree.display()
    );
    project.edit(
        "samebits.yaml",
        "corpus:",
        &format!("pipelines: {{ p: \"{run}\" }}\ncorpus:"),
    );
    project.run(&[]).exits(0);
    assert_eq!(project.files("tree"), ["gone/sub/c", "kept/a", "kept/b"]);
    assert_eq!(project.read("tree/kept/a"), "kept/a\n");
    assert_eq!(project.read("tree/kept/b"), "kept/b\n");
}

#[test]
fn a_step_gets_the_files_of_the_project_that_were_not_copied() {
    let pipelines = r#"pipelines:
  beside: { run: "driver if-there {input}.opts", files: [] }
  deep: { run: "driver if-there lib/deep/x", files: [] }
  above: { run: "driver if-there ../above", files: [] }
  listed: { run: "driver shell 'cat in/*.opts'", files: [] }
  made: { run: "driver shell 'mkdir -p lib/deep; mv lib moved; cat moved/*/*; rm -r moved'", files: [] }
  linked: { run: "driver shell 'find links -type l; cat links/here/here/out'", files: [] }
  stale: { run: "driver shell 'test {input} -nt in/*.opts && echo fold'", files: [] }
  rewound: { run: "driver relist lib", files: [] }
  absent: { run: "driver if-there nothing", files: [] }
  removed: { run: "rm -f lib/deep/x; driver shell 'rm -r lib'; driver if-there lib/deep/x", files: [] }"#;
    let project = project(TWO, pipelines);
    for file in ["in/a.txt.opts", "lib/deep/x", "../above"] {
        project.write(file, "fold\n");
    }
    std::fs::create_dir(project.root.join("links")).unwrap();
    for (link, target) in [("links/here", "."), ("links/out", "../../above")] {
        std::os::unix::fs::symlink(target, project.root.join(link)).unwrap();
    }
    let ran = project.run(&[]).exits(1);
    for name in ["beside", "deep", "above"] {
        assert_eq!(ran.findings(name), ["value other"], "{name}: {ran}");
    }
    // A fetched file is an input, so the output is all that a golden has.
    for name in ["listed", "made", "stale"] {
        assert_eq!(ran.hash(name, "other"), sha256("fold\n"), "{name}");
    }
    assert_eq!(
        ran.hash("linked", "other"),
        sha256("links/here\nlinks/out\nfold\n")
    );
    assert_eq!(ran.hash("rewound", "other"), sha256("3 entries\n"));
    assert_eq!(ran.hash("absent", "other"), sha256("value 0\n"));
    assert!(ran.findings("removed").is_empty(), "{ran}");
    assert_eq!(project.read("lib/deep/x"), "fold\n");
}

#[test]
fn a_native_tool_has_its_own_path_and_reads_its_sysroots_files() {
    let targets = "[{ name: one, from: x86_64, sysroot: ../one }, { name: two, from: x86_64, sysroot: ../two }]";
    let pipelines = r#"pipelines:
  self: driver self
  only: driver cat /usr/share/driver/data
  both: driver cat /etc/os-release
  shell: driver shell 'cd /usr/share/driver && cat data'
  name: driver shell 'readlink -f "$(command -v driver)"'
  words: driver cat /proc/self/cmdline"#;
    let project = project(targets, pipelines);
    for name in ["one", "two"] {
        for file in ["usr/share/driver/data", "etc/os-release"] {
            project.write(&format!("../{name}/{file}"), format!("{name}\n"));
        }
        for folder in ["lib", "lib64", "usr/lib", "usr/include"] {
            let link = project.outside(name).join(folder);
            std::os::unix::fs::symlink(format!("/{folder}"), link).unwrap();
        }
    }
    let ran = project.run(&[]).exits(1);
    for name in ["one", "two"] {
        for case in ["only", "both", "shell"] {
            assert_eq!(
                ran.hash(case, name),
                sha256(format!("{name}\n")),
                "{case}: {ran}"
            );
        }
        assert_eq!(
            ran.hash("self", name),
            sha256("<build>/bin/driver\ndriver\n")
        );
        assert_eq!(ran.hash("name", name), sha256("<build>/bin/driver\n"));
        assert_eq!(
            ran.hash("words", name),
            sha256("driver\0cat\0/proc/self/cmdline\0")
        );
    }
}

#[test]
fn why_replays_a_step_with_its_temporary_file_or_says_that_it_is_gone() {
    let script = "f=$(mktemp); echo a >$f; driver if-there $f";
    let project = project(
        TWO,
        &format!("pipelines: {{ kept: '{script}', removed: '{script}; rm $f' }}"),
    );
    let why = |case| project.samebits(&["why", case]);
    why("kept::in/a.txt")
        .says("driver if-there temporary-")
        .never_says("alone");
    why("removed::in/a.txt").says("cannot run alone");
}
