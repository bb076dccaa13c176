//! Sysroots for a project's own cache that cost no download.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::{Project, Ran};

/// A project whose build notes where each target's sysroot is. It still lacks its targets.
const LENDER: &str = r#"version: 1
build: { script: 'echo "$SYSROOT" >>roots; "$CC" tool.c -o "$BUILD_DIR/tool"' }
tools: { tool: '{build}/tool' }
"#;

/// Copies a folder, by hard links if it can. So add, rename and remove files in the copy, but change none in place.
pub fn link_tree(from: &Path, to: &Path) {
    let script = r#"cp -alT "$1" "$2" 2>/dev/null || { rm -rf "$2" && cp -aT "$1" "$2"; }"#;
    let mut command = Command::new("sh");
    command.args(["-c", script, "sh"]).args([from, to]);
    Ran::from(command.output().unwrap()).exits(0);
}

impl Project {
    /// Gives this project, which has a `build:`, the sysroots of its `targets:` and `packages:` from the user's cache.
    /// apt takes seconds to fetch even the smallest.
    pub fn borrow_sysroots(&self) {
        let mut config = String::from(LENDER);
        for line in self.read("samebits.yaml").lines() {
            if line.starts_with("targets:") || line.starts_with("packages:") {
                config += &format!("{line}\n");
            }
        }
        let mut lender = Project::empty();
        lender.share_cache();
        lender
            .write("samebits.yaml", config)
            .write("tool.c", "int main(void) { return 0; }");
        lender.samebits(&["build"]).exits(0);

        let own = self.outside("cache/sysroots");
        fs::create_dir_all(&own).unwrap();
        // A target without packages has `/`, which has no parent.
        for entry in lender
            .read("roots")
            .lines()
            .filter_map(|root| Path::new(root).parent())
        {
            link_tree(entry, &own.join(entry.file_name().unwrap()));
        }
    }
}
