//! What `why` found is on the page that the overview links to.

mod needs_cross {
    use std::path::PathBuf;
    use std::process::Command;

    use crate::dashboard::browser::{Browser, Listening};
    use crate::dashboard::layout::assert_fits;
    use crate::reference::repository;
    use crate::support::{Project, REPOSITORY, Ran};

    /// A copy of the reference compiler, with two of its faults on x86_64.
    fn faulty_compiler() -> Project {
        // At one place, so that the shared cache holds one build of it however often this runs.
        let mut project = repository();
        project.root = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("dashboard/project");
        let _ = std::fs::remove_dir_all(project.root.parent().unwrap());
        std::fs::create_dir_all(&project.root).unwrap();
        let mut copy = Command::new("cp");
        copy.arg("-r")
            .arg(format!("{REPOSITORY}/compiler"))
            .arg(&project.root);
        Ran::from(copy.output().unwrap()).exits(0);
        // Checkouts of one name take turns at a build folder, which other tests are using.
        project.edit("compiler/CMakeLists.txt", "project(", "project(copied-");
        let faults = repository().read("faults.yaml");
        let (start, _) = faults.split_once("\npipelines:").unwrap();
        let start = regex::Regex::new(r"(?m)^targets:.*")
            .unwrap()
            .replace(start, "targets: [x86_64]");
        let pipelines = ["pointer-order", "use-after-free"].map(|fault| {
            faults
                .lines()
                .find(|line| line.starts_with(&format!("  {fault}:")))
                .unwrap()
        });
        project.write(
            "samebits.yaml",
            format!(
                "{start}\nhistory: {{ path: ../history }}\npipelines:\n{}\n",
                pipelines.join("\n")
            ),
        );
        project.commit(".");
        project
    }

    #[test]
    fn the_reference_compilers_pass_line_patch_and_crash_stack_are_shown() {
        let project = faulty_compiler();
        project.run(&["--repeat", "4"]).exits(1);
        project
            .samebits(&["why", "pointer-order", "--fix"])
            .exits(1);
        project.samebits(&["why", "use-after-free"]).exits(1);

        let (server, browser) = (Listening::dashboard(&project, &[]), Browser::start());
        browser.go(&server.address);
        browser.click("#flaky .id a");
        for text in [
            "--plant-fault=pointer-order",
            "compiler/lib/Faults.cpp:",
            "for (Value tap : taps)",
            "Proved patch",
            "+  llvm::SetVector<Value> taps",
        ] {
            browser.shows("#why", text);
        }
        assert_fits(&browser);

        browser.go(&server.address);
        browser.click("#new .id a");
        browser.shows("#why", "--plant-fault=use-after-free");
        browser.shows("#why", "op.erase();");
        for frame in ["useAfterFree", "runOnOperation"] {
            browser.shows(".finding pre", frame);
        }
        assert_fits(&browser);
    }
}
