//! Edits that are likely to leave any dialect's IR valid. The tool's own verifier has the last word.

use std::collections::{HashMap, HashSet};

use crate::engine::investigate::brackets::{depths, find_all};
use crate::engine::investigate::ir::{Block, Module, Op, Value};

/// With no operand, it makes a value of any type in any context.
pub const STUB: &str = "builtin.unrealized_conversion_cast";

fn stub(id: usize, results: Vec<Value>) -> Op {
    Op {
        id,
        name: STUB.into(),
        results,
        ..Op::default()
    }
}

/// Whether `op` looks like the terminator of `block`.
pub fn ends(parent: &Op, block: &Block, op: &Op) -> bool {
    let is_last = block.ops.last().is_some_and(|last| last.id == op.id);
    is_last && op.results.is_empty() && op.regions.is_empty() && parent.name != "builtin.module"
}

fn used(op: &Op) -> HashSet<Value> {
    op.all()
        .into_iter()
        .flat_map(|op| &op.operands)
        .copied()
        .collect()
}

fn substitute(top: &mut Op, replacements: &HashMap<Value, Value>) {
    top.change(&mut |op| {
        op.operands
            .iter_mut()
            .for_each(|value| *value = replacements.get(value).copied().unwrap_or(*value))
    });
}

fn change_blocks(top: &mut Op, mut visit: impl FnMut(&mut Block)) {
    top.change(&mut |op| op.regions.iter_mut().flatten().for_each(&mut visit));
}

fn find(module: &Module, id: usize) -> Option<Op> {
    module.top.all().into_iter().find(|op| op.id == id).cloned()
}

/// Stubs stand in for results that are still used.
pub fn remove(module: &mut Module, ids: &HashSet<usize>) {
    change_blocks(&mut module.top, |block| {
        block
            .ops
            .iter_mut()
            .filter(|op| ids.contains(&op.id))
            .for_each(|op| *op = stub(op.id, op.results.clone()));
    });
    let used = used(&module.top);
    change_blocks(&mut module.top, |block| {
        block.ops.retain(|op| {
            !ids.contains(&op.id) || op.results.iter().any(|value| used.contains(value))
        });
    });
}

pub fn remove_with_users(module: &mut Module, ids: &HashSet<usize>) {
    let all = module.top.all();
    let last_ops = all.iter().flat_map(|op| {
        op.blocks()
            .filter_map(|block| block.ops.last().filter(|last| ends(op, block, last)))
    });
    let terminators: HashSet<usize> = last_ops.map(|op| op.id).collect();
    let (mut doomed, mut gone) = (ids.clone(), HashSet::new());
    for op in all.iter().filter(|op| !terminators.contains(&op.id)) {
        if ids.contains(&op.id) || op.operands.iter().any(|value| gone.contains(value)) {
            doomed.insert(op.id);
            gone.extend(op.results.iter().copied());
        }
    }
    change_functions(module, |function| {
        returns(function).for_each(|op| op.operands.retain(|value| !gone.contains(value)))
    });
    remove(module, &doomed);
}

/// Users take the op's operands in place of its results: those of the same type, or in a return, all.
pub fn bypass(module: &mut Module, id: usize) {
    let Some(op) = find(module, id).filter(|op| !op.results.is_empty() && !op.operands.is_empty())
    else {
        return;
    };
    let alike = |result: &Value| {
        op.operands
            .iter()
            .find(|operand| module.types[**operand] == module.types[*result])
    };
    let replacements = op
        .results
        .iter()
        .filter_map(|result| Some((*result, *alike(result)?)))
        .collect();
    substitute(&mut module.top, &replacements);
    change_functions(module, |function| {
        for end in returns(function)
            .filter(|end| end.operands.iter().any(|value| op.results.contains(value)))
        {
            end.operands
                .retain(|value| !op.results.contains(value) && !op.operands.contains(value));
            end.operands.extend(&op.operands);
        }
    });
    remove(module, &HashSet::from([id]));
}

/// The op's function only computes the op, and returns its results.
pub fn slice(module: &mut Module, id: usize) {
    change_functions(module, |function| {
        let all = function.all();
        let Some(wanted) = all[1..]
            .iter()
            .find(|op| op.id == id && !op.results.is_empty())
        else {
            return;
        };
        let (results, mut needed, mut body) = (
            wanted.results.clone(),
            HashSet::from([wanted.results[0]]),
            Vec::new(),
        );
        for op in function.all_by_their_ends().into_iter().rev() {
            if op.results.iter().any(|value| needed.contains(value)) {
                needed.extend(used(op));
                let inside = op.all();
                let arguments = inside
                    .iter()
                    .flat_map(|op| op.blocks())
                    .flat_map(|block| &block.arguments);
                inside
                    .iter()
                    .flat_map(|op| &op.results)
                    .chain(arguments)
                    .for_each(|value| _ = needed.remove(value));
                body.push(op.clone());
            }
        }
        let Some(ending) = returns(function).next().cloned() else {
            return;
        };
        let mut arguments = Vec::from_iter(needed);
        arguments.sort_unstable();
        let ops = body
            .into_iter()
            .rev()
            .chain([Op {
                operands: results,
                ..ending
            }])
            .collect();
        function.regions[0] = vec![Block {
            arguments,
            ops,
            ..Block::default()
        }];
    });
}

/// The bodies of an op's regions take its place. A function stays, as passes expect one.
pub fn unwrap(module: &mut Module, id: usize) {
    let Some(op) = find(module, id)
        .filter(|op| !is_function(op) && op.regions.iter().all(|region| region.len() < 2))
    else {
        return;
    };
    let (mut inside, mut replacements) = (Vec::new(), HashMap::new());
    for block in op.blocks() {
        inside.extend((!block.arguments.is_empty()).then(|| stub(id, block.arguments.clone())));
        inside.extend(
            block
                .ops
                .iter()
                .filter(|inner| !ends(&op, block, inner))
                .cloned(),
        );
        let yielded = block.ops.last().into_iter().flat_map(|last| &last.operands);
        for (result, value) in op
            .results
            .iter()
            .zip(yielded)
            .filter(|(a, b)| module.types[**a] == module.types[**b])
        {
            replacements.entry(*result).or_insert(*value);
        }
    }
    if inside.is_empty() {
        return;
    }
    substitute(&mut module.top, &replacements);
    change_blocks(&mut module.top, |block| {
        if let Some(at) = block.ops.iter().position(|other| other.id == id) {
            block.ops.splice(at..at, std::mem::take(&mut inside));
        }
    });
    remove(module, &HashSet::from([id]));
}

/// Each of the op's regions becomes one block, which ends as the first that has no successor does.
pub fn join_blocks(module: &mut Module, id: usize) {
    module.top.change(&mut |op| {
        for region in op
            .regions
            .iter_mut()
            .filter(|region| op.id == id && region.len() > 1)
        {
            let endings: Vec<Op> = region
                .iter_mut()
                .filter_map(|block| block.ops.pop())
                .collect();
            for (block, ending) in region.split_off(1).into_iter().zip(&endings) {
                region[0].ops.extend(
                    (!block.arguments.is_empty()).then(|| stub(ending.id, block.arguments)),
                );
                region[0].ops.extend(block.ops);
            }
            region[0].ops.extend(
                endings
                    .into_iter()
                    .find(|ending| !ending.head.starts_with('[')),
            );
        }
    });
}

pub fn return_nothing(module: &mut Module, id: usize) {
    change_functions(module, |function| {
        let is_it = function.id == id;
        returns(function)
            .filter(|_| is_it)
            .for_each(|op| op.operands.clear());
    });
}

/// A function takes as arguments what stubs made, and none that it does not use.
pub fn take_arguments(module: &mut Module, id: usize) {
    change_functions(module, |function| {
        if function.id != id {
            return;
        }
        let mut made = Vec::new();
        change_blocks(function, |block| {
            made.extend(
                block
                    .ops
                    .extract_if(.., |op| op.name == STUB && op.operands.is_empty())
                    .flat_map(|op| op.results),
            );
        });
        let used = used(function);
        if let Some(entry) = function.regions.iter_mut().flatten().next() {
            entry.arguments.extend(made);
            entry.arguments.retain(|value| used.contains(value));
        }
    });
}

fn is_function(op: &Op) -> bool {
    [&op.head, &op.tail]
        .iter()
        .any(|text| text.contains("function_type = ("))
}

fn returns(function: &mut Op) -> impl Iterator<Item = &mut Op> {
    function
        .regions
        .iter_mut()
        .flatten()
        .filter_map(|block| block.ops.last_mut())
        .filter(|op| !op.head.starts_with('['))
}

/// Applies `edit` to each op that has a body and a `function_type`, which then follows the body.
fn change_functions(module: &mut Module, mut edit: impl FnMut(&mut Op)) {
    let mut top = std::mem::take(&mut module.top);
    top.change(&mut |op| {
        let signature = |op: &mut Op| {
            let results = returns(op)
                .next()
                .map(|end| module.types_of(&end.operands))
                .unwrap_or_default();
            Some(format!(
                "function_type = ({}) -> ({results})",
                module.types_of(&op.blocks().next()?.arguments)
            ))
        };
        let Some(before) = is_function(op).then(|| signature(op)).flatten() else {
            return;
        };
        edit(op);
        let Some(after) = signature(op).filter(|after| *after != before) else {
            return;
        };
        for text in [&mut op.head, &mut op.tail] {
            replace_entry(text, "function_type = (", &after);
            ["arg_attrs = [", "res_attrs = ["]
                .iter()
                .for_each(|key| replace_entry(text, key, ""));
        }
    });
    module.top = top;
}

/// Replaces the entry of a dictionary that begins with `start`, or removes it with its comma.
fn replace_entry(text: &mut String, start: &str, entry: &str) {
    let Some(at) = text.find(start) else { return };
    let rest = &text[at..];
    let closing = depths(rest)
        .find(|(at, depth)| *depth == 0 && rest.as_bytes()[*at] == b'}')
        .map(|(at, _)| at);
    let Some(length) = find_all(rest, ", ").next().into_iter().chain(closing).min() else {
        return;
    };
    let range = match () {
        () if entry.is_empty() && rest[length..].starts_with(", ") => at..at + length + 2,
        () if entry.is_empty() && text[..at].ends_with(", ") => at - 2..at + length,
        () => at..at + length,
    };
    text.replace_range(range, entry);
}
