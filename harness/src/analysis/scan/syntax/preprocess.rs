//! Blanks comments, the contents of strings, and directives. Every other byte keeps its offset.

use std::ops::Range;

use memchr::memmem;
use regex::bytes::Regex;

use super::macros;
use crate::base::text::BYTE_ORDER_MARK;

#[derive(Default)]
pub struct Preprocessed {
    pub code: String,
    pub comments: Vec<Range<usize>>,
    /// Code that was blanked: directives, branches that are left out, and some uses of macros.
    pub hidden: Vec<Range<usize>>,
    /// What only a build with assertions compiles.
    pub debug_only: Vec<Range<usize>>,
    pub includes: Vec<Include>,
    pub definitions: Vec<Definition>,
    /// The offset after `#pragma once`, or after the `#define` of an include guard.
    pub end_of_guard: Option<usize>,
}

pub struct Include {
    pub path: String,
    pub span: Range<usize>,
    /// Whether it is in an `#if` other than the file's guard.
    pub is_conditional: bool,
}

/// A `#define`.
pub struct Definition {
    pub name: String,
    pub body: String,
}

/// One of the branches from `#if` to `#endif`.
struct Branch {
    directive: String,
    span: Range<usize>,
}

impl Preprocessed {
    pub(super) fn of(text: &str) -> Self {
        let mut this = Self::default();
        let mut code = text.as_bytes().to_vec();
        if text.starts_with(BYTE_ORDER_MARK) {
            blank(&mut code[..BYTE_ORDER_MARK.len_utf8()]);
        }
        this.blank_comments_and_strings(text.as_bytes(), &mut code);
        this.blank_directives(text, &mut code);
        this.hidden.extend(macros::blank_uses(&mut code));
        this.hidden.sort_by_key(|span| span.start);
        blank_tables(&mut code);
        // Only whole characters were blanked, so nothing is lost.
        this.code = String::from_utf8_lossy(&code).into_owned();
        this
    }

    fn blank_comments_and_strings(&mut self, text: &[u8], code: &mut [u8]) {
        let token = pattern!(
            Regex,
            r#"(?s-u)//(?:\\\r?\n|[^\n])*|/\*|R"[^\s()\\"]{0,16}\(|"(?:\\\r\n|\\.|[^"\\\n])*"|'(?:\\[^\n]|[^'\\\n])'"#
        );
        let end_of = |closer: &[u8], from: usize| {
            memmem::find(&text[from..], closer).map_or(text.len(), |at| from + at + closer.len())
        };
        let mut offset = 0;
        while let Some(found) = token.find_at(text, offset) {
            let start = found.start();
            offset = match found.as_bytes() {
                b"/*" => end_of(b"*/", found.end()),
                [b'R', b'"', delimiter @ .., b'('] => {
                    end_of(&[b")", delimiter, b"\""].concat(), found.end())
                }
                _ => found.end(),
            };
            match text[start] {
                b'/' => {
                    blank(&mut code[start..offset]);
                    self.comments.push(start..offset);
                }
                b'\'' => {
                    code[start..offset].fill(b' ');
                    code[start..start + 3].copy_from_slice(b"'c'");
                }
                _ => {
                    code[start..offset].fill(b' ');
                    (code[start], code[offset - 1]) = (b'"', b'"');
                }
            }
        }
    }

    fn blank_directives(&mut self, text: &str, code: &mut [u8]) {
        let directives = pattern!(Regex, r"(?m-u)^[ \t]*#(?:\\\r?\n|[^\n])*").find_iter(code);
        let spans: Vec<Range<usize>> = directives.map(|found| found.range()).collect();
        let mut groups: Vec<Vec<Branch>> = Vec::new();
        let mut guards = 0;
        for (position, span) in spans.into_iter().enumerate() {
            let line = String::from_utf8_lossy(&code[span.clone()]).into_owned();
            let directive = line.trim_start().trim_start_matches('#').trim();
            blank(&mut code[span.clone()]);
            self.hidden.push(span.clone());
            let branch = || Branch {
                directive: directive.to_owned(),
                span: span.end..span.end,
            };
            if directive.starts_with("if") {
                groups.push(vec![branch()]);
            } else if directive.starts_with("el") || directive.starts_with("endif") {
                let Some(mut group) = groups.pop() else {
                    continue;
                };
                if let Some(last) = group.last_mut() {
                    last.span.end = span.start;
                }
                if directive.starts_with("el") {
                    group.push(branch());
                    groups.push(group);
                } else {
                    self.choose_branches(&group, code);
                }
            } else if directive.starts_with("include") {
                self.note_include(text, span, groups.len() > guards);
            } else if directive.starts_with("pragma once") {
                self.end_of_guard = Some(span.end);
            } else if let Some(definition) = directive.strip_prefix("define") {
                let definition = definition.trim_start();
                let end = definition.find(|c: char| !c.is_alphanumeric() && c != '_');
                let (name, body) = definition.split_at(end.unwrap_or(definition.len()));
                if position == 1
                    && groups
                        .first()
                        .is_some_and(|group| group[0].directive.contains(name))
                {
                    (guards, self.end_of_guard) = (1, Some(span.end));
                }
                self.definitions.push(Definition {
                    name: name.to_owned(),
                    body: body.to_owned(),
                });
            }
        }
    }

    fn note_include(&mut self, text: &str, span: Range<usize>, is_conditional: bool) {
        let line = text.get(span.clone()).unwrap_or_default();
        if let Some(path) = line.split(['"', '<', '>']).nth(1) {
            let path = path.to_owned();
            self.includes.push(Include {
                path,
                span,
                is_conditional,
            });
        }
    }

    /// Keeps every branch if each is whole statements or declarations, and else only the first.
    fn choose_branches(&mut self, group: &[Branch], code: &mut [u8]) {
        let (dead, mut live): (Vec<&Branch>, Vec<&Branch>) = group
            .iter()
            .partition(|branch| pattern!(r"^if\s*(0|false)$").is_match(&branch.directive));
        let mut dropped = dead;
        if live.len() > 1
            && !live
                .iter()
                .all(|branch| is_whole(&code[branch.span.clone()]))
        {
            dropped.extend(live.split_off(1));
        }
        for branch in dropped {
            blank(&mut code[branch.span.clone()]);
            self.hidden.push(branch.span.clone());
        }
        let debugging = pattern!(
            r"^ifndef\s+NDEBUG|!\s*defined\W+NDEBUG|^ifdef\s+(EXPENSIVE_CHECKS|_?DEBUG)|^if.*_ABI_BREAKING_CHECKS"
        );
        let is_for_release = group
            .first()
            .is_some_and(|first| pattern!(r"^ifdef\s+NDEBUG").is_match(&first.directive));
        live.retain(|branch| {
            debugging.is_match(&branch.directive) || (is_for_release && branch.directive == "else")
        });
        self.debug_only
            .extend(live.iter().map(|branch| branch.span.clone()));
    }
}

/// Long lists of numbers take the grammar much time and memory, and hold no hazard.
fn blank_tables(code: &mut [u8]) {
    let table = pattern!(Regex, r"(?-u),(?:\s*-?\d[\w.]*\s*,){32,}");
    let tables: Vec<Range<usize>> = table
        .find_iter(code)
        .map(|found| found.start() + 1..found.end())
        .collect();
    for table in tables {
        blank(&mut code[table]);
    }
}

fn is_whole(code: &[u8]) -> bool {
    let count = |wanted: u8| memchr::memchr_iter(wanted, code).count();
    let ends_well = matches!(code.trim_ascii_end().last(), None | Some(b';' | b'}'));
    ends_well && count(b'{') == count(b'}') && count(b'(') == count(b')')
}

/// Keeps the line breaks.
pub(super) fn blank(code: &mut [u8]) {
    for byte in code.iter_mut().filter(|byte| **byte != b'\n') {
        *byte = b' ';
    }
}
