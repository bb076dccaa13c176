//! Finds the code that decides where new or moved IR goes.

use super::{Anchor, builders, root_of};
use crate::analysis::scan::index::{Declaration, Index, Role};
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Call, Field, Kind, Name, Node};

/// The locals that an anchor is followed back through.
const MOST_STEPS: usize = 6;

/// Where a builder puts what it creates after `node`, if `node` decides that.
pub fn chosen_at<'a>(index: &Index<'a>, node: Node<'a>) -> Option<Anchor<'a>> {
    if let Some(call) = Call::of(node) {
        // Several values can have one place: the results of an op, or the arguments of a block.
        if call.name() == "setInsertionPointAfterValue" {
            return Some(Anchor::Shared);
        }
        let chooses = call.name().starts_with("setInsertionPoint")
            || call.name().starts_with("SetInsertPoint");
        return if chooses {
            call.arguments().last().map(Anchor::At)
        } else {
            None
        };
    }
    if !node.is(Kind::Declaration) {
        return None;
    }
    let variable = Declaration::of_definition(node).filter(|variable| !variable.is_reference)?;
    let value = variable.initializer()?;
    if let Some(placing) = Call::of(value).filter(|call| library::is_builder(call.name.qualifier()))
    {
        return placing.arguments().last().map(Anchor::At);
    }
    let written = variable
        .written_type()
        .and_then(Name::of)
        .map_or("", Name::text);
    if !matches!(
        written,
        "OpBuilder" | "ImplicitLocOpBuilder" | "IRBuilder" | "IRRewriter"
    ) {
        return None;
    }
    let last = value.children().last()?;
    // A copy of a builder goes on where that one is.
    if builders::is_builder(index, last) {
        None
    } else {
        Some(Anchor::At(last))
    }
}

/// For code that is itself given the place, such as `moveBefore(op)` or `new LoadInst(…, before)`.
pub fn given_to(node: Node<'_>) -> Option<Anchor<'_>> {
    let Some(call) = Call::of(node) else {
        let class = node.child(Field::Type).and_then(Name::of)?;
        return Some(of_construction(class.text(), node.child(Field::Arguments)?));
    };
    let place = match call.name() {
        "createBlock" | "splitBlock" | "splitBasicBlock" => call.argument(0),
        "BuildMI" if call.arguments().count() > 3 && !call.argument(0)?.code().ends_with("MF") => {
            call.argument(1)
        }
        // It is in no block yet.
        "BuildMI" if call.argument(0)?.code().ends_with("MF") => return Some(Anchor::Unknown),
        "moveOpBefore" | "moveOpAfter" | "moveBlockBefore" | "inlineBlockBefore"
        | "inlineRegionBefore" => call.argument(1),
        "moveOutOfLoop" | "push_back" | "push_front" | "insert"
            if !call.receiver?.code().to_lowercase().contains("builder") =>
        {
            call.receiver
        }
        name if name == "BuildMI" || name.starts_with("move") || name.starts_with("insert") => {
            call.argument(0)
        }
        name if name.starts_with("Create") && call.receiver.is_none() => {
            return Some(of_construction(call.name.qualifier(), call.list));
        }
        _ => None,
    };
    place.map(Anchor::At)
}

/// Whether `creation` gives a name to one of LLVM's values. Equal names are numbered as they come,
/// throughout a function, so the exact place does not matter.
pub fn is_named(creation: Node<'_>) -> bool {
    let is_llvms = Call::of(creation).is_none_or(|call| call.name().starts_with("Create"));
    is_llvms
        && creation
            .descendants()
            .any(|node| node.is(Kind::String) && node.code() != "\"\"")
}

/// An instruction's place is its last argument, unless it is made in no block.
fn of_construction<'a>(class: &str, arguments: Node<'a>) -> Anchor<'a> {
    if class.starts_with("Global") {
        return Anchor::Shared;
    }
    let is_place = |last: &Node| {
        !matches!(last.kind(), Kind::Literal | Kind::String)
            && !pattern!(r"(?i)align|name").is_match(last.code())
    };
    let last = arguments.children().last();
    last.filter(is_place).map_or(Anchor::Unknown, Anchor::At)
}

/// Follows `anchor` back through the locals of `code`, to a variable that `code` is given.
pub fn traced<'a>(index: &Index<'a>, mut anchor: Node<'a>, code: Node<'a>) -> Anchor<'a> {
    for _ in 0..MOST_STEPS {
        let is_new_block =
            pattern!(r"(emplaceBlock|createBlock|Create\w*BasicBlock|BasicBlock::Create)\(");
        if is_new_block.is_match(anchor.code()) {
            return Anchor::Unknown;
        }
        if pattern!(
            r"getParent|getBlock\(|getOwner\(\)|getUser\(\)|getEntry|getModule|getFunction\(|getDefiningOp"
        )
        .is_match(anchor.code())
        {
            return Anchor::Shared;
        }
        let mut part = key_looked_up(index, anchor).unwrap_or(anchor);
        // As in `std::next(op)` and `cast<T>(op)`.
        while let Some(argument) = Call::of(root_of(part)).and_then(|call| call.argument(0)) {
            part = argument;
        }
        let root = root_of(part);
        let Some(variable) = index.variable(root) else {
            return if root.is(Kind::Call) {
                Anchor::Shared
            } else {
                Anchor::Unknown
            };
        };
        if let Some(value) = variable.last_assigned(root, code) {
            anchor = value;
            continue;
        }
        if let Some(walked) = walked_by(variable).filter(|walked| code.contains(*walked)) {
            anchor = walked;
            continue;
        }
        let is_own = code.contains(variable.identifier) && variable.role == Role::Variable;
        if !is_own || variable.holder == code {
            return Anchor::At(part);
        }
        let value = variable
            .initializer()
            .or_else(|| variable.holder.child(Field::Right));
        let Some(value) = value else { break };
        anchor = if value.is(Kind::Arguments) {
            value.first_child().unwrap_or(value)
        } else {
            value
        };
    }
    Anchor::Unknown
}

/// The `x` in `x.walk([](T parameter) { … })`.
fn walked_by(parameter: Declaration<'_>) -> Option<Node<'_>> {
    let lambda = parameter
        .local_scope()
        .filter(|scope| parameter.role == Role::Parameter && scope.is(Kind::Lambda))?;
    let call = Call::given(lambda)?;
    call.receiver.or(call.argument(0))
}

/// What a map or a getter gives for a key belongs to that key.
fn key_looked_up<'a>(index: &Index<'a>, expression: Node<'a>) -> Option<Node<'a>> {
    let is_key = |key: &Node<'a>| {
        !key.is(Kind::Literal) && !index.type_of(*key).is_some_and(|found| found.is_number())
    };
    expression
        .descendants()
        .find_map(|node| match Call::of(node) {
            Some(call) if matches!(call.name(), "find" | "lookup" | "at") => call.argument(0),
            Some(call) if call.receiver.is_some() && call.arguments().count() == 1 => {
                call.argument(0).filter(is_key)
            }
            _ if node.is(Kind::Subscript) => node
                .child(Field::Arguments)?
                .first_child()
                .filter(|key| !key.is(Kind::Literal)),
            _ => None,
        })
}
