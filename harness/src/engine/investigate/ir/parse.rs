//! Parses MLIR's generic form as MLIR prints it, with each op and each label on a line of its own.
//! Only the structure and the uses of values are parsed, which is what reducing an input needs.
//! Types and attributes stay text.
//!
//! Every function here returns `None` for text of any other shape.

use std::collections::HashMap;
use std::iter::Peekable;
use std::str::Lines;

use super::{Block, Module, Op, Value};
use crate::engine::investigate::brackets::{find_outside, split_list};

/// Bounds the recursion, here and in every walk of the tree.
const DEEPEST_NESTING: usize = 200;

pub fn module(text: &str) -> Option<Module> {
    let mut parser = Parser {
        lines: text.lines().peekable(),
        scopes: vec![HashMap::new()],
        forward_references: HashMap::new(),
        types: Vec::new(),
        last_id: 0,
    };
    let mut prologue = String::new();
    while let Some(line) = parser.lines.next_if(|line| !line.starts_with(['"', '%'])) {
        prologue.extend([line, "\n"]);
    }
    let top = parser.op()?;
    let epilogue: String = parser.lines.flat_map(|line| [line, "\n"]).collect();
    // `--split-input-file` prints this marker between modules.
    let has_more_chunks = epilogue.contains("// -----");
    if has_more_chunks || !parser.forward_references.is_empty() {
        return None;
    }
    Some(Module {
        prologue,
        top,
        epilogue,
        types: parser.types,
    })
}

struct Parser<'t> {
    lines: Peekable<Lines<'t>>,
    /// The values that each open region has defined, by name.
    scopes: Vec<HashMap<String, Value>>,
    /// The values that have been used and are not defined yet.
    forward_references: HashMap<String, Value>,
    /// The type of each value. A `Value` is an index into this.
    types: Vec<String>,
    last_id: usize,
}

impl<'t> Parser<'t> {
    fn op(&mut self) -> Option<Op> {
        // `RESULTS = "NAME"(OPERANDS)REST`, where the results are optional.
        let first_line = pattern!(r#"^\s*(?:(%[^="]+) = )?"([^"]+)"\(([^)]*)\)(.*)$"#);
        let parts = first_line.captures(self.lines.next()?)?;
        self.last_id += 1;
        let mut op = Op {
            id: self.last_id,
            name: parts[2].to_owned(),
            ..Op::default()
        };
        for name in split_list(&parts[3]) {
            op.operands.push(self.look_up(name));
        }
        if let Some(results) = parts.get(1) {
            op.results = self.define_results(results.as_str())?;
        }
        let mut rest = parts.get(4)?.as_str();
        if let Some(head) = rest.strip_suffix(" ({") {
            op.head = head.to_owned();
            rest = self.regions(&mut op)?;
        }

        let (rest, location) = split_off_location(rest);
        op.location = location.to_owned();
        let (attributes, signature) = rest.split_at(find_outside(rest, " : ").last()?);
        if op.regions.is_empty() {
            op.head = attributes.to_owned();
        } else {
            op.tail = attributes.to_owned();
        }
        let types = result_types(signature)?;
        if types.len() != op.results.len() {
            return None;
        }
        for (value, value_type) in op.results.iter().zip(types) {
            self.types[*value] = value_type.to_owned();
        }
        Some(op)
    }

    /// In `list`, `%0:2` stands for `%0#0` and `%0#1`.
    fn define_results(&mut self, list: &str) -> Option<Vec<Value>> {
        let mut results = Vec::new();
        for group in split_list(list) {
            let Some((name, count)) = group.split_once(':') else {
                results.push(self.define(group.to_owned())?);
                continue;
            };
            for index in 0..count.parse::<u16>().ok()? {
                results.push(self.define(format!("{name}#{index}"))?);
            }
        }
        Some(results)
    }

    /// Adds its regions to `op`, and returns the rest of the line that closes the last one.
    fn regions(&mut self, op: &mut Op) -> Option<&'t str> {
        loop {
            op.regions.push(self.region()?);
            let closing = self.lines.next()?.trim();
            if closing != "}, {" {
                return closing.strip_prefix("})");
            }
        }
    }

    /// Stops before the line that closes the region.
    fn region(&mut self) -> Option<Vec<Block>> {
        if self.scopes.len() >= DEEPEST_NESTING {
            return None;
        }
        self.scopes.push(HashMap::new());
        let mut blocks = Vec::new();
        loop {
            let line = self.lines.peek()?.trim();
            if line.starts_with('}') {
                self.scopes.pop();
                return Some(blocks);
            }
            if line.starts_with('^') {
                blocks.push(self.block_header()?);
                continue;
            }
            // An entry block without arguments has no label.
            if blocks.is_empty() {
                blocks.push(Block::default());
            }
            blocks.last_mut()?.ops.push(self.op()?);
        }
    }

    fn block_header(&mut self) -> Option<Block> {
        // `^LABEL(ARGUMENTS): // COMMENT`, where the arguments and the comment are optional.
        let header = pattern!(r"^\s*(\^\w+)(?:\((.*)\))?:(?: +//.*)?$");
        let parts = header.captures(self.lines.next()?)?;
        let mut block = Block {
            label: parts[1].to_owned(),
            ..Block::default()
        };
        let arguments = parts.get(2).map_or("", |list| list.as_str());
        for argument in split_list(arguments) {
            let (name, rest) = argument.split_once(": ")?;
            let (value_type, _) = split_off_location(rest);
            let value = self.define(name.to_owned())?;
            self.types[value] = value_type.to_owned();
            block.arguments.push(value);
        }
        Some(block)
    }

    fn define(&mut self, name: String) -> Option<Value> {
        let value = match self.forward_references.remove(&name) {
            Some(value) => value,
            None => self.new_value(),
        };
        self.scopes.last_mut()?.insert(name, value);
        Some(value)
    }

    fn look_up(&mut self, name: &str) -> Value {
        let defined = self.scopes.iter().rev().find_map(|scope| scope.get(name));
        if let Some(value) = defined.or_else(|| self.forward_references.get(name)) {
            return *value;
        }
        let value = self.new_value();
        self.forward_references.insert(name.to_owned(), value);
        value
    }

    /// Its type is filled in where it is defined.
    fn new_value(&mut self) -> Value {
        self.types.push(String::new());
        self.types.len() - 1
    }
}

/// The text before ` loc(…)`, and that location.
fn split_off_location(text: &str) -> (&str, &str) {
    text.split_at(find_outside(text, " loc(").next().unwrap_or(text.len()))
}

/// The types after the arrow, which are in parentheses unless there is just one.
fn result_types(signature: &str) -> Option<Vec<&str>> {
    const ARROW: &str = " -> ";
    let results = &signature[find_outside(signature, ARROW).next()? + ARROW.len()..];
    let in_parentheses = results
        .strip_prefix('(')
        .and_then(|list| list.strip_suffix(')'));
    Some(split_list(in_parentheses.unwrap_or(results)))
}
