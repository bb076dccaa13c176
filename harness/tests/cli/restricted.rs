//! samebits under Docker's default restrictions, imitated with podman: its capabilities, which lack
//! `CAP_SYS_PTRACE`, and a seccomp profile that refuses what its own does. `scripts/try-yama` tries
//! the restrictions that need another kernel.

mod needs_cross {
    use std::collections::HashSet;
    use std::process::Command;

    use crate::support::{Project, REPOSITORY, Ran};

    const TARGETS: &str = "[x86_64, s390x]";
    const SAMEBITS: &str = env!("CARGO_BIN_EXE_samebits");
    const CAPABILITIES: &str = "AUDIT_WRITE,CHOWN,DAC_OVERRIDE,FOWNER,FSETID,KILL,MKNOD,\
        NET_BIND_SERVICE,NET_RAW,SETFCAP,SETGID,SETPCAP,SETUID,SYS_CHROOT";
    /// No test reaches a registry. The limits and the runtime are ones that a nested podman may have.
    const OPTIONS: &str = "--runtime=runc run --rm --pull=never --network=none \
        --ulimit nofile=1024:1024 --ulimit nproc=1024:1024 --cap-drop=all";

    /// Runs `words` in the project. The container borrows the host's compilers and QEMU.
    fn restricted(project: &Project, words: &[&str]) -> Ran {
        let profile = format!("{REPOSITORY}/harness/tests/cli/fixtures/refusals.json");
        let home = project.outside("").display().to_string();
        let mut command = Command::new("podman");
        command
            .args(OPTIONS.split_whitespace())
            .arg(format!("--cap-add={CAPABILITIES}"))
            .arg(format!("--security-opt=seccomp={profile}"))
            .arg(format!("--env=SAMEBITS_CACHE={home}/cache"))
            .arg(format!("--workdir={}", project.root.display()))
            .arg(format!("--volume={home}:{home}"));
        for path in ["/usr", "/etc/alternatives", SAMEBITS] {
            command.arg(format!("--volume={path}:{path}:ro"));
        }
        command.arg("localhost/samebits-test-debian").args(words);
        Ran::from(command.output().expect("scripts/test installs podman"))
    }

    #[test]
    fn steps_start_warm_and_are_observed() {
        let project = Project::with_tool(TARGETS, "");
        let log = project.outside("log");
        let rest = format!("pipelines: {{ p: tool show }}\nenv: {{ LOG: {log:?} }}\nignore: [log]");
        project.configure(TARGETS, &rest);
        project.write("tool.c", include_str!("fixtures/restless.c"));
        project.edit("samebits.yaml", "tool.c -o", "tool.c -lm -o");
        for file in 1..8 {
            project.write(&format!("in/{file}.txt"), "");
        }
        restricted(&project, &["unshare", "--user", "true"]).exits(1);

        let ran = restricted(&project, &[SAMEBITS, "run", "--json", "-j1", "--repeat=1"])
            .exits(0)
            .says("6 of 16 warm results")
            .never_says("Cold");
        assert!(ran.run_findings().is_empty(), "{ran}");
        // On each target, one server and three audits.
        let log = std::fs::read_to_string(log).unwrap();
        assert_eq!(log.lines().collect::<HashSet<_>>().len(), 8, "{log}");
    }

    #[test]
    fn shake_says_where_addresses_move_and_blames_nothing_else() {
        let pipelines = "pipelines: { clock: tool clock, address: tool load-addresses }";
        let project = Project::with_tool(TARGETS, pipelines);
        project.write("tool.c", include_str!("fixtures/moody.c"));
        let shake = |target: &str| {
            let words = [SAMEBITS, "run", "--json", "--shake", "--target", target];
            restricted(&project, &words).exits(1)
        };

        let native = shake("x86_64").says("keeps randomising");
        assert_eq!(native.detail("clock", "varies_with"), r#"["clock"]"#);
        assert_eq!(native.detail("address", "varies_with"), "null");
        let cause = native.detail("address", "cause");
        assert!(cause.contains("not be held still on x86_64"), "{cause}");

        let emulated = shake("s390x").never_says("keeps randomising");
        let varies_with = emulated.detail("address", "varies_with");
        assert_eq!(varies_with, r#"["load-addresses"]"#);
    }
}
