//! Turns MLIR's statements into dataflow graphs, called units: one for the file, and one for each
//! symbol. Two outputs are compared by their units, in which the names of values play no part.
//!
//! A function returns `None` for text whose names it cannot resolve with certainty. That text is
//! then compared by lines.

mod header;
mod ports;
mod semantics;
mod types;

use foldhash::HashSet;

use super::aliases::Aliases;
use super::builder::Builder;
use super::effects::Role;
use super::scope::{Binding, Scope};
use super::survey::Survey;
use super::symbols;
use super::syntax::Statement;
use crate::analysis::compare::graph::{
    Access, AliasLine, Body, Effect, Op, OpIndex, Place, ROOT, Unit, Value, Word, Words, append,
};
use crate::analysis::compare::lexer::Token;

pub fn file<'a>(
    tokens: &[Token<'a>],
    statements: &[Statement],
    survey: &Survey<'a>,
    aliases: &Aliases<'a>,
    words: &mut Words<'a>,
) -> Option<Unit<'a>> {
    let mut lowerer = Lowerer {
        tokens,
        survey,
        aliases,
        words,
        used_aliases: HashSet::default(),
        outer_scopes: Vec::new(),
    };
    let mut builder = Builder::new(survey);
    let name = builder.intern_name(0);
    builder.unit.push(Op {
        name,
        ..Op::default()
    });

    let mut scope = Scope::default();
    lowerer.define_results(&builder, ROOT, statements.iter(), &mut scope)?;
    builder.scopes.push(scope);
    for statement in statements {
        lowerer.add_statement(&mut builder, statement, ROOT, 0)?;
    }
    let mut unit = builder.finish();
    lowerer.add_aliases(&mut unit);
    unit.close(ROOT);
    Some(unit)
}

/// What all the units of one file share.
struct Lowerer<'a, 'c> {
    tokens: &'c [Token<'a>],
    survey: &'c Survey<'a>,
    aliases: &'c Aliases<'a>,
    words: &'c mut Words<'a>,
    used_aliases: HashSet<Word>,
    /// The scopes around the symbol that is being built.
    outer_scopes: Vec<Scope<'a>>,
}

impl<'a, 'c> Lowerer<'a, 'c> {
    /// Adds to `scope` the results of `statements`, which are the next to be added to the unit. A
    /// value can be used before its definition, so each op's index is worked out in advance.
    fn define_results<'s>(
        &self,
        builder: &Builder<'a, 'c>,
        parent: OpIndex,
        statements: impl Iterator<Item = &'s Statement>,
        scope: &mut Scope<'a>,
    ) -> Option<()> {
        let mut op = builder.unit.next_index();
        for statement in statements {
            let mut slot = 0u32;
            for group in statement.results(self.tokens) {
                let first = Value {
                    slot,
                    ..Value::result_of(op)
                };
                let count = group.count?;
                if clashes_with_outer(builder, parent, group.name.text) {
                    return None;
                }
                scope.define(group.name.text, Binding { first, count })?;
                slot = slot.checked_add(count)?;
            }
            op += self.survey.facts(statement).op_count;
        }
        Some(())
    }

    fn add_statement(
        &mut self,
        builder: &mut Builder<'a, 'c>,
        statement: &Statement,
        parent: OpIndex,
        block: u32,
    ) -> Option<()> {
        let name = builder.intern_name(self.survey.facts(statement).op_type);
        let index = builder.unit.push(Op {
            name,
            line: self.tokens[statement.start].line,
            parent,
            block,
            ..Op::default()
        });
        let has_results = statement.start != statement.name;
        if !has_results && let Some(symbol) = self.survey.symbol(statement) {
            return self.complete_symbol(builder, statement, index, symbol);
        }
        self.complete_op(builder, statement, index)
    }

    /// Gives the statement a unit of its own. The op at `index` stands for it by its name alone.
    fn complete_symbol(
        &mut self,
        builder: &mut Builder<'a, 'c>,
        statement: &Statement,
        index: OpIndex,
        symbol: &'a str,
    ) -> Option<()> {
        let mut inner = Builder::new(self.survey);
        inner.unit.symbol = Some(symbol);
        let name = inner.intern_name(self.survey.facts(statement).op_type);
        inner.unit.push(Op {
            name,
            line: builder.unit.op(index).line,
            ..Op::default()
        });
        if inner.unit.name_of(ROOT) == "hw.module" {
            inner.output_names = ports::output_names(self.tokens, statement);
        }

        let depth = self.outer_scopes.len();
        self.outer_scopes.append(&mut builder.scopes);
        self.complete_op(&mut inner, statement, ROOT)?;
        builder.scopes = self.outer_scopes.split_off(depth);

        let unit = &mut builder.unit;
        unit.symbol_units.insert(index, inner.finish());
        let word = self
            .words
            .name(symbol.trim_start_matches('@').trim_matches('"'));
        unit.op_mut(index).words = append(&mut unit.words, [word]);
        if symbols::has_section(statement.own_tokens().map(|at| self.tokens[at].text)) {
            let layout = Access::write(Place::Name(self.words.text("section")));
            unit.op_mut(index).accesses = append(&mut unit.accesses, [layout]);
        }
        let op = unit.op_mut(index);
        op.is_symbol = true;
        op.effect = if self.survey.becomes_cpp {
            Effect::Unknown
        } else {
            Effect::Guarded
        };
        Some(())
    }

    /// Completes the op at `index`, and adds what its regions hold.
    fn complete_op(
        &mut self,
        builder: &mut Builder<'a, 'c>,
        statement: &Statement,
        index: OpIndex,
    ) -> Option<()> {
        let parameters = header::lower(self, builder, statement, index)?;
        if !builder.output_names.is_empty() && builder.unit.name_of(index) == "hw.output" {
            let names = &builder.output_names;
            ports::sort_outputs(&mut builder.unit, index, self.tokens, statement, names);
        }
        if !statement.regions.is_empty() {
            builder.scopes.push(parameters.of_op);
            self.add_regions(builder, statement, index, parameters.of_regions)?;
            builder.scopes.pop();
        }
        Some(())
    }

    fn add_regions(
        &mut self,
        builder: &mut Builder<'a, 'c>,
        statement: &Statement,
        index: OpIndex,
        scopes: Vec<Scope<'a>>,
    ) -> Option<()> {
        let mut block_number = 0;
        for (region, mut scope) in statement.regions.iter().zip(scopes) {
            self.define_results(builder, index, region.statements(), &mut scope)?;
            builder.scopes.push(scope);
            for block in &region.blocks {
                for child in &block.statements {
                    self.add_statement(builder, child, index, block_number)?;
                }
                block_number += 1;
            }
            builder.scopes.pop();
            // The parameters in its header belong to its first region alone.
            if builder.unit.name_of(index) == "scf.while" {
                *builder.scopes.last_mut()? = Scope::default();
            }
        }
        builder.unit.close(index);
        Some(())
    }

    /// An alias that nothing uses is still part of the text, so it becomes an op in a table.
    fn add_aliases(&self, unit: &mut Unit<'a>) {
        let mut all: Vec<AliasLine> = self
            .aliases
            .values()
            .map(|alias| alias.definition)
            .collect();
        all.sort_by_key(|alias| alias.line);
        let used_by_aliases: HashSet<Word> = all
            .iter()
            .flat_map(|alias| self.words.meaning(alias.word))
            .map(|word| word.spaced(false))
            .collect();
        let unused = all.iter().filter(|alias| {
            !self.used_aliases.contains(&alias.word) && !used_by_aliases.contains(&alias.word)
        });
        let name = unit.intern_name("alias");
        let table = unit.push(Op {
            name,
            block: 1,
            body: Body::Table,
            ..Op::default()
        });
        for alias in unused {
            let op = Op {
                name,
                line: alias.line,
                parent: table,
                words: append(&mut unit.words, [alias.word]),
                written_order: alias.written_order,
                ..Op::default()
            };
            unit.push(op);
        }
        unit.close(table);
        unit.aliases = all;
    }
}

/// Whether MLIR would refuse `name` in a region of `owner`, because an earlier value outside has it.
/// An op that is isolated from above may reuse names, and of an unknown op that is not known.
fn clashes_with_outer(builder: &Builder<'_, '_>, owner: OpIndex, name: &str) -> bool {
    let Some(outer) = builder.look_up(name) else {
        return false;
    };
    let semantics = builder.semantics_of(owner);
    let dialect = builder.unit.name_of(owner).split('.').next();
    let may_be_isolated = match semantics.role {
        Role::Undeclared => !matches!(
            dialect,
            Some("affine" | "linalg" | "memref" | "scf" | "tensor" | "vector")
        ),
        Role::Symbol | Role::Module => true,
        _ => !semantics.is_upstream,
    };
    if outer.first.is_parameter {
        return outer.first.op == owner || !may_be_isolated;
    }
    // An op's results are defined only after its regions.
    !may_be_isolated && outer.first.op < owner && !builder.unit.is_inside(owner, outer.first.op)
}
