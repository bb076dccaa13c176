//! MLIR's generic form as a tree. That form has one grammar for every dialect, and gives every value's type.

use std::collections::HashMap;
use std::fmt::Write;

use super::brackets::{find_all, items};

const DEEPEST: usize = 200;

/// An index into `Module::types`.
pub type Value = usize;

#[derive(Clone, Default)]
pub struct Op {
    /// Edits keep it.
    pub id: usize,
    pub name: String,
    pub results: Vec<Value>,
    pub operands: Vec<Value>,
    /// What is printed before the regions and after them: successors, properties and attributes.
    pub head: String,
    pub tail: String,
    pub regions: Vec<Vec<Block>>,
    pub location: String,
}

#[derive(Clone, Default)]
pub struct Block {
    pub label: String,
    pub arguments: Vec<Value>,
    pub ops: Vec<Op>,
}

#[derive(Clone)]
pub struct Module {
    /// Aliases, and resources.
    before: String,
    after: String,
    pub top: Op,
    pub types: Vec<String>,
}

impl Op {
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.regions.iter().flatten()
    }

    /// Itself and every op in it, as they are printed.
    pub fn all(&self) -> Vec<&Op> {
        std::iter::once(self)
            .chain(self.blocks().flat_map(|block| &block.ops).flat_map(Op::all))
            .collect()
    }

    /// The same with each op after those in it.
    pub fn all_by_their_ends(&self) -> Vec<&Op> {
        self.blocks()
            .flat_map(|block| &block.ops)
            .flat_map(Op::all_by_their_ends)
            .chain([self])
            .collect()
    }

    /// Visits each op after those in it.
    pub fn change(&mut self, visit: &mut impl FnMut(&mut Op)) {
        self.regions
            .iter_mut()
            .flatten()
            .flat_map(|block| &mut block.ops)
            .for_each(|op| op.change(visit));
        visit(self);
    }
}

struct Parser<'t> {
    lines: std::iter::Peekable<std::str::Lines<'t>>,
    /// The values in sight, and those that were used before their definition.
    scopes: Vec<HashMap<String, Value>>,
    awaited: HashMap<String, Value>,
    types: Vec<String>,
    ops: usize,
}

fn without_location(text: &str) -> (&str, &str) {
    text.split_at(find_all(text, " loc(").next().unwrap_or(text.len()))
}

impl Parser<'_> {
    fn new_value(&mut self) -> Value {
        self.types.push(String::new());
        self.types.len() - 1
    }

    fn define(&mut self, name: String) -> Option<Value> {
        let value = self
            .awaited
            .remove(&name)
            .unwrap_or_else(|| self.new_value());
        self.scopes.last_mut()?.insert(name, value);
        Some(value)
    }

    fn look_up(&mut self, name: &str) -> Value {
        let known = self
            .scopes
            .iter()
            .rev()
            .chain([&self.awaited])
            .find_map(|scope| scope.get(name))
            .copied();
        known.unwrap_or_else(|| {
            let value = self.new_value();
            self.awaited.insert(name.to_owned(), value);
            value
        })
    }

    fn op(&mut self) -> Option<Op> {
        let header = pattern!(r#"^\s*(?:(%[^="]+) = )?"([^"]+)"\(([^)]*)\)(.*)$"#)
            .captures(self.lines.next()?)?;
        self.ops += 1;
        let mut op = Op {
            id: self.ops,
            name: header[2].to_owned(),
            ..Op::default()
        };
        op.operands = items(&header[3])
            .into_iter()
            .map(|name| self.look_up(name))
            .collect();
        for group in header
            .get(1)
            .map_or(Vec::new(), |results| items(results.as_str()))
        {
            let names = match group.split_once(':') {
                Some((name, count)) => (0..count.parse::<u16>().ok()?)
                    .map(|index| format!("{name}#{index}"))
                    .collect(),
                None => vec![group.to_owned()],
            };
            op.results.extend(
                names
                    .into_iter()
                    .map(|name| self.define(name))
                    .collect::<Option<Vec<_>>>()?,
            );
        }
        let mut rest = header.get(4)?.as_str();
        if let Some(head) = rest.strip_suffix(" ({") {
            op.head = head.to_owned();
            rest = loop {
                op.regions.push(self.region()?);
                match self.lines.next()?.trim() {
                    "}, {" => {}
                    last => break last.strip_prefix("})")?,
                }
            };
        }
        let (rest, location) = without_location(rest);
        let (text, signature) = rest.split_at(find_all(rest, " : ").last()?);
        *(if op.regions.is_empty() {
            &mut op.head
        } else {
            &mut op.tail
        }) = text.to_owned();
        op.location = location.to_owned();
        let results = &signature[find_all(signature, " -> ").next()? + 4..];
        let types = items(
            results
                .strip_prefix('(')
                .and_then(|list| list.strip_suffix(')'))
                .unwrap_or(results),
        );
        (types.len() == op.results.len()).then_some(())?;
        op.results
            .iter()
            .zip(types)
            .for_each(|(value, text)| self.types[*value] = text.to_owned());
        Some(op)
    }

    fn region(&mut self) -> Option<Vec<Block>> {
        (self.scopes.len() < DEEPEST).then_some(())?;
        self.scopes.push(HashMap::new());
        let mut blocks: Vec<Block> = Vec::new();
        loop {
            let line = self.lines.peek()?.trim();
            if line.starts_with('}') {
                self.scopes.pop();
                return Some(blocks);
            }
            if line.starts_with('^') {
                blocks.push(self.label()?);
                continue;
            }
            blocks.extend(blocks.is_empty().then(Block::default));
            let op = self.op()?;
            blocks.last_mut()?.ops.push(op);
        }
    }

    fn label(&mut self) -> Option<Block> {
        let found =
            pattern!(r"^\s*(\^\w+)(?:\((.*)\))?:(?: +//.*)?$").captures(self.lines.next()?)?;
        let mut block = Block {
            label: found[1].to_owned(),
            ..Block::default()
        };
        for argument in found.get(2).map_or(Vec::new(), |list| items(list.as_str())) {
            let (name, text) = argument.split_once(": ")?;
            let value = self.define(name.to_owned())?;
            self.types[value] = without_location(text).0.to_owned();
            block.arguments.push(value);
        }
        Some(block)
    }
}

impl Module {
    /// `None` unless `text` is one op as MLIR prints it generically.
    pub fn parse(text: &str) -> Option<Self> {
        let (scopes, awaited) = (vec![HashMap::new()], HashMap::new());
        let mut parser = Parser {
            lines: text.lines().peekable(),
            scopes,
            awaited,
            types: Vec::new(),
            ops: 0,
        };
        let mut before = String::new();
        while let Some(line) = parser.lines.next_if(|line| !line.starts_with(['"', '%'])) {
            before.extend([line, "\n"]);
        }
        let top = parser.op()?;
        let after: String = parser.lines.flat_map(|line| [line, "\n"]).collect();
        (parser.awaited.is_empty() && !after.contains("// -----")).then_some(Self {
            before,
            after,
            top,
            types: parser.types,
        })
    }

    pub fn types_of(&self, values: &[Value]) -> String {
        values
            .iter()
            .map(|value| self.types[*value].as_str())
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub fn print(&self) -> String {
        let mut text = self.before.clone();
        self.print_op(&self.top, "", &mut text);
        text + &self.after
    }

    fn print_op(&self, op: &Op, indent: &str, out: &mut String) {
        let names = |values: &[Value]| {
            values
                .iter()
                .map(|value| format!("%v{value}"))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let results = if op.results.is_empty() {
            String::new()
        } else {
            names(&op.results) + " = "
        };
        let _ = write!(
            out,
            "{indent}{results}\"{}\"({}){}",
            op.name,
            names(&op.operands),
            op.head
        );
        for (index, region) in op.regions.iter().enumerate() {
            out.push_str(if index == 0 { " ({\n" } else { ", {\n" });
            for block in region {
                let arguments = block
                    .arguments
                    .iter()
                    .map(|value| format!("%v{value}: {}", self.types[*value]));
                let label = if block.label.is_empty() {
                    "^entry"
                } else {
                    &block.label
                };
                let _ = writeln!(
                    out,
                    "{indent}{label}({}):",
                    arguments.collect::<Vec<_>>().join(", ")
                );
                block
                    .ops
                    .iter()
                    .for_each(|inner| self.print_op(inner, &format!("{indent}  "), out));
            }
            out.extend([indent, "}"]);
        }
        let (close, operands) = (
            if op.regions.is_empty() { "" } else { ")" },
            self.types_of(&op.operands),
        );
        let _ = writeln!(
            out,
            "{close}{} : ({operands}) -> ({}){}",
            op.tail,
            self.types_of(&op.results),
            op.location
        );
    }
}
