//! Finds the statement in front of which a call's arguments can be declared, and puts them there.

use std::ops::Range;

use super::edit;
use crate::analysis::scan::syntax::{Field, Kind, Node};
use crate::model::hazard::{Edit, Refusal};

/// The way from a statement to its call is walked by recursion.
const DEEPEST_IN_STATEMENT: usize = 200;

/// The statement that runs `call` exactly once each time that it runs itself.
pub fn around(call: Node<'_>) -> Result<Node<'_>, Refusal> {
    let mut inner = call;
    for outer in call.ancestors().take(DEEPEST_IN_STATEMENT) {
        match outer.kind() {
            Kind::Conditional if inner.field() == Field::Condition => {
                return Err(Refusal::InCondition);
            }
            Kind::Conditional => return Err(Refusal::InShortCircuit),
            Kind::Binary if matches!(outer.operator(), "&&" | "||" | "and" | "or") => {
                return Err(Refusal::InShortCircuit);
            }
            Kind::PackExpansion => return Err(Refusal::InPack),
            Kind::Condition if outer.parent_if(Kind::While).is_some() => {
                return Err(Refusal::InLoopHeader);
            }
            Kind::Condition => return Err(Refusal::InCondition),
            Kind::For | Kind::RangeFor | Kind::While => return Err(Refusal::InLoopHeader),
            Kind::ExpressionStatement | Kind::Return | Kind::Declaration => {
                return checked(outer, inner);
            }
            Kind::Function | Kind::Lambda | Kind::Class | Kind::Block => break,
            _ => inner = outer,
        }
    }
    Err(Refusal::OutsideStatement)
}

/// `part` is the child of `statement` that has the call.
fn checked<'a>(statement: Node<'a>, part: Node<'a>) -> Result<Node<'a>, Refusal> {
    let parent = statement.parent().ok_or(Refusal::OutsideStatement)?;
    let is_body = statement.field() == Field::Body;
    match parent.kind() {
        Kind::Condition => return Err(Refusal::InCondition),
        Kind::For | Kind::RangeFor if !is_body => return Err(Refusal::InLoopHeader),
        Kind::Block | Kind::Case | Kind::Label | Kind::Else => {}
        _ if is_body => {}
        _ if statement.function().is_some() => return Err(Refusal::NotUnderstood),
        _ => return Err(Refusal::OutsideStatement),
    }
    let runs_once = ["static", "constexpr", "thread_local"]
        .iter()
        .any(|word| statement.has_specifier(word));
    if runs_once || statement.function().is_none() {
        return Err(Refusal::OutsideStatement);
    }
    if statement.is(Kind::Declaration) && statement.child(Field::Declarator) != Some(part) {
        return Err(Refusal::AfterAnotherDeclarator);
    }
    let start = if needs_braces(statement) {
        end_of_header(statement)
    } else {
        statement.span().start
    };
    let is_misread = statement.descendants().any(|node| node.is(Kind::Error))
        || !statement.code().ends_with(';');
    // Code just before it that was not understood may be a macro that governs it, like an `if`.
    let before = statement.source.preprocessed.code[..statement.span().start].trim_end();
    let is_governed = parent.is(Kind::Block) && !before.ends_with([';', '{', '}']);
    let follows_macro = parent.is(Kind::Block) && follows_hidden_macro(statement, before.len());
    if is_misread
        || is_governed
        || follows_macro
        || statement
            .source
            .hides_code_in(&(start..statement.span().end))
    {
        return Err(Refusal::NotUnderstood);
    }
    if has_line_comment_for_tools(statement) {
        return Err(Refusal::Annotated);
    }
    Ok(statement)
}

/// Such a comment is about one line, and the hoisted code would leave that.
fn has_line_comment_for_tools(statement: Node<'_>) -> bool {
    let source = statement.source;
    let lines = source.line_of(end_of_header(statement)) + 1..=source.line_of(statement.span().end);
    let mut near = source
        .preprocessed
        .comments
        .iter()
        .filter(|comment| lines.contains(&source.line_of(comment.start)));
    near.any(|comment| pattern!(r"samebits-ignore|NOLINT").is_match(&source.text[comment.clone()]))
}

/// The statement may be a body: of a macro that is a loop's header, or in the `#else` of another body.
fn follows_hidden_macro(statement: Node<'_>, end_of_previous: usize) -> bool {
    let source = statement.source;
    let previous = || {
        statement.parent().and_then(|block| {
            block
                .children()
                .take_while(|other| *other != statement)
                .last()
        })
    };
    let follows_body =
        || previous().is_some_and(|previous| previous.kind().is_loop() || previous.is(Kind::If));
    let mut hidden = source.preprocessed.hidden.iter();
    hidden.any(|span| {
        let is_between = span.start >= end_of_previous && span.end <= statement.span().start;
        let text = source.text[span.clone()].trim_start();
        is_between
            && (!text.starts_with('#') || (pattern!(r"^#\s*el").is_match(text) && follows_body()))
    })
}

/// A jump may not pass a declaration, so new ones get a block of their own near labels.
fn needs_braces(statement: Node<'_>) -> bool {
    let has_goto = || {
        statement
            .function()
            .is_some_and(|function| function.code().contains("goto "))
    };
    match statement.parent().map(Node::kind) {
        Some(Kind::Block | Kind::Case | Kind::Label) if statement.is(Kind::Declaration) => false,
        Some(Kind::Block) => has_goto(),
        _ => true,
    }
}

/// The offset after the last code before `statement`.
fn end_of_header(statement: Node<'_>) -> usize {
    statement.source.preprocessed.code[..statement.span().start]
        .trim_end()
        .len()
}

/// The edits that put `locals` before the statement, and `rewritten` in its place.
pub fn rewrite(statement: Node<'_>, locals: &[String], rewritten: String) -> Vec<Edit> {
    let source = statement.source;
    let span = statement.span();
    let (ending, indentation) = (
        source.line_ending(span.start),
        source.indentation(span.start),
    );
    let starts_line = source.start_of_line(span.start) + indentation.len() == span.start;
    let separator = if starts_line {
        format!("{ending}{indentation}")
    } else {
        " ".to_owned()
    };
    let statements = [locals, &[rewritten]].concat().join(&separator);
    if !needs_braces(statement) {
        return vec![edit(source, span, statements)];
    }
    let is_body = statement.field() == Field::Body || statement.parent_if(Kind::Else).is_some();
    if !starts_line || !is_body {
        return vec![edit(
            source,
            span,
            format!("{{{separator}{statements}{separator}}}"),
        )];
    }
    let header = end_of_header(statement);
    let outer = source.indentation(
        statement
            .parent()
            .map_or(header, |parent| parent.span().start),
    );
    let (close_at, closer) = match rest_of_line(statement) {
        Some(rest) => (rest.end, format!("{ending}{outer}}}")),
        None => (span.end, " }".to_owned()),
    };
    let rest = &source.text[span.end..close_at];
    vec![
        edit(source, header..header, " {"),
        edit(
            source,
            span.start..close_at,
            format!("{statements}{rest}{closer}"),
        ),
    ]
}

/// The white space and the comment after the statement, if nothing else is on its last line.
fn rest_of_line(statement: Node<'_>) -> Option<Range<usize>> {
    let (source, start) = (statement.source, statement.span().end);
    let text = source.text[start..].lines().next().unwrap_or_default();
    let comment = text.trim();
    let is_plain = comment.is_empty() || (comment.starts_with("//") && !comment.ends_with('\\'));
    if is_plain {
        Some(start..start + text.len())
    } else {
        None
    }
}
