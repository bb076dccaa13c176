//! The order in which edits are tried on MLIR: the largest first, until none helps.

use std::collections::HashSet;

use anyhow::Result;

use super::edits::{self, STUB};
use super::{Oracle, sweep};
use crate::engine::investigate::ir::{Module, Op};

struct Search<'s, 'o> {
    best: Module,
    oracle: &'s mut Oracle<'o>,
}

/// Every accepted edit lowers it, so the search ends.
fn weight(module: &Module) -> [usize; 3] {
    let ops = module.top.all();
    let stubs = ops
        .iter()
        .filter(|op| op.name == STUB && op.operands.is_empty())
        .count();
    let parts = ops.iter().map(|op| {
        op.operands.len()
            + op.blocks()
                .map(|block| 1 + block.arguments.len())
                .sum::<usize>()
    });
    [ops.len() - stubs, stubs, parts.sum()]
}

/// The ops that lie `depth` regions down, without terminators.
fn at_depth(op: &Op, depth: usize) -> Vec<usize> {
    let inner = op
        .blocks()
        .flat_map(|block| block.ops.iter().map(move |inner| (block, inner)));
    match depth {
        0 => inner
            .filter(|(block, inner)| !edits::ends(op, block, inner))
            .map(|(_, inner)| inner.id)
            .collect(),
        _ => inner
            .flat_map(|(_, inner)| at_depth(inner, depth - 1))
            .collect(),
    }
}

pub fn reduce(module: Module, oracle: &mut Oracle<'_>) -> Result<()> {
    let mut search = Search {
        best: module,
        oracle,
    };
    loop {
        let before = weight(&search.best);
        search.in_groups(edits::remove_with_users)?;
        search.in_groups(edits::remove)?;
        for edit in [
            edits::slice,
            edits::bypass,
            edits::unwrap,
            edits::join_blocks,
            edits::return_nothing,
            edits::take_arguments,
        ] {
            search.singly(edit)?;
        }
        if weight(&search.best) == before {
            // The last op of a block need not be a terminator.
            search.singly(|module, id| edits::remove(module, &HashSet::from([id])))?;
        }
        if weight(&search.best) == before {
            return Ok(());
        }
    }
}

impl Search<'_, '_> {
    fn attempt(&mut self, edit: impl FnOnce(&mut Module)) -> Result<bool> {
        let mut edited = self.best.clone();
        edit(&mut edited);
        let is_better = weight(&edited) < weight(&self.best)
            && (self.oracle)(&edited.print(), edited.top.all().len())?;
        if is_better {
            self.best = edited;
        }
        Ok(is_better)
    }

    fn in_groups(&mut self, edit: fn(&mut Module, &HashSet<usize>)) -> Result<()> {
        for depth in 0.. {
            let ids = at_depth(&self.best.top, depth);
            if ids.is_empty() {
                break;
            }
            sweep(ids, |ids| {
                self.attempt(|module| edit(module, &ids.iter().copied().collect()))
            })?;
        }
        Ok(())
    }

    fn singly(&mut self, edit: fn(&mut Module, usize)) -> Result<()> {
        let ids: Vec<usize> = self.best.top.all().iter().rev().map(|op| op.id).collect();
        ids.into_iter()
            .try_for_each(|id| self.attempt(|module| edit(module, id)).map(drop))
    }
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
            let ops = module.top.all();
            let needed = ops
                .iter()
                .find(|op| op.name == "a.needed")
                .map(|op| op.results[0]);
            // As under a canonicalizer, the op matters only while its result is used.
            let is_used =
                needed.is_some_and(|value| ops.iter().any(|op| op.operands.contains(&value)));
            let is_good = is_used && text.contains("a.func") && text.contains("a.return");
            is_good.then(|| best = text.to_owned());
            Ok(is_good)
        };
        reduce(Module::parse(PROGRAM).unwrap(), &mut oracle).unwrap();
        let left: Vec<String> = Module::parse(&best)
            .unwrap()
            .top
            .all()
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
