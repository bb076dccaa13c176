//! Reads and writes a textual pipeline of MLIR or LLVM, such as
//! `builtin.module(cse, func.func(tile{size=4}))` or `function(gvn<pre>),globaldce`.

use super::Pass;
use crate::engine::investigate::brackets::{find_outside, split_list};
use crate::engine::investigate::capabilities::Family;

/// Bounds the parser's recursion.
const DEEPEST_NESTING: usize = 64;

/// `None` if `text` is something else.
pub fn parse(text: &str) -> Option<Vec<Pass>> {
    parse_nested(text, &[])
}

fn parse_nested(text: &str, anchors: &[String]) -> Option<Vec<Pass>> {
    let mut passes = Vec::new();
    for item in split_list(text) {
        // Only options or nested passes may follow a name.
        let name = &pattern!(r"^([\w.$+-]+)\s*(?:[{<(]|$)").captures(item)?[1];
        let first_of_item = passes.len();
        match find_outside(item, "(").next() {
            None => passes.push(Pass::new(name, item, anchors)),
            Some(_) if anchors.len() == DEEPEST_NESTING => return None,
            Some(open) => {
                let mut anchors = anchors.to_vec();
                anchors.push(item[..open].trim().to_owned());
                passes.extend(parse_nested(item[open + 1..].strip_suffix(')')?, &anchors)?);
            }
        }
        if let Some(pass) = passes.get_mut(first_of_item) {
            pass.continued_anchors = anchors.len();
        }
    }
    Some(passes)
}

/// Neighbouring passes share the anchors that they have in common. For LLVM they do so only where
/// they were written so, because `loop(a),loop(b)` runs in another order than `loop(a,b)`.
pub fn print(passes: &[Pass], family: Family) -> String {
    let mut text = String::new();
    let mut open_anchors: &[String] = &[];
    for pass in passes {
        let mut shared = std::iter::zip(open_anchors, &pass.anchors)
            .take_while(|(open, wanted)| open == wanted)
            .count();
        if family == Family::LlvmOpt {
            shared = shared.min(pass.continued_anchors);
        }
        text += &")".repeat(open_anchors.len() - shared);
        if !text.is_empty() {
            text.push(',');
        }
        for anchor in &pass.anchors[shared..] {
            text += anchor;
            text.push('(');
        }
        text += &pass.text;
        open_anchors = &pass.anchors;
    }
    text + &")".repeat(open_anchors.len())
}
