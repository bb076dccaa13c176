//! Turns one Verilog module into a unit: its header is the root, and the internal names come last.

use super::effects::Effects;
use super::mentions::Mentions;
use super::names::Names;
use super::{grammar, items};
use crate::analysis::compare::graph::{Body, Op, ROOT, Unit, Value, Words};
use crate::analysis::compare::languages::grammar::{Draft, Item, Layout, Meaning, Node, Syntax};
use crate::analysis::compare::lexer::{Class, Token};

/// Whether the node is a module that the grammar accepts as a whole.
pub fn is_understood(node: Node<'_, '_>) -> bool {
    node.kind() == "module_declaration" && !node.has_error()
}

/// `None` if `item` is not such a module.
pub fn lower<'a>(
    syntax: &Syntax<'a>,
    item: &Item<'_, 'a>,
    mentions: &Mentions<'a>,
    words: &mut Words<'a>,
) -> Option<Unit<'a>> {
    let module = item.node.filter(|node| is_understood(*node))?;
    let header = module
        .children()
        .find(|child| child.kind().ends_with("_header"))?;
    let end = module
        .range()
        .rfind(|at| syntax.tokens[*at].text == "endmodule")?;
    let contents = items::with_prefixes(module.items(header.range().end..end));

    let mut names = Names::of(module, mentions, &grammar().language);
    for item in &contents {
        names.fix_if_kept(item, syntax);
    }
    let mut root = Draft::new("module", item.tokens.clone());
    // Ports are known by name and position, so they stay among the words.
    root.op.parameters = port_count(header);
    if header
        .tokens()
        .iter()
        .any(|token| token.text.starts_with('`'))
    {
        root.layout = Layout::Lines;
    }
    let mut effects = Effects::new(header, &contents);
    for item in &contents {
        root.children
            .push(items::draft(item, syntax, &mut effects, words));
    }

    let mut unit = Unit {
        symbol: Some(header.child("name")?.text()),
        ..Unit::default()
    };
    let first_line = syntax.tokens[item.tokens.start].line;
    let mut name_at = vec![None; item.tokens.len()];
    let mut lines = Vec::new();
    let mut numbers = vec![None; names.all.len()];
    for &(position, index) in &names.mentions {
        if !names.all[index as usize].is_fixed {
            let number = *numbers[index as usize].get_or_insert_with(|| {
                lines.push(syntax.tokens[position].line);
                lines.len() as u32 - 1
            });
            name_at[position - item.tokens.start] = Some(number);
        }
    }
    let mut meaning = |position: usize, _: &mut Op, _| match name_at[position - item.tokens.start] {
        Some(number) => Meaning::Use(Value::result_of(number)),
        // yosys notes in a comment the name that it made up for a register.
        None if is_made_up_name(&syntax.tokens[position]) => Meaning::Definition,
        None => Meaning::Text,
    };
    root.add_to(&mut unit, ROOT, &syntax.tokens, words, &mut meaning);
    add_names(&mut unit, first_line, &lines);
    Some(unit)
}

fn is_made_up_name(token: &Token<'_>) -> bool {
    token.class == Class::Comment && pattern!(r"^/\* _\d+_ \*/$").is_match(token.text)
}

fn port_count(header: Node<'_, '_>) -> u32 {
    let ports = header.outermost(|node| matches!(node.kind(), "port" | "ansi_port_declaration"));
    ports.count() as u32
}

/// Adds an op for each internal name, given the line of each. So far, the unit's operands have had the
/// numbers of the names in place of ops.
fn add_names(unit: &mut Unit<'_>, first_line: u32, lines: &[u32]) {
    let name = unit.intern_name("an internal name");
    let table = unit.push(Op {
        name,
        line: first_line,
        block: 1,
        body: Body::Table,
        ..Op::default()
    });
    for &line in lines {
        unit.push(Op {
            name,
            line,
            parent: table,
            results: 1,
            ..Op::default()
        });
    }
    for value in &mut unit.operands {
        value.op += table + 1;
    }
    unit.close(table);
    unit.close(ROOT);
}
