//! Nothing is clipped or overlaps on a narrow screen, and the export works in Firefox too.

use serde_json::json;

use super::browser::Browser;

fn faults() -> &'static str {
    let (_comment, expression) = include_str!("faults.js").split_once('\n').unwrap();
    expression
}

/// Checks the page that `browser` is on.
#[track_caller]
pub fn assert_fits(browser: &Browser) {
    for width in [320, 390, 768] {
        browser.imitate(width, "light");
        assert_eq!(
            browser.evaluate(faults()),
            json!([]),
            "{} at {width}",
            browser.address()
        );
    }
}

mod needs_cross {
    use super::*;
    use crate::dashboard::diffs::hard_differences;
    use crate::dashboard::firefox::Firefox;
    use crate::dashboard::story::Story;

    #[test]
    fn every_kind_of_page_fits_with_long_subjects_and_addresses() {
        let story = Story::tell();
        story.break_the_build();
        let browser = Browser::start();
        for project in [&story.project, &hard_differences()] {
            project
                .samebits(&["dashboard", "--export", "../site"])
                .exits(0);
            let mut pages = project.files("../site");
            pages.retain(|name| {
                let page = || project.read(&format!("../site/{name}"));
                let is_like_another =
                    || page().contains("<title>p::in/old-") || page().contains("<title>Moved");
                // A case's own page has all that those of its findings have.
                name.ends_with(".html") && name.split('-').count() != 5 && !is_like_another()
            });
            assert!(pages.len() > 10, "{pages:?}");
            for page in pages {
                browser.go(&format!(
                    "file://{}/{page}",
                    project.outside("site").display()
                ));
                assert_fits(&browser);
            }
        }

        // The check itself can fail.
        browser.evaluate("document.querySelector('h1').style.cssText = 'margin: 0 0 -30px -90px; white-space: nowrap'");
        let found = browser.evaluate(faults()).to_string();
        assert!(
            found.contains("off the screen") && found.contains("overlaps"),
            "{found}"
        );
    }

    #[test]
    fn the_export_works_from_disk_in_firefox() {
        let project = hard_differences();
        project
            .samebits(&["dashboard", "--export", "../site"])
            .exits(0);
        let mut firefox = Firefox::start(&project.outside("profile"));
        firefox.go(&format!(
            "file://{}/index.html",
            project.outside("site").display()
        ));
        assert_eq!(
            firefox.evaluate("getComputedStyle(document.querySelector('.banner')).display"),
            "flex"
        );
        let run = firefox.evaluate("document.querySelector('.button').href");
        firefox.go(&format!("{}?q=moved", run.as_str().unwrap()));
        assert_eq!(
            firefox.evaluate("document.querySelector('#count').textContent"),
            "1 of 8 cases."
        );
        let case = firefox.evaluate("document.querySelector('#grid tbody a').href");
        firefox.go(case.as_str().unwrap());
        crate::support::eventually("the curve is drawn", || {
            firefox.evaluate("document.querySelectorAll('.joins path').length") == 1
        });
        assert_eq!(firefox.evaluate(faults()), json!([]));
        let whole = firefox.evaluate("document.querySelector('.whole a').href");
        firefox.go(whole.as_str().unwrap());
        assert_eq!(
            firefox.evaluate("document.body.innerText.startsWith('func.func')"),
            true
        );
    }
}
