//! The effects of the libraries' functions and operators, apart from those of the builders.

use super::{Effect, Place, root_of};
use crate::analysis::scan::index::{Declaration, Index};
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Call, Field, Kind, Node};

pub fn of_call<'a>(index: &Index<'a>, call: Call<'a>) -> Option<Effect<'a>> {
    match call.name() {
        "eraseOp" | "eraseBlock" | "eraseFromParent" | "replaceOp" | "deleteValue" => {
            Some(Effect::Erases)
        }
        "erase" | "destroy" if call.receiver.is_some() && call.argument(0).is_none() => {
            Some(Effect::Erases)
        }
        "moveBefore"
        | "moveAfter"
        | "moveOpBefore"
        | "moveOpAfter"
        | "moveBlockBefore"
        | "moveBeforePreserving"
        | "inlineBlockBefore"
        | "inlineRegionBefore"
        | "insertBefore"
        | "insertAfter"
        | "insertInto"
        | "moveOutOfLoop"
        | "splitBlock"
        | "splitBasicBlock" => Some(Effect::Moves),
        "emitError" | "emitOpError" | "emitWarning" | "emitRemark" | "attachNote" | "Diag"
        | "diagnose" => Some(Effect::Reports),
        "printf" | "puts" => Some(Effect::Prints(None)),
        // Yosys's.
        "log" if call.receiver.is_none() && call.argument(0)?.is(Kind::String) => {
            Some(Effect::Prints(None))
        }
        "fprintf" => call.argument(0).and_then(printing_to),
        name if name == "newName" || names_ir(name) => Some(Effect::TakesName(call.name())),
        "addArgument" | "addArguments" | "insertArgument" | "insertResult" | "insertOperands"
        | "addOperand" | "addOperands" | "addIncoming" | "addCase" | "addSuccessor"
        | "addBlockEntry" | "addDestination" | "addReg" | "addDef" | "addUse" => {
            call.receiver.map(Effect::Extends)
        }
        // A selection DAG numbers its nodes as they come, and those numbers break ties in scheduling.
        "getNode" | "getMachineNode" | "getVectorShuffle" | "AddDbgValue" => {
            let is_dag = index.type_of(call.receiver?)?.name == "SelectionDAG";
            call.receiver.filter(|_| is_dag).map(Effect::Extends)
        }
        // Each new phi goes before those that its block has.
        "GetValueAtEndOfBlock"
        | "GetValueInMiddleOfBlock"
        | "RewriteUse"
        | "RewriteUseAfterInsertions"
        | "AddVariable"
            if index
                .type_of(call.receiver?)
                .is_some_and(|found| found.name.contains("SSAUpdater")) =>
        {
            Some(Effect::Creates(Place::ChosenBy("SSAUpdater")))
        }
        // The new blocks are named or numbered as they come.
        "SplitCriticalEdge" | "SplitEdge" | "SplitBlockPredecessors" => {
            Some(Effect::Creates(Place::ChosenBy("BasicBlock")))
        }
        "append_range" | "StrAppend" | "StrAppendFormat" => call.argument(0).map(Effect::Appends),
        name if (name.starts_with("Create") || name == "create") && call.receiver.is_none() => {
            of_construction(call.name.qualifier())
        }
        _ => of_insertion(index, call),
    }
}

/// Whether the function gives out the next symbol or register of the output, wherever it is called.
pub fn names_ir(function: &str) -> bool {
    matches!(
        function,
        "createTempSymbol" | "createVirtualRegister" | "createGenericVirtualRegister"
    )
}

fn of_insertion<'a>(index: &Index<'a>, call: Call<'a>) -> Option<Effect<'a>> {
    let receiver = call.receiver?;
    let is_surely_sequence = match call.name() {
        "push_back" | "emplace_back" | "push_front" | "emplace_front" | "append" => true,
        "insert" | "try_emplace" | "emplace" | "push" | "assign" | "set_union" | "insert_range" => {
            false
        }
        _ => return None,
    };
    match index.type_of(receiver).map(|found| found.name) {
        Some("Block" | "Region" | "SymbolTable") => Some(Effect::Moves),
        Some(name) if is_ordered(name) => Some(Effect::Appends(receiver)),
        _ if is_surely_sequence => Some(Effect::Appends(receiver)),
        _ => None,
    }
}

fn is_ordered(name: &str) -> bool {
    library::is_sequence(name) || library::keeps_insertion_order(name) || library::is_string(name)
}

/// Of `new T` and `T::Create`, by which LLVM creates IR without a builder.
pub fn of_construction(class: &str) -> Option<Effect<'_>> {
    if class.ends_with("Inst") || matches!(class, "BinaryOperator" | "UnaryOperator" | "PHINode") {
        Some(Effect::Creates(Place::ChosenBy("")))
    } else if matches!(
        class,
        "GlobalVariable" | "GlobalAlias" | "Function" | "BasicBlock"
    ) {
        Some(Effect::Creates(Place::ChosenBy(class)))
    } else {
        None
    }
}

/// Whether it is one of the many calls that are not worth resolving.
pub fn is_inert<'a>(index: &Index<'a>, call: Call<'a>) -> bool {
    let receiver = || index.type_of(call.receiver?);
    library::is_cast(call.name())
        || call.name.qualifier() == "std"
        || matches!(
            call.name(),
            "isa"
                | "assert"
                | "empty"
                | "begin"
                | "end"
                | "getContext"
                | "getLoc"
                | "count"
                | "contains"
        )
        || receiver()
            .is_some_and(|found| library::is_set(found.name) || library::is_map(found.name))
}

/// A library's function that is given a stream prints to it.
pub fn of_unseen_function<'a>(index: &Index<'a>, call: Call<'a>) -> Option<Effect<'a>> {
    let prints = pattern!(r"^(print|write|emit|indent|interleave|value$|attribute|object$|array$)")
        .is_match(call.name());
    if !prints {
        return None;
    }
    let mut operands = call.receiver.into_iter().chain(call.arguments());
    operands
        .find(|operand| is_stream(index, *operand))
        .and_then(printing_to)
}

/// Of the first `<<` in a chain of them.
pub fn of_shift<'a>(index: &Index<'a>, binary: Node<'a>) -> Option<Effect<'a>> {
    let left = binary.child(Field::Left)?;
    if binary.operator() != "<<" || left.is(Kind::Binary) {
        return None;
    }
    let chain = binary
        .ancestors()
        .take_while(|node| node.is(Kind::Binary))
        .last()
        .unwrap_or(binary);
    // Nothing but a stream is shifted for no result.
    if chain.is_discarded() || is_stream(index, left) {
        return printing_to(left);
    }
    None
}

fn is_stream<'a>(index: &Index<'a>, expression: Node<'a>) -> bool {
    if matches!(expression.code(), "llvm::outs()" | "outs()" | "std::cout") {
        return true;
    }
    index
        .type_of(expression)
        .is_some_and(|found| index.lineage(&found).into_iter().any(library::is_stream))
}

/// What goes to the debugging stream is no output, and what goes to standard error is a diagnostic.
fn printing_to(stream: Node<'_>) -> Option<Effect<'_>> {
    let root = root_of(stream).code();
    if pattern!(r"dbgs\(|DBG|^V?LOG\b").is_match(root) {
        None
    } else if pattern!(r"errs\(|cerr|stderr").is_match(root)
        || pattern!(r"emit(Op)?(Error|Warning|Remark)|attachNote|Diag\(").is_match(stream.code())
    {
        Some(Effect::Reports)
    } else {
        Some(Effect::Prints(Some(stream)))
    }
}

/// Of `text += more`.
pub fn of_assignment<'a>(index: &Index<'a>, assignment: Node<'a>) -> Option<Effect<'a>> {
    let left = assignment.child(Field::Left)?;
    let is_extended = assignment.operator() == "+="
        || assignment
            .child(Field::Right)
            .is_some_and(|sum| sum.is(Kind::Binary) && root_of(sum).code() == left.code());
    if is_extended && library::is_string(index.type_of(left)?.name) {
        return Some(Effect::Appends(left));
    }
    None
}

/// Of `map[key]`, which adds the key at the end of a `MapVector`.
pub fn of_subscript<'a>(index: &Index<'a>, subscript: Node<'a>) -> Option<Effect<'a>> {
    let map = subscript.child(Field::Operand)?;
    let is_assigned = subscript.field() == Field::Left && subscript.parent()?.operator() == "=";
    let mut around = subscript
        .ancestors()
        .take_while(|outer| outer.is(Kind::Conditional));
    let is_bound = Declaration::initialized_by(around.by_ref().last().unwrap_or(subscript))
        .is_some_and(|variable| variable.is_reference);
    let is_changed =
        is_assigned || is_bound || Call::on(subscript).is_some_and(|call| call.node.is_discarded());
    if is_changed && index.type_of(map)?.name.ends_with("MapVector") {
        return Some(Effect::Appends(map));
    }
    None
}
