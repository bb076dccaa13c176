//! Compilers written in Rust, through the `cargo` builder.

use std::os::unix::fs::symlink;

use crate::support::rust::{MANIFEST, toolchain};
use crate::support::{NATIVE, Project, THREE, link_tree, sha256};

#[test]
fn a_panic_is_a_crash_at_its_line_whatever_the_threads_id() {
    // The toolchain that runs these tests prints the id.
    let project = Project::with_crate(NATIVE, "cargo: { source: rust }", &["wrong"]);
    project
        .write("rust/Cargo.toml", MANIFEST)
        .write("rust/src/main.rs", project.read("src/main.rs"));
    project.edit(
        "samebits.yaml",
        "tool wrong",
        "tool wrong 2>&1\n  hidden: tool wrong",
    );
    let ran = project.run(&[]).exits(1);
    assert_eq!(ran.findings("hidden"), ["crash x86_64"]);
    assert_eq!(
        ran.detail("hidden", "location"),
        r#"{"file":"rust/src/main.rs","line":14}"#
    );
    assert_eq!(
        ran.detail("hidden", "message"),
        "`tool` panicked at rust/src/main.rs:14: no such pass: wrong"
    );
    assert_eq!(ran.findings("wrong"), ["crash x86_64"]);
}

#[test]
fn a_damaged_program_is_linked_again_and_one_that_is_no_longer_made_is_gone() {
    let project = Project::with_crate(NATIVE, "cargo: {}", &["sorted"]);
    project.samebits(&["build"]).exits(0);
    let tool = project.cached("builds", "x86_64").join("build/bin/tool");
    std::fs::write(tool, "damaged").unwrap();
    project.run(&[]).exits(0);
    project.write(
        "Cargo.toml",
        format!("{MANIFEST}[[bin]]\nname = 'renamed'\npath = 'src/main.rs'"),
    );
    project.run(&[]).exits(2).says("does not exist");
}

#[test]
fn an_older_checkout_gets_its_own_code_in_the_same_build_folder() {
    let project = Project::with_crate(NATIVE, "cargo: {}", &["sorted"]);
    for file in project.files(".") {
        project.write(&format!("../other/{file}"), project.read(&file));
    }
    project.write("../other/src/main.rs", r#"fn main() { println!("other") }"#);
    let own = project.run(&[]).exits(0).hash("sorted", "x86_64");
    let other = project.run(&["--config", "../other/samebits.yaml"]);
    assert_eq!(other.exits(0).hash("sorted", "x86_64"), sha256("other\n"));
    assert_eq!(project.run(&[]).exits(0).hash("sorted", "x86_64"), own);
    // It asserts that there is only one.
    project.cached("builds", "x86_64");
}

/// rustup is real, with a home of the test's own. Its toolchain `plain` has only the host's library.
fn with_rustup(builder: &str) -> Project {
    let mut project = Project::with_crate("[x86_64, s390x]", builder, &["sorted"]);
    let (home, plain) = (
        project.outside("rustup"),
        project.outside("rustup/toolchains/plain"),
    );
    std::fs::create_dir_all(plain.parent().unwrap()).unwrap();
    link_tree(toolchain(), &plain);
    std::fs::rename(
        plain.join("lib/rustlib/s390x-unknown-linux-gnu"),
        project.outside("s390x"),
    )
    .unwrap();
    std::fs::write(plain.join("lib/rustlib/multirust-config.toml"), "").unwrap();
    project.set_env("RUSTUP_HOME", home);
    project.set_env(
        "RUSTUP_DIST_SERVER",
        format!("file://{}", project.outside("nothing").display()),
    );
    project
}

#[test]
fn settings_that_cannot_work_are_refused() {
    for (builder, advice) in [
        ("cargo: { source: src }", "there is no Cargo.toml"),
        ("cargo: { profile: debug }", "profile: dev"),
        ("cargo: { features: ['a b'] }", "cannot name a feature"),
        (
            "cargo: { args: [--target=wasm32-wasip1] }",
            "under `targets:`",
        ),
        ("cargo: { engine: podman }", "write `cross:`"),
        ("cargo: { toolchain: --help }", "cannot name a toolchain"),
        (
            "cross: { args: ['--bin=$(id)'] }",
            "would let a shell expand",
        ),
        ("{ cargo: {}, cross: {} }", "exactly one builder"),
    ] {
        Project::with_crate(NATIVE, builder, &["sorted"])
            .run(&[])
            .exits(2)
            .says("samebits.yaml:4")
            .says(advice);
    }
}

mod needs_cross {
    use super::*;

    #[test]
    fn hash_order_is_unstable_and_native_bytes_are_byte_order() {
        let project =
            Project::with_crate(THREE, "cargo: { RUST }", &["hashed", "sorted", "native"]);
        let before = project.files("");
        let ran = project.run(&[]).exits(1);
        assert_eq!(ran.findings("hashed"), ["unstable x86_64,aarch64,s390x"]);
        assert!(ran.detail("hashed", "cause").contains("HashMap"));
        assert_eq!(ran.findings("native"), ["byte-order s390x"]);
        assert!(ran.detail("native", "cause").contains("to_le_bytes"));
        assert_eq!(
            (ran.results("sorted").as_str(), ran.findings("sorted").len()),
            ("pass pass pass", 0)
        );
        assert!(
            ran.json()["targets"][2]["compiler"]
                .as_str()
                .unwrap()
                .starts_with("rustc 1.")
        );
        assert_eq!(project.files(""), before);

        assert_eq!(
            project
                .run(&["--shake", "hashed"])
                .exits(1)
                .detail("hashed", "varies_with"),
            r#"["random-bytes"]"#
        );
        project.edit("src/main.rs", "to_ne_bytes", "to_le_bytes");
        project.run(&["native"]).exits(0);
    }

    #[test]
    fn an_order_that_follows_a_fixed_hash_is_one_finding_and_a_short_complaint_is_shown_whole() {
        let project = Project::with_crate(
            "[x86_64, s390x]",
            "cargo: { RUST }",
            &["interned", "refuse"],
        );
        let modes = r#""interned" => {
        let hash = |port: &&str| port.as_bytes().chunks(2).map(|pair| u16::from_ne_bytes([pair[0], pair[pair.len() - 1]])).next();
        let mut ports = ports;
        ports.sort_by_key(hash);
        ports.iter().for_each(|port| println!("input {port};"));
    }
    "refuse" => { eprintln!("Error: in/a.txt\n1 | alpha\n    ^^^^^ no such group"); std::process::exit(1) }
    other =>"#;
        project.edit("src/main.rs", "other =>", modes);
        project.write("in/b.txt", "");
        let ran = project
            .samebits(&["run"])
            .exits(1)
            .says("the order comes from a hash")
            .says("no such group");
        assert_eq!(
            ran.stdout
                .matches("the same lines are in another order")
                .count(),
            1,
            "{ran}"
        );
    }

    #[test]
    fn features_and_profile_reach_cargo_and_a_program_that_is_no_longer_made_goes() {
        let mut project =
            Project::with_crate(NATIVE, "cargo: { RUST, features: [cli] }", &["built"]);
        let rest = "[features]\ndefault = ['cli']\ncli = []\n[[bin]]\nname = 'tool'\npath = 'src/main.rs'\nrequired-features = ['cli']";
        project
            .write("Cargo.toml", format!("{MANIFEST}{rest}"))
            .write("src/lib.rs", "");
        project.set_env("RUSTFLAGS", "--no-such-flag");
        assert_eq!(
            project.run(&[]).exits(0).hash("built", "x86_64"),
            sha256("false -\n")
        );
        project.edit(
            "samebits.yaml",
            "[cli]",
            "[cli], default-features: false, profile: dev",
        );
        assert_eq!(
            project.run(&[]).exits(0).hash("built", "x86_64"),
            sha256("true -\n")
        );
        project.edit("samebits.yaml", "[cli]", "[]");
        project.run(&[]).exits(2).says("bin/tool does not exist");
    }

    #[test]
    fn a_build_script_gets_the_targets_c_compiler_and_its_folder_is_no_difference() {
        let project = Project::with_crate("[x86_64, s390x]", "cargo: { RUST }", &["built"]);
        let script = r#"fn main() {
        let [out, triple] = ["OUT_DIR", "TARGET"].map(|name| std::env::var(name).unwrap());
        let cc = std::env::var(format!("CC_{}", triple.replace('-', "_"))).unwrap();
        assert!(std::process::Command::new(cc).args(["-c", "part.c", "-o", &format!("{out}/part.o")]).status().unwrap().success());
        println!("cargo::rustc-link-arg={out}/part.o\ncargo::rustc-env=NOTE={out}/table.rs");
    }"#;
        project
            .write("build.rs", script)
            .write("part.c", "int part;\n");
        assert_eq!(
            project.run(&[]).exits(0).hash("built", "s390x"),
            sha256("false <out>/table.rs\n")
        );
    }

    #[test]
    fn the_lock_file_is_never_written() {
        let project = Project::with_crate(NATIVE, "cargo: { RUST }", &["sorted"]);
        project
            .write("../beside/Cargo.toml", MANIFEST.replace("tool", "beside"))
            .write("../beside/src/lib.rs", "");
        project.write(
            "Cargo.toml",
            format!("{MANIFEST}[dependencies]\nbeside = {{ path = '../beside' }}"),
        );
        let stale = project.read("Cargo.lock");
        assert_eq!(
            project.run(&[]).exits(2).by_name(),
            ["error dependency Cargo.lock"]
        );
        assert_eq!(project.read("Cargo.lock"), stale);

        std::fs::remove_file(project.root.join("Cargo.lock")).unwrap();
        let before = project.files("");
        let ran = project.run(&[]).exits(0);
        assert_eq!(
            (ran.by_name(), project.files("")),
            (vec!["note dependency Cargo.lock".to_owned()], before)
        );
        project.edit("src/main.rs", "clk", "clock");
        assert_ne!(
            project.run(&[]).exits(0).hash("sorted", "x86_64"),
            ran.hash("sorted", "x86_64")
        );
        project.edit("src/main.rs", "let ports", "let port");
        project
            .run(&[])
            .exits(2)
            .says("cannot find value `ports`")
            .says("src/main.rs");
    }

    #[test]
    fn without_a_lock_file_a_project_reaches_what_lies_beside_it_and_prints_the_same_paths() {
        let project = Project::with_crate(NATIVE, "cargo: { RUST }", &["built"]);
        std::fs::remove_file(project.root.join("Cargo.lock")).unwrap();
        project
            .write(
                "../top/Cargo.toml",
                "[workspace]\nmembers = ['../project']\nresolver = '2'",
            )
            .write("../VERSION", "7");
        project
            .write("../.hidden/Cargo.toml", MANIFEST.replace("tool", "hidden"))
            .write("../.hidden/src/lib.rs", "");
        project.write(
            "Cargo.toml",
            format!(
                "{MANIFEST}workspace = '../top'\n[dependencies]\nhidden = {{ path = '../.hidden' }}"
            ),
        );
        let version = r#"include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../VERSION"))"#;
        project.write(
            "src/main.rs",
            format!(
                r#"fn main() {{ println!("{{}} {{}}", {version}, env!("CARGO_MANIFEST_DIR")) }}"#
            ),
        );
        assert_eq!(
            project.run(&[]).exits(0).hash("built", "x86_64"),
            sha256("7 <root>\n")
        );
        assert_eq!(project.files("../top"), ["Cargo.toml"]);
        project
            .write("src/main.rs", "broken")
            .run(&[])
            .exits(2)
            .says("cargo generate-lockfile");
    }

    #[test]
    fn a_missing_standard_library_or_toolchain_is_a_dependency_with_its_fix() {
        let mut project = with_rustup("cargo: { toolchain: plain }");
        let add = "rustup target add --toolchain plain s390x-unknown-linux-gnu";
        let ran = project.run(&[]).exits(2).says(add);
        assert_eq!(ran.by_name(), ["error dependency s390x-unknown-linux-gnu"]);
        assert_eq!(ran.results("sorted"), "pass not-run");
        project
            .samebits(&["doctor"])
            .exits(1)
            .says(add)
            .says("MISSING");
        project
            .run(&["--install"])
            .exits(2)
            .says("rustup could not install it")
            .says("toolchain: debian");

        project.edit("samebits.yaml", "plain", "1.70");
        assert_eq!(
            project.run(&[]).exits(2).says("pass --install").by_name(),
            ["error dependency rustc"]
        );
        project.edit("samebits.yaml", "1.70", "plain");

        // With no server to fetch from, a script does that part of rustup's work.
        let (rustup, library) = (which::which("rustup").unwrap(), project.outside("s390x"));
        let path = project.hide(&["x86_64-linux-gnu-g++", "s390x-linux-gnu-g++"]);
        let place = "$RUSTUP_HOME/toolchains/plain/lib/rustlib/$5";
        let script = format!(
            "[ \"rustup $*\" != '{add}' ] || exec mv {library:?} \"{place}\"\nexec {rustup:?} \"$@\""
        );
        let _ = std::fs::remove_file(path.join("rustup"));
        project.write_script("../path/rustup", &script);
        assert_eq!(
            project.run(&["--install"]).exits(0).results("sorted"),
            "pass pass"
        );
    }

    #[test]
    fn an_archive_runs_where_there_is_no_rust() {
        let mut project =
            Project::with_crate("[s390x]", "cargo: { toolchain: ../rust }", &["native"]);
        symlink(toolchain(), project.outside("rust")).unwrap();
        project
            .samebits(&["build", "--archive", "../archives"])
            .exits(0);
        std::fs::remove_file(project.outside("rust")).unwrap();
        project.hide(&["rust", "cargo"]);
        let ran = project
            .run(&["--archive", "../archives"])
            .exits(0)
            .says("rustc 1.");
        assert_eq!(ran.hash("native", "s390x"), sha256([0, 0x11, 0x22, 0x33]));
        project
            .run(&[])
            .exits(2)
            .says("rust/bin/rustc` is not an executable file");
    }

    #[test]
    fn init_finds_a_workspaces_programs_and_inputs() {
        let project = Project::with_crate(NATIVE, "cargo: {}", &[]);
        std::fs::remove_file(project.root.join("samebits.yaml")).unwrap();
        let members = "[workspace]\nmembers = ['.', 'xtask']\ndefault-members = ['.', 'xtask']\n[features]\nlsp = []
[[bin]]\nname = 'server'\npath = 'src/server.rs'\nrequired-features = ['lsp']";
        project
            .write("Cargo.toml", format!("{MANIFEST}{members}"))
            .write("Makefile", "all:\n\tcargo build\n");
        project
            .write("xtask/Cargo.toml", MANIFEST.replace("tool", "xtask"))
            .write("xtask/src/main.rs", "broken");
        project
            .write("src/main.rs", "fn main() {}")
            .write("src/server.rs", "broken");
        project
            .write("tests/a/one.hdl", "")
            .write("tests/a/one.expect", "")
            .write("tests/all.rs", "");
        std::fs::remove_file(project.root.join("Cargo.lock")).unwrap();
        let before = project.files("").len();
        project
            .samebits(&["init"])
            .exits(0)
            .says("in comments: server")
            .says("tests/**/*.hdl is a guess");
        assert_eq!(project.files("").len(), before + 1);
        project.edit(
            "samebits.yaml",
            "# toolchain: debian",
            &format!("toolchain: {}", toolchain().display()),
        );
        assert_eq!(
            project
                .run(&[])
                .exits(0)
                .results("compile::tests/a/one.hdl"),
            "pass pass pass"
        );

        project
            .write("Cross.toml", "")
            .samebits(&["init", "--force"])
            .exits(0);
        assert!(project.read("samebits.yaml").contains("  cross:\n"));
        project
            .write("Cargo.toml", "[package")
            .samebits(&["init", "--force"])
            .exits(2)
            .says("cannot read Cargo.toml");
    }
}
