//! What is particular to ports: the names that cannot change, and the outputs of a `hw.module`.

use super::types;
use crate::analysis::compare::graph::{OpIndex, Unit, mix};
use crate::analysis::compare::languages::mlir::syntax::Statement;
use crate::analysis::compare::lexer::{Token, text_at};

/// Whether the printer makes up this name for a block argument that has none: `%arg3` or `%3`.
pub fn is_default_name(name: &str) -> bool {
    let number = name.strip_prefix("%arg").unwrap_or(&name[1..]);
    !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit())
}

/// The names in `hw.module @m(in %a : i1, out x : i1, out y : i1)` that follow `out`.
pub fn output_names<'a>(tokens: &[Token<'a>], module: &Statement) -> Vec<&'a str> {
    let keywords = module
        .own_tokens()
        .filter(|at| tokens[*at].text == "out" && text_at(tokens, at + 2) == ":");
    keywords.map(|at| tokens[at + 1].text).collect()
}

/// Sorts the operands and types of a `hw.output` by the `names` of their ports. Then permuted ports
/// leave it as it is, and only a further swap shows.
pub fn sort_outputs(
    unit: &mut Unit<'_>,
    output: OpIndex,
    tokens: &[Token<'_>],
    statement: &Statement,
    names: &[&str],
) {
    let op = unit.op(output).clone();
    let own = &tokens[statement.name..statement.end];
    let types = types::listed(own);
    // With one word for each token, a token's position is that of its word.
    if op.operands.len() != names.len() || types.len() != names.len() || op.words.len() != own.len()
    {
        return;
    }
    let mut order: Vec<usize> = (0..names.len()).collect();
    order.sort_by_key(|port| names[*port]);

    let operands = unit.operands_of(output).to_vec();
    let words = unit.words_of(output).to_vec();
    let mut next_word = op.words.start as usize + types[0].start;
    for (position, port) in order.iter().enumerate() {
        unit.operands[op.operands.start as usize + position] = operands[*port];
        // Each type keeps the comma after its new place.
        let comma = words.get(types[position].end);
        for word in words[types[*port].clone()].iter().chain(comma) {
            unit.words[next_word] = *word;
            next_word += 1;
        }
    }
    unit.op_mut(output).written_order =
        order.iter().fold(0, |hash, port| mix(hash, *port as u64)) as u32;
}
