//! Parses preprocessed C++ with tree-sitter, and copies the tree into a flat list.

use std::ops::ControlFlow;
use std::sync::LazyLock;

use tree_sitter::{Language, ParseOptions, ParseState, Parser, Tree};

use super::Unparsed;
use super::kind::{Field, Kind};
use super::node::NodeData;
use crate::base::limits::DEEPEST_SCANNED;

/// Recovering from errors can take quadratic time. A limit on time would make the result depend on
/// the machine, so tree-sitter's reports of progress are counted: one for each hundred steps.
const BYTES_PER_REPORT: usize = 12;
const REPORTS_FOR_ANY_TEXT: usize = 1000;
const MOST_REPORTS_IN_ONE_ERROR: usize = 300;

struct Grammar {
    language: Language,
    /// By the grammar's numbers.
    kinds: Vec<Kind>,
    fields: Vec<Field>,
}

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
    let language = Language::new(tree_sitter_cpp::LANGUAGE);
    let kind = |id| {
        language
            .node_kind_for_id(id)
            .map_or(Kind::Other, Kind::named)
    };
    let field = |id| {
        language
            .field_name_for_id(id)
            .map_or(Field::None, Field::named)
    };
    Grammar {
        kinds: (0..language.node_kind_count() as u16).map(kind).collect(),
        fields: (0..=language.field_count() as u16).map(field).collect(),
        language,
    }
});

/// The nodes, each before those inside it.
pub fn build(code: &str) -> Result<Vec<NodeData>, Unparsed> {
    let tree = parse(code).ok_or(Unparsed::NotCpp)?;
    let mut nodes = flatten(&tree)?;
    nodes.shrink_to_fit();
    Ok(nodes)
}

fn parse(code: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&GRAMMAR.language).ok()?;
    let most_reports = REPORTS_FOR_ANY_TEXT + code.len() / BYTES_PER_REPORT;
    let (mut reports, mut reports_in_this_error) = (0, 0);
    let mut on_progress = |state: &ParseState| {
        reports += 1;
        reports_in_this_error = if state.has_error() {
            reports_in_this_error + 1
        } else {
            0
        };
        if reports > most_reports || reports_in_this_error > MOST_REPORTS_IN_ONE_ERROR {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    };
    let options = ParseOptions::new().progress_callback(&mut on_progress);
    let mut read = |offset: usize, _| code.as_bytes().get(offset..).unwrap_or_default();
    parser.parse_with_options(&mut read, None, Some(options))
}

/// What a node of the grammar's tree means for its children.
#[derive(Clone, Copy)]
struct Open {
    /// The innermost node that was copied.
    index: u32,
    kind: Kind,
    /// A transparent node's role, which its child takes.
    passed_field: Option<Field>,
    place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    OutsideFunctions,
    InFunction,
    /// In `T x(f(a), b)` inside a function, which the grammar takes for a function's declaration.
    InMisreadArguments,
}

fn flatten(tree: &Tree) -> Result<Vec<NodeData>, Unparsed> {
    let mut nodes: Vec<NodeData> = Vec::new();
    let mut cursor = tree.walk();
    let mut ancestors: Vec<Open> = Vec::new();
    let top = Open {
        index: 0,
        kind: Kind::Other,
        passed_field: None,
        place: Place::OutsideFunctions,
    };
    loop {
        let node = cursor.node();
        if node.is_named() && (!node.is_missing() || nodes.is_empty()) {
            let parent = ancestors.last().copied().unwrap_or(top);
            let own_field =
                || GRAMMAR.fields[usize::from(cursor.field_id().map_or(0, |id| id.get()))];
            let field = parent.passed_field.unwrap_or_else(own_field);
            let open = copy(node, field, parent, &mut nodes);
            if !open.kind.is_leaf() && cursor.goto_first_child() {
                ancestors.push(open);
                if ancestors.len() > DEEPEST_SCANNED {
                    return Err(Unparsed::TooDeep);
                }
                continue;
            }
        }
        while !cursor.goto_next_sibling() {
            let Some(finished) = ancestors.pop() else {
                return Ok(nodes);
            };
            cursor.goto_parent();
            nodes[finished.index as usize].next = nodes.len() as u32;
        }
    }
}

fn copy(
    node: tree_sitter::Node<'_>,
    field: Field,
    parent: Open,
    nodes: &mut Vec<NodeData>,
) -> Open {
    let known = GRAMMAR.kinds.get(usize::from(node.kind_id()));
    let (mut kind, mut field) = (known.copied().unwrap_or(Kind::Error), field);
    let mut place = parent.place;
    if place == Place::InMisreadArguments {
        (kind, field) = as_expression(node, kind, field);
    } else if kind == Kind::Block {
        place = Place::InFunction;
    } else if kind == Kind::Class {
        place = Place::OutsideFunctions;
    } else if kind == Kind::FunctionDeclarator
        && parent.kind == Kind::Declaration
        && place == Place::InFunction
    {
        (kind, place) = (Kind::InitDeclarator, Place::InMisreadArguments);
    }
    if field == Field::Parameters && place == Place::InMisreadArguments {
        let is_initializer = parent.kind == Kind::InitDeclarator;
        field = if is_initializer {
            Field::Value
        } else {
            Field::Arguments
        };
    }
    if kind == Kind::Transparent {
        let passed_field = (field != Field::Declarator).then_some(field);
        return Open {
            kind,
            passed_field,
            ..parent
        };
    }
    let index = nodes.len() as u32;
    nodes.push(NodeData {
        kind,
        field,
        parent: parent.index,
        next: index + 1,
        start: node.start_byte() as u32,
        end: node.end_byte() as u32,
    });
    Open {
        index,
        kind,
        passed_field: None,
        place,
    }
}

/// What a part of a misread list of parameters really is.
fn as_expression(node: tree_sitter::Node<'_>, kind: Kind, field: Field) -> (Kind, Field) {
    let is_call = || {
        let declarator = node.child_by_field_name("declarator");
        declarator.is_some_and(|declarator| declarator.kind() == "abstract_function_declarator")
    };
    match (kind, field) {
        (Kind::Parameters, _) => (Kind::Arguments, field),
        (Kind::Parameter, _) if is_call() => (Kind::Call, field),
        (Kind::Parameter, _) if node.named_child_count() == 1 => (Kind::Transparent, Field::None),
        (Kind::Parameter, _) => (Kind::Other, field),
        (Kind::FunctionDeclarator, _) => (Kind::Transparent, field),
        (Kind::Identifier | Kind::Qualified | Kind::Template, Field::Type)
            if node
                .next_named_sibling()
                .is_some_and(|next| next.kind() == "abstract_function_declarator") =>
        {
            (kind, Field::Function)
        }
        _ => (kind, field),
    }
}
