//! Standard error and ignored files, with a tool that is a script.

use crate::support::{Project, sha256};

const TWO: &str = "[x86_64, { name: other, from: x86_64, flags: [-O1] }]";

/// The tool runs `body`, in which `$1` is a file that differs between the targets.
fn project(body: &str, rest: &str) -> Project {
    let project = Project::empty();
    project.write_script("tool.sh", body);
    project.write("in/a.txt", "alpha\n");
    project.write("data/x86_64/value", "value 1\n");
    project.write("data/other/value", "value 2\n");
    let run = format!("tool {}/data/{{target}}/value", project.root.display());
    project.write(
        "samebits.yaml",
        format!(
            "version: 1\ntargets: {TWO}\ntools: {{ tool: tool.sh }}\ncorpus: [in/*]\n\
             pipelines:\n  p: {{ run: '{run}', files: [] }}\n{rest}\n"
        ),
    );
    project
}

#[test]
fn standard_error_is_compared_unless_it_is_ignored() {
    let project = project(
        r#"echo "reading $1, took $$ ms" >&2; echo "job $$" >&2; cat "$1" >&2; echo a"#,
        "",
    );
    let ran = project.run(&[]).exits(1);
    assert_eq!(ran.findings("p::"), ["value other"]);
    assert!(ran.detail("p::", "step").starts_with("the stderr of tool"));
    assert_eq!(ran.by_name(), ["warning configuration varying-stderr"]);
    assert_eq!(ran.hash("p::", "other"), sha256("a\n"));

    project.edit("samebits.yaml", "files: []", "files: [], stderr: ignore");
    assert!(project.run(&[]).exits(0).by_name().is_empty());
}

#[test]
fn varying_standard_error_does_not_stop_bless() {
    let project = project(r#"echo "job $$" >&2; echo a"#, "golden: golden");
    project.samebits(&["bless"]).exits(0);
    assert_eq!(project.read("golden/p/in/a.txt.golden"), "a\n");
}

#[test]
fn a_golden_that_pins_an_ignored_file_passes_until_it_is_blessed_without() {
    let body = r#"echo a; echo cache >a.pyc; cat "$1" >a.log"#;
    let project = project(body, "golden: golden\nignore: ['*.log', '!*.pyc']");
    project.samebits(&["bless"]).exits(0);
    let golden = "golden/p/in/a.txt.golden";
    assert!(project.read(golden).contains("#### file a.pyc"));

    project.edit("tool.sh", r#"; cat "$1" >a.log"#, "");
    project.edit("samebits.yaml", ", '!*.pyc'", "");
    let ran = project.run(&[]).exits(0);
    assert_eq!(ran.hash("p::", "other"), sha256(project.read(golden)));
    project.samebits(&["bless"]).exits(0);
    assert_eq!(project.read(golden), "a\n");
    project.run(&[]).exits(0);
}
