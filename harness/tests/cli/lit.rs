//! Real lit suites: read by their own lit, with the results that it would give.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use crate::support::{NATIVE, Project, Ran, THREE, sha256};

pub const LIT_19: &str = "/usr/lib/llvm-19/build/utils/lit/lit.py";
const LLVM_22: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/llvm-22/usr/lib/llvm-22");
const LITS: [&str; 4] = [
    "/usr/lib/llvm-16/build/utils/lit/lit.py",
    LIT_19,
    concat!(
        env!("CARGO_TARGET_TMPDIR"),
        "/llvm-22/usr/lib/llvm-22/bin/lit"
    ),
    concat!(env!("CARGO_TARGET_TMPDIR"), "/newest-lit/bin/lit"),
];

const SITE: &str = r#"import lit.llvm
config.target_triple = "TRIPLE"
config.llvm_tools_dir = "/usr/lib/llvm-19/bin"
config.build = "BUILD_DIR"
lit.llvm.initialize(lit_config, config)
lit_config.load_config(config, "SOURCE/test/lit.cfg.py")"#;
const CONFIGURATION: &str = r#"import os, lit.formats
from lit.llvm import llvm_config
config.name, config.suffixes, config.excludes = "T", [".test"], ["Inputs"]
config.test_format = lit.formats.ShTest()
config.test_source_root, config.test_exec_root = os.path.dirname(__file__), config.build + "/test"
llvm_config.use_default_substitutions()
llvm_config.with_environment("PATH", config.llvm_tools_dir, append_path=True)
llvm_config.add_tool_substitutions(["tool"], [config.build])
"#;

/// A project whose build writes a site configuration. `rest` goes into the suite's mapping.
fn project(targets: &str, rest: &str, tests: &[(&str, &str)]) -> Project {
    let project = Project::with_tool(
        targets,
        &format!("suites: {{ t: {{ lit: '{{build}}/test', {rest} }} }}"),
    );
    let build = r#""$CC" tool.c -o "$BUILD_DIR/tool"; cp "$BUILD_DIR"/{tool,other}; mkdir -p "$BUILD_DIR/test"
echo made >"$BUILD_DIR/test/made.txt"
sed "s|TRIPLE|$(uname -m)-pc-linux-gnu|; s|BUILD_DIR|$BUILD_DIR|; s|SOURCE|$PWD|" site.py >"$BUILD_DIR/test/lit.site.cfg.py""#;
    project
        .write("build.sh", build)
        .write("site.py", SITE)
        .write("test/lit.cfg.py", CONFIGURATION);
    project.edit(
        "samebits.yaml",
        r#"'"$CC" -Wall -Werror tool.c -o "$BUILD_DIR/tool"'"#,
        "bash build.sh",
    );
    for (name, text) in tests {
        project.write(&format!("test/{name}"), format!("{text}\n"));
    }
    project
}

/// What `lit` itself makes of `suite`: each test's result, in samebits's words.
pub fn results_of(lit: &str, suite: &Path, args: &[String]) -> BTreeMap<String, String> {
    let results = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new(lit);
    if lit.ends_with(".py") {
        command = Command::new("/usr/bin/python3");
        command.arg(lit);
    }
    if lit.starts_with(LLVM_22) {
        command.env("PYTHONPATH", format!("{LLVM_22}/utils/lit"));
    }
    command.arg(suite).args(args).arg("-o").arg(results.path());
    let ran = Ran::from(
        command
            .env("PYTHONDONTWRITEBYTECODE", "1")
            .output()
            .expect("scripts/test installs each lit"),
    );
    let report: serde_json::Value =
        serde_json::from_reader(results).unwrap_or_else(|_| panic!("{ran}"));
    let entry = |test: &serde_json::Value| {
        let name = test["name"]
            .as_str()
            .unwrap()
            .split_once(" :: ")
            .unwrap()
            .1
            .to_owned();
        (
            name,
            test["code"]
                .as_str()
                .unwrap()
                .to_lowercase()
                .replace("unresolved", "error"),
        )
    };
    report["tests"]
        .as_array()
        .unwrap()
        .iter()
        .map(entry)
        .collect()
}

pub fn results_on(ran: &Ran, target: &str) -> BTreeMap<String, String> {
    let entry = |case: &serde_json::Value| {
        let name = case["id"].as_str().unwrap().split_once("::").unwrap().1;
        (
            name.to_owned(),
            case["targets"][target]["result"]
                .as_str()
                .unwrap()
                .to_owned(),
        )
    };
    ran.json()["cases"]
        .as_array()
        .unwrap()
        .iter()
        .map(entry)
        .collect()
}

#[test]
fn four_versions_of_lit_and_their_internal_shells_are_matched_test_for_test() {
    let tests = [
        (
            "define.test",
            "DEFINE: %{say} = tool echo %{word}\nRUN: true\nREDEFINE: %{word} = b\nRUN: %{say} | grep b",
        ),
        (
            "if.test",
            "RUN: tool echo %if system-linux %{ yes %} %else %{ no %} | FileCheck %s\nCHECK: {{^}}yes",
        ),
        ("wrong.test", "RUN: tool echo a | FileCheck %s\nCHECK: b"),
        ("expected.test", "XFAIL: *\nRUN: tool exit 1"),
        ("requires.test", "REQUIRES: absent\nRUN: tool exit 1"),
        ("empty.test", "nothing"),
        ("off/lit.local.cfg", "config.unsupported = True"),
        ("off/a.test", "RUN: tool exit 1"),
        (
            "local/lit.local.cfg",
            "config.suffixes = ['.x']\nconfig.pipefail = False\nconfig.environment['A'] = 'a b'",
        ),
        (
            "local/a.x",
            "RUN: tool exit 1 | sh -c 'test \"$A\" = \"a b\"'",
        ),
        ("pipefail.test", "RUN: tool exit 1 | cat"),
        (
            "literal.test",
            "RUN: tool echo $HOME `id` {a,b} ~ # (x) | count 6\nRUN: tool echo $HOME | grep -F '$HOME'",
        ),
        (
            "escapes.test",
            r#"RUN: tool echo "a\$b" "c\"d" e\ f > %t; grep -F 'a\$b' %t && grep -Fx 'c"d' %t && count 3 < %t"#,
        ),
        (
            "glob.test",
            "RUN: rm -rf %t && mkdir %t && cd %t && touch a.o b.o\nRUN: tool echo *.o '*.o' *.c | count 4",
        ),
        (
            "to-2.test",
            "RUN: mkdir -p %t && cd %t && tool echo a >&2\nRUN: grep a 2",
        ),
        (
            "merged.test",
            "RUN: not tool reject x 2>&1 >/dev/null | grep error\nRUN: tool both &> %t; count 4 < %t",
        ),
        (
            "not.test",
            "RUN: not not tool exit 0\nRUN: ! tool exit 1\nRUN: env A=1 not env -u A tool exit 3",
        ),
        ("not-crash.test", "RUN: not --crash tool crash"),
        ("not-passes.test", "RUN: not tool crash"),
        (
            "diff.test",
            "RUN: tool echo a > %t; tool echo b > %t.b\nRUN: not diff %t %t.b | FileCheck %s\nCHECK: *** 1",
        ),
        (
            "export.test",
            "RUN: export B=1\nRUN: pushd %S\nRUN: popd\nRUN: sh -c 'test $B = 1' && tool exit 0",
        ),
        (
            "no-path.test",
            "RUN: env PATH=/nowhere tool echo a | grep a\nRUN: /usr/bin/env -i tool exit 0",
        ),
        ("in-place.test", "RUN: tool cat made.txt | grep made"),
        (
            "handed.test",
            "RUN: sh -c 'test -x \"$0\" && \"$0\" echo a' tool | grep a",
        ),
    ];
    let project = project(NATIVE, "with: LIT", &tests);
    project.write(
        "test/lit.cfg.py",
        format!("{CONFIGURATION}config.substitutions.append(('%{{word}}', 'a'))"),
    );
    let template = project.read("samebits.yaml");
    for lit in LITS {
        project.write("samebits.yaml", template.replace("LIT", lit));
        let ran = project.run(&[]).exits(2);
        let suite = project.cached("builds", "x86_64").join("build/test");
        assert_eq!(
            results_on(&ran, "x86_64"),
            results_of(lit, &suite, &[]),
            "{lit}: {ran}"
        );
        for passing in [
            "define", "literal", "glob", "to-2", "merged", "not.", "diff", "in-place", "handed",
        ] {
            assert_eq!(
                ran.results(&format!("t::{passing}")),
                "pass",
                "{passing} with {lit}: {ran}"
            );
            assert!(
                ran.case(&format!("t::{passing}"))["not_compared"].is_null(),
                "{passing}"
            );
        }
        // Some versions' `not` takes a crash for a failure, and it is reported all the same.
        assert_eq!(ran.findings("t::not-passes"), ["crash x86_64"]);
    }
    assert!(
        project
            .files("test")
            .iter()
            .all(|file| !file.contains("Output") && !file.ends_with(".pyc"))
    );
}

#[test]
fn debians_lit_22_is_found_and_works_for_cmake_where_it_was_unpacked() {
    let project = Project::with_tool(NATIVE, "");
    let config = format!(
        "version: 1
targets: {NATIVE}
llvm: {{ prefix: '{LLVM_22}' }}
build: {{ cmake: {{ source: . }} }}
tools: {{ tool: '{{build}}/tool' }}
requires: [{{ program: lit, version: '>=22, <23' }}]
suites: {{ t: {{ lit: test }} }}"
    );
    let cmake = "cmake_minimum_required(VERSION 3.20)
project(t C)
add_executable(tool tool.c)
execute_process(COMMAND ${LLVM_EXTERNAL_LIT} --version COMMAND_ERROR_IS_FATAL ANY)";
    let suite = "import lit.formats
config.suffixes, config.test_format = ['.test'], lit.formats.ShTest()
config.substitutions.append(('%lit', lit.__version__.split('.')[0]))";
    project
        .write("samebits.yaml", config)
        .write("CMakeLists.txt", cmake)
        .write("test/lit.cfg.py", suite)
        .write("test/a.test", "RUN: tool echo %lit | grep -x 22\n");
    assert_eq!(project.run(&[]).exits(0).results("t::a"), "pass");
}

mod needs_cross {
    use super::*;

    #[test]
    fn each_target_has_its_own_tools_triple_and_tests() {
        let asks = "import subprocess
config.test_format = lit.formats.ShTest(True)
if subprocess.run([config.build + '/tool', 'if-big', 'exit', '1']).returncode: config.available_features.add('big')
if config.target_triple.startswith('s390x'): config.excludes.append('little.test')
config.environment['TOOL'] = config.build + '/tool'
config.substitutions.append(('%mode', lit_config.params['mode']))";
        let tests = [
            (
                "differs.test",
                "RUN: tool word | FileCheck %s\nCHECK: width",
            ),
            (
                "triple.test",
                "XFAIL: target=s390x{{.*}}\nRUN: tool if-big exit 1",
            ),
            ("asked.test", "REQUIRES: big, extra\nRUN: tool %mode a"),
            ("little.test", "RUN: tool echo a"),
            (
                "bash.test",
                "RUN: for i in 1; do echo $(\"$TOOL\" echo $i) >/dev/null; done",
            ),
            ("temporary.test", "RUN: tool binary %t"),
            ("toolless.test", "RUN: true"),
            ("slow/a.test", "RUN: tool hang"),
        ];
        let project = project(
            THREE,
            "features: [extra], params: { mode: echo }, exclude: [slow]",
            &tests,
        );
        project.write("test/lit.cfg.py", format!("{CONFIGURATION}{asks}"));
        project.edit("samebits.yaml", "lit: ", &format!("with: {LIT_19}, lit: "));
        let ran = project.run(&[]).exits(1);
        assert_eq!(ran.findings("t::differs"), ["byte-order s390x"]);
        assert_eq!(ran.results("t::triple"), "pass pass xfail");
        assert_eq!(ran.results("t::asked"), "unsupported unsupported pass");
        assert_eq!(ran.results("t::little"), "pass pass unsupported");
        assert_eq!(
            ran.named("absent")["cases"],
            serde_json::json!(["t::little.test"])
        );
        assert_eq!(ran.hash("t::bash", "s390x"), sha256("1\n"));
        assert!(ran.findings("t::temporary").is_empty(), "{ran}");
        assert_eq!(ran.case("t::toolless")["not_compared"], true);
        assert_eq!(
            project
                .samebits(&["list"])
                .exits(0)
                .stdout
                .lines()
                .collect::<Vec<_>>(),
            ran.ids()
        );

        // In pieces, from archives, and in another checkout with another cache.
        project
            .samebits(&["build", "--archive", "../archives"])
            .exits(0);
        let moved = Project::empty();
        std::fs::rename(&project.root, &moved.root).unwrap();
        std::fs::remove_dir_all(project.outside("cache")).unwrap();
        let archives = project.outside("archives").display().to_string();
        let pieces = [
            ("x86_64,aarch64", "1/2"),
            ("x86_64,aarch64", "2/2"),
            ("s390x", "1/1"),
        ];
        for (number, (targets, shard)) in pieces.into_iter().enumerate() {
            moved.run(&[
                "--archive",
                &archives,
                "--target",
                targets,
                "--shard",
                shard,
                "--out",
                &format!("../{number}"),
            ]);
        }
        let merged = moved
            .samebits(&["merge", "../0", "../1", "../2", "--out", "../all", "--json"])
            .exits(1);
        assert_eq!(merged.ids(), ran.ids());
        for id in ran.ids() {
            assert_eq!(
                (merged.results(&id), merged.findings(&id)),
                (ran.results(&id), ran.findings(&id)),
                "{id}"
            );
        }
    }

    #[test]
    fn what_cannot_be_tested_is_named_with_the_way_out() {
        let tests = [
            ("a.test", "RUN: tool echo a"),
            ("other.test", "RUN: not %other exit 0"),
            ("job.test", "RUN: a & b"),
        ];
        let project = project("[x86_64, s390x]", "", &tests);
        let configuration = format!(
            "{CONFIGURATION}config.substitutions.append(('%other', config.build + '/other'))"
        );
        project.write("test/lit.cfg.py", &configuration);
        let ran = project
            .run(&[])
            .exits(2)
            .says(r#"add `other: \"{build}/other\"`"#)
            .says("internal shell has no `&`");
        assert_eq!(
            [ran.results("t::a"), ran.results("t::other")],
            ["pass pass", "error error"]
        );
        project
            .run(&["no-such-test"])
            .exits(2)
            .says("no case's id contains `no-such-test`");

        project.write(
            "test/unit/lit.local.cfg",
            "import lit.formats\nconfig.test_format = lit.formats.ExecutableTest()",
        );
        project.write_script("test/unit/a.test", "touch ran");
        let ran = project.run(&["a.test"]).exits(0);
        assert_eq!(
            ran.named("lit format")["cases"],
            serde_json::json!(["t::unit/a.test"])
        );

        let judging = "import lit.formats\nclass Own(lit.formats.ShTest):\n  def execute(self, *_): pass\nconfig.test_format = Own()";
        project.write("test/unit/lit.local.cfg", judging);
        assert_eq!(
            project.run(&["a.test"]).exits(0).results("t::unit"),
            "unsupported unsupported"
        );

        let nested = "import lit.formats\nconfig.name, config.suffixes, config.test_format = 'T', ['.t'], lit.formats.ShTest()";
        for (folder, command) in [("one", "false"), ("two", "tool echo")] {
            project
                .write(&format!("test/{folder}/lit.cfg.py"), nested)
                .write(&format!("test/{folder}/b.t"), format!("RUN: {command}"));
        }
        project
            .write("test/inner.test", "RUN: not sh -c '%other exit 1'")
            .write("test/copy.test", "RUN: cp tool %t\nRUN: not %t exit 1");
        let ran = project
            .run(&["b.t", "inner", "copy"])
            .exits(2)
            .says("is a copy of a tool");
        let results =
            ["one/b.t", "two/b.t", "inner", "copy"].map(|test| ran.results(&format!("t::{test}")));
        assert_eq!(
            results,
            ["fail fail", "pass pass", "error error", "error error"]
        );

        project.write(
            "test/lit.cfg.py",
            format!("{configuration}\nconfig.no_such_setting"),
        );
        let ran = project.run(&[]).exits(2).says("no_such_setting");
        assert_eq!(ran.run_findings(), ["configuration x86_64,s390x"]);
        project.samebits(&["list"]).exits(2).says("no_such_setting");
        for (old, new, message) in [
            (
                "{build}/test",
                "{build}/tests",
                "there is no folder {build}/tests",
            ),
            (
                "lit: '{build}/tests'",
                "with: no-lit, lit: '{build}/test'",
                "its lit, no-lit, does not exist",
            ),
            ("with: no-lit", "path: test", "remove `path:`"),
        ] {
            project.edit("samebits.yaml", old, new);
            project.run(&[]).exits(2).says(message);
        }
    }
}
