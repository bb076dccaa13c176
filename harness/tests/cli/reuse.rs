//! Emulated results are reused while nothing that they depend on changes, and never after.

mod needs_cross {
    use std::collections::BTreeSet;
    use std::fs;
    use std::io::Write;
    use std::net::TcpListener;
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::path::Path;
    use std::process::{Command, Stdio};

    use serde_json::Value;

    use crate::support::{Project, Ran, eventually};

    const BOTH: &str = "[x86_64, s390x]";

    /// Only s390x uses what follows `if-big`, so the native runs cannot give a change away.
    const TESTS: [(&str, &str); 11] = [
        ("helper", "tool if-big spawn $BUILT/helper"),
        ("included", "tool if-big cat %S/../data/included"),
        ("absent", "tool if-big cat %S/../data/absent || true"),
        ("redirected", "tool if-big cat <%S/../data/redirected"),
        (
            "check",
            "tool word | FileCheck %s\nCHECK: width = {{[0-9]+}}",
        ),
        ("listed", "tool if-big cat <<<\"$(ls %S/../listed)\""),
        ("linked", "tool if-big cat %S/../data/first-link"),
        ("script", "tool if-big cat <<<\"$(%S/../data/script)\""),
        (
            "mode",
            "test -x %S/../data/mode && x=yes; tool if-big cat <<<$x",
        ),
        (
            "sysroot",
            "tool if-big cat /usr/share/samebits-note || true",
        ),
        ("steady", "tool echo a"),
    ];
    const EVERY_CASE: &str = "";

    /// A dependency, the start of the ids of the cases that have it, and a way to change it.
    type Change = (&'static str, &'static str, fn(&Project));

    const CHANGES: [Change; 20] = [
        ("the tool", EVERY_CASE, |project| {
            append(&project.root.join("tool.c"), "int added;\n")
        }),
        ("a library", EVERY_CASE, |project| {
            append(&project.root.join("library.c"), "int added;\n")
        }),
        ("a helper", "t::helper", |project| {
            project.edit("helper.c", "one", "two")
        }),
        ("an included file", "t::included", |project| {
            rewrite_keeping_time(project, "data/included")
        }),
        ("an absent file", "t::absent", |project| {
            append(&project.root.join("data/absent"), "here")
        }),
        ("a redirected input", "t::redirected", |project| {
            rewrite_keeping_time(project, "data/redirected")
        }),
        ("a CHECK line", "t::check", |project| {
            project.edit("test/check.test", "{{[0-9]+}}", "320")
        }),
        ("a listed folder", "t::listed", |project| {
            append(&project.root.join("listed/new"), "")
        }),
        ("a link on the way", "t::linked", |project| {
            fs::remove_file(project.root.join("data/second-link")).unwrap();
            symlink("other", project.root.join("data/second-link")).unwrap();
        }),
        ("what a host program reads", "t::script", |project| {
            rewrite_keeping_time(project, "data/read-by-script")
        }),
        ("a file's mode", "t::mode", |project| {
            fs::set_permissions(
                project.root.join("data/mode"),
                fs::Permissions::from_mode(0o755),
            )
            .unwrap();
        }),
        ("the sysroot", "t::sysroot", |project| {
            append(&project.outside("sysroot/usr/share/samebits-note"), "note")
        }),
        ("the corpus", "corpus::", |project| {
            rewrite_keeping_time(project, "in/a.txt")
        }),
        ("a file that is fetched", "fetching::", |project| {
            rewrite_keeping_time(project, "side.txt")
        }),
        (
            "a folder that is listed through a link",
            "listing::",
            |project| append(&project.root.join("linked/new"), ""),
        ),
        ("a variable", EVERY_CASE, |project| {
            project.edit("samebits.yaml", "NOTE: one", "NOTE: two")
        }),
        ("a mask", EVERY_CASE, |project| {
            project.edit("samebits.yaml", "with: one", "with: two")
        }),
        ("the emulator", EVERY_CASE, |project| {
            replace_with_longer(&project.outside("qemu-s390x"))
        }),
        ("its CPU model", EVERY_CASE, |project| {
            project.edit("samebits.yaml", "cpu: max", "cpu: qemu")
        }),
        ("samebits", EVERY_CASE, |project| {
            replace_with_longer(&project.outside("samebits"))
        }),
    ];

    fn append(file: &Path, text: &str) {
        let mut file = fs::File::options()
            .create(true)
            .append(true)
            .open(file)
            .unwrap();
        file.write_all(text.as_bytes()).unwrap();
    }

    /// A program cannot be written to while a process of the last run is still exiting.
    fn replace_with_longer(program: &Path) {
        let script = r#"cp "$0" "$0.new" && echo >>"$0.new" && mv "$0.new" "$0""#;
        let replaced = Command::new("sh")
            .args(["-c", script])
            .arg(program)
            .status();
        assert!(replaced.unwrap().success());
    }

    /// Keeps its length too, as `rsync -t` might.
    fn rewrite_keeping_time(project: &Project, file: &str) {
        let path = project.root.join(file);
        let time = path.metadata().unwrap().modified().unwrap();
        project.write(file, project.read(file).to_uppercase());
        fs::File::open(path).unwrap().set_modified(time).unwrap();
    }

    /// With `cp`, since a file that this process had open for writing could be busy when it starts.
    fn copy(from: &str, to: &Path) {
        assert!(
            Command::new("cp")
                .args(["-rL", from])
                .arg(to)
                .status()
                .unwrap()
                .success()
        );
    }

    fn project_with_every_dependency() -> Project {
        let project = Project::with_tool(BOTH, "");
        for (name, command) in TESTS {
            project.write(&format!("test/{name}.test"), format!("RUN: {command}\n"));
        }
        for file in [
            "included",
            "redirected",
            "read-by-script",
            "mode",
            "target",
            "other",
        ] {
            project.write(&format!("data/{file}"), file);
        }
        project.write("listed/old", "").write("side.txt", "side");
        project.write_script("data/script", r#"cat "${0%/*}/read-by-script""#);
        symlink("second-link", project.root.join("data/first-link")).unwrap();
        symlink("target", project.root.join("data/second-link")).unwrap();
        project.write("linked/old", "");
        project.write_script("../lister", "ls link");
        let lister = project.outside("lister");
        symlink("linked", project.root.join("link")).unwrap();
        project.write("library.c", "int in_library;\n");
        project.write(
            "helper.c",
            "#include <stdio.h>\nint main(void) { return puts(\"one\") < 0; }\n",
        );

        fs::create_dir_all(project.outside("sysroot/usr/share")).unwrap();
        symlink("/usr/s390x-linux-gnu/lib", project.outside("sysroot/lib")).unwrap();
        symlink(
            "/usr/s390x-linux-gnu/include",
            project.outside("sysroot/usr/include"),
        )
        .unwrap();
        let (sysroot, qemu) = (project.outside("sysroot"), project.outside("qemu-s390x"));
        copy("/usr/bin/qemu-s390x", &qemu);
        copy(env!("CARGO_BIN_EXE_samebits"), &project.outside("samebits"));
        project.write(
            "samebits.yaml",
            format!(
                r#"version: 1
targets: [x86_64, {{ name: s390x, sysroot: {sysroot:?}, qemu: {qemu:?}, cpu: max }}]
build:
  script: |
    "$CC" -shared -fPIC library.c -o "$BUILD_DIR/library.so"
    "$CC" tool.c -Wl,--no-as-needed "$BUILD_DIR/library.so" -o "$BUILD_DIR/tool"
    "$CC" helper.c -o "$BUILD_DIR/helper"
  inputs: [tool.c, library.c, helper.c]
tools: {{ tool: '{{build}}/tool' }}
env: {{ NOTE: one, LISTER: {lister:?}, BUILT: '{{build}}' }}
mask: [{{ pattern: '1073807360', with: one }}]
suites: {{ t: {{ path: test }} }}
pipelines:
  corpus: {{ run: 'tool if-big cat {{input}}', corpus: [in/*] }}
  fetching: {{ run: 'tool if-big cat $(echo si)de.txt', corpus: [library.h] }}
  listing: {{ run: 'tool if-big spawn $LISTER', corpus: [link/old] }}
"#
            ),
        );
        project.write("library.h", "");
        project
    }

    /// Runs `samebits`, and returns the ids of the cases whose result on s390x was reused.
    fn run_with(samebits: &Path, project: &Project, args: &[&str]) -> (Ran, BTreeSet<String>) {
        let out = project.outside("out");
        let _ = fs::remove_dir_all(&out);
        let usual = project.command(&["run", "--json", "--out", "../out"]);
        let mut command = Command::new(samebits);
        command
            .args(usual.get_args())
            .args(args)
            .current_dir(&project.root);
        command.envs(
            usual
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        );
        let ran = Ran::from(command.output().unwrap());
        let record: Value =
            serde_json::from_slice(&fs::read(out.join("run.json")).expect(&ran.stderr)).unwrap();
        let mut reused = BTreeSet::new();
        for case in record["cases"].as_array().unwrap() {
            assert_eq!(case["outcomes"]["x86_64"]["reused"], Value::Null);
            if case["outcomes"]["s390x"]["reused"] == true {
                reused.insert(case["id"].as_str().unwrap().to_owned());
            }
        }
        (ran, reused)
    }

    fn run(project: &Project, args: &[&str]) -> (Ran, BTreeSet<String>) {
        run_with(env!("CARGO_BIN_EXE_samebits").as_ref(), project, args)
    }

    /// Makes the changes in a random order. A stale result would be reused, or else fail its audit.
    fn change_one_dependency_at_a_time(seed: u64, args_to_compare: Option<&[&str]>) {
        let project = project_with_every_dependency();
        let samebits = project.outside("samebits");
        let (mut before, _) = run_with(&samebits, &project, &[]);
        let mut changes = CHANGES;
        fastrand::Rng::with_seed(seed).shuffle(&mut changes);
        for (what, affected, change) in changes {
            change(&project);
            let (ran, reused) = run_with(&samebits, &project, &[]);
            let ran = ran.exits(1).never_says("reused result");
            let (changed, unchanged): (Vec<String>, _) = ran
                .ids()
                .into_iter()
                .partition(|id| id.starts_with(affected));
            assert!(
                changed.iter().all(|id| !reused.contains(id)),
                "{what}: {reused:?}"
            );
            assert_eq!(
                reused.len(),
                unchanged.len().saturating_sub(1),
                "{what}: {reused:?}"
            );
            if affected != EVERY_CASE {
                assert_ne!(
                    ran.hash(affected, "s390x"),
                    before.hash(affected, "s390x"),
                    "{what}"
                );
            }
            if let Some(args) = args_to_compare {
                assert_eq!(
                    ran.json(),
                    run_with(&samebits, &project, args).0.json(),
                    "{what}"
                );
            }
            before = ran;
        }
        let (reusing, reused) = run_with(&samebits, &project, &[]);
        let (fresh, none) = run_with(&samebits, &project, &["--fresh", "--cold"]);
        assert_eq!((reused.len(), none.len()), (TESTS.len() + 2, 0));
        assert_eq!(reusing.json(), fresh.json());
    }

    #[test]
    fn a_hosts_program_is_an_error_once_the_target_has_its_own() {
        let project = project_with_every_dependency();
        copy("/usr/bin/true", &project.outside("extra"));
        project.write("test/host.test", "RUN: tool if-big spawn %S/../../extra");
        run(&project, &["host.test"]).0.exits(0);
        assert_eq!(run(&project, &["host.test"]).1, ids(&["host"]));
        project.write_script("../sysroot/usr/bin/extra", "");
        let (ran, _) = run(&project, &["host.test"]);
        ran.exits(2).says("although the target has its own");
    }

    #[test]
    fn no_change_to_a_dependency_leaves_a_stale_result() {
        change_one_dependency_at_a_time(0, None);
    }

    mod long {
        #[test]
        #[ignore = "tries five orders, and compares every run with a fresh one"]
        fn no_order_of_changes_leaves_a_stale_result() {
            for seed in 1..=5 {
                super::change_one_dependency_at_a_time(seed, Some(&["--fresh", "--cold"]));
            }
        }
    }

    fn ids(names: &[&str]) -> BTreeSet<String> {
        names.iter().map(|name| format!("t::{name}.test")).collect()
    }

    #[test]
    fn a_case_that_leaves_a_file_asks_a_server_or_has_been_unstable_always_runs() {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = server.local_addr().unwrap().port();
        let project = Project::with_tests(
            BOTH,
            &[
                ("a.test", "RUN: tool echo a"),
                ("b.test", "RUN: tool echo a"),
                (
                    "c.test",
                    "RUN: tool echo a >%S/../../temporary; rm %S/../../temporary",
                ),
                ("writes.test", "RUN: tool echo a >>%S/../../log"),
                (
                    "connects.test",
                    &format!("RUN: tool echo a </dev/tcp/127.0.0.1/{port}"),
                ),
                ("flaky.test", "RUN: tool time"),
            ],
        );
        run(&project, &[]).0.exits(1);
        project.write("test/flaky.test", "RUN: tool echo a");
        // Without a history, only the store knows that the case has varied.
        let mut ever_reused = BTreeSet::new();
        for _ in 0..2 {
            let (ran, reused) = run(&project, &["--flaky-from", "../no-history"]);
            ran.exits(0).says("Reused 2 emulated results");
            ever_reused.extend(reused);
        }
        assert_eq!(ever_reused, ids(&["a", "b", "c"]));
        project
            .samebits(&["report", "../out"])
            .says("; 2 emulated results reused");
        for args in [&["--fresh"][..], &["--repeat", "2"], &["--target", "s390x"]] {
            assert_eq!(
                run(&project, &[args, &["a.test", "b.test"]].concat()).1,
                ids(&[])
            );
        }
    }

    #[test]
    fn an_audit_finds_a_dependency_that_cannot_be_seen() {
        let test = "RUN: tool if-big cat <<<$(stat -c %%Y %S/../tool.c)";
        let project = Project::with_tests(BOTH, &[("a.test", test), ("b.test", test)]);
        run(&project, &[]);
        let source = fs::File::open(project.root.join("tool.c")).unwrap();
        source.set_modified(std::time::UNIX_EPOCH).unwrap();
        let (ran, reused) = run(&project, &[]);
        assert_eq!(ran.by_name(), ["warning emulator reused result"]);
        assert_eq!(reused, ids(&[]));
        assert_eq!(
            ran.json()["cases"],
            run(&project, &["--fresh"]).0.json()["cases"]
        );
    }

    #[test]
    fn a_result_is_not_reused_after_a_run_has_refuted_it() {
        let test = "RUN: tool if-big spawn %S/../script";
        for refuting in [&["--fresh"][..], &["--target", "s390x"]] {
            let project = Project::with_tests(BOTH, &[("a.test", test)]);
            // A result that leaves a file behind cannot take the place of the earlier one.
            let script = format!(
                "test $(stat -c %Y {:?}) != 0 || date >>{:?}",
                project.root.join("tool.c"),
                project.outside("log")
            );
            project.write_script("script", &script);
            run(&project, &[]).0.exits(0);
            let source = fs::File::open(project.root.join("tool.c")).unwrap();
            source.set_modified(std::time::UNIX_EPOCH).unwrap();
            assert_eq!(run(&project, &[]).1, ids(&["a"]));
            run(&project, refuting);
            assert_eq!(run(&project, &[]).1, ids(&[]), "{refuting:?}");
        }
    }

    #[test]
    fn bless_why_and_bisect_share_the_store_which_survives_a_kill() {
        let project = Project::with_tool(
            "[x86_64, aarch64, s390x]",
            "golden: golden\npipelines: { p: 'tool cat {input}', q: 'tool echo' }",
        );
        project.samebits(&["run"]).exits(1).never_says("Reused");
        project
            .samebits(&["bless"])
            .exits(0)
            .says("Reused 2 emulated");
        project.commit(".");

        let started = project.outside("started");
        let hang = format!("q: 'touch {}; tool hang'", started.display());
        project.edit("samebits.yaml", "q: 'tool echo'", &hang);
        let mut killed = project.command(&["run"]);
        let mut killed = killed.stderr(Stdio::null()).spawn().unwrap();
        eventually("the case starts", || started.exists());
        killed.kill().unwrap();
        killed.wait().unwrap();
        project.edit("samebits.yaml", &hang, "q: 'tool word'");
        project.samebits(&["run", "q::"]).exits(1);
        project
            .samebits(&["why", "q::", "--budget", "1"])
            .says("Reused 2 emulated");
        project.samebits(&["run"]).says("Reused 2 emulated");

        project.commit(".");
        let bisect = ["bisect", "q::", "--good", "HEAD~"];
        project.samebits(&bisect).exits(0);
        project.samebits(&bisect).exits(0).says("Reused");
    }
}
