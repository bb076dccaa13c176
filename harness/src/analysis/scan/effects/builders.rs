//! Recognises the calls that create IR through MLIR's and LLVM's builders.

use super::{Effect, Place};
use crate::analysis::scan::index::Index;
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Call, Field, Kind, Name, Node};

const CREATES: Effect<'static> = Effect::Creates(Place::InsertionPoint);

pub fn of_call<'a>(index: &Index<'a>, call: Call<'a>) -> Option<Effect<'a>> {
    let creates = match call.receiver {
        Some(receiver) => is_builders_method(index, call, receiver),
        None => is_creating_function(index, call),
    };
    if creates { Some(CREATES) } else { None }
}

fn is_builders_method<'a>(index: &Index<'a>, call: Call<'a>, receiver: Node<'a>) -> bool {
    let name = call.name();
    let has_prefix = |prefix: &str| {
        name.strip_prefix(prefix)
            .is_some_and(|rest| rest.starts_with(char::is_uppercase))
    };
    let is_any = |words: &[&str]| is_builder_of_kind(index, receiver, words);
    match name {
        "create" | "createOrFold" | "replaceOpWithNewOp"
            if call.name.template_arguments.is_some() =>
        {
            names_an_op(call) || (!names_an_attribute(call) && is_any(&["OpBuilder", "Rewriter"]))
        }
        "create"
        | "clone"
        | "cloneWithoutRegions"
        | "cloneRegionBefore"
        | "createBlock"
        | "insert" => is_any(&["OpBuilder", "Rewriter"]),
        "Insert" => is_any(&["IRBuilder"]),
        "add" | "sub" | "mul" | "sgt" | "slt" | "select" | "_and" => index
            .type_of(receiver)
            .is_some_and(|builder| builder.name == "ArithBuilder"),
        _ if has_prefix("Create") => is_any(&["IRBuilder", "MatrixBuilder"]),
        // XLS's.
        "MakeNode" | "MakeNodeWithName" => true,
        _ if name.starts_with(char::is_uppercase)
            && !pattern!(r"^(Get|Set|Is|Build)").is_match(name) =>
        {
            index.type_of(receiver).is_some_and(|builder| {
                matches!(
                    builder.name,
                    "FunctionBuilder" | "ProcBuilder" | "BlockBuilder" | "BuilderBase"
                )
            })
        }
        _ if has_prefix("build") => is_any(&["MachineIRBuilder"]),
        _ => false,
    }
}

fn is_creating_function<'a>(index: &Index<'a>, call: Call<'a>) -> bool {
    let qualifier = call.name.qualifier();
    match call.name() {
        "create" | "createOrFold"
            if qualifier.is_empty() && call.name.template_arguments.is_some() =>
        {
            names_an_op(call) && index.definitions_called(call).is_empty()
        }
        "create" if !qualifier.is_empty() && !is_type_or_attribute(qualifier) => {
            let takes_builder = call
                .argument(0)
                .is_some_and(|first| is_builder_of_kind(index, first, &["OpBuilder", "Rewriter"]));
            takes_builder && (qualifier.contains("Op") || index.definitions_called(call).is_empty())
        }
        "BuildMI" => true,
        _ => false,
    }
}

/// A library's function is judged by MLIR's habits: what takes a builder and a location, or takes
/// a builder and is named for making something, creates ops.
pub fn of_unseen_function<'a>(index: &Index<'a>, call: Call<'a>) -> Option<Effect<'a>> {
    let name = call.name();
    let is_getter = is_type_or_attribute(name)
        || pattern!(r"(Attrs|Types|Map|Maps|Expr|Loc|Name)$").is_match(name);
    if is_getter || name.starts_with(char::is_uppercase) && call.receiver.is_none() {
        return None;
    }
    let is_builder = |argument: &Node<'a>| {
        is_builder_of_kind(index, *argument, &["OpBuilder", "Rewriter", "IRBuilder"])
    };
    let leading = || {
        call.arguments()
            .take(3)
            .filter(|argument| matches!(argument.kind(), Kind::Identifier | Kind::Pointer))
    };
    let makes =
        pattern!(r"^(create|build|make|emit|gen|materialize|clone|reify|expand)([A-Z]|$)|OrCreate")
            .is_match(name);
    let is_callback = call.receiver.is_none()
        && index
            .variable(call.callee)
            .is_some_and(|callback| callback.holder.code().contains("Value("));
    // It may bring its own builder.
    if is_callback && (makes || leading().any(|argument| is_builder(&argument))) {
        return Some(CREATES);
    }
    leading().find(is_builder)?;
    let has_location = call.arguments().take(3).any(|argument| {
        pattern!(r"(?i)loc(ation)?(\(\))?$").is_match(argument.code())
            || index
                .type_of(argument)
                .is_some_and(|found| found.name == "Location")
    });
    if has_location || makes {
        Some(CREATES)
    } else {
        None
    }
}

pub fn is_builder<'a>(index: &Index<'a>, expression: Node<'a>) -> bool {
    is_builder_of_kind(index, expression, &["Builder", "Rewriter"])
}

/// Goes by the names of its type and bases, or by its own name if its type is not known.
fn is_builder_of_kind<'a>(index: &Index<'a>, expression: Node<'a>, words: &[&str]) -> bool {
    if let Some(found) = index.type_of(expression) {
        let pointee = if library::is_wrapper(found.name) {
            found.argument(0)
        } else {
            None
        };
        let found = pointee.unwrap_or(found);
        let lineage = index.lineage(&found);
        // LLVM's alias for its builder, in a header that may not be the project's.
        return found.name == "BuilderTy"
            || lineage
                .iter()
                .any(|name| words.iter().any(|word| name.contains(word)));
    }
    let name = expression
        .code()
        .rsplit(['.', '>', '*'])
        .next()
        .unwrap_or_default();
    pattern!(r"(?i)(builder|rewriter)\w*(\(\))?$|^(b|ib|irb|mib)$").is_match(name)
}

fn names_an_op(call: Call<'_>) -> bool {
    created_name(call).is_some_and(|name| pattern!(r"Op(T|Ty|Type)?$").is_match(name))
}

fn names_an_attribute(call: Call<'_>) -> bool {
    created_name(call).is_some_and(|name| name.ends_with("Attr"))
}

fn created_name(call: Call<'_>) -> Option<&str> {
    let written = call.first_template_argument()?;
    Name::of(written.child(Field::Type).unwrap_or(written)).map(Name::text)
}

fn is_type_or_attribute(name: &str) -> bool {
    (name.ends_with("Type") && !name.ends_with("OpType"))
        || name.ends_with("Attr")
        || name.ends_with("Attribute")
}
