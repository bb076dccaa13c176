//! Draws an excerpt: side by side where it fits, one side above the other where it does not.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use crate::base::text::{count, printable};
use crate::model::excerpt::{Excerpt, Line};

const WIDEST: usize = 130;
const LEFT: Style = AnsiColor::Red.on_default();
const RIGHT: Style = AnsiColor::Green.on_default();
const DIM: Style = Style::new().dimmed();

pub fn draw(excerpt: &Excerpt) -> String {
    let text = |line: &Option<Line>| {
        line.as_ref()
            .map_or(String::new(), |line| printable(&line.text))
    };
    let at = |line: &Option<Line>| line.as_ref().map_or(String::new(), |line| line.at.clone());
    let widest = |width: &dyn Fn(&Option<Line>) -> usize, left: bool| {
        excerpt
            .rows
            .iter()
            .map(|row| width(if left { &row.left } else { &row.right }))
            .max()
            .unwrap_or(0)
    };
    let text_width = |line: &Option<Line>| text(line).chars().count();
    let at_width = |line: &Option<Line>| at(line).len();
    let (left_name, right_name) = (printable(&excerpt.left), printable(&excerpt.right));
    let gutter = widest(&at_width, true).max(widest(&at_width, false)) + 3;
    let column = widest(&text_width, true).max(left_name.chars().count());

    let mut out = String::new();
    let mut line = |drawn: String| {
        let _ = writeln!(out, "{}", drawn.trim_end());
    };
    if column + widest(&text_width, false) + 2 * gutter + 6 <= WIDEST {
        line(format!(
            "{:gutter$}   {left_name:column$}{:gutter$}   {right_name}",
            "", ""
        ));
        for row in &excerpt.rows {
            let left = format!(
                "{DIM}{:>gutter$} │{DIM:#} {LEFT}{:column$}{LEFT:#}",
                at(&row.left),
                text(&row.left)
            );
            line(format!(
                "{left}{DIM}{:>gutter$} │{DIM:#} {RIGHT}{}{RIGHT:#}",
                at(&row.right),
                text(&row.right)
            ));
        }
    } else {
        for (name, style, is_left) in [(left_name, LEFT, true), (right_name, RIGHT, false)] {
            line(format!("{:gutter$}   {name}", ""));
            for side in excerpt
                .rows
                .iter()
                .map(|row| if is_left { &row.left } else { &row.right })
                .filter(|side| side.is_some())
            {
                line(format!(
                    "{DIM}{:>gutter$} │{DIM:#} {style}{}{style:#}",
                    at(side),
                    text(side)
                ));
            }
        }
    }
    if excerpt.omitted > 0 {
        line(format!(
            "{:>gutter$}   and {}",
            "…",
            count(excerpt.omitted, "more row")
        ));
    }
    out
}
