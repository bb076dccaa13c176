//! Turns MLIR's syntax into units: names become edges, and the table gives each op its effects.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use super::aliases::Aliases;
use super::syntax::{Region, Statement};
use crate::compare::effects::{Declared, Role, Semantics};
use crate::compare::graph::words::{PARAMETER, REGION, USE, Word, Words};
use crate::compare::graph::{Access, Effect, Op, Place, Unit, Value, extend};
use crate::compare::lexer::{Class, Token};

/// The names that one region defines. A region's values can be used before their definition.
#[derive(Default)]
struct Scope<'a> {
    /// The first value of each name, and how many results the name covers.
    values: HashMap<&'a str, (Value, u32)>,
    blocks: HashMap<&'a str, usize>,
}

struct Lowerer<'a, 'c> {
    tokens: &'c [Token<'a>],
    aliases: &'c Aliases<'a>,
    declared: &'c Declared,
    words: &'c mut Words<'a>,
    used_aliases: HashSet<Word>,
}

/// One unit while it is being built.
#[derive(Default)]
struct Builder<'a> {
    unit: Unit<'a>,
    scopes: Vec<Scope<'a>>,
    /// By the index of each op name.
    semantics: Vec<Semantics>,
    /// It uses a value that it does not define.
    is_open: bool,
}

pub fn lower<'a>(
    tokens: &[Token<'a>],
    statements: &[Statement],
    aliases: &Aliases<'a>,
    declared: &Declared,
    words: &mut Words<'a>,
) -> Option<Unit<'a>> {
    let mut lowerer = Lowerer { tokens, aliases, declared, words, used_aliases: HashSet::default() };
    let mut builder = Builder::default();
    let name = builder.name("builtin.module".into(), declared);
    builder.unit.ops.push(Op { name, ..Op::default() });
    let mut scope = Scope::default();
    lowerer.define_results(&builder, 0, statements, &mut 1, &mut scope)?;
    builder.scopes.push(scope);
    statements.iter().try_for_each(|statement| lowerer.statement(&mut builder, statement, 0, 0))?;

    // An alias that no op uses is still part of the text. Each is a block, as their order is free.
    let mut unused: Vec<_> =
        aliases.definitions.iter().filter(|(word, _)| !lowerer.used_aliases.contains(word)).collect();
    let used_by_aliases = lowerer.words.mentioned_by(aliases.definitions.iter().map(|(word, _)| *word));
    unused.retain(|(word, _)| !used_by_aliases.contains(word));
    unused.sort();
    for (block, (word, line)) in (1..).zip(unused) {
        let (name, end) = (builder.name("alias".into(), declared), builder.unit.ops.len() as u32 + 1);
        let words = extend(&mut builder.unit.words, [*word]);
        builder.unit.ops.push(Op { name, line: *line, block, end, words, ..Op::default() });
    }
    builder.unit.ops[0].end = builder.unit.ops.len() as u32;
    Some(builder.finish())
}

impl<'a> Builder<'a> {
    fn name(&mut self, name: Cow<'a, str>, declared: &Declared) -> u32 {
        let (index, is_new) = self.unit.names.insert_full(name);
        if is_new {
            self.semantics.push(declared.op(&self.unit.names[index]));
        }
        index as u32
    }

    fn semantics_of(&self, op: u32) -> Semantics {
        self.semantics[self.unit.op(op).name as usize]
    }

    fn look_up(&self, name: &str) -> Option<(Value, u32)> {
        self.scopes.iter().rev().find_map(|scope| scope.values.get(name)).copied()
    }

    /// Works out which memory each load and store reaches, now that every use is known.
    fn finish(mut self) -> Unit<'a> {
        let is_buffer = |value: &Value| !value.is_parameter && self.semantics_of(value.op).role == Role::Allocates;
        let mut escaped = HashSet::default();
        let mut accesses = Vec::new();
        for index in self.unit.indexes() {
            let Semantics { reads, writes, .. } = self.semantics_of(index);
            let operands = self.unit.operands_of(index);
            let is_plain = self.unit.op(index).effect == Effect::None;
            let leaks = |position: &usize| !is_plain || ![reads, writes].contains(&Some(*position));
            escaped.extend((0..operands.len()).filter(leaks).map(|position| operands[position]).filter(is_buffer));
            for (position, writes) in [(reads, false), (writes, true)] {
                accesses.extend(
                    position.map(|position| (index, operands.get(position).copied().filter(is_buffer), writes)),
                );
            }
        }
        for group in accesses.chunk_by(|a, b| a.0 == b.0) {
            let access = |(_, buffer, writes): &(u32, Option<Value>, bool)| Access {
                place: buffer.map_or(Place::Shared, |value| Place::Buffer {
                    value,
                    escapes: self.is_open || escaped.contains(&value),
                }),
                writes: *writes,
            };
            self.unit.ops[group[0].0 as usize].accesses = extend(&mut self.unit.accesses, group.iter().map(access));
        }
        self.unit
    }
}

impl<'a> Lowerer<'a, '_> {
    /// The tokens of an op that are not inside its regions.
    fn own_tokens<'s>(&self, statement: &'s Statement) -> impl Iterator<Item = usize> + use<'s> {
        let starts = std::iter::once(statement.name + 1).chain(statement.regions.iter().map(|region| region.close + 1));
        let ends = statement.regions.iter().map(|region| region.open + 1).chain([statement.end]);
        starts.zip(ends).flat_map(|(start, end)| start..end)
    }

    /// The printer leaves out the dialect of the enclosing op, or `builtin`.
    fn full_name(&self, statement: &Statement, parent: &str) -> Cow<'a, str> {
        let token = &self.tokens[statement.name];
        match token.class {
            Class::Comment => "comment".into(),
            Class::Punctuation => "resources".into(),
            _ if token.text.contains('.') || token.class == Class::Text => token.text.trim_matches('"').into(),
            _ if token.text == "module" => "builtin.module".into(),
            _ => format!("{}.{}", parent.split('.').next().unwrap_or(parent), token.text).into(),
        }
    }

    /// The name that the op defines, if it is a symbol in a module. Such an op gets its own unit.
    fn symbol(&self, statement: &Statement, parent: &str) -> Option<&'a str> {
        if statement.start != statement.name || self.declared.op(parent).role != Role::Module {
            return None;
        }
        let role = self.declared.op(&self.full_name(statement, parent)).role;
        let own: Vec<&Token<'a>> = self.own_tokens(statement).map(|index| &self.tokens[index]).collect();
        if self.tokens[statement.name].class == Class::Text {
            let named = own.windows(3).find(|words| words[0].text == "sym_name" && words[1].text == "=");
            return named.map(|words| words[2].text).filter(|_| own.get(1).is_some_and(|token| token.text == ")"));
        }
        let after_keywords = own.iter().find(|token| !matches!(token.class, Class::Word | Class::Text));
        match role {
            Role::Symbol => own.iter().find(|token| token.class == Class::Sigil(b'@')),
            Role::Pure => after_keywords,
            Role::Module | Role::Undeclared if !statement.regions.is_empty() => after_keywords,
            _ => None,
        }
        .filter(|token| token.class == Class::Sigil(b'@'))
        .map(|token| token.text)
    }

    /// How many ops `statement` adds to its unit.
    fn size(&self, statement: &Statement, parent: &str) -> u32 {
        if statement.regions.is_empty() || self.symbol(statement, parent).is_some() {
            return 1;
        }
        let name = self.full_name(statement, parent);
        let blocks = statement.regions.iter().flat_map(|region| &region.blocks);
        1 + blocks.flat_map(|block| &block.statements).map(|inner| self.size(inner, &name)).sum::<u32>()
    }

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
            for (name, count) in self.results(statement) {
                scope
                    .values
                    .insert(name, (Value { op: *next, slot, is_parameter: false }, count?))
                    .is_none()
                    .then_some(())?;
                slot = slot.checked_add(count?)?;
            }
            *next += self.size(statement, builder.unit.name_of(parent));
        }
        Some(())
    }

    fn results(&self, statement: &Statement) -> impl Iterator<Item = (&'a str, Option<u32>)> + use<'a, '_> {
        let names = (statement.start..statement.name).filter(|index| self.tokens[*index].class == Class::Sigil(b'%'));
        names.map(|index| {
            let count =
                if self.tokens[index + 1].text == ":" { self.tokens[index + 2].text.parse().ok() } else { Some(1) };
            (self.tokens[index].text, count)
        })
    }

    fn statement(&mut self, builder: &mut Builder<'a>, statement: &Statement, parent: u32, block: u32) -> Option<()> {
        let full_name = self.full_name(statement, builder.unit.name_of(parent));
        let symbol = self.symbol(statement, builder.unit.name_of(parent));
        let index = builder.unit.ops.len() as u32;
        let name = builder.name(full_name.clone(), self.declared);
        let op = Op { name, line: self.tokens[statement.start].line, parent, block, end: index + 1, ..Op::default() };
        let Some(symbol) = symbol else {
            builder.unit.ops.push(op);
            return self.fill(builder, statement, index);
        };

        let mut inner = Builder::default();
        inner.unit.symbol = Some(symbol);
        let root = Op { name: inner.name(full_name, self.declared), parent: 0, block: 0, ..op.clone() };
        inner.unit.ops.push(root);
        self.fill(&mut inner, statement, 0)?;
        // Values from outside would be compared by name, which proves nothing. What looks like a
        // parameter of an unknown op may be such a value.
        inner.is_open |= inner.semantics_of(0).role != Role::Symbol && inner.unit.op(0).parameters > 0;
        (!inner.is_open || builder.scopes.iter().all(|scope| scope.values.is_empty())).then_some(())?;
        builder.is_open |= inner.is_open;
        let words = extend(&mut builder.unit.words, [self.words.symbol(symbol)]);
        builder.unit.ops.push(Op { words, effect: Effect::Guarded, is_symbol: true, ..op });
        builder.unit.inner.insert(index, inner.finish());
        Some(())
    }

    /// Completes the op at `index`, and adds what its regions hold.
    fn fill(&mut self, builder: &mut Builder<'a>, statement: &Statement, index: u32) -> Option<()> {
        let mut header = Scope::default();
        let (first_word, first_operand) = (builder.unit.words.len() as u32, builder.unit.operands.len() as u32);
        builder.unit.words.push(self.words.token(&self.tokens[statement.name]).spaced(false));
        let (mut parameters, mut is_doubtful) = (0, statement.is_doubtful);
        let mut scopes = Vec::new();
        let mut regions = statement.regions.iter().peekable();
        let mut own = self.own_tokens(statement).peekable();
        while let Some(at) = own.next() {
            let token = &self.tokens[at];
            let word = if let Some(region) = regions.next_if(|region| region.open == at) {
                scopes.push(self.labels(builder, region, index, &mut parameters)?);
                self.words.text(REGION)
            } else if token.class != Class::Sigil(b'%') {
                self.word(builder, token)
            } else if let Some((first, count)) =
                header.values.get(token.text).copied().or_else(|| builder.look_up(token.text))
            {
                let picked = own
                    .next_if(|next| self.tokens[*next].class == Class::Sigil(b'#') && !self.tokens[*next].is_spaced());
                let offset = picked
                    .map_or(Some(0), |picked| self.tokens[picked].text[1..].parse().ok())
                    .filter(|offset| *offset < count)?;
                builder.unit.operands.push(Value { slot: first.slot + offset, ..first });
                self.words.text(USE)
            } else if self.binds(statement, at) {
                header.values.insert(token.text, (Value { op: index, slot: parameters, is_parameter: true }, 1));
                parameters += 1;
                self.words.text(PARAMETER)
            } else {
                (builder.is_open, is_doubtful) = (true, true);
                self.words.token(token)
            };
            builder.unit.words.push(word.spaced(token.is_spaced()));
        }

        let Semantics { role, commutative, .. } = builder.semantics_of(index);
        let results = self.results(statement).filter_map(|(_, count)| count).sum();
        let effect = if is_doubtful && role != Role::Terminator {
            Effect::Unknown
        } else {
            self.effect(statement, role, results)
        };
        let name = builder.unit.name_of(index);
        let forwards = role == Role::Terminator || name.contains("call") || name.ends_with("yield");
        let is_undeclared = role == Role::Undeclared && name.contains('.');
        let (words, operands) =
            (first_word..builder.unit.words.len() as u32, first_operand..builder.unit.operands.len() as u32);
        let op = &mut builder.unit.ops[index as usize];
        *op = Op {
            results,
            parameters,
            words,
            operands,
            effect,
            is_commutative: commutative && !is_doubtful,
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
            region
                .blocks
                .iter()
                .try_for_each(|block| self.define_results(builder, index, &block.statements, &mut next, &mut scope))?;
            builder.scopes.push(scope);
            for block in &region.blocks {
                block.statements.iter().try_for_each(|inner| self.statement(builder, inner, index, number))?;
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
                            .insert(token.text, (Value { op, slot: *parameters - 1, is_parameter: true }, 1))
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
            Class::Sigil(b'#' | b'!') => {
                self.aliases.words.get(token.text).copied().inspect(|word| self.used_aliases.extend([*word]))
            }
            _ => None,
        };
        known.unwrap_or_else(|| self.words.token(token))
    }

    /// Whether an unknown name in a custom op's header introduces a parameter of its regions, as in
    /// `(%arg0: i32)`, `for %i = 0`, `(%i, %j) in` and `%x -> %y`.
    fn binds(&self, statement: &Statement, at: usize) -> bool {
        let (before, after) = (self.tokens[at - 1].text, self.tokens.get(at + 1).map_or("", |token| token.text));
        self.tokens[statement.name].class == Class::Word
            && statement.regions.last().is_some_and(|region| at < region.open)
            && before != "="
            && (matches!(after, "=" | ":" | "," | ")" | "in" | "]") || matches!(before, "->" | "as"))
    }

    fn effect(&self, statement: &Statement, role: Role, results: u32) -> Effect {
        let own = || self.own_tokens(statement).map(|index| (index, self.tokens[index].text));
        let is_ordered = |(index, text): (usize, &str)| {
            text.starts_with("volatile")
                || text == "atomic"
                || (text == "ordering" && self.tokens.get(index + 2).is_some_and(|value| value.text != "0"))
        };
        match role {
            Role::Pure => Effect::None,
            // An alias may stand for a buffer's type.
            Role::PureOnTensors if results > 0 && own().all(|(_, text)| text != "memref" && !text.starts_with('!')) => {
                Effect::None
            }
            Role::Memory if !own().any(is_ordered) => Effect::None,
            Role::Traps | Role::Allocates => Effect::Guarded,
            Role::Terminator => Effect::Pinned,
            _ => Effect::Unknown,
        }
    }
}
