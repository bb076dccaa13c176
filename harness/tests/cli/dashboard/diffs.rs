//! The difference is in view, whatever its shape and the screen's width.

use crate::support::Project;

/// A case for each way in which a difference could hide.
pub fn hard_differences() -> Project {
    let project = Project::scripted("");
    let sides = |left: &str, right: &str, body: &str| {
        format!("[ $1 = other ] && x='{right}' || x='{left}'\n{body}")
    };
    let zeros = "0".repeat(3000);
    let operands = "%operand_with_a_name, ".repeat(8);
    let constants = r#"printf 'func.func @f() {\n'; for n in $x; do printf '  %%c%s = arith.constant %s : i32\n' $n $n; done; printf '}\n'"#;
    let scripts = [
        (
            "hex",
            sides(
                "1234",
                "3412",
                &format!("echo \"%0 = arith.constant dense<0x{zeros}${{x}}{zeros}>\""),
            ),
        ),
        (
            "long",
            sides(
                "4",
                "8",
                &format!("echo \"%0 = acme.call {operands}{{unroll = $x}}\""),
            ),
        ),
        ("many", sides("1", "2", "seq 1000 | sed \"s/$/ = $x/\"")),
        ("space", sides(" ", r"\t", r#"printf "a${x}b\n""#)),
        ("newline", sides(r"\n", "", r#"printf "a$x""#)),
        ("byte", sides(r"\376", r"\377", r#"printf "name = $x\n""#)),
        (
            "binary",
            sides(r"\001", r"\002", r#"printf "%5000s\000$x" ''"#),
        ),
        ("moved", sides("1 2 3 4", "2 3 4 1", constants)),
    ];
    let scripts = Vec::from_iter(
        scripts
            .iter()
            .map(|(name, script)| (*name, script.as_str())),
    );
    project.change_and_run("Differ", &scripts, 1);
    project
}

mod needs_cross {
    use serde_json::json;

    use super::*;
    use crate::dashboard::addresses;
    use crate::dashboard::browser::{Browser, Listening};

    /// The first mark of each side, if all of it is on the screen without scrolling sideways.
    const MARKS_IN_VIEW: &str = "['.left', '.right'].map(side => {
        const mark = document.querySelector(`.line${side} mark`);
        const boxes = [...mark?.getClientRects() ?? []], frame = document.querySelector('.diff').getBoundingClientRect();
        const fits = box => box.left >= frame.left && box.right <= Math.min(frame.right, innerWidth);
        return boxes.length && boxes.every(fits) ? mark.innerText : null;
    })";

    #[test]
    fn both_sides_of_a_difference_are_in_view_and_the_whole_outputs_are_offered() {
        let project = hard_differences();
        let (server, browser) = (Listening::dashboard(&project, &[]), Browser::start());
        let open = |address: &str, name: &str| {
            browser.go(address);
            browser.follow(&format!("p::in/{name}"));
        };
        for width in [320, 768, 1280] {
            browser.imitate(width, "light");
            for (name, marks) in [
                ("hex", json!(["1234", "3412"])),
                ("long", json!(["4", "8"])),
                ("space", json!(["·", "→"])),
                ("newline", json!([null, "⟨no final newline⟩"])),
                ("byte", json!(["xfe", "xff"])),
            ] {
                open(&server.address, name);
                assert_eq!(browser.evaluate(MARKS_IN_VIEW), marks, "{name} at {width}");
            }
        }
        open(&server.address, "binary");
        browser.shows(".excerpt td:last-child", "00 02");
        assert!(
            browser
                .links(".whole a")
                .iter()
                .all(|link| link.ends_with(".bin"))
        );

        project.edit("samebits.yaml", "history:", "golden: golden\nhistory:");
        project
            .write("in/pinned", "echo before")
            .samebits(&["bless", "pinned"])
            .exits(0);
        project.change_and_run("Miss a golden", &[("pinned", "echo after")], 1);
        for address in addresses(&project, &server) {
            for (name, ends) in [
                ("many", ["1000 = 1", "1000 = 2"]),
                ("pinned", ["before", "after"]),
            ] {
                open(&address, name);
                if name == "many" {
                    browser.shows(".cut", "700 more changed lines");
                }
                let links = browser.links(".whole a");
                assert_eq!(links.len(), 2);
                for (link, end) in links.iter().zip(ends) {
                    browser.go(link);
                    browser.shows("body", end);
                }
            }
        }
    }

    #[test]
    fn a_flaky_cases_diff_has_the_two_runs_that_its_message_describes() {
        // Its first rerun differs too, by chance. The message is about the pair with a known cause.
        let project = Project::with_tool("[x86_64]", "pipelines: { p: tool time }");
        let ran = project.run(&["--shake"]).exits(1);
        let excerpt = ran.case("p")["findings"][0]["excerpts"][0].clone();
        let (server, browser) = (Listening::dashboard(&project, &[]), Browser::start());
        browser.go(&server.address);
        browser.shows("h1", "1 of 1 case is flaky");
        browser.follow("p::in/a.txt");
        assert_eq!(browser.texts(".finding .pill"), ["flaky"]);
        let row = &excerpt["rows"][0];
        assert_eq!(
            json!(browser.texts(".line .text")),
            json!([row["left"]["text"], row["right"]["text"]]),
            "{excerpt}"
        );
        browser.shows(".heads .right", "clock");
    }
}
