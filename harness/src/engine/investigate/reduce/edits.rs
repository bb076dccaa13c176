//! The edits with which the reducer shrinks MLIR. They are likely to leave any dialect's IR valid,
//! and the tool's verifier decides whether they did.
//!
//! Each edit names ops by their ids, and does nothing where it does not apply.

use std::collections::{HashMap, HashSet};

use super::functions::{edit_functions, is_function, returns};
use crate::engine::investigate::ir::{Block, Module, Op, Value};

/// A stub is this op without operands. It makes values of any type in any context, so it can
/// replace any op.
const STUB: &str = "builtin.unrealized_conversion_cast";

fn stub(id: usize, results: Vec<Value>) -> Op {
    Op {
        id,
        name: STUB.into(),
        results,
        ..Op::default()
    }
}

pub fn is_stub(op: &Op) -> bool {
    op.name == STUB && op.operands.is_empty()
}

/// A guess, as the generic form does not say: whether `op` ends `block`, which is in `parent`.
pub fn is_terminator(parent: &Op, block: &Block, op: &Op) -> bool {
    let is_last = block.ops.last().is_some_and(|last| last.id == op.id);
    is_last && op.results.is_empty() && op.regions.is_empty() && parent.name != "builtin.module"
}

/// Removes the ops. One whose results are still used leaves a stub.
pub fn remove(module: &mut Module, ids: &HashSet<usize>) {
    module.top.walk_blocks_mut(|block| {
        for op in &mut block.ops {
            if ids.contains(&op.id) {
                *op = stub(op.id, op.results.clone());
            }
        }
    });
    let used = used_values(&module.top);
    let is_needed = |op: &Op| !ids.contains(&op.id) || any_in(&op.results, &used);
    module
        .top
        .walk_blocks_mut(|block| block.ops.retain(is_needed));
}

pub fn remove_one(module: &mut Module, id: usize) {
    remove(module, &HashSet::from([id]));
}

/// Removes the ops and all that depend on them, apart from terminators. Returns lose such operands.
pub fn remove_with_users(module: &mut Module, ids: &HashSet<usize>) {
    let terminators = terminator_ids(&module.top);
    let mut removed_ops = ids.clone();
    let mut removed_values = HashSet::new();
    for op in module.top.preorder() {
        let is_removed = ids.contains(&op.id) || any_in(&op.operands, &removed_values);
        if is_removed && !terminators.contains(&op.id) {
            removed_ops.insert(op.id);
            removed_values.extend(&op.results);
        }
    }
    edit_functions(module, |function| {
        for op in returns(function) {
            op.operands.retain(|value| !removed_values.contains(value));
        }
    });
    remove(module, &removed_ops);
}

/// Removes the op, and gives each user an operand of the same type in place of its result. A return
/// that finds none gets all of the op's operands.
pub fn bypass(module: &mut Module, id: usize) {
    let Some(op) = find(module, id) else { return };
    if op.results.is_empty() || op.operands.is_empty() {
        return;
    }
    let mut replacements = HashMap::new();
    for &result in &op.results {
        let has_its_type = |operand: &&Value| module.types[**operand] == module.types[result];
        if let Some(&operand) = op.operands.iter().find(has_its_type) {
            replacements.insert(result, operand);
        }
    }
    replace_uses(&mut module.top, &replacements);
    edit_functions(module, |function| {
        for Op { operands, .. } in returns(function) {
            if operands.iter().any(|value| op.results.contains(value)) {
                operands
                    .retain(|value| !op.results.contains(value) && !op.operands.contains(value));
                operands.extend(&op.operands);
            }
        }
    });
    remove_one(module, id);
}

/// Makes the op's function compute only that op, and return its results.
pub fn slice(module: &mut Module, id: usize) {
    edit_functions(module, |function| {
        let is_wanted = |op: &&Op| op.id == id && !op.results.is_empty();
        let Some(wanted) = function.preorder().into_iter().skip(1).find(is_wanted) else {
            return;
        };
        let results = wanted.results.clone();
        let mut body = backward_slice(function, results[0]);
        let Some(old_return) = returns(function).next() else {
            return;
        };
        body.ops.push(Op {
            operands: results,
            ..old_return.clone()
        });
        function.regions[0] = vec![body];
    });
}

/// One block with the ops of `function` that `value` depends on. What none of them defines becomes
/// an argument.
fn backward_slice(function: &Op, value: Value) -> Block {
    let mut undefined = HashSet::from([value]);
    let mut block = Block::default();
    for op in function.postorder().into_iter().rev() {
        if any_in(&op.results, &undefined) {
            undefined.extend(used_values(op));
            for defined in op.preorder().into_iter().flat_map(Op::defined_values) {
                undefined.remove(defined);
            }
            block.ops.push(op.clone());
        }
    }
    block.ops.reverse();
    block.arguments.extend(undefined);
    block.arguments.sort_unstable();
    block
}

/// Puts the bodies of the op's regions in its place. A function stays, as passes expect one.
pub fn inline_regions(module: &mut Module, id: usize) {
    let Some(op) = find(module, id) else { return };
    if is_function(&op) || op.regions.iter().any(|region| region.len() > 1) {
        return;
    }
    let mut inlined = Vec::new();
    let mut replacements = HashMap::new();
    for block in op.blocks() {
        if !block.arguments.is_empty() {
            inlined.push(stub(id, block.arguments.clone()));
        }
        let body = block.ops.iter();
        inlined.extend(
            body.filter(|inner| !is_terminator(&op, block, inner))
                .cloned(),
        );
        if let Some(last) = block.ops.last() {
            for (&result, &yielded) in op.results.iter().zip(&last.operands) {
                if module.types[result] == module.types[yielded] {
                    replacements.entry(result).or_insert(yielded);
                }
            }
        }
    }
    if inlined.is_empty() {
        return;
    }
    replace_uses(&mut module.top, &replacements);
    module.top.walk_blocks_mut(|block| {
        if let Some(index) = block.ops.iter().position(|other| other.id == id) {
            block.ops.splice(index..index, std::mem::take(&mut inlined));
        }
    });
    remove_one(module, id);
}

/// Makes one block of each of the op's regions. Only one terminator stays: the first that does not
/// branch.
pub fn merge_blocks(module: &mut Module, id: usize) {
    module.top.walk_mut(&mut |op| {
        if op.id == id {
            for region in &mut op.regions {
                merge_region(region);
            }
        }
    });
}

fn merge_region(region: &mut Vec<Block>) {
    if region.len() < 2 {
        return;
    }
    let terminators: Vec<Op> = region
        .iter_mut()
        .filter_map(|block| block.ops.pop())
        .collect();
    let later_blocks = region.split_off(1);
    let merged = &mut region[0].ops;
    for (block, terminator) in later_blocks.into_iter().zip(&terminators) {
        if !block.arguments.is_empty() {
            // The stub reuses the id of a terminator.
            merged.push(stub(terminator.id, block.arguments));
        }
        merged.extend(block.ops);
    }
    if let Some(exit) = terminators.into_iter().find(|op| !op.has_successors()) {
        merged.push(exit);
    }
}

/// Makes the function return no values.
pub fn return_nothing(module: &mut Module, id: usize) {
    edit_functions(module, |function| {
        if function.id == id {
            for op in returns(function) {
                op.operands.clear();
            }
        }
    });
}

/// Makes the function take as arguments what its stubs made, and drops its unused arguments.
pub fn stubs_to_arguments(module: &mut Module, id: usize) {
    edit_functions(module, |function| {
        if function.id != id {
            return;
        }
        let mut stubbed = Vec::new();
        function.walk_blocks_mut(|block| {
            for stub in block.ops.extract_if(.., |op| is_stub(op)) {
                stubbed.extend(stub.results);
            }
        });
        let used = used_values(function);
        if let Some(entry) = function.blocks_mut().next() {
            entry.arguments.extend(stubbed);
            entry.arguments.retain(|value| used.contains(value));
        }
    });
}

fn find(module: &Module, id: usize) -> Option<Op> {
    let ops = module.top.preorder();
    ops.into_iter().find(|op| op.id == id).cloned()
}

fn any_in(values: &[Value], set: &HashSet<Value>) -> bool {
    values.iter().any(|value| set.contains(value))
}

/// The operands of `top` and of every op in it.
fn used_values(top: &Op) -> HashSet<Value> {
    let ops = top.preorder().into_iter();
    ops.flat_map(|op| &op.operands).copied().collect()
}

fn terminator_ids(top: &Op) -> HashSet<usize> {
    let mut ids = HashSet::new();
    for parent in top.preorder() {
        for block in parent.blocks() {
            if let Some(last) = block.ops.last()
                && is_terminator(parent, block, last)
            {
                ids.insert(last.id);
            }
        }
    }
    ids
}

fn replace_uses(top: &mut Op, replacements: &HashMap<Value, Value>) {
    top.walk_mut(&mut |op| {
        for operand in &mut op.operands {
            if let Some(replacement) = replacements.get(operand) {
                *operand = *replacement;
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    type Edit = fn(&mut Module, usize);

    const STRAIGHT: &str = r#""f"() <{function_type = (i1, i8) -> i64}> ({
^bb0(%c: i1, %x: i8):
  %0 = "neg"(%x) : (i8) -> i8
  %1 = "if"(%c) ({
    %2 = "ext"(%0) : (i8) -> i64
    "yield"(%2) : (i64) -> ()
  }) : (i1) -> i64
  "other"() : () -> ()
  "return"(%1) : (i64) -> ()
}) : () -> ()
"#;

    const BRANCHING: &str = r#""f"() <{function_type = () -> i8}> ({
  "br"()[^bb1] : () -> ()
^bb1(%x: i8):
  "return"(%x) : (i8) -> ()
}) : () -> ()
"#;

    /// Applies each edit to the op with that name. Gives the function's type, and the ops in it.
    fn edited(program: &str, edits: &[(Edit, &str)]) -> String {
        let mut module = Module::parse(program).unwrap();
        for (edit, name) in edits {
            let ops = module.top.preorder();
            let id = ops.iter().find(|op| op.name == *name).unwrap().id;
            edit(&mut module, id);
        }
        let module = Module::parse(&module.print()).expect("every operand is defined");
        let ops = module.top.preorder();
        let names: Vec<&str> = ops[1..]
            .iter()
            .map(|op| if is_stub(op) { "stub" } else { &op.name })
            .collect();
        let signature = module.top.head.replace(" <{function_type = ", "");
        format!("{}: {}", signature.replace("}>", ""), names.join(" "))
    }

    #[test]
    fn each_edit_leaves_a_function_whose_type_fits() {
        let with_users: Edit = |module, id| remove_with_users(module, &HashSet::from([id]));
        let table: [(&[(Edit, &str)], &str); 11] = [
            (
                &[(remove_one, "other")],
                "(i1, i8) -> i64: neg if ext yield return",
            ),
            (
                &[(remove_one, "if")],
                "(i1, i8) -> i64: neg stub other return",
            ),
            (
                &[(with_users, "neg")],
                "(i1, i8) -> i64: if stub yield other return",
            ),
            (&[(with_users, "if")], "(i1, i8) -> (): neg other return"),
            (
                &[(bypass, "neg")],
                "(i1, i8) -> i64: if ext yield other return",
            ),
            (&[(bypass, "if")], "(i1, i8) -> (i1): neg other return"),
            (&[(slice, "ext")], "(i8) -> (i64): neg ext return"),
            (
                &[(inline_regions, "if")],
                "(i1, i8) -> i64: neg ext other return",
            ),
            (
                &[(inline_regions, "f")],
                "(i1, i8) -> i64: neg if ext yield other return",
            ),
            (
                &[(return_nothing, "f")],
                "(i1, i8) -> (): neg if ext yield other return",
            ),
            (
                &[(remove_one, "if"), (stubs_to_arguments, "f")],
                "(i8, i64) -> (i64): neg other return",
            ),
        ];
        for (edits, expected) in table {
            assert_eq!(edited(STRAIGHT, edits), expected);
        }
    }

    #[test]
    fn merged_blocks_lose_their_branches() {
        let merged = edited(BRANCHING, &[(merge_blocks, "f")]);
        assert_eq!(merged, "() -> i8: stub return");
    }
}
