//! A gate that holds still on what is wrong already: flaky cases, patterns under `known:`, and `accept`.

use std::fs;

use crate::ancestry::check;
use crate::support::Project;
use crate::support::scripted::{DIFFERS, SAME};

#[test]
fn a_flaky_case_gets_extra_runs_no_golden_and_does_not_move_the_gate() {
    let project = Project::scripted("golden: golden");
    // It varies on every `period`th run on x86_64, counted from when the test last set that.
    let [counter, period] =
        ["counter", "period"].map(|name| project.outside(name).display().to_string());
    let set_period = |runs: u32| {
        fs::write(&counter, "").unwrap();
        fs::write(&period, runs.to_string()).unwrap();
    };
    let script = format!(
        "[ $1 = other ] && n=1 || n=$(flock {counter} sh -c 'echo >>{counter}; wc -l <{counter}')
         echo width = $((n % $(cat {period}) == 0))"
    );
    project.change("Start", &[("flaky", &script), ("steady", SAME)]);
    set_period(1000);
    project.samebits(&["bless"]).exits(0);
    project.change("Bless it by luck", &[]);
    set_period(2);
    project.run(&[]).exits(1);

    project.change("Two runs would agree", &[]);
    set_period(7);
    let ran = project
        .run(&[])
        .exits(1)
        .says("1 case that the history knows as flaky");
    assert_eq!(ran.findings("p::in/flaky"), ["unstable x86_64"]);
    project.change("Even the extra runs agree", &[]);
    set_period(1000);
    project
        .run(&[])
        .exits(0)
        .says("1 flaky")
        .never_says("fixed");

    project.change("A pull request", &[]);
    set_period(2);
    let (conclusion, summary) = check(&project, "../flakes-again");
    assert!(
        conclusion == "success" && summary.contains("0 new, 1 existing"),
        "{summary}"
    );

    set_period(1000);
    let refusal = project
        .samebits(&["bless"])
        .exits(1)
        .says("1 unchanged, 1 refused");
    refusal
        .says("knows it as flaky")
        .says("--repeat 50, or after 4 more whole runs");
}

#[test]
fn accept_lists_the_last_runs_findings_and_keeps_the_comments() {
    let project = Project::scripted(
        "known: # Each has a ticket.\n  - { case: 'p::in/old-*', kind: value, reason: a pattern }\n# The end.",
    );
    let accept = |args: &[&str]| project.samebits(&[&["accept", "--reason"], args].concat());
    project.change(
        "Start",
        &[
            ("old-1", DIFFERS),
            ("old-2", SAME),
            ("[ab]", DIFFERS),
            ("a", DIFFERS),
        ],
    );
    accept(&["x"]).exits(2).says("has not been run yet");
    project.write("broken", "").run(&[]).exits(2);
    accept(&["x"]).exits(2).says("was incomplete");
    fs::remove_file(project.root.join("broken")).unwrap();
    let ran = project.run(&[]).exits(1);
    assert_eq!(
        (ran.findings("p::in/old-1"), ran.run_findings().len()),
        (vec!["value other known".to_owned()], 0)
    );

    let before = format!("\u{feff}{}", project.read("samebits.yaml"));
    project.write("samebits.yaml", &before);
    accept(&[" "]).exits(2).says("is empty");
    accept(&["x", "old"]).exits(2).says("no case that failed");
    accept(&["see \"#7\": soon", "[ab]"])
        .exits(0)
        .says("Added 1 finding");
    let entry = r##"  - { case: "p::in/[ab]", kind: value, reason: "see \"#7\": soon" }"##;
    assert_eq!(
        project.read("samebits.yaml"),
        before.replace("# The end.", &format!("{entry}\n# The end."))
    );
    assert_eq!(
        project.run(&[]).exits(1).findings("p::in/a"),
        ["value other"]
    );
    accept(&["the rest"])
        .exits(0)
        .says("accepted value  p::in/a");
    accept(&["again"]).exits(0).says("left to accept");

    project.edit("samebits.yaml", "known:", "golden: golden\nknown:");
    project.edit("samebits.yaml", "old-*", "gone-*");
    project
        .run(&[])
        .exits(1)
        .says("`known:` lists p::in/gone-*, and there is no such case");
    accept(&["x"])
        .exits(1)
        .says("`samebits bless` accepts")
        .says("accepted value  p::in/old-1");
}
