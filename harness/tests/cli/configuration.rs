//! A wrong configuration gets its file, its line and a way out.

use crate::support::{NATIVE, Project, REPOSITORY};

const GOOD: &str = "version: 1
targets: [x86_64]
tools:
  cat: /usr/bin/cat
corpus: [in/*.txt]
pipelines:
  p: \"cat {input}\"
";

fn project(text: impl AsRef<[u8]>) -> Project {
    let project = Project::empty();
    project.write("in/a.txt", "a").write("samebits.yaml", text);
    project
}

#[test]
fn each_mistake_is_located_and_explained() {
    let pipeline = "  p: \"cat {input}\"\n";
    for (old, new, line, advice) in [
        ("version: 1", "version: 2", 1, "upgrade samebits"),
        ("version: 1\n", "", 1, "version: 1"),
        ("[x86_64]", "[x86_64, s390]", 2, "did you mean `s390x`?"),
        ("[x86_64]", "[x86_64, amd64]", 2, "listed twice"),
        ("[x86_64]", "[]", 2, "there are no targets"),
        ("[x86_64]", "x86_64", 2, "write a list"),
        (
            "[x86_64]",
            "\n  - { name: a, from: s390x, flag: [] }",
            3,
            "did you mean `flags`?",
        ),
        (
            "[x86_64]",
            "\n  - name: a\n    from: z80",
            4,
            "unknown target `z80`",
        ),
        (
            "[x86_64]",
            "[{ name: ../a, from: s390x }]",
            2,
            "cannot name a target",
        ),
        (
            "[x86_64]",
            "[{ name: s390x, sysroot: nowhere }]",
            2,
            "no folder `nowhere`",
        ),
        (
            "/usr/bin/cat",
            "\"{biuld}/cat\"",
            4,
            "did you mean `{build}`?",
        ),
        ("/usr/bin/cat", "\"{build}/cat\"", 4, "nothing is built"),
        ("/usr/bin/cat", "{sysroot}/cat", 4, "put quotes around"),
        ("  cat:", "\tcat:", 4, "spaces, not tabs"),
        ("version: 1", "version:\u{a0}1", 1, "special space (U+00A0)"),
        ("version: 1", "version: '1'", 1, "has to be a number"),
        (pipeline, "  p:\n", 7, "has no value"),
        ("in/*.txt", "inn/*.txt", 5, "did you mean `in`"),
        ("in/*.txt", "in", 5, "write `in/*`"),
        ("in/*.txt", "\"in/[a\"", 5, "patterns use"),
        ("pipelines", "pipeline", 6, "did you mean `pipelines`?"),
        ("{input}", "{inptu}", 7, "did you mean `{input}`?"),
        (pipeline, "  p: cat\n  p: cat\n", 8, "appears twice"),
        (pipeline, "  p: { corpus: [in/*] }\n", 7, "`run` is missing"),
        (pipeline, "  é::b: cat\n", 7, "cannot name a pipeline"),
        (
            pipeline,
            "  p: cat\nallow: [op-ordre]\n",
            8,
            "did you mean `op-order`?",
        ),
        (pipeline, "  p: cat\nallow: [emulator]\n", 8, "never passes"),
        (
            pipeline,
            "  p: cat\nmask: [{ pattern: '(', with: x }]\n",
            8,
            "not a regular expression",
        ),
        (
            pipeline,
            "  p: cat\npackages: ['-o x']\n",
            8,
            "name=version",
        ),
        (pipeline, "  p: cat\ntimeout: 0\n", 8, "above zero"),
        (
            pipeline,
            "  p: cat\nbuild: { cmake: { source: in } }\n",
            8,
            "no CMakeLists.txt",
        ),
        (pipeline, "  p: cat\nbuild: {}\n", 8, "exactly one builder"),
        (
            pipeline,
            "  p: cat\nsuites: { t: { path: in } }\n",
            8,
            "has no tests",
        ),
    ] {
        let project = project(GOOD.replacen(old, new, 1));
        let ran = project
            .run(&["--out", "out"])
            .exits(2)
            .says(&format!("samebits.yaml:{line}:"))
            .says(advice);
        assert_eq!(ran.json()["verdict"], "incomplete");
        assert!(!project.root.join("out").exists(), "{new}");
    }
}

#[test]
fn files_that_are_no_configuration_are_refused() {
    let utf16: Vec<u8> = GOOD.encode_utf16().flat_map(u16::to_le_bytes).collect();
    project(utf16)
        .samebits(&["list"])
        .exits(2)
        .says("save it as UTF-8");
    for text in ["", "# nothing\n", "[1, 2]", "\"", &"[".repeat(100_000)] {
        project(text)
            .samebits(&["list"])
            .exits(2)
            .says("samebits.yaml");
    }
    Project::empty()
        .samebits(&["list"])
        .exits(2)
        .says("-c FILE");
}

#[test]
fn a_configuration_is_found_from_below_and_read_as_editors_save_it() {
    let project = Project::empty();
    project.write("in/a.txt", "a").write(
        "samebits.yml",
        format!("\u{feff}{}", GOOD.trim_end().replace('\n', "\r\n")),
    );
    let output = project
        .command(&["list"])
        .current_dir(project.root.join("in"))
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "p::in/a.txt\n");
}

#[test]
fn an_unknown_target_on_the_command_line_gets_a_suggestion() {
    Project::with_tool(NATIVE, "pipelines: { p: tool echo }")
        .run(&["--target", "x86_46"])
        .exits(2)
        .says("did you mean `x86_64`?");
}

#[test]
fn the_manuals_example_is_a_valid_configuration() {
    let manual = include_str!("../../../docs/configuration.md");
    let project = project(
        manual
            .split("```")
            .nth(1)
            .unwrap()
            .trim_start_matches("yaml"),
    );
    std::os::unix::fs::symlink(
        format!("{REPOSITORY}/compiler"),
        project.root.join("compiler"),
    )
    .unwrap();
    project
        .samebits(&["list"])
        .exits(0)
        .says("tile::compiler/kernels/filter/fir.mlir")
        .says("unit::emit/computes.test");
}
