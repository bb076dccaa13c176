//! `samebits scan`: which files it reads, its formats, `--since`, and the pre-commit hook.
//! What the rules find is tested beside them.

mod fixing;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Project, REPOSITORY, Ran};

pub const HAZARD: &str = "void f(OpBuilder &b) {\n  g(b.create<MulOp>(), b.create<AddOp>());\n}\n";
const LOOP: &str = "#include \"my/State.h\"\nvoid f(State &state, OpBuilder &b) {\n  for (Value v : state.all)\n    b.create<AOp>(v);\n}\n";

fn scan(project: &Project, args: &[&str]) -> Ran {
    project.samebits(&[&["scan", "--json"], args].concat())
}

/// As `file:line`.
fn sites(ran: &Ran) -> Vec<String> {
    let sites = ran.json()["sites"].as_array().unwrap().clone();
    sites
        .iter()
        .map(|site| format!("{}:{}", site["file"].as_str().unwrap(), site["line"]))
        .collect()
}

fn with_state(container: &str) -> Project {
    let project = Project::empty();
    project.write("lib/Lower.cpp", LOOP).write(
        "include/my/State.h",
        format!("struct State {{ {container}<Value> all; }};\n"),
    );
    project
}

#[test]
fn a_site_is_shown_with_its_source_and_in_each_format() {
    let project = with_state("DenseSet");
    project.write(
        "lib/Names.cpp",
        "void h(llvm::StringSet<> &names) { for (auto &name : names) os << name; }",
    );
    project
        .samebits(&["scan", "--sarif", "../scan.sarif"])
        .exits(1)
        .says("likely[address-order]: `state.all`, a DenseSet keyed by `Value` (declared at include/my/State.h:1)")
        .says("3 |   for (Value v : state.all)")
        .says("Scanned 3 files with 7 lines: 1 likely hazard, 1 that --fix can rewrite.")
        .never_says("Names.cpp");

    let document = scan(&project, &[]).exits(1).json();
    let site = &document["sites"][0];
    assert_eq!(
        [&document["schema"], &document["files"], &document["unread"]],
        [&json!(1), &json!(3), &json!([])]
    );
    let fields = ["rule", "level", "file", "line", "end_line", "fixable"].map(|field| &site[field]);
    assert_eq!(
        json!(fields),
        json!(["address-order", "likely", "lib/Lower.cpp", 3, 3, true])
    );
    assert_eq!(
        sites(&scan(&project, &["--all", "lib/Names.cpp"]).exits(0)),
        ["lib/Names.cpp:1"]
    );

    let sarif: Value = serde_json::from_str(&project.read("../scan.sarif")).unwrap();
    let result = &sarif["runs"][0]["results"][0];
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(
        [&result["ruleId"], &result["message"]["text"]],
        [&site["rule"], &site["message"]]
    );
    assert_eq!(
        json!([
            place["artifactLocation"]["uri"],
            place["region"]["startLine"]
        ]),
        json!(["lib/Lower.cpp", 3])
    );
}

#[test]
fn a_named_file_is_resolved_against_its_whole_project_from_any_folder() {
    let project = with_state("DenseSet");
    project.write("lib/Other.cpp", HAZARD);
    assert_eq!(
        sites(&scan(&project, &["lib/Lower.cpp"])),
        ["lib/Lower.cpp:3"]
    );
    project.commit(".");
    let mut command = project.command(&["scan", "--json", "../../lib/Lower.cpp"]);
    let ran = Ran::from(
        command
            .current_dir(project.root.join("include/my"))
            .output()
            .unwrap(),
    );
    assert_eq!(sites(&ran), ["../../lib/Lower.cpp:3"]);
    project
        .samebits(&["scan", "absent"])
        .exits(2)
        .says("cannot scan absent");
}

#[test]
fn ignored_and_vendored_code_is_scanned_only_when_named() {
    let project = Project::empty();
    let skipped = [
        "generated",
        "listed",
        "out",
        "llvm/mlir/lib",
        "third/llvm-project",
        "third/module",
    ];
    for folder in skipped {
        project.write(&format!("{folder}/a.cpp"), HAZARD);
    }
    project
        .write(".gitignore", "generated/\r\n")
        .write(".samebitsignore", "/listed");
    project
        .write("out/CMakeCache.txt", "")
        .write("third/module/.git", "gitdir: elsewhere");
    project
        .write("llvm/llvm/CMakeLists.txt", "")
        .write("llvm/mlir/CMakeLists.txt", "");
    project.write("mlir/lib/a.cpp", HAZARD);
    symlink(".", project.root.join("circle")).unwrap();
    assert_eq!(sites(&scan(&project, &[])), ["mlir/lib/a.cpp:2"]);
    project
        .samebits(&["scan"])
        .says("skipped llvm, a copy of LLVM")
        .says("skipped out, a build folder");
    for folder in skipped {
        assert_eq!(
            sites(&scan(&project, &[folder])),
            [format!("{folder}/a.cpp:2")]
        );
    }
}

#[test]
fn every_saved_form_is_read_and_what_cannot_be_is_counted() {
    let project = Project::empty();
    let utf16: Vec<u8> = format!("\u{feff}{HAZARD}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let latin1 = [HAZARD.as_bytes(), b"// caf\xe9\n"].concat();
    project
        .write("utf16.cpp", &utf16)
        .write("latin1.cpp", &latin1)
        .write("cr.cpp", HAZARD.replace('\n', "\r"));
    project.write(
        "windows.cpp",
        format!("\u{feff}{}", HAZARD.replace('\n', "\r\n")),
    );
    project
        .write("binary.cpp", b"\x7fELF\0\0")
        .write("huge.cpp", vec![b' '; 9 << 20]);
    let ran = scan(&project, &[]).exits(1);
    assert_eq!(
        sites(&ran),
        ["cr.cpp:2", "latin1.cpp:2", "utf16.cpp:2", "windows.cpp:2"]
    );
    assert_eq!(ran.json()["unread"], json!(["binary.cpp", "huge.cpp"]));
    project
        .samebits(&["scan", "huge.cpp"])
        .exits(2)
        .says("huge.cpp was not scanned: it is over 8 MiB");

    project
        .samebits(&["scan", "--fix"])
        .exits(1)
        .says("Fixed 1 hazard in 1 file")
        .says("latin1.cpp is not UTF-8");
    let fixed = "\u{feff}void f(OpBuilder &b) {\r\n  auto mul = b.create<MulOp>();\r\n  auto add = b.create<AddOp>();\r\n  g(mul, add);\r\n}\r\n";
    assert_eq!(project.read("windows.cpp"), fixed);
    assert_eq!(fs::read(project.root.join("latin1.cpp")).unwrap(), latin1);
}

#[test]
fn source_text_gives_no_command_to_a_terminal_or_a_runner() {
    let project = Project::empty();
    project.write(
        "a,b\n::error::.cpp",
        HAZARD.replace("g(", "g(\"\u{1b}[2J ##[error]\",\n::error::x, "),
    );
    let mut command = project.command(&["scan", "--annotate"]);
    let ran = Ran::from(command.env("CLICOLOR_FORCE", "1").output().unwrap()).exits(1);
    assert!(
        !ran.stdout.lines().any(|line| line.starts_with("::")),
        "{}",
        ran.stdout
    );
    ran.never_says("\u{1b}[2J").never_says("##[");
}

#[test]
fn since_lists_only_what_a_change_adds_wherever_that_shows() {
    let project = with_state("SetVector");
    project.write("lib/Old.cpp", HAZARD);
    project
        .samebits(&["scan", "--since", "HEAD"])
        .exits(2)
        .says("needs a git repository");
    let fork = project.commit(".");
    // The base goes on, and fixes the old hazard. That must not make it this branch's.
    project.write("lib/Old.cpp", "").commit(".");
    project.git(&["checkout", "-q", "-b", "work", &fork]);
    project.git(&["mv", "lib/Old.cpp", "lib/Moved.cpp"]);
    project.commit(".");
    project
        .samebits(&["scan", "--since", "main"])
        .exits(0)
        .says("1 from before the change");

    project.edit("include/my/State.h", "SetVector", "DenseSet");
    project.write("lib/New.cpp", HAZARD.replace("void f", "void copy"));
    assert_eq!(
        sites(&scan(&project, &["--since", "main"]).exits(1)),
        ["lib/Lower.cpp:3", "lib/New.cpp:2"]
    );
    project
        .samebits(&["scan", "--since", "mian"])
        .exits(2)
        .says("`mian` is no commit");
}

#[test]
fn init_ends_with_what_the_scan_found() {
    let project = Project::empty();
    project
        .write(
            "CMakeLists.txt",
            "project(p CXX)\nadd_executable(tool a.cpp)\n",
        )
        .write("a.cpp", HAZARD);
    let ran = project.samebits(&["init"]).exits(0);
    assert!(
        ran.stderr
            .trim_end()
            .ends_with("found 1 likely order hazard; `samebits scan` shows them"),
        "{}",
        ran.stderr
    );
}

#[test]
fn the_pre_commit_hook_stops_a_commit_that_adds_a_hazard() {
    let project = Project::empty();
    let hooks = fs::read(Path::new(REPOSITORY).join(".pre-commit-hooks.yaml")).unwrap();
    project
        .write("../hooks/.pre-commit-hooks.yaml", hooks)
        .commit("../hooks");
    let installed = Path::new(env!("CARGO_BIN_EXE_samebits")).parent().unwrap();
    let try_hook = || {
        project.git(&["add", "."]);
        let mut command = Command::new("pre-commit");
        command
            .args(["try-repo", "../hooks", "samebits-scan-installed"])
            .current_dir(&project.root);
        command
            .env("PATH", format!("{}:/usr/bin", installed.display()))
            .env("PRE_COMMIT_HOME", project.outside("pre-commit"));
        Ran::from(command.output().unwrap())
    };
    // Before the first commit there is no HEAD.
    project.write("a.cpp", HAZARD).git(&["init", "-q"]);
    try_hook().exits(1).says("a.cpp:2");
    project.commit(".");
    project.write("a.cpp", format!("// A comment.\n{HAZARD}"));
    try_hook().exits(0).says("Passed");
}
