//! Adds an `#include` to a file, where it always takes effect and parts no comment from its code.

use super::component::refuse;
use super::edit;
use crate::analysis::scan::index::Index;
use crate::analysis::scan::syntax::{Include, Kind, Node, Source};
use crate::base::text::BYTE_ORDER_MARK;
use crate::model::hazard::{Edit, Refusal};

/// Adds `header` to the file of `user`: among LLVM's other headers, or else after those at the top.
pub fn include<'a>(
    index: &Index<'a>,
    user: Node<'a>,
    header: &str,
) -> Result<Option<Edit>, Refusal> {
    let source = user.source;
    let first_code = first_code(source);
    let at_top = source
        .preprocessed
        .includes
        .iter()
        .filter(|include| include.span.start < first_code && !include.is_conditional);
    let neighbours: Vec<&Include> = at_top
        .filter(|include| !include.path.ends_with(".inc"))
        .collect();
    if neighbours.iter().any(|include| include.path == header) {
        return Ok(None);
    }
    if is_included_within_code(index, source) {
        return Err(refuse(user));
    }
    let of_llvm = || {
        neighbours
            .iter()
            .filter(|include| include.path.starts_with("llvm/"))
    };
    let last_quoted = || {
        neighbours
            .iter()
            .rfind(|include| source.text[include.span.clone()].contains('"'))
    };
    let offset = if let Some(later) = of_llvm().find(|include| include.path.as_str() > header) {
        above_comments(source, later.span.start)
    } else if let Some(last) = of_llvm()
        .next_back()
        .or_else(last_quoted)
        .or(neighbours.last())
    {
        next_line(source, last.span.end)
    } else if let Some(guard) = source.preprocessed.end_of_guard {
        next_line(source, guard)
    } else {
        let first_directive = source
            .preprocessed
            .hidden
            .first()
            .map_or(first_code, |directive| directive.start);
        above_comments(source, first_code.min(first_directive))
    };
    // A byte-order mark stays first.
    let offset =
        offset.max(source.text.len() - source.text.trim_start_matches(BYTE_ORDER_MARK).len());
    let line = format!("#include \"{header}\"{}", source.line_ending(offset));
    Ok(Some(edit(source, offset..offset, line)))
}

fn first_code(source: &Source) -> usize {
    let first = source.root().children().find(|node| !node.is(Kind::Error));
    first.map_or(0, |node| node.span().start)
}

/// As a fragment may be, inside a namespace or a class. No header can be included there.
fn is_included_within_code<'a>(index: &Index<'a>, source: &'a Source) -> bool {
    index.includes.seeing(source).into_iter().any(|includer| {
        let mut its_includes = includer
            .preprocessed
            .includes
            .iter()
            .filter(|include| source.full_path.ends_with(&include.path));
        its_includes.any(|include| {
            includer
                .root()
                .children()
                .any(|code| code.span().contains(&include.span.start))
        })
    })
}

/// The start of the line at `offset`, or of the comment lines right above it.
fn above_comments(source: &Source, offset: usize) -> usize {
    let mut start = source.start_of_line(offset);
    for comment in source.preprocessed.comments.iter().rev() {
        let line = source.start_of_line(comment.start);
        let is_alone = source.text[line..comment.start]
            .trim_start_matches(BYTE_ORDER_MARK)
            .trim()
            .is_empty();
        if is_alone && source.line_of(comment.end) + 1 == source.line_of(start) {
            start = line;
        }
    }
    start
}

/// The start of the first line after `offset` that does not start inside a comment.
fn next_line(source: &Source, offset: usize) -> usize {
    let start = source.text[offset..]
        .find('\n')
        .map_or(source.text.len(), |length| offset + length + 1);
    match source
        .preprocessed
        .comments
        .iter()
        .find(|comment| comment.start < start && start < comment.end)
    {
        Some(comment) => next_line(source, comment.end),
        None => start,
    }
}
