//! Turns MLIR's statements into dataflow graphs, called units: one for the file, and one for each
//! symbol. Two outputs are compared by their units, in which the names of values play no part.
//!
//! A function returns `None` for text whose names it cannot resolve with certainty. That text is
//! then compared by lines.

mod header;

use foldhash::HashSet;

use super::aliases::{Alias, Aliases};
use super::builder::{Binding, Builder, Scope};
use super::reader::{MODULE, Reader};
use super::syntax::Statement;
use crate::analysis::compare::graph::{
    Effect, Op, OpIndex, ROOT, Unit, Value, Word, Words, append,
};
use crate::analysis::compare::lexer::Token;
use crate::model::policy::Declared;

pub fn file<'a>(
    tokens: &[Token<'a>],
    statements: &[Statement],
    aliases: &Aliases<'a>,
    declared: &Declared,
    words: &mut Words<'a>,
) -> Option<Unit<'a>> {
    let mut lowerer = Lowerer {
        reader: Reader { tokens, declared },
        aliases,
        words,
        used_aliases: HashSet::default(),
        outer_scopes: Vec::new(),
    };
    let mut builder = Builder::default();
    let name = builder.intern_name(MODULE.into(), declared);
    builder.unit.ops.push(Op {
        name,
        ..Op::default()
    });

    let mut scope = Scope::default();
    scope.values.reserve(statements.len());
    lowerer.define_results(&builder, ROOT, statements.iter(), &mut scope)?;
    builder.scopes.push(scope);
    for statement in statements {
        lowerer.add_statement(&mut builder, statement, ROOT, 0)?;
    }
    lowerer.add_unused_aliases(&mut builder);
    builder.unit.close(ROOT);
    Some(builder.finish())
}

/// What all the units of one file share.
struct Lowerer<'a, 'c> {
    reader: Reader<'a, 'c>,
    aliases: &'c Aliases<'a>,
    /// The table of interned tokens, which both sides of the comparison share.
    words: &'c mut Words<'a>,
    used_aliases: HashSet<Word>,
    /// The scopes around the symbol that is being built.
    outer_scopes: Vec<Scope<'a>>,
}

impl<'a> Lowerer<'a, '_> {
    /// Adds to `scope` the results of `statements`, which are the next to be added to the unit. A
    /// value can be used before its definition, so each op's index is worked out in advance.
    fn define_results<'s>(
        &self,
        builder: &Builder<'a>,
        parent: OpIndex,
        statements: impl Iterator<Item = &'s Statement>,
        scope: &mut Scope<'a>,
    ) -> Option<()> {
        let mut op = builder.unit.next_index();
        for statement in statements {
            let mut slot = 0u32;
            for group in self.reader.results(statement) {
                let first = Value {
                    op,
                    slot,
                    is_parameter: false,
                };
                let count = group.count?;
                let is_redefined = scope
                    .values
                    .insert(group.name, Binding { first, count })
                    .is_some();
                if is_redefined {
                    return None;
                }
                slot = slot.checked_add(count)?;
            }
            op += self
                .reader
                .op_count(statement, builder.unit.name_of(parent));
        }
        Some(())
    }

    fn add_statement(
        &mut self,
        builder: &mut Builder<'a>,
        statement: &Statement,
        parent: OpIndex,
        block: u32,
    ) -> Option<()> {
        let parent_name = builder.unit.name_of(parent);
        let full_name = self.reader.full_name(statement, parent_name);
        let symbol = self.reader.symbol(statement, parent_name);
        let index = builder.unit.next_index();
        let name = builder.intern_name(full_name, self.reader.declared);
        builder.unit.ops.push(Op {
            name,
            line: self.reader.tokens[statement.start].line,
            parent,
            block,
            end: index + 1,
            ..Op::default()
        });
        match symbol {
            Some(symbol) => self.complete_symbol(builder, statement, index, symbol),
            None => self.complete_op(builder, statement, index),
        }
    }

    /// Gives the statement a unit of its own. The op at `index` stands for it by its name alone.
    fn complete_symbol(
        &mut self,
        builder: &mut Builder<'a>,
        statement: &Statement,
        index: OpIndex,
        symbol: &'a str,
    ) -> Option<()> {
        let Op { name, line, .. } = *builder.unit.op(index);
        let mut inner = Builder::default();
        inner.unit.symbol = Some(symbol);
        let name = inner.intern_name(
            builder.unit.names[name as usize].clone(),
            self.reader.declared,
        );
        inner.unit.ops.push(Op {
            name,
            line,
            ..Op::default()
        });

        let depth = self.outer_scopes.len();
        self.outer_scopes.append(&mut builder.scopes);
        self.complete_op(&mut inner, statement, ROOT)?;
        builder.scopes = self.outer_scopes.split_off(depth);
        builder.unit.symbol_units.insert(index, inner.finish());

        // Without its quotes, the name is no literal, and so cannot pass for a changed value.
        let word = self
            .words
            .text(symbol.trim_start_matches('@').trim_matches('"'));
        let op = &mut builder.unit.ops[index as usize];
        op.words = append(&mut builder.unit.words, [word]);
        op.effect = Effect::Guarded;
        op.is_symbol = true;
        Some(())
    }

    /// Completes the op at `index`, and adds what its regions hold.
    fn complete_op(
        &mut self,
        builder: &mut Builder<'a>,
        statement: &Statement,
        index: OpIndex,
    ) -> Option<()> {
        let parameters = header::lower(self, builder, statement, index)?;
        builder.scopes.push(parameters.of_op);
        let mut block_number = 0;
        for (region, mut scope) in statement.regions.iter().zip(parameters.of_regions) {
            scope.values.reserve(region.statements().count());
            self.define_results(builder, index, region.statements(), &mut scope)?;
            builder.scopes.push(scope);
            for block in &region.blocks {
                for child in &block.statements {
                    self.add_statement(builder, child, index, block_number)?;
                }
                block_number += 1;
            }
            builder.scopes.pop();
        }
        builder.scopes.pop();
        builder.unit.close(index);
        Some(())
    }

    /// An alias that nothing uses is still part of the text, so it becomes an op. Their order is
    /// free, so they are sorted, and each gets a block of its own.
    fn add_unused_aliases(&self, builder: &mut Builder<'a>) {
        let all = &self.aliases.definitions;
        let used_by_aliases = self.words.mentioned_by(all.iter().map(|alias| alias.word));
        let mut unused: Vec<&Alias> = all
            .iter()
            .filter(|alias| {
                !self.used_aliases.contains(&alias.word) && !used_by_aliases.contains(&alias.word)
            })
            .collect();
        unused.sort();
        for (block, alias) in (1..).zip(unused) {
            let op = Op {
                name: builder.intern_name("alias".into(), self.reader.declared),
                line: alias.line,
                block,
                end: builder.unit.next_index() + 1,
                words: append(&mut builder.unit.words, [alias.word]),
                ..Op::default()
            };
            builder.unit.ops.push(op);
        }
    }
}
