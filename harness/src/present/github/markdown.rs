//! Puts other people's text into Markdown so that it stays text. Escapes would not do: GitHub links
//! mentions, issue numbers and addresses after it has parsed them, everywhere but in code.

use crate::base::text::{printable, shorten};

const LONGEST_LINE: usize = 240;
const LONGEST_PROSE: usize = 600;

fn longest_run_of_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

pub fn code(text: &str) -> String {
    let text = printable(&shorten(text, LONGEST_LINE));
    let fence = "`".repeat(longest_run_of_backticks(&text) + 1);
    let padding = if fence.len() > 1 || text.is_empty() {
        " "
    } else {
        ""
    };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// A pipe ends a table's cell even inside code.
pub fn cell(text: &str) -> String {
    code(&text.replace('|', "\u{a6}"))
}

/// One line. Plain words stay as they are, and everything else becomes code.
pub fn prose(text: &str) -> String {
    let text = shorten(text, LONGEST_PROSE).replace('\n', " ");
    let token = pattern!(r"(\(?)(?:`([^`]+)`|(\S+?))([.,;:)]*)(?:\s+|$)");
    let is_plain = |word: &str| {
        // Seven hexadecimal digits would be linked as a commit.
        pattern!(r"^(?:[A-Za-z]+(?:['-][A-Za-z]+)*|[0-9]{1,6})$").is_match(word)
            && !pattern!(r"(?i)^[a-f]{7,}$").is_match(word)
    };
    let words = token.captures_iter(&text).map(|parts| {
        let word = match (parts.get(2), parts.get(3)) {
            (None, Some(word)) if is_plain(word.as_str()) => word.as_str().to_owned(),
            (quoted, bare) => code(quoted.or(bare).map_or("", |word| word.as_str())),
        };
        format!("{}{word}{}", &parts[1], &parts[4])
    });
    words.collect::<Vec<_>>().join(" ")
}

pub fn block(
    language: &str,
    lines: impl IntoIterator<Item = impl AsRef<str>>,
    longest: usize,
) -> String {
    let text: String = lines
        .into_iter()
        .map(|line| printable(&shorten(&line.as_ref().replace('\t', "    "), longest)) + "\n")
        .collect();
    let fence = "`".repeat(longest_run_of_backticks(&text).max(2) + 1);
    format!("{fence}{language}\n{text}{fence}\n\n")
}

/// `label` is samebits's own text.
pub fn folded(
    label: &str,
    language: &str,
    lines: impl IntoIterator<Item = impl AsRef<str>>,
) -> String {
    format!(
        "<details><summary>{label}</summary>\n\n{}</details>\n\n",
        block(language, lines, LONGEST_LINE)
    )
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;

    #[test]
    fn ordinary_messages_stay_readable() {
        assert_eq!(
            prose("in @scale, two ops changed places (`arith.constant`); it's s390x\nagain."),
            "in `@scale`, two ops changed places (`arith.constant`); it's `s390x` again."
        );
    }

    proptest::proptest! {
        #![proptest_config(crate::base::seeded::cases(256))]

        #[test]
        fn nothing_becomes_markup(text in r"(`|```|@a|#1|<b>|</details>|\[a\]\(b\)|!|\*|_|\||\\|~~|&amp;|:x:|www\.a\.b|\n|\r| |\(|\)|\.|a){0,24}") {
            let page = format!("Said: {}\n\nFile {}\n\n| A |\n|---|\n| {} |\n\n{}end", prose(&text), code(&text), cell(&text), block("diff", [&text], 99));
            let (mut outside, mut shape, mut is_in_block) = (String::new(), String::new(), false);
            for event in Parser::new_ext(&page, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
                match event {
                    Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => is_in_block = !is_in_block,
                    Event::Start(Tag::Paragraph) => shape.push('p'),
                    Event::Start(Tag::TableCell) => shape.push('c'),
                    Event::Text(text) if !is_in_block => outside += &text,
                    Event::Start(Tag::Table(_) | Tag::TableHead | Tag::TableRow) | Event::End(_) | Event::Code(_) | Event::Text(_) => {}
                    other => proptest::prop_assert!(false, "{other:?} in {page}"),
                }
            }
            proptest::prop_assert_eq!(shape, "ppccp", "{}", page);
            proptest::prop_assert!(!outside.contains(['@', '#', '<', '&', '`', '[']) && !outside.contains("www") && !outside.contains(":x:"), "{page}");
        }
    }
}
