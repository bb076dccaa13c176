//! What a tool does before it touches its arguments is done once for many warm steps, but only where
//! that cannot show.

mod needs_cross {
    use std::collections::BTreeSet;
    use std::fs;

    use crate::support::Project;

    /// Each tool is built with its macro, and `fixtures/beginning.c` has what it begins with.
    const TOOLS: [&str; 8] = [
        "COMPUTES",
        "READS_ARGUMENTS",
        "READS_INPUT",
        "HANDLES_SIGNAL",
        "MAPS",
        "READS_CLOCK",
        "CLEARS_VARIABLES",
        "PRINTS",
    ];

    #[test]
    fn a_tool_is_parked_late_only_if_it_has_just_computed() {
        let project = Project::empty();
        project.write("tool.c", include_str!("fixtures/beginning.c"));
        for file in 0..8 {
            project.write(&format!("in/{file}"), format!("{file}\n"));
        }
        let log = project.outside("log");
        let tools = TOOLS
            .map(|tool| format!("{tool}: '{{build}}/{tool}'"))
            .join(", ");
        let commands = TOOLS
            .map(|tool| format!("{tool} a <{{input}}; {tool} b cd <{{input}}"))
            .join("; ");
        let names = TOOLS.join(" ");
        project.write(
            "samebits.yaml",
            format!(
                r#"version: 1
targets: [x86_64, s390x]
build: {{ script: 'for tool in {names}; do "$CC" -D$tool tool.c -o "$BUILD_DIR/$tool"; done', inputs: [tool.c] }}
tools: {{ {tools} }}
env: {{ LOG: {log:?} }}
ignore: [log]
corpus: [in/*]
pipelines: {{ p: '{commands}' }}
"#
            ),
        );
        let ran = project
            .run(&["--repeat", "1"])
            .exits(0)
            .says(" of 16 warm results");
        let ran = ran.never_says("Cold").never_says("warm launcher");

        let log = fs::read_to_string(log).unwrap();
        let lines_of =
            |tool: &str| Vec::from_iter(log.lines().filter_map(|line| line.strip_prefix(tool)));
        let clock_readings = lines_of("READS_CLOCK ");
        assert_eq!(
            BTreeSet::from_iter(&clock_readings).len(),
            clock_readings.len()
        );
        // Nothing but x86_64's counter of cycles can tell a late start, as reading it needs no system.
        let counters = lines_of("COMPUTES ");
        assert!(
            BTreeSet::from_iter(&counters).len() < counters.len(),
            "{counters:?}"
        );
        assert_eq!(
            ran.json(),
            project.run(&["--cold", "--repeat", "1", "--fresh"]).json()
        );
    }
}
