//! Goldens, `bless`, and the policy that goes with them.

use crate::support::{NATIVE, Project, THREE, sha256};

#[test]
fn a_golden_of_several_steps_pins_each_of_them() {
    let project = Project::with_tool(
        NATIVE,
        "pipelines: { p: 'tool cat {input} | tool save out; tool exit 3 || printf done' }\ngolden: golden",
    );
    project.samebits(&["bless"]).exits(0);
    let expected = "\
#### $ tool cat in/a.txt
alpha
#### $ tool save out
#### $ tool exit 3
#### exit status 3
#### file out
alpha
#### stdout
done
#### no final newline
";
    assert_eq!(project.read("golden/p/in/a.txt.golden"), expected);
    assert_eq!(
        project.run(&[]).exits(0).hash("p", "x86_64"),
        sha256(expected)
    );
}

mod needs_cross {
    use super::*;

    #[test]
    fn a_golden_is_the_plain_output_and_only_bless_writes_it() {
        let project = Project::with_tool(
            THREE,
            "pipelines: { p: 'tool cat {input}' }\ngolden: golden",
        );
        assert_eq!(
            project.run(&[]).exits(1).findings("p"),
            ["golden x86_64,aarch64,s390x"]
        );
        assert!(!project.root.join("golden").exists());
        project
            .samebits(&["bless"])
            .exits(0)
            .says("added    golden/p/in/a.txt.golden");
        project.run(&[]).exits(0);

        project.write("in/a.txt", "beta\n");
        project
            .samebits(&["run"])
            .exits(1)
            .says("1 │ alpha")
            .says("1 │ beta")
            .says("samebits bless p::in/a.txt");
        assert_eq!(project.read("golden/p/in/a.txt.golden"), "alpha\n");
        project
            .samebits(&["bless"])
            .exits(0)
            .says("1 │ alpha")
            .says("1 changed");
        assert_eq!(project.read("golden/p/in/a.txt.golden"), "beta\n");

        project.write("golden/p/in/a.txt.golden", "beta\r\n");
        project.run(&[]).exits(1).says("CRLF");
    }

    #[test]
    fn goldens_hold_after_the_checkout_moves() {
        let mut project = Project::with_tool(
            THREE,
            "pipelines: { bytes: 'tool binary {input}', text: 'tool echo {build} $(realpath {input})' }\ngolden: golden",
        );
        project.samebits(&["bless"]).exits(0);
        let moved = project.outside("moved, with a much longer name");
        std::fs::rename(&project.root, &moved).unwrap();
        project.root = moved;
        project.run(&[]).exits(0);
    }

    #[test]
    fn bless_refuses_what_differs_or_fails_and_accepts_the_rest() {
        let project = Project::with_tool(
            THREE,
            "pipelines: { same: tool echo a, differs: tool word, fails: tool exit 1 }\ngolden: golden",
        );
        project
            .samebits(&["bless"])
            .exits(1)
            .says("refused  differs::in/a.txt: the targets disagree")
            .says("refused  fails::");
        assert_eq!(project.files("golden"), ["same/in/a.txt.golden"]);
    }

    #[test]
    fn only_a_complete_unfiltered_bless_removes_orphans() {
        let mut project =
            Project::with_tool(THREE, "pipelines: { p: tool echo a }\ngolden: golden");
        project
            .write("golden/old/in/a.txt.golden", "old")
            .write("golden/README.md", "mine");
        project.samebits(&["bless", "p::"]).exits(0);
        project.samebits(&["bless", "--target", "s390x"]).exits(0);
        let all = ["README.md", "old/in/a.txt.golden", "p/in/a.txt.golden"];
        assert_eq!(project.files("golden"), all);

        project.edit("samebits.yaml", "echo a", "echo b");
        project.hide(&["qemu"]);
        project.samebits(&["bless"]).exits(2);
        assert_eq!(
            (
                project.files("golden"),
                project.read("golden/p/in/a.txt.golden")
            ),
            (all.map(String::from).to_vec(), "a\n".into())
        );

        project.set_env("PATH", "/usr/bin");
        project
            .samebits(&["bless"])
            .exits(0)
            .says("removed  golden/old/in/a.txt.golden");
        assert_eq!(project.files("golden"), ["README.md", "p/in/a.txt.golden"]);
    }

    #[test]
    fn a_known_difference_is_pinned_by_a_golden_for_each_group() {
        let known = "known: [{ case: 'p::in/a.txt', kind: byte-order, reason: the header is little-endian }]";
        let project = Project::with_tool(
            THREE,
            &format!("pipelines: {{ p: tool word }}\ngolden: golden\n{known}"),
        );
        assert_eq!(
            project.run(&[]).exits(1).findings("p"),
            ["byte-order s390x known", "golden x86_64,aarch64,s390x"]
        );
        project.samebits(&["bless"]).exits(0);
        assert_eq!(
            project.files("golden"),
            [
                "p/in/a.txt@aarch64,x86_64.golden",
                "p/in/a.txt@s390x.golden"
            ]
        );
        project
            .samebits(&["run"])
            .exits(0)
            .says("the header is little-endian")
            .says("1 known");
        project.run(&["--target", "s390x"]).exits(0);
        project
            .samebits(&["bless", "--target", "s390x"])
            .exits(1)
            .says("without --target");

        // Another difference of the same kind.
        project.edit("tool.c", "\\x40\\x01", "\\x41\\x01");
        assert_eq!(
            project.run(&[]).exits(1).findings("p"),
            ["byte-order s390x known", "golden x86_64,aarch64,s390x"]
        );

        project.edit("samebits.yaml", "tool word", "tool echo fixed");
        project.samebits(&["bless"]).exits(0);
        assert_eq!(project.files("golden"), ["p/in/a.txt.golden"]);
        assert_eq!(
            project
                .run(&[])
                .exits(0)
                .says("has gone away")
                .run_findings(),
            ["configuration warning"]
        );
    }

    #[test]
    fn an_allowed_kind_warns_and_no_other_does() {
        let project = Project::with_tool(
            THREE,
            "pipelines: { word: tool word, char: tool char }\nallow: [byte-order]",
        );
        project
            .samebits(&["run", "word"])
            .exits(0)
            .says("byte-order (allowed)")
            .says("1 allowed");
        assert_eq!(
            project.run(&[]).exits(1).findings("char"),
            ["value aarch64,s390x"]
        );
    }
}
