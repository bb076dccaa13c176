//! Recognises the calls of LLVM's `IRBuilder` that put no instruction into a block.

use crate::analysis::scan::index::Index;
use crate::analysis::scan::syntax::{Call, Field, Kind, Node};

/// An `IRBuilder` that is given only a context puts its instructions in no block.
pub fn is_detached<'a>(index: &Index<'a>, creation: Node<'a>) -> bool {
    let builder = Call::of(creation).and_then(|call| index.variable(call.receiver?));
    builder.is_some_and(|builder| {
        let has_only_context = builder.initializer().is_some_and(|given| {
            pattern!(r"(?i)^\([\w.>-]*(ctx|context)(\(\))?\)$").is_match(given.code())
        });
        let is_placed = builder
            .local_scope()
            .is_none_or(|scope| scope.code().to_lowercase().contains("insert"));
        builder.holder.code().contains("IRBuilder") && has_only_context && !is_placed
    })
}

/// `IRBuilder` makes no instruction of constants, and code may use it only after a test for those.
pub fn is_guarded_as_constant(call: Node<'_>) -> bool {
    let mut branches = call
        .ancestors()
        .filter(|branch| branch.field() == Field::Body);
    let is_guarded = branches.any(|branch| {
        let test = branch
            .parent_if(Kind::If)
            .and_then(|statement| statement.child(Field::Condition));
        test.is_some_and(|test| pattern!(r"^\(\s*\w*(?i:is_?const)\w*\s*\)$").is_match(test.code()))
    });
    is_guarded
        && call
            .outermost_function()
            .is_some_and(|function| pattern!(r"[.>]Create[A-Z]").is_match(function.code()))
}

/// Whether `node` asks `IRBuilder` for a computation on constants, which gives no instruction.
pub fn folds<'a>(index: &Index<'a>, node: Node<'a>) -> bool {
    let computation = pattern!(
        r"^Create(NSW|NUW|Exact)?(Add|Sub|Mul|[US]Div|[US]Rem|Shl|[LA]Shr|And|Or|Xor|Not|Neg|[ZS]Ext\w*|Trunc|PtrToInt|IntToPtr|\w*Cast|\w*GEP\w*|VectorSplat)$"
    );
    let is_constant = |argument: Node<'a>| {
        let of = index.type_of(argument).unwrap_or_default();
        matches!(argument.kind(), Kind::Literal | Kind::String)
            || pattern!(r"^(llvm::)?Constant\w*::get|^\w+(\.|->)get(Int\w+|True|False)\(")
                .is_match(argument.code())
            || pattern!(r"^(Constant\w*|Global(Variable|Value)|Function|\w*Type)$")
                .is_match(of.name)
            || folds(index, argument)
    };
    Call::of(node)
        .is_some_and(|call| computation.is_match(call.name()) && call.arguments().all(is_constant))
}
