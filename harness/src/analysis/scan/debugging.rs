//! Recognises code that is there only for debugging. What it does is no part of the output.

use crate::analysis::scan::index::{Declaration, Index, Use};
use crate::analysis::scan::syntax::{Call, Field, Kind, Node};

pub fn is_for_debugging<'a>(index: &Index<'a>, node: Node<'a>) -> bool {
    if is_marked_so(node) {
        return true;
    }
    let mut functions = node.ancestors().filter_map(|outer| match outer.kind() {
        Kind::Function => Declaration::of_definition(outer),
        Kind::Lambda => Declaration::initialized_by(outer),
        _ => None,
    });
    let printer = functions.find(|function| function.name().starts_with("print"));

    let uses = printer
        .map(|printer| index.uses(printer))
        .unwrap_or_default();
    let mut verdicts = uses.iter().filter_map(|found| match *found {
        // As in `(void)print;`, which silences a warning.
        Use::Certain(name) if name.is_discarded() => None,
        Use::Certain(callee) => Some(
            is_marked_so(callee)
                || Call::by(callee).is_some_and(|call| call.list.code().contains("dbgs()")),
        ),
        // Hidden code is not resolved, so only that of the function's own file is trusted to mean it.
        Use::Hidden(source, _) if source.key() == node.source.key() => Some(true),
        _ => None,
    });
    let is_called = verdicts.clone().next().is_some() || printer.is_some_and(is_debugging_hook);
    is_called && verdicts.all(|is_debugging| is_debugging)
}

/// LLVM's old pass manager, and MLIR's data-flow solver, call these only to show their state.
fn is_debugging_hook(printer: Declaration<'_>) -> bool {
    let is_of_lattice =
        pattern!(r"/DataFlow|dataflow::|Lattice").is_match(&printer.identifier.source.text);
    let is_of_pass = printer
        .parameters()
        .get(1)
        .is_some_and(|second| pattern!(r"^const (llvm::)?Module \*").is_match(second.code()));
    printer.name() == "print" && (is_of_pass || is_of_lattice)
}

fn is_marked_so(node: Node<'_>) -> bool {
    let mut regions = node.source.preprocessed.debug_only.iter();
    let is_asserted = node
        .ancestors()
        .filter_map(Call::of)
        .any(|call| call.name() == "assert");
    // Outside LLVM, whose streams are its own, `dump` is also the usual name of an emitter.
    let is_emitter = node
        .outermost_function()
        .and_then(|function| function.child(Field::Declarator))
        .is_some_and(|head| pattern!(r"\bostream\b").is_match(head.code()));
    let is_named_so = !is_emitter
        && pattern!(r"^[dD]ump|[dD]ebugPrint|^operator ?<<")
            .is_match(Declaration::name_of_function_around(node));
    is_asserted || is_named_so || regions.any(|region| region.contains(&node.span().start))
}
