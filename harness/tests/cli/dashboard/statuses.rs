//! The overview, Runs, a case's page and the grid all tell one story.

mod needs_cross {
    use serde_json::json;

    use crate::dashboard::browser::{Browser, Listening};
    use crate::dashboard::story::{OLD_FAILURES, Story};
    use crate::support::Project;
    use crate::support::eventually;
    use crate::support::scripted::{DIFFERS, SAME};

    /// Opens the case's page from the grid of the run whose page is `run`.
    fn open_case(browser: &Browser, run: &str, name: &str) {
        browser.go(run);
        let ids = browser.texts("#grid tbody a");
        browser.go(&browser.links("#grid tbody a")[ids.iter().position(|id| id == name).unwrap()]);
    }

    /// Each link that matches starts with a number, and leads to a grid with that many rows.
    #[track_caller]
    fn assert_counts_agree(browser: &Browser, page: &str, selector: &str, at_least: usize) {
        browser.go(page);
        let links = Vec::from_iter(
            browser
                .texts(selector)
                .into_iter()
                .zip(browser.links(selector)),
        );
        assert!(links.len() >= at_least, "{links:?}");
        for (text, link) in links {
            let count = String::from_iter(
                text.chars()
                    .skip_while(|c| !c.is_ascii_digit())
                    .take_while(char::is_ascii_digit),
            );
            browser.go(&link);
            assert_eq!(
                browser.texts("#grid tbody tr").len().to_string(),
                count,
                "{text}: {link}"
            );
        }
    }

    #[test]
    fn every_page_gives_a_case_the_same_status_and_every_count_its_cases() {
        let story = Story::tell();
        let (server, browser) = (Listening::dashboard(&story.project, &[]), Browser::start());
        browser.go(&server.address);
        let failing = OLD_FAILURES + 2;
        browser.shows("h1", &format!("{failing} of 21 cases fail, and 1 is flaky"));
        assert_eq!(
            browser.texts(".targets li a"),
            [format!("✕ {failing} failing")]
        );
        browser.shows(".targets li:last-child", "failing");
        browser.shows("#flaky", "p::in/flaky");

        // The newest failures come first, though their ids come last.
        assert_eq!(
            browser.texts("#still-failing .id a")[..3],
            ["p::in/two", "p::in/zz-latest", "p::in/old-00"]
        );
        let dated = regex::Regex::new(r"(?s)^(\w{7}) (\w+) .* \d{4}-\d\d-\d\d$").unwrap();
        let newest = [".first-bad", ".last-good"].map(|cell| {
            let text = browser.texts(&format!("#still-failing {cell}")).remove(0);
            dated.replace(&text, "$1 $2").into_owned()
        });
        assert_eq!(
            newest,
            [
                format!("{} Break", story.second_breakage),
                format!("{} Follow", story.first_breakage)
            ]
        );
        browser.shows(".gap", "1 commit between them had no run");
        browser.shows(".gap code", "samebits bisect p::in/zz-latest --good");
        browser.shows(".gap code", "--kind value");
        let tip_run = browser.links(".banner .commit").remove(0);

        for (name, status, fact) in [
            ("p::in/zz-latest", "still failing", "First bad"),
            ("p::in/mended", "fixed", "Fixed at"),
            ("p::in/mended-long-ago", "fixed", &story.second_breakage),
            ("p::in/gone", "dropped", "Dropped at"),
            ("p::in/excused", "accepted", "Accepted at"),
            ("p::in/flaky", "flaky", "seen on x86_64"),
            ("p::in/steady", "passes", &story.tip),
            ("t::expected.test", "XFAIL", "as expected"),
        ] {
            open_case(&browser, &tip_run, name);
            assert_eq!(browser.texts("#status dt .pill"), [status], "{name}");
            browser.shows("#status", fact);
            let has_failing_card = browser
                .texts(".finding .pill")
                .contains(&"failing".to_owned());
            assert_eq!(has_failing_card, status == "still failing", "{name}");
        }

        // These three runs found just the same, and share a page.
        open_case(&browser, &tip_run, "p::in/old-00");
        let commits = [&story.tip, &story.second_breakage, &story.first_breakage];
        assert_eq!(Vec::from_iter(&browser.texts(".columns b")[..3]), commits);
        for (column, commit) in (1..).zip(commits).collect::<Vec<_>>().into_iter().rev() {
            browser.click(&format!(".columns a:nth-child({column})"));
            eventually("the column is marked", || {
                browser.texts(".columns [aria-current] b") == [commit.as_str()]
            });
            let visible = "[...document.querySelectorAll('.found h2')].filter(each => each.checkVisibility())";
            assert_eq!(
                browser.evaluate(&format!(
                    "{visible}.map(each => each.querySelector('a').innerText)"
                )),
                json!([commit])
            );
        }
        browser.click(".finding [data-copy]");
        let is_at_rest = || browser.texts(".finding [data-copy]")[0] == "Copy";
        eventually("the button answers", || !is_at_rest());
        eventually("the button resets", is_at_rest);

        browser.follow("Runs");
        let runs = browser.address();
        let row = |commit: &str, cell: &str| {
            let index = browser
                .texts("tbody th .commit")
                .iter()
                .rposition(|own| own == commit)
                .unwrap();
            browser
                .texts(&format!("tbody tr:nth-child({}) {cell}", index + 1))
                .concat()
        };
        assert_eq!(
            row(&story.second_breakage, ".new"),
            "p::in/two\np::in/zz-latest"
        );
        assert_eq!(row(&story.tip, ".fixed"), "p::in/mended");
        assert_counts_agree(&browser, &runs, "main a[href*='?']", 5);
        assert_counts_agree(&browser, &server.address, "main a[href*='?']", 10);

        let ids = |query: &str| {
            browser.go(&format!("{tip_run}?{query}"));
            browser.texts("#grid tbody a")
        };
        assert_eq!(ids("kind=float"), ["p::in/two"]);
        assert_eq!(ids("kind=value&q=two"), ["p::in/two"]);
        assert_eq!(ids("show=dropped"), ["p::in/gone"]);
        assert_eq!(ids("show=accepted"), ["p::in/excused"]);
        assert_eq!(ids("show=failing&target=x86_64"), Vec::<String>::new());
        browser.shows("#grid .legend", "~ flaky");
        ids("kind=float&q=t");
        for _ in 0..2 {
            browser.click("[rel=prev]");
        }
        browser.click("[rel=next]");
        assert_eq!(browser.evaluate("location.search"), "?q=t&kind=float");
        assert_eq!(browser.console(), json!([]));
    }

    #[test]
    fn after_a_failed_build_cases_are_not_tested_even_if_only_the_build_would_list_them() {
        let project = Project::scripted("");
        project.write_script(
            "opt",
            "[ \"$1\" = --list ] && echo tile || sh \"$1\" \"$2\"",
        );
        project.edit(
            "samebits.yaml",
            "cat: /bin/cat",
            "cat: /bin/cat, opt: ./opt",
        );
        let listed = "q: { run: 'opt {input} {target} {pass}', passes: ['*'], passes-listed-by: [--list] }, p:";
        project.edit("samebits.yaml", " p:", &format!(" {listed}"));
        let decided = project.change_and_run("Start", &[("a", DIFFERS), ("b", SAME)], 1);
        project
            .write("broken", "")
            .change_and_run("Break the build", &[], 2);

        let (server, browser) = (Listening::dashboard(&project, &[]), Browser::start());
        browser.go(&server.address);
        browser.shows("#untested", "6 cases not tested");
        assert_eq!(browser.texts("#untested .commit"), [decided.as_str()]);
        assert_eq!(browser.texts(".targets a"), ["? 6 not tested"; 2]);
        browser.shows(".chart .now", "not tested");
        assert!(browser.texts(".changes").is_empty());
        assert_counts_agree(&browser, &server.address, "main a[href*='?']", 3);
        for name in ["p::in/a", "q=tile::in/a"] {
            browser.go(&server.address);
            open_case(&browser, &browser.links(".banner .commit")[0], name);
            assert_eq!(browser.texts("#status .pill"), ["not tested"]);
            browser.shows(".last-decided", &decided);
        }
        browser.follow("Runs");
        assert!(browser.texts(".counts")[0].starts_with("6 not tested"));
    }
}
