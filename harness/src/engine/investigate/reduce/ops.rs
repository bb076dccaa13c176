//! Reduces MLIR by trying edits on its ops, the largest first, until none helps.
//!
//! This is how `samebits why` shrinks an input. The oracle runs the tool on each candidate, says
//! whether the problem still shows, and keeps the best one itself. An edit names ops by their ids.

use std::collections::HashSet;

use anyhow::Result;

use super::edits;
use super::sweep::{Oracle, sweep};
use crate::engine::investigate::ir::{Module, Op};

type GroupEdit = fn(&mut Module, &HashSet<usize>);
type SingleEdit = fn(&mut Module, usize);

const GROUP_EDITS: [GroupEdit; 2] = [edits::remove_with_users, edits::remove];
const SINGLE_EDITS: [SingleEdit; 6] = [
    edits::slice,
    edits::bypass,
    edits::inline_regions,
    edits::merge_blocks,
    edits::return_nothing,
    edits::stubs_to_arguments,
];

pub fn reduce(module: Module, oracle: &mut Oracle<'_>) -> Result<()> {
    let mut search = Search {
        best: module,
        oracle,
    };
    loop {
        let before = Cost::of(&search.best);
        for edit in GROUP_EDITS {
            search.try_on_groups(edit)?;
        }
        for edit in SINGLE_EDITS {
            search.try_on_each_op(edit)?;
        }
        if Cost::of(&search.best) == before {
            // The groups left out whatever looked like a terminator, and that was a guess.
            search.try_on_each_op(edits::remove_one)?;
        }
        if Cost::of(&search.best) == before {
            return Ok(());
        }
    }
}

/// Compared field by field. Every accepted edit lowers it, so the search ends.
#[derive(Default, PartialEq, PartialOrd)]
struct Cost {
    real_ops: usize,
    /// Placeholder ops, which an edit leaves where a removed op's results are still used.
    stubs: usize,
    /// Operands, blocks and block arguments.
    parts: usize,
}

impl Cost {
    fn of(module: &Module) -> Self {
        let mut cost = Self::default();
        for op in module.top.preorder() {
            if edits::is_stub(op) {
                cost.stubs += 1;
            } else {
                cost.real_ops += 1;
            }
            cost.parts += op.operands.len();
            for block in op.blocks() {
                cost.parts += 1 + block.arguments.len();
            }
        }
        cost
    }
}

struct Search<'s, 'o> {
    best: Module,
    oracle: &'s mut Oracle<'o>,
}

impl Search<'_, '_> {
    /// From the outermost ops inwards.
    fn try_on_groups(&mut self, edit: GroupEdit) -> Result<()> {
        for depth in 0.. {
            let ids = ids_at_depth(&self.best.top, depth);
            if ids.is_empty() {
                break;
            }
            sweep(ids, |group| {
                let group = group.iter().copied().collect();
                self.try_edit(|module| edit(module, &group))
            })?;
        }
        Ok(())
    }

    /// From the last op to the first.
    fn try_on_each_op(&mut self, edit: SingleEdit) -> Result<()> {
        let ids: Vec<usize> = self.best.top.preorder().iter().map(|op| op.id).collect();
        for id in ids.into_iter().rev() {
            self.try_edit(|module| edit(module, id))?;
        }
        Ok(())
    }

    /// Says whether the edit was kept.
    fn try_edit(&mut self, edit: impl FnOnce(&mut Module)) -> Result<bool> {
        let mut edited = self.best.clone();
        edit(&mut edited);
        let is_better = Cost::of(&edited) < Cost::of(&self.best)
            && (self.oracle)(&edited.print(), edited.op_count())?;
        if is_better {
            self.best = edited;
        }
        Ok(is_better)
    }
}

/// The ops that have `depth` others between them and `parent`, without terminators.
fn ids_at_depth(parent: &Op, depth: usize) -> Vec<usize> {
    let mut ids = Vec::new();
    for block in parent.blocks() {
        for op in &block.ops {
            if depth > 0 {
                ids.extend(ids_at_depth(op, depth - 1));
            } else if !edits::is_terminator(parent, block, op) {
                ids.push(op.id);
            }
        }
    }
    ids
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROGRAM: &str = r#"#map = affine_map<(d0) -> (d0)>
"builtin.module"() ({
  "a.func"() <{arg_attrs = [{a.x}, {}], function_type = (i1, f32) -> i32, sym_name = "f, : g"}> ({
  ^bb0(%arg0: i1, %arg1: f32):
    %0:2 = "a.pair"(%arg1) : (f32) -> (f64, memref<2xf32, #map>)
    "a.br"(%0#0)[^bb1] : (f64) -> ()
  ^bb1(%1: f64):  // pred: ^bb0
    %2 = "a.if"(%arg0) ({
      %4 = "a.needed"(%1, %0#1) {n = 1 : i64} : (f64, memref<2xf32, #map>) -> f16
      %5 = "a.widen"(%4) : (f16) -> i64
      "a.yield"(%5) : (i64) -> ()
    }, {
    }) {w = 2 : i8} : (i1) -> i64
    %3 = "a.narrow"(%2) : (i64) -> i32
    "a.return"(%3) : (i32) -> ()
  }) : () -> ()
}) : () -> ()
"#;

    #[test]
    fn an_op_is_freed_of_its_branches_its_regions_its_producers_and_its_users() {
        let mut best = String::new();
        let mut oracle = |text: &str, _| {
            let module =
                Module::parse(text).unwrap_or_else(|| panic!("an edit broke the form:\n{text}"));
            let ops = module.top.preorder();
            let needed = ops
                .iter()
                .find(|op| op.name == "a.needed")
                .map(|op| op.results[0]);
            // As under a canonicalizer, the op matters only while its result is used.
            let is_used =
                needed.is_some_and(|value| ops.iter().any(|op| op.operands.contains(&value)));
            let is_good = is_used && text.contains("a.func") && text.contains("a.return");
            if is_good {
                best = text.to_owned();
            }
            Ok(is_good)
        };
        reduce(Module::parse(PROGRAM).unwrap(), &mut oracle).unwrap();
        let left: Vec<String> = Module::parse(&best)
            .unwrap()
            .top
            .preorder()
            .iter()
            .map(|op| op.name.clone())
            .collect();
        assert_eq!(
            left,
            ["builtin.module", "a.func", "a.needed", "a.return"],
            "{best}"
        );
        let signature = pattern!(
            r#"<\{function_type = \(f64, memref<2xf32, #map>\) -> \(f16\), sym_name = "f, : g"\}>"#
        );
        assert!(
            signature
                .is_match(&best.replace("memref<2xf32, #map>, f64", "f64, memref<2xf32, #map>")),
            "{best}"
        );
    }
}
