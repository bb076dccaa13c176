//! Turns MLIR's syntax into units: names become edges, and the table gives each op its effects.

use foldhash::HashSet;

use super::aliases::Aliases;
use super::builder::{Builder, Scope};
use super::reader::Reader;
use super::syntax::{self, Region, Statement};
use crate::analysis::compare::effects::{Role, Semantics};
use crate::analysis::compare::graph::words::{PARAMETER, REGION, USE, Word, Words};
use crate::analysis::compare::graph::{Effect, Op, Unit, Value, extend};
use crate::analysis::compare::lexer::{Class, Token};
use crate::model::policy::Declared;

struct Lowerer<'a, 'c> {
    tokens: &'c [Token<'a>],
    aliases: &'c Aliases<'a>,
    reader: Reader<'a, 'c>,
    words: &'c mut Words<'a>,
    used_aliases: HashSet<Word>,
    /// The scopes around the symbol that is being built.
    outside: Vec<Scope<'a>>,
}

pub fn lower<'a>(
    tokens: &[Token<'a>],
    statements: &[Statement],
    aliases: &Aliases<'a>,
    declared: &Declared,
    words: &mut Words<'a>,
) -> Option<Unit<'a>> {
    let mut lowerer = Lowerer {
        tokens,
        aliases,
        reader: Reader { tokens, declared },
        words,
        used_aliases: HashSet::default(),
        outside: Vec::new(),
    };
    let mut builder = Builder::default();
    let name = builder.name("builtin.module".into(), declared);
    builder.unit.ops.push(Op {
        name,
        ..Op::default()
    });
    let mut scope = Scope::default();
    lowerer.define_results(&builder, 0, statements, &mut 1, &mut scope)?;
    builder.scopes.push(scope);
    statements
        .iter()
        .try_for_each(|statement| lowerer.statement(&mut builder, statement, 0, 0))?;

    // An alias that no op uses is still part of the text. Each is a block, as their order is free.
    let mut unused: Vec<_> = aliases
        .definitions
        .iter()
        .filter(|(word, _)| !lowerer.used_aliases.contains(word))
        .collect();
    let used_by_aliases = lowerer
        .words
        .mentioned_by(aliases.definitions.iter().map(|(word, _)| *word));
    unused.retain(|(word, _)| !used_by_aliases.contains(word));
    unused.sort();
    for (block, (word, line)) in (1..).zip(unused) {
        let (name, end) = (
            builder.name("alias".into(), declared),
            builder.unit.ops.len() as u32 + 1,
        );
        let words = extend(&mut builder.unit.words, [*word]);
        builder.unit.ops.push(Op {
            name,
            line: *line,
            block,
            end,
            words,
            ..Op::default()
        });
    }
    builder.unit.ops[0].end = builder.unit.ops.len() as u32;
    Some(builder.finish())
}

impl<'a> Lowerer<'a, '_> {
    /// `next` is the index that the first of `statements` will get.
    fn define_results(
        &self,
        builder: &Builder<'a>,
        parent: u32,
        statements: &[Statement],
        next: &mut u32,
        scope: &mut Scope<'a>,
    ) -> Option<()> {
        scope.values.reserve(statements.len());
        for statement in statements {
            let mut slot = 0u32;
            for (name, count) in self.reader.results(statement) {
                scope
                    .values
                    .insert(
                        name,
                        (
                            Value {
                                op: *next,
                                slot,
                                is_parameter: false,
                            },
                            count?,
                        ),
                    )
                    .is_none()
                    .then_some(())?;
                slot = slot.checked_add(count?)?;
            }
            *next += self.reader.size(statement, builder.unit.name_of(parent));
        }
        Some(())
    }

    fn statement(
        &mut self,
        builder: &mut Builder<'a>,
        statement: &Statement,
        parent: u32,
        block: u32,
    ) -> Option<()> {
        let full_name = self
            .reader
            .full_name(statement, builder.unit.name_of(parent));
        let symbol = self.reader.symbol(statement, builder.unit.name_of(parent));
        let index = builder.unit.ops.len() as u32;
        let name = builder.name(full_name.clone(), self.reader.declared);
        let op = Op {
            name,
            line: self.tokens[statement.start].line,
            parent,
            block,
            end: index + 1,
            ..Op::default()
        };
        let Some(symbol) = symbol else {
            builder.unit.ops.push(op);
            return self.fill(builder, statement, index);
        };

        let mut inner = Builder::default();
        inner.unit.symbol = Some(symbol);
        let root = Op {
            name: inner.name(full_name, self.reader.declared),
            parent: 0,
            block: 0,
            ..op.clone()
        };
        inner.unit.ops.push(root);
        let depth = self.outside.len();
        self.outside.append(&mut builder.scopes);
        self.fill(&mut inner, statement, 0)?;
        builder.scopes = self.outside.split_off(depth);
        let words = extend(&mut builder.unit.words, [self.words.symbol(symbol)]);
        builder.unit.ops.push(Op {
            words,
            effect: Effect::Guarded,
            is_symbol: true,
            ..op
        });
        builder.unit.inner.insert(index, inner.finish());
        Some(())
    }

    /// Completes the op at `index`, and adds what its regions hold.
    fn fill(&mut self, builder: &mut Builder<'a>, statement: &Statement, index: u32) -> Option<()> {
        let mut header = Scope::default();
        let (first_word, first_operand) = (
            builder.unit.words.len() as u32,
            builder.unit.operands.len() as u32,
        );
        builder
            .unit
            .words
            .push(self.words.token(&self.tokens[statement.name]).spaced(false));
        let (mut parameters, mut is_doubtful) = (0, statement.is_doubtful);
        let mut scopes = Vec::new();
        let mut regions = statement.regions.iter().peekable();
        let mut own = self.reader.own_tokens(statement).peekable();
        if self.tokens[statement.name].text == "{-#" {
            let sorted = syntax::resources_in_order(self.tokens, statement);
            builder
                .unit
                .words
                .extend(sorted.into_iter().map(|token| self.words.token(token)));
            own.by_ref().for_each(drop);
        }
        while let Some(at) = own.next() {
            let token = &self.tokens[at];
            let word = if let Some(region) = regions.next_if(|region| region.open == at) {
                scopes.push(self.labels(builder, region, index, &mut parameters)?);
                self.words.text(REGION)
            } else if token.class != Class::Sigil(b'%') {
                self.word(builder, token)
            } else if let Some((first, count)) = header
                .values
                .get(token.text)
                .copied()
                .or_else(|| builder.look_up(token.text))
            {
                let picked = own.next_if(|next| {
                    self.tokens[*next].class == Class::Sigil(b'#')
                        && !self.tokens[*next].is_spaced()
                });
                let offset = picked
                    .map_or(Some(0), |picked| self.tokens[picked].text[1..].parse().ok())
                    .filter(|offset| *offset < count)?;
                builder.unit.operands.push(Value {
                    slot: first.slot + offset,
                    ..first
                });
                self.words.text(USE)
            } else if builder.semantics_of(index).role != Role::Symbol
                && self
                    .outside
                    .iter()
                    .any(|scope| scope.values.contains_key(token.text))
            {
                // A unit has no edge to the outside, and a name alone proves nothing.
                return None;
            } else if self
                .reader
                .binds(statement, builder.semantics_of(index).role, at)
            {
                header.values.insert(
                    token.text,
                    (
                        Value {
                            op: index,
                            slot: parameters,
                            is_parameter: true,
                        },
                        1,
                    ),
                );
                parameters += 1;
                self.words.text(PARAMETER)
            } else {
                is_doubtful = true;
                self.words.token(token)
            };
            builder.unit.words.push(word.spaced(token.is_spaced()));
        }

        let Semantics {
            role, commutative, ..
        } = builder.semantics_of(index);
        let results = self
            .reader
            .results(statement)
            .filter_map(|(_, count)| count)
            .sum();
        let effect = if is_doubtful && role != Role::Terminator {
            Effect::Unknown
        } else {
            self.reader.effect(statement, role, results)
        };
        let name = builder.unit.name_of(index);
        let forwards = role == Role::Terminator || name.contains("call") || name.ends_with("yield");
        let is_undeclared = role == Role::Undeclared && name.contains('.');
        let (words, operands) = (
            first_word..builder.unit.words.len() as u32,
            first_operand..builder.unit.operands.len() as u32,
        );
        let op = &mut builder.unit.ops[index as usize];
        *op = Op {
            results,
            parameters,
            words,
            operands,
            effect,
            commutes_from: (commutative && !is_doubtful).then_some(0),
            forwards,
            is_undeclared,
            ..op.clone()
        };
        self.bodies(builder, statement, index, header, scopes)
    }

    fn bodies(
        &mut self,
        builder: &mut Builder<'a>,
        statement: &Statement,
        index: u32,
        header: Scope<'a>,
        scopes: Vec<Scope<'a>>,
    ) -> Option<()> {
        builder.scopes.push(header);
        let mut number = 0;
        for (region, mut scope) in statement.regions.iter().zip(scopes) {
            let mut next = builder.unit.ops.len() as u32;
            region.blocks.iter().try_for_each(|block| {
                self.define_results(builder, index, &block.statements, &mut next, &mut scope)
            })?;
            builder.scopes.push(scope);
            for block in &region.blocks {
                block
                    .statements
                    .iter()
                    .try_for_each(|inner| self.statement(builder, inner, index, number))?;
                number += 1;
            }
            builder.scopes.pop();
        }
        builder.scopes.pop();
        builder.unit.ops[index as usize].end = builder.unit.ops.len() as u32;
        Some(())
    }

    /// Adds a region's block labels to its op's words, and returns the names that they define.
    fn labels(
        &mut self,
        builder: &mut Builder<'a>,
        region: &Region,
        op: u32,
        parameters: &mut u32,
    ) -> Option<Scope<'a>> {
        let mut scope = Scope::default();
        for (position, block) in region.blocks.iter().enumerate() {
            builder.unit.words.push(self.words.block(position));
            for token in &self.tokens[block.label.clone()] {
                let is_new = match token.class {
                    Class::Sigil(b'^') => scope.blocks.insert(token.text, position).is_none(),
                    Class::Sigil(b'%') => {
                        builder.unit.words.push(self.words.text(PARAMETER));
                        *parameters += 1;
                        scope
                            .values
                            .insert(
                                token.text,
                                (
                                    Value {
                                        op,
                                        slot: *parameters - 1,
                                        is_parameter: true,
                                    },
                                    1,
                                ),
                            )
                            .is_none()
                    }
                    _ => {
                        let word = self.word(builder, token);
                        builder.unit.words.push(word.spaced(token.is_spaced()));
                        true
                    }
                };
                is_new.then_some(())?;
            }
        }
        Some(scope)
    }

    fn word(&mut self, builder: &Builder<'a>, token: &Token<'a>) -> Word {
        let known = match token.class {
            Class::Sigil(b'^') => builder
                .scopes
                .last()
                .and_then(|scope| scope.blocks.get(token.text))
                .map(|position| self.words.block(*position)),
            Class::Sigil(b'#' | b'!') => self
                .aliases
                .words
                .get(token.text)
                .copied()
                .inspect(|word| self.used_aliases.extend([*word])),
            _ => None,
        };
        known.unwrap_or_else(|| self.words.token(token))
    }
}
