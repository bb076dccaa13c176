//! Steps that are more than one program and one argument: the files that they write or name inside
//! an argument, and the helpers that they start.

use std::process::Command;

use super::assert_lacks_only_a_source_line;
use crate::support::{NATIVE, Project, Ran};

/// Builds `fixtures/driver.c` as the tool `driver`, and as its unlisted `helper`.
fn with_driver(targets: &str, pipelines: &str) -> Project {
    let project = Project::empty();
    let script = r#"mkdir -p "$BUILD_DIR"/{bin,libexec}; for name in bin/driver libexec/helper; do "$CC" driver.c -o "$BUILD_DIR/$name"; done"#;
    let config = format!(
        "version: 1\ntargets: {targets}\nbuild: {{ script: '{script}', inputs: [driver.c] }}\n\
         tools: {{ driver: '{{build}}/bin/driver' }}\ncorpus: [in.txt]\npipelines:\n{pipelines}\n"
    );
    project
        .write("samebits.yaml", config)
        .write("driver.c", include_str!("../fixtures/driver.c"))
        .write("in.txt", "same\nvalue\nsame\n");
    project
}

#[test]
fn an_unstable_file_belongs_to_the_step_that_wrote_it() {
    let writer = "driver shell 'date +%N >stamp; echo same'";
    let project = with_driver(
        NATIVE,
        &format!(
            "  p: driver if-there stamp >/dev/null; {writer} | driver shell 'cat; echo stamp'"
        ),
    );
    assert_eq!(project.why(&["p::"]).exits(1).json()["step"], writer);

    project.edit("samebits.yaml", writer, "date +%N >stamp; driver same");
    let ran = project.why(&["p::"]).exits(1);
    assert!(ran.says("script's other commands").json()["step"].is_null());
}

mod needs_cross {
    use super::*;

    #[test]
    fn the_script_starts_each_helper_on_its_target() {
        let project = with_driver(
            "[x86_64, s390x]",
            "  beside: driver helper spawn value\n  named: driver shell './each.sh {build}/libexec/helper <{input}'",
        );
        project.write_script("each.sh", r#"while read -r mode; do "$1" "$mode"; done"#);
        for case in ["beside", "named"] {
            let answer = project.why(&[case, "--out", case]).exits(1).json();
            assert_lacks_only_a_source_line(&answer);
            if case == "named" {
                assert_eq!(answer["reduced"], "value\n");
            }
            let script = project.root.join(case).join("reproduce.sh");
            let ran = Ran::from(Command::new(script).output().unwrap());
            ran.exits(1).says("-value -12\n+value 244");
        }
    }
}
