//! Each page keeps to its branch, and no run beside a commit changes that commit's story.

mod needs_cross {
    use serde_json::json;

    use crate::dashboard::addresses;
    use crate::dashboard::browser::{Browser, Listening};
    use crate::dashboard::story::{LONG_BRANCH, Story};
    use crate::support::scripted::{DIFFERS, SAME};
    use crate::support::{Project, eventually, sha256};

    #[test]
    fn the_front_page_is_the_default_branch_and_links_keep_their_branch() {
        let story = Story::tell();
        let (server, browser) = (Listening::dashboard(&story.project, &[]), Browser::start());
        for address in addresses(&story.project, &server) {
            browser.go(&address);
            assert_eq!(browser.texts(".banner .branch"), ["main"]);
            browser.shows(".banner", &story.tip);
            browser.follow("p::in/zz-latest");
            browser.shows("#status", "still failing");
            let on_main = browser.address();

            browser.click(".branches summary");
            assert_eq!(browser.texts(".branches a"), ["main default", LONG_BRANCH]);
            browser.press("\u{e00c}");
            assert_eq!(
                browser.evaluate("document.querySelector('.branches').open"),
                false
            );
            browser.click(".branches summary");
            browser.click(".branches li:last-child a");
            browser.shows(".banner", &story.topic);
            assert_eq!(browser.texts("#new"), Vec::<String>::new());
            browser.shows(
                "#fixed .first-bad",
                &format!("{} on main", story.second_breakage),
            );

            // Only a link to a run that says it is of another branch leads there.
            let mut links = browser.links(".brand, nav a, main a:not(.commit, .verdicts a)");
            links.retain(|link| !link.contains("old-"));
            browser.follow("Every case");
            links.extend(browser.links("#grid tbody a").into_iter().rev().take(4));
            for link in indexmap::IndexSet::<String>::from_iter(links)
                .iter()
                .step_by(2)
            {
                browser.go(link);
                browser.shows(".branches summary", LONG_BRANCH);
            }

            // Addresses from before they named a branch.
            let folder = address.trim_end_matches("index.html");
            browser.go(&format!("{folder}overview-{}.html", &sha256("main")[..16]));
            browser.shows(".banner", &story.tip);
            browser.go(&on_main);
            let with_findings = browser.links(".columns a").remove(1);
            for link in [&on_main, &with_findings] {
                browser.go(&format!("{}.html", link.split_once("-on-").unwrap().0));
                eventually("the old address opens", || {
                    browser.texts("h1") == ["p::in/zz-latest"]
                });
                browser.shows(".branches summary", "main");
            }
            assert_eq!(browser.console(), json!([]), "{address}");
        }
    }

    #[test]
    fn a_partial_or_uncommitted_run_is_shown_beside_its_commit_and_changes_nothing() {
        let project = Project::scripted("");
        project.change("Start", &[("a", SAME), ("b", SAME)]);
        project.git(&["checkout", "-q", "-b", "topic"]);
        project.change_and_run("Only a branch has run", &[], 0);
        let (server, browser) = (Listening::dashboard(&project, &[]), Browser::start());
        browser.go(&server.address);
        browser.shows("h1", "main has no run yet");
        browser.shows("#branches", "topic");

        project.git(&["checkout", "-q", "main"]);
        project.change_and_run("Pass", &[], 0);
        project.change_and_run("Break a", &[("a", DIFFERS)], 1);
        let story = || {
            browser.go(&server.address);
            browser.texts("h1, .banner .targets, .changes, .chart")
        };
        let before = story();
        browser.follow("p::in/a");
        let reproduce = browser.texts(".finding .command code").remove(0);
        project
            .samebits(&Vec::from_iter(reproduce.split(' ').skip(1)))
            .exits(1);
        project.run(&["in/b", "--repeat", "1"]).exits(0);
        project.write("in/a", SAME).run(&["--repeat", "1"]).exits(0);
        assert_eq!(story(), before);
        let verdicts = browser.texts("#beside tbody td:nth-child(2)");
        assert_eq!(verdicts, ["✓ pass uncommitted", "✕ fail partial"]);
        browser.follow("p::in/a");
        assert_eq!(browser.texts("#status .pill"), ["new"]);
        assert_eq!(browser.texts(".columns .beside").len(), 2);
    }

    #[test]
    fn a_damaged_newest_run_is_left_out_with_a_notice_and_a_refused_export_writes_nothing() {
        let project = Project::scripted("");
        let older = project.change_and_run("Start", &[("a", DIFFERS)], 1);
        project.change_and_run("Fix it", &[("a", SAME)], 0);
        let (server, browser) = (Listening::dashboard(&project, &[]), Browser::start());
        browser.go(&server.address);
        let newest = project
            .samebits(&["history", "path", "latest"])
            .exits(0)
            .stdout;
        for file in project.files(newest.trim()) {
            project.write(&format!("{}/{file}", newest.trim()), "damaged");
        }
        for address in addresses(&project, &server) {
            browser.go(&address);
            browser.shows("[role=alert]", "A run is left out");
            browser.shows(".banner", &older);
        }

        let many = Vec::from_iter((0..500).map(|number| format!("many-{number}")));
        project.change_and_run(
            "Add cases",
            &Vec::from_iter(many.iter().map(|name| (name.as_str(), SAME))),
            0,
        );
        let contents = || {
            Vec::from_iter(
                project
                    .files("../site")
                    .iter()
                    .map(|name| project.read(&format!("../site/{name}"))),
            )
        };
        let before = (
            contents(),
            std::fs::read_dir(project.outside("")).unwrap().count(),
        );
        for folder in ["../site", "../new/site"] {
            project
                .samebits(&["dashboard", "--export", folder, "--max-size", "1"])
                .exits(2)
                .says("raise --max-size");
        }
        assert!(
            before
                == (
                    contents(),
                    std::fs::read_dir(project.outside("")).unwrap().count()
                )
        );
    }
}
