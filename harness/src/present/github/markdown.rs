//! Puts untrusted text into Markdown so that it shows as it is, and never as markup or a link.
//!
//! Backslash escapes would not do: GitHub links mentions, issue numbers and addresses after it has
//! parsed the Markdown, everywhere but in code. So anything doubtful is set as code.

use crate::base::text::{printable, shorten};

const LONGEST_LINE: usize = 240;
const LONGEST_PROSE: usize = 1000;

fn longest_run_of_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// Inline code. Its fence is longer than any run of backticks in it. `printable` spells out control
/// characters, a newline as `\n`, so the text cannot leave its line.
pub fn code(text: &str) -> String {
    whole_code(&shorten(text, LONGEST_LINE))
}

fn whole_code(text: &str) -> String {
    let text = printable(text);
    let fence = "`".repeat(longest_run_of_backticks(&text) + 1);
    // CommonMark strips one space from each end. Without them, a backtick at the edge of the text
    // would join the fence, and an empty span would not parse.
    let padding = if fence.len() > 1 || text.is_empty() {
        " "
    } else {
        ""
    };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// Code in a table. A pipe would end the cell even there, so it becomes a broken bar.
pub fn cell(text: &str) -> String {
    code(&text.replace('|', "\u{a6}"))
}

/// A message as one line. Plain words stay as they are, and everything else becomes code.
///
/// The caller must put a word of its own first: at the start of a line, `1.` would open a list.
pub fn prose(text: &str) -> String {
    let text = shorten(text, LONGEST_PROSE).replace('\n', " ");
    // C libraries quote a condition as `this', and it may have quotes and backticks of its own. One
    // that was cut short has no end.
    let assertion = pattern!(r"^(.*?\bAssert(?:ion)?) [`'](?:(.+)' (failed\b.*)|(.+…)(.*))$");
    match assertion.captures(&text).map(|found| found.extract().1) {
        Some([before, condition, after]) => {
            let parts = [words(before), whole_code(condition), words(after)];
            parts.join(" ").trim_end().to_owned()
        }
        None => words(&text),
    }
}

fn words(text: &str) -> String {
    // One word, or one `quoted` span, apart from an opening bracket before it and any punctuation
    // after it. A function's empty brackets belong to its name.
    let token = pattern!(
        r"(?<before>\(?)(?:`(?<quoted>[^`]+)`|(?<bare>\S+?(?:\(\))?))(?<after>[.,;:)]*)(?:\s+|$)"
    );
    let mut words = Vec::new();
    for parts in token.captures_iter(text) {
        let word = match parts.name("bare") {
            Some(bare) if is_plain_word(bare.as_str()) => bare.as_str().to_owned(),
            Some(bare) => code(bare.as_str()),
            None => code(&parts["quoted"]),
        };
        words.push(format!("{}{word}{}", &parts["before"], &parts["after"]));
    }
    words.join(" ")
}

/// Letters, perhaps joined by `'` or `-`, or up to six digits. GitHub may link seven or more
/// hexadecimal digits as a commit. That rules out longer numbers, and also words of only the
/// letters a to f, such as "defaced".
fn is_plain_word(word: &str) -> bool {
    pattern!(r"^(?:[A-Za-z]+(?:['-][A-Za-z]+)*|[0-9]{1,6})$").is_match(word)
        && !pattern!(r"(?i)^[a-f]{7,}$").is_match(word)
}

/// A fenced code block, with each line cut to `longest_line` characters. `language` is not escaped,
/// so it must be trusted text.
pub fn block(
    language: &str,
    lines: impl IntoIterator<Item = impl AsRef<str>>,
    longest_line: usize,
) -> String {
    let mut text = String::new();
    for line in lines {
        let line = line.as_ref().replace('\t', "    ");
        text += &printable(&shorten(&line, longest_line));
        text.push('\n');
    }
    let fence = "`".repeat(longest_run_of_backticks(&text).max(2) + 1);
    format!("{fence}{language}\n{text}{fence}\n\n")
}

/// A code block that opens on a click. `label` and `language` are not escaped, so they must be
/// trusted text: samebits's own words, never a name or an output from the project under test.
pub fn folded(
    label: &str,
    language: &str,
    lines: impl IntoIterator<Item = impl AsRef<str>>,
) -> String {
    let block = block(language, lines, LONGEST_LINE);
    format!("<details><summary>{label}</summary>\n\n{block}</details>\n\n")
}

#[cfg(test)]
mod tests {
    use proptest::{prop_assert, prop_assert_eq, proptest};
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;
    use crate::base::seeded;

    #[test]
    fn ordinary_messages_stay_readable() {
        assert_eq!(
            prose("in @scale, two ops changed places (`arith.constant`); it's s390x\nagain."),
            "in `@scale`, two ops changed places (`arith.constant`); it's `s390x` again."
        );
    }

    #[test]
    fn an_assertion_is_one_span_of_code_with_all_its_text() {
        let long = format!("{}\"the message\"", "a->b  && ".repeat(40));
        for condition in [
            "n > 3 && \"a `tile` isn't *four*\"",
            "*p == '`'",
            "x",
            &long,
        ] {
            let text = prose(&format!(
                "`opt` crashed: Assertion `{condition}' failed (not on `s390x`)"
            ));
            let spans = Parser::new(&text).filter_map(|event| match event {
                Event::Code(code) => Some(code.into_string()),
                _ => None,
            });
            assert_eq!(Vec::from_iter(spans), ["opt", condition, "s390x"], "{text}");
        }
        assert_eq!(
            prose("so: Assertion `a && b… (once)"),
            "so: Assertion `a && b…` (once)"
        );
        assert_eq!(prose("so: realloc(): invalid"), "so: `realloc()`: invalid");
    }

    /// What a Markdown parser makes of a page.
    #[derive(Default)]
    struct Parsed {
        /// A `p` for each paragraph, and a `c` for each cell of a table.
        shape: String,
        text_outside_code: String,
    }

    /// Panics at any markup but paragraphs, tables and code.
    fn parse(page: &str) -> Parsed {
        let mut parsed = Parsed::default();
        let mut is_in_block = false;
        let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
        for event in Parser::new_ext(page, options) {
            match event {
                Event::Start(Tag::CodeBlock(_)) => is_in_block = true,
                Event::End(TagEnd::CodeBlock) => is_in_block = false,
                Event::Start(Tag::Paragraph) => parsed.shape.push('p'),
                Event::Start(Tag::TableCell) => parsed.shape.push('c'),
                Event::Text(text) if !is_in_block => parsed.text_outside_code += &text,
                Event::Start(Tag::Table(_) | Tag::TableHead | Tag::TableRow) => {}
                Event::End(_) | Event::Code(_) | Event::Text(_) => {}
                other => panic!("{other:?} in {page}"),
            }
        }
        parsed
    }

    const MARKUP: &str = r"(Assertion `|' failed|…|`|```|@a|#1|<b>|</details>|\[a\]\(b\)|!|\*|_|\||\\|~~|&amp;|:x:|www\.a\.b|\n|\r| |\(|\)|\.|a){0,24}";

    proptest! {
        #![proptest_config(seeded::cases(256))]

        #[test]
        fn nothing_becomes_markup(text in MARKUP) {
            let page = format!(
                "Said: {}\n\nFile {}\n\n| A |\n|---|\n| {} |\n\n{}end",
                prose(&text),
                code(&text),
                cell(&text),
                block("diff", [&text], 99)
            );
            let parsed = parse(&page);
            prop_assert_eq!(parsed.shape, "ppccp", "{}", page);
            for markup in ["@", "#", "<", "&", "`", "[", "www", ":x:"] {
                prop_assert!(!parsed.text_outside_code.contains(markup), "{page}");
            }
        }
    }
}
