//! Prints a module in generic form, with each value named by its number, so that a tool can read an
//! input that the reducer has edited.

use super::{Block, Module, Op, Value};

pub fn module(module: &Module) -> String {
    let mut printer = Printer {
        module,
        text: module.prologue.clone(),
    };
    printer.op(&module.top, "");
    printer.text + &module.epilogue
}

struct Printer<'m> {
    module: &'m Module,
    text: String,
}

impl Printer<'_> {
    fn op(&mut self, op: &Op, indent: &str) {
        self.text += indent;
        if !op.results.is_empty() {
            self.text += &format!("{} = ", names(&op.results));
        }
        self.text += &format!("\"{}\"({}){}", op.name, names(&op.operands), op.head);
        for (index, region) in op.regions.iter().enumerate() {
            self.text += if index == 0 { " ({\n" } else { ", {\n" };
            for block in region {
                self.block(block, indent);
            }
            self.text += indent;
            self.text += "}";
        }
        if !op.regions.is_empty() {
            self.text += ")";
        }
        self.text += &format!(
            "{} : ({}) -> ({}){}\n",
            op.tail,
            self.module.types_of(&op.operands),
            self.module.types_of(&op.results),
            op.location
        );
    }

    /// An entry block gets a label too, as an edit may have given it arguments.
    fn block(&mut self, block: &Block, indent: &str) {
        let label = if block.label.is_empty() {
            "^entry"
        } else {
            &block.label
        };
        let arguments: Vec<String> = block
            .arguments
            .iter()
            .map(|value| format!("%v{value}: {}", self.module.types[*value]))
            .collect();
        self.text += &format!("{indent}{label}({}):\n", arguments.join(", "));
        let deeper = format!("{indent}  ");
        for op in &block.ops {
            self.op(op, &deeper);
        }
    }
}

fn names(values: &[Value]) -> String {
    let names: Vec<String> = values.iter().map(|value| format!("%v{value}")).collect();
    names.join(", ")
}
