//! The dashboard in a real browser: served, exported below a path, and from disk.

mod branches;
mod browser;
mod diffs;
mod firefox;
mod layout;
mod reference;
mod statuses;
mod story;

use std::io::{Read, Write};

use serde_json::json;

use crate::support::{NATIVE, Project, eventually};
use crate::why::with_mlir;
use browser::{Browser, Listening, serve_files};

/// The three ways to the overview.
fn addresses(project: &Project, server: &Listening) -> [String; 3] {
    project
        .samebits(&["dashboard", "--export", "../site"])
        .exits(0);
    let site = project.outside("site");
    [
        format!("{}/", server.address),
        format!("file://{}/index.html", site.display()),
        serve_files(site),
    ]
}

const HOSTILE: &str = r#"<img src=x onerror="window.ran=1">'"&amp;<script>window.ran=1<\script>"#;

#[test]
fn no_url_reaches_a_file_and_no_other_host_is_answered() {
    let project = Project::with_tool(
        NATIVE,
        "pipelines: { p: tool echo }\nhistory: { path: history }",
    );
    project.write("secret.html", "the secret").run(&[]).exits(0);
    let server = Listening::dashboard(&project, &[]);
    let get = |path: &str, host: &str| {
        let mut stream =
            std::net::TcpStream::connect(server.address.trim_start_matches("http://")).unwrap();
        write!(
            stream,
            "GET {path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n"
        )
        .unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        assert!(!response.contains("the secret"));
        response[9..12].to_owned()
    };
    let absolute = format!("/{}/secret.html", project.root.display());
    for path in [
        "/secret.html",
        "/../secret.html",
        "/%2e%2e/secret.html",
        "/run-../../secret.html",
        "/case-0-../x.html",
        "/index-2.sqlite",
        &absolute,
    ] {
        assert_eq!(get(path, "localhost"), "404", "{path}");
    }
    assert_eq!(
        [get("/", "localhost:1"), get("/", "rebound.example")],
        ["200", "403"]
    );
}

mod needs_cross {
    use super::*;

    #[test]
    fn from_the_overview_to_the_first_bad_commit_and_its_diff() {
        let project = with_mlir(
            "history: { path: ../history }
pipelines: { lower: 'hls-opt {input} --cse $(cat passes.txt)', print: 'hls-opt {input}' }",
        );
        project.write(
            "in.mlir",
            include_str!("../../../../compiler/faults/scale.mlir"),
        );
        let commit = |passes: &str, status, args: &[&str]| {
            let hash = project.write("passes.txt", passes).commit(".");
            project
                .run(args)
                .exits(status)
                .says("to see this run: samebits dashboard");
            hash[..7].to_owned()
        };
        commit("", 0, &[]);
        let good = commit("--symbol-dce", 0, &[]);
        let bad = commit("--plant-fault=evaluation-order", 1, &["--why"]);
        let worse = commit("--plant-fault=evaluation-order --symbol-dce", 1, &[]);

        let (server, browser) = (Listening::dashboard(&project, &[]), Browser::start());
        browser.go(&server.address);
        browser.shows("h1", "1 of 2 cases fails");
        browser.shows("#still-failing .first-bad", &bad);
        browser.shows(".targets li:last-child", "1 failing");
        let fixed = commit("--symbol-dce --cse", 0, &[]);

        for address in addresses(&project, &server) {
            browser.go(&address);
            browser.shows("h1", "Deterministic on all 2 targets");
            browser.shows(".banner", &fixed);
            browser.shows("#fixed .last-good", &good);
            assert_eq!(browser.texts(".verdicts a"), ["✓", "✓", "✕", "✕", "✓"]);
            assert_eq!(browser.texts(".chart rect").len(), 2);

            browser.click("#fixed .first-bad a");
            browser.shows(".banner", &bad);
            assert_eq!(
                browser.texts("#grid tbody th"),
                ["lower::in.mlir new", "print::in.mlir"]
            );
            assert_eq!(browser.texts("#grid .group"), ["A", "B", "A", "A"]);
            browser.shows("#versions", "libmlir-19-dev");

            browser.follow("lower::in.mlir");
            browser.shows(".found :target", &bad);
            assert_eq!(browser.texts(".columns i").concat(), "✓✓✓✕✓✕✓✓✓✓");
            let moved = browser.texts(".line.moved");
            assert!(
                moved.len() == 2 && moved.iter().all(|line| line.contains("arith.constant")),
                "{moved:?}"
            );
            eventually("the curve is drawn", || {
                browser.texts(".joins path").len() == 1
            });
            assert!(browser.texts(".line mark").is_empty());
            browser.shows(".facts", "--plant-fault=evaluation-order (pass 2 of 2)");
            browser.shows(
                ".command",
                "samebits run lower::in.mlir --target x86_64 --target aarch64",
            );
            browser.click(".columns a:nth-child(2)");
            browser.shows(".found :target", &worse);

            for (tab, text) in [
                ("Runs", bad.as_str()),
                ("Flaky", "No case has flaked"),
                ("Known", "Nothing is excused"),
                ("Slowest", "print::in.mlir"),
            ] {
                browser.follow(tab);
                browser.shows("main", text);
            }
            assert_eq!(browser.console(), json!([]), "{address}");
        }
    }

    #[test]
    fn names_and_outputs_stay_text_on_every_page_and_each_fits_a_phone() {
        let hostile = HOSTILE.replace('\\', "/");
        let rest = format!(
            "pipelines: {{ p: 'tool cat {{input}} && tool word', q: 'tool cat {{input}} && tool char' }}\nsuites: {{ t: {{ path: test }} }}
known: [{{ case: 'q::in/a.txt', kind: value, reason: {} }}]",
            json!(hostile)
        );
        let project = Project::with_tool("[x86_64, s390x]", &rest);
        project.write(&format!("in/{HOSTILE}"), "").write(
            "test/a.test",
            format!("RUN: tool echo hi | FileCheck %s\nCHECK: {hostile}\n"),
        );
        project.edit("tool.c", "width = ", &hostile.replace('"', "\\\""));
        project.commit(".");
        let named = std::process::Command::new("git")
            .current_dir(&project.root)
            .args([
                "-c",
                "user.name=t",
                "-c",
                "user.email=t@example.invalid",
                "commit",
                "-q",
                "--amend",
                "-m",
                &hostile,
            ])
            .status();
        assert!(named.unwrap().success());
        project.run(&["--out", "../run"]).exits(1);
        project
            .samebits(&[
                "history",
                "import",
                "../run",
                "--branch",
                &hostile,
                "--history",
                "../history",
            ])
            .exits(0);
        project
            .samebits(&[
                "dashboard",
                "--history",
                "../history",
                "--export",
                "../site",
            ])
            .exits(0);

        let (address, browser) = (serve_files(project.outside("site")), Browser::start());
        browser.imitate(360, "dark");
        let mut shown_as_text = Vec::new();
        for page in project.files("../site").iter().filter(|name| {
            name.ends_with(".html")
                && !project
                    .read(&format!("../site/{name}"))
                    .contains("<title>Moved")
        }) {
            browser.go(&format!("{address}{page}"));
            let state = "[window.ran, document.images.length, document.querySelectorAll('script:not([src])').length, document.documentElement.scrollWidth <= 360]";
            assert_eq!(browser.evaluate(state), json!([null, 0, 0, true]), "{page}");
            browser.shows("header", "Branch");
            for (place, selector) in [
                ("id", "#grid th"),
                ("diff", ".line"),
                ("check", "pre"),
                ("reason", "td"),
                ("subject", ".subject"),
                ("branch", ".branches"),
            ] {
                let texts = browser.texts(selector);
                if texts
                    .iter()
                    .any(|text| text.contains("<script>window.ran=1<"))
                {
                    shown_as_text.push(place);
                }
            }
            // Every link and resource is one of the export's own files.
            let links = browser.evaluate("[...document.querySelectorAll('[href], [src]')].map(each => each.getAttribute('href') ?? each.getAttribute('src'))");
            for link in links
                .as_array()
                .unwrap()
                .iter()
                .filter_map(|link| link.as_str()?.split(['?', '#']).next())
            {
                assert!(
                    link.starts_with("data:")
                        || (!link.contains('/') && project.outside("site").join(link).exists()),
                    "{link} in {page}"
                );
            }
        }
        assert!(
            ["id", "diff", "check", "reason", "subject", "branch"]
                .iter()
                .all(|place| shown_as_text.contains(place)),
            "{shown_as_text:?}"
        );
        assert_eq!(browser.console(), json!([]));
        let background = || browser.evaluate("getComputedStyle(document.body).backgroundColor");
        let dark = background();
        browser.imitate(360, "light");
        assert_ne!(background(), dark);
    }

    #[test]
    fn the_grid_is_searched_by_keyboard_and_its_filters_live_in_the_url() {
        let project = Project::with_tool(
            "[x86_64, aarch64, s390x]",
            "pipelines: { fine: tool echo, word: tool word, sign: tool char }",
        );
        let (server, browser) = (Listening::dashboard(&project, &[]), Browser::start());
        browser.go(&server.address);
        browser.shows("main", "No runs yet");
        project.write("in/b.txt", "").run(&[]).exits(1);
        browser.go(&server.address);
        browser.follow("Every case");
        let ids = || {
            browser
                .texts("#grid tbody a")
                .join(" ")
                .replace("::in/", " ")
                .replace(".txt", "")
        };
        assert_eq!(ids(), "word a word b sign a sign b fine a fine b");

        browser.press("/b.txt\u{e004}\u{e004}\u{e004}a");
        assert_eq!(
            (ids().as_str(), browser.evaluate("location.search")),
            ("sign b", json!("?q=b.txt&target=aarch64"))
        );
        let page = browser
            .evaluate("location.origin + location.pathname")
            .as_str()
            .unwrap()
            .to_owned();
        for (query, expected) in [
            ("kind=byte-order", "word a word b"),
            ("show=passing&q=A.T", "fine a"),
            ("show=nonsense&q=nothing", ""),
        ] {
            browser.go(&format!("{page}?{query}"));
            assert_eq!(ids(), expected);
        }
        assert_eq!(browser.console(), json!([]));
    }

    #[test]
    fn an_export_replaces_only_an_export_and_leaves_out_old_findings_to_stay_small() {
        let project = Project::with_tool(
            "[x86_64, s390x]",
            r#"pipelines: { p: 'sed "s/@/{target}/" {input} | tool cat' }"#,
        );
        project
            .samebits(&["dashboard", "--export", "in"])
            .exits(2)
            .says("no earlier export");
        // One diff of about 250 kB in each run.
        let noise = |seed: u32| {
            (0..290)
                .map(|line| format!("{line} {seed} {} @\n", "x".repeat(330)))
                .collect::<String>()
        };

        for seed in 0..5 {
            project
                .write("in/a.txt", noise(seed))
                .run(&["--repeat", "1"])
                .exits(1);
        }
        let details = || {
            project
                .files("../site")
                .iter()
                .filter(|name| name.starts_with("case-") && name.contains("-on-"))
                .count()
        };
        project
            .samebits(&["dashboard", "--export", "../site"])
            .exits(0);
        assert_eq!(details(), 6);

        project.write("../site/CNAME", "mine");
        project
            .samebits(&["dashboard", "--export", "../site", "--max-size", "1"])
            .exits(0)
            .says("are left out");
        let pages: Vec<String> = project
            .files("../site")
            .iter()
            .map(|name| project.read(&format!("../site/{name}")))
            .collect();
        assert!(
            (2..6).contains(&details())
                && pages.iter().map(String::len).sum::<usize>() <= 1_000_000
        );
        let links = regex::Regex::new(r"(case|output)-[0-9a-z-]+\.(html|txt)").unwrap();
        assert!(
            pages
                .iter()
                .flat_map(|page| links.find_iter(page))
                .all(|link| project.outside("site").join(link.as_str()).exists())
        );
        assert_eq!(project.read("../site/CNAME"), "mine");
    }
}
