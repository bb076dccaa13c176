//! MLIR's generic form as a tree that can be edited and printed again. `samebits why` uses it to
//! reduce an input, and to pair the ops of two outputs.
//!
//! That form has one grammar for every dialect, and gives every value's type.

mod parse;
mod print;

/// An index into `Module::types`.
pub type Value = usize;

#[derive(Clone)]
pub struct Module {
    /// The text before the top op, where aliases are defined.
    prologue: String,
    pub top: Op,
    /// The text after the top op, which holds resources.
    epilogue: String,
    /// The type of each value.
    pub types: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Op {
    /// A number that the parser gives each op. Unlike a position, it stays the same through edits.
    pub id: usize,
    pub name: String,
    pub results: Vec<Value>,
    pub operands: Vec<Value>,
    /// The text between the operands and the regions: successors and properties. In an op without
    /// regions, the attributes too.
    pub head: String,
    pub regions: Vec<Vec<Block>>,
    /// The text between the regions and the type: the attributes.
    pub tail: String,
    /// The trailing ` loc(…)`, with its space, or empty.
    pub location: String,
}

#[derive(Clone, Default)]
pub struct Block {
    /// Empty for an entry block that was printed without one.
    pub label: String,
    pub arguments: Vec<Value>,
    pub ops: Vec<Op>,
}

impl Module {
    /// `None` unless `text` is one op as MLIR prints it generically.
    pub fn parse(text: &str) -> Option<Self> {
        parse::module(text)
    }

    pub fn print(&self) -> String {
        print::module(self)
    }

    pub fn op_count(&self) -> usize {
        self.top.preorder().len()
    }

    /// The types of `values`, separated by commas.
    pub fn types_of(&self, values: &[Value]) -> String {
        let types: Vec<&str> = values.iter().map(|value| &*self.types[*value]).collect();
        types.join(", ")
    }
}

impl Op {
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.regions.iter().flatten()
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        self.regions.iter_mut().flatten()
    }

    fn children(&self) -> impl Iterator<Item = &Op> {
        self.blocks().flat_map(|block| &block.ops)
    }

    /// Its results, and the arguments of its blocks.
    pub fn defined_values(&self) -> impl Iterator<Item = &Value> {
        let arguments = self.blocks().flat_map(|block| &block.arguments);
        self.results.iter().chain(arguments)
    }

    pub fn has_successors(&self) -> bool {
        self.head.starts_with('[')
    }

    /// This op and all that are nested in it, in the order in which they are printed.
    pub fn preorder(&self) -> Vec<&Op> {
        let mut ops = vec![self];
        ops.extend(self.children().flat_map(Op::preorder));
        ops
    }

    /// The same ops, with each one after those nested in it.
    pub fn postorder(&self) -> Vec<&Op> {
        let mut ops: Vec<&Op> = self.children().flat_map(Op::postorder).collect();
        ops.push(self);
        ops
    }

    /// Visits the ops in postorder.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Op)) {
        for child in self.blocks_mut().flat_map(|block| &mut block.ops) {
            child.walk_mut(visit);
        }
        visit(self);
    }

    /// Visits the blocks of every op that `walk_mut` visits.
    pub fn walk_blocks_mut(&mut self, mut visit: impl FnMut(&mut Block)) {
        self.walk_mut(&mut |op| {
            for block in op.blocks_mut() {
                visit(block);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn printing_keeps_all_but_the_names_of_values() {
        let text = r#"#a = 1
"m"() <{p}> ({
  %x:2 = "pair"(%late) {k = " : "} : (f32) -> (i1, i8) loc("f":1:2)
  "br"(%x#1)[^bb1] : (i8) -> ()
^bb1(%y: i8 loc(unknown)):  // pred: ^bb0
  %late = "c"() : () -> f32
}, {
}) {q} : () -> ()
{-# resources #-}
"#;
        let expected = r#"#a = 1
"m"() <{p}> ({
^entry():
  %v1, %v2 = "pair"(%v0) {k = " : "} : (f32) -> (i1, i8) loc("f":1:2)
  "br"(%v2)[^bb1] : (i8) -> ()
^bb1(%v3: i8):
  %v0 = "c"() : () -> (f32)
}, {
}) {q} : () -> ()
{-# resources #-}
"#;
        assert_eq!(Module::parse(text).unwrap().print(), expected);
    }

    #[test]
    fn anything_but_one_whole_generic_op_is_refused() {
        for text in [
            "",
            "module {\n}\n",
            "\"a\"(%undefined) : (i1) -> ()\n",
            "%0 = \"a\"() : () -> (i1, i1)\n",
            "\"a\"() ({\n",
            "\"a\"() : () -> ()\n// -----\n\"b\"() : () -> ()\n",
        ] {
            assert!(Module::parse(text).is_none(), "{text}");
        }
    }
}
