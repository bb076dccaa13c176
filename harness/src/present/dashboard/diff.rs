//! Two outputs side by side, with a curve from each line that moved to where it went.

use maud::{Markup, html};

use super::parts;
use crate::analysis::compare::side_by_side::{self, Line, Mark, Row};
use crate::base::text::{count, is_binary, printable, shorten};
use crate::model::excerpt::Excerpt;

/// In pixels, as in the style sheet.
const ROW_HEIGHT: usize = 22;
const GUTTER: usize = 48;
const CONTEXT: usize = 3;
const MOST_ROWS: usize = 300;
const LONGEST_LINE: usize = 400;
const LARGEST: usize = 2 << 20;

enum Shown {
    Row(usize),
    Folded(usize),
}

fn has(row: &Row<'_>, wanted: Mark) -> bool {
    row.iter()
        .flatten()
        .any(|line| line.pieces.iter().any(|(_, mark)| *mark == wanted))
}

/// The rows that matter with a few around them, and how many lie between.
fn fold(rows: &[Row<'_>]) -> Vec<Shown> {
    let matters = |row: &Row<'_>| {
        has(row, Mark::Changed)
            || row
                .iter()
                .any(|line| line.as_ref().is_none_or(|line| line.moved_to.is_some()))
    };
    let mut marked: Vec<bool> = rows.iter().map(matters).collect();
    if !marked.contains(&true) {
        marked = rows.iter().map(|row| has(row, Mark::Renumbered)).collect();
    }
    let mut shown = Vec::new();
    for index in 0..rows.len() {
        let is_near = marked[index.saturating_sub(CONTEXT)..rows.len().min(index + CONTEXT + 1)]
            .contains(&true);
        match (is_near && shown.len() < MOST_ROWS, shown.last_mut()) {
            (true, _) => shown.push(Shown::Row(index)),
            (false, Some(Shown::Folded(lines))) => *lines += 1,
            (false, _) => shown.push(Shown::Folded(1)),
        }
    }
    shown
}

/// `None` for outputs that are binary or large, or whose difference no row would show.
pub fn draw(pair: &[(String, Vec<u8>); 2], number: usize) -> Option<Markup> {
    let [left, right] = pair.each_ref().map(|(_, bytes)| {
        str::from_utf8(bytes)
            .ok()
            .filter(|_| bytes.len() <= LARGEST && !is_binary(bytes))
    });
    let rows = side_by_side::rows(left?, right?);
    let shown = fold(&rows);
    shown.iter().find(|each| matches!(each, Shown::Row(_)))?;
    let place = |row: usize| {
        shown
            .iter()
            .position(|each| matches!(each, Shown::Row(other) if *other == row))
    };
    let middle = |place: usize| place * ROW_HEIGHT + ROW_HEIGHT / 2;
    let pane = |side: usize| {
        html! {
            div.pane role="region" aria-label=(printable(&pair[side].0)) tabindex="0" {
                div.lines { @for each in &shown { @match each {
                    Shown::Folded(lines) => div.line.folded { span.number {} "⋯ " (count(*lines, "more line")) },
                    Shown::Row(row) => @match &rows[*row][side] {
                        None => div.line.blank {},
                        Some(own) => (line(own, own.moved_to.and_then(|to| rows[to][1 - side].as_ref()), side, number)),
                    },
                } } }
            }
        }
    };
    let moves = rows
        .iter()
        .enumerate()
        .filter_map(|(from, row)| Some((from, row[0].as_ref()?, row[0].as_ref()?.moved_to?)));
    let curves = moves.take(MOST_ROWS).filter_map(|(from, line, to)| {
        Some((middle(place(from)?), middle(place(to)?), line.number))
    });
    Some(html! {
        figure.diff {
            div.heads { span { (printable(&pair[0].0)) } span {} span { (printable(&pair[1].0)) } }
            div.panes {
                (pane(0))
                svg.joins aria-hidden="true" width=(GUTTER) height=(shown.len() * ROW_HEIGHT) {
                    @for (from, to, line) in curves {
                        path d=(format!("M0 {from}C{0} {from} {0} {to} {GUTTER} {to}", GUTTER / 2))
                        data-move={ (number) "-" (line) } {}
                    }
                }
                (pane(1))
            }
            figcaption.muted {
                "A curve and a line number join the two places of a line that moved. "
                mark { "Marked" } " text changed; " span.renumbered { "dim" } " names were only renumbered."
            }
        }
    })
}

fn line(line: &Line<'_>, partner: Option<&Line<'_>>, side: usize, diff: usize) -> Markup {
    let is_changed = line.pieces.iter().any(|(_, mark)| *mark == Mark::Changed);
    let name = partner.map(|partner| {
        format!(
            "{diff}-{}",
            if side == 0 {
                line.number
            } else {
                partner.number
            }
        )
    });
    let mut pieces: Vec<(String, Mark)> = (line.pieces.chunk_by(|a, b| a.1 == b.1))
        .map(|alike| {
            (
                printable(
                    &alike
                        .iter()
                        .map(|(text, _)| *text)
                        .collect::<String>()
                        .replace('\t', "    "),
                ),
                alike[0].1,
            )
        })
        .collect();
    // In a long line, it is what has not changed that is cut.
    if pieces.iter().map(|(text, _)| text.len()).sum::<usize>() > LONGEST_LINE {
        pieces.truncate(LONGEST_LINE / 4);
        pieces
            .iter_mut()
            .for_each(|(text, _)| *text = shorten(text, LONGEST_LINE / 4));
    }
    html! {
        div.line.moved[partner.is_some()].changed[is_changed] data-move=[name] {
            span.number { (line.number) }
            span.way {
                @if let Some(partner) = partner {
                    (if side == 0 { "→" } else { "←" }) (partner.number)
                } @else if is_changed { (if side == 0 { "−" } else { "+" }) }
            }
            @for (text, mark) in pieces { @match mark {
                Mark::Same => (text),
                Mark::Renumbered => span.renumbered { (text) },
                Mark::Changed => mark { (text) },
            } }
        }
    }
}

pub fn excerpt(excerpt: &Excerpt) -> Markup {
    let cell = |line: &Option<crate::model::excerpt::Line>| {
        html! {
            td { @if let Some(line) = line { span.muted { (printable(&line.at)) " " } code { (printable(&line.text)) } } }
        }
    };
    let rows = html! { @for row in &excerpt.rows { tr { (cell(&row.left)) (cell(&row.right)) } } };
    html! {
        (parts::table("The places that differ", &[&excerpt.left, &excerpt.right], &rows))
        @if excerpt.omitted > 0 { p.muted { "And " (count(excerpt.omitted, "more row")) "." } }
    }
}
