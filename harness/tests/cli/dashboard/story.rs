//! One history with everything that the pages have to tell apart.

use std::fs;

use crate::support::Project;
use crate::support::scripted::{DIFFERS, SAME, VARIES};

pub const OLD_FAILURES: usize = 13;
pub const LONG_BRANCH: &str =
    "users/someone/a-very-long-name-for-the-branch-that-fixes-the-latest-failure";
const TWO_KINDS: &str = r#"[ "$1" = other ] && set 1.0000001 2 || set 1.0000002 1
printf '%%0 = arith.constant %s : f32\n%%1 = arith.constant %s : i32\n' "$1" "$2""#;

/// The starts of the commits' hashes. All but `topic` are on main, in this order.
pub struct Story {
    pub project: Project,
    pub first_breakage: String,
    pub second_breakage: String,
    pub tip: String,
    pub topic: String,
}

impl Story {
    pub fn tell() -> Self {
        let project = Project::scripted("suites: { t: { path: test } }");
        project.write("test/expected.test", "XFAIL: *\nRUN: cat absent\n");
        let old = Vec::from_iter((0..OLD_FAILURES).map(|number| format!("old-{number:02}")));
        let mut names = Vec::from_iter(old.iter().map(String::as_str));
        names.extend(["mended", "mended-long-ago", "gone", "excused"]);
        let all = |script| Vec::from_iter(names.iter().map(|name| (*name, script)));
        project.change(
            "Add cases",
            &["zz-latest", "two", "flaky", "steady"].map(|name| (name, SAME)),
        );
        project.change_and_run("Start", &all(SAME), 0);
        let url = format!(
            "Follow https://example.invalid/{}",
            "a_long_path".repeat(12)
        );
        let first_breakage = project.change_and_run(&url, &all(DIFFERS), 1);
        project.change("Nobody ran this", &[("mended-long-ago", SAME)]);
        let subject = "Break the latest, ".to_owned() + &"with a subject that goes on ".repeat(5);
        let second_breakage =
            project.change_and_run(&subject, &[("zz-latest", DIFFERS), ("two", TWO_KINDS)], 1);

        fs::remove_file(project.root.join("in/gone")).unwrap();
        project.change("Tidy up", &[("mended", SAME), ("flaky", VARIES)]);
        project
            .samebits(&["accept", "--reason", &url, "excused"])
            .exits(0);
        let tip = project.change("Accept one", &[]);
        project.run(&[]).exits(1);

        project.run(&["zz-latest", "--repeat", "1"]).exits(1);
        project.run(&["steady", "--repeat", "1"]).exits(0);

        project.git(&["checkout", "-q", "-b", LONG_BRANCH]);
        let topic = project.change_and_run("Fix the latest", &[("zz-latest", SAME)], 1);
        Self {
            project,
            first_breakage,
            second_breakage,
            tip,
            topic,
        }
    }

    /// A branch on which the build fails.
    pub fn break_the_build(&self) {
        self.project
            .git(&["checkout", "-q", "-b", "broken", "main"]);
        self.project
            .write("broken", "")
            .change_and_run("Break the build", &[], 2);
    }
}
