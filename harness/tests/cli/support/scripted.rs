//! A git repository whose cases are shell scripts, so that a commit can make each do anything.

use super::Project;

/// A script gets its target's name, `x86_64` or `other`.
pub const SAME: &str = "echo 'width = 1'";
pub const DIFFERS: &str = r#"[ "$1" = other ] && echo 'width = 2' || echo 'width = 1'"#;
pub const VARIES: &str = r#"[ "$1" = other ] && echo 'width = 1' || echo "width = $(date +%s%N)""#;

impl Project {
    /// The case `p::in/NAME` runs the script `in/NAME`. The build fails while there is a file `broken`.
    pub fn scripted(rest: &str) -> Self {
        let project = Self::empty();
        let start = "version: 1
targets: [x86_64, { name: other, from: x86_64 }]
build: { script: 'test ! -e broken' }
tools: { cat: /bin/cat }
corpus: [in/*]
pipelines: { p: 'sh {input} {target} | cat' }
history: { path: ../history }";
        project.write("samebits.yaml", format!("{start}\n{rest}\n"));
        project.git(&["init", "-q", "-b", "main"]);
        project
    }

    /// Writes the scripts and commits everything. Returns the start of the commit's hash.
    pub fn change(&self, subject: &str, scripts: &[(&str, &str)]) -> String {
        for (name, script) in scripts {
            self.write(&format!("in/{name}"), script);
        }
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", subject]);
        self.git(&["rev-parse", "HEAD"]).stdout[..7].to_owned()
    }

    /// Like [`Self::change`], and then runs every case once.
    #[track_caller]
    pub fn change_and_run(&self, subject: &str, scripts: &[(&str, &str)], status: i32) -> String {
        let commit = self.change(subject, scripts);
        self.run(&["--repeat", "1"]).exits(status);
        commit
    }
}
