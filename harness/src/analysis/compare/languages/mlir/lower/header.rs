//! Turns the header of one MLIR op into words, operands and effects. The header is all of the op's
//! text but the ops inside its regions.
//!
//! A function returns `None` for text whose names it cannot resolve with certainty. That text is
//! then compared by lines.
//!
//! Words are interned tokens, with markers in place of the names of values. A unit is the dataflow
//! graph of one file or symbol.

use super::Lowerer;
use crate::analysis::compare::graph::{Effect, Marker, OpIndex, Value, Word};
use crate::analysis::compare::languages::mlir::builder::{Binding, Builder, Scope};
use crate::analysis::compare::languages::mlir::effects::Role;
use crate::analysis::compare::languages::mlir::lexicon::{
    ATTRIBUTE, BLOCK, OPEN_RESOURCES, TYPE, VALUE,
};
use crate::analysis::compare::languages::mlir::syntax::{Region, Statement};
use crate::analysis::compare::lexer::{Class, Token};

/// The names that an op introduces for its regions.
#[derive(Default)]
pub(super) struct Parameters<'a> {
    /// Those before the regions, as in `for %i = 0`. All its regions see them.
    pub of_op: Scope<'a>,
    /// For each region, its block labels and their arguments.
    pub of_regions: Vec<Scope<'a>>,
    /// How many values all these scopes define.
    count: u32,
}

/// Fills in the op at `op` from `statement`.
pub(super) fn lower<'a>(
    lowerer: &mut Lowerer<'a, '_>,
    builder: &mut Builder<'a>,
    statement: &Statement,
    op: OpIndex,
) -> Option<Parameters<'a>> {
    let first_word = builder.unit.words.len() as u32;
    let first_operand = builder.unit.operands.len() as u32;
    let mut header = Header {
        tokens: lowerer.reader.tokens,
        lowerer,
        builder,
        statement,
        op,
        parameters: Parameters::default(),
        is_doubtful: statement.is_doubtful,
    };
    header.add_words()?;
    header.set_semantics();
    let parameters = header.parameters;

    let op = &mut builder.unit.ops[op as usize];
    op.words = first_word..builder.unit.words.len() as u32;
    op.operands = first_operand..builder.unit.operands.len() as u32;
    op.parameters = parameters.count;
    Some(parameters)
}

struct Header<'a, 'c, 'h> {
    tokens: &'c [Token<'a>],
    lowerer: &'h mut Lowerer<'a, 'c>,
    builder: &'h mut Builder<'a>,
    statement: &'h Statement,
    op: OpIndex,
    parameters: Parameters<'a>,
    /// The op's text may hide another op, or uses a name that is defined nowhere. Its effects then
    /// count as unknown, unless it is a terminator.
    is_doubtful: bool,
}

impl<'a> Header<'a, '_, '_> {
    fn add_words(&mut self) -> Option<()> {
        let (tokens, statement) = (self.tokens, self.statement);
        let name = self.lowerer.words.token(&tokens[statement.name]);
        self.add(name.spaced(false));
        if tokens[statement.name].text == OPEN_RESOURCES {
            for token in sorted_resources(&tokens[statement.start..statement.end]) {
                let word = self.lowerer.words.token(token);
                self.add(word);
            }
            return Some(());
        }

        let mut regions = statement.regions.iter().peekable();
        let mut own = statement.own_tokens().peekable();
        while let Some(at) = own.next() {
            let token = &tokens[at];
            let word = if let Some(region) = regions.next_if(|region| region.open == at) {
                self.add_labels(region)?;
                self.lowerer.words.marker(Marker::Region)
            } else if token.class != VALUE {
                self.word_for(token)
            } else if let Some(binding) = self.look_up(token.text) {
                let picker = own
                    .next_if(|next| tokens[*next].class == ATTRIBUTE && !tokens[*next].is_spaced());
                self.add_operand(binding, picker.map(|picker| tokens[picker].text))?;
                self.lowerer.words.marker(Marker::Use)
            } else {
                self.word_for_unknown_value(at)?
            };
            self.add(word.spaced(token.is_spaced()));
        }
        Some(())
    }

    fn add(&mut self, word: Word) {
        self.builder.unit.words.push(word);
    }

    fn look_up(&self, name: &str) -> Option<Binding> {
        let own = self.parameters.of_op.values.get(name).copied();
        own.or_else(|| self.builder.look_up(name))
    }

    /// `picker` is the `#1` of `%pair#1`.
    fn add_operand(&mut self, binding: Binding, picker: Option<&str>) -> Option<()> {
        let offset = match picker {
            Some(picker) => picker[1..].parse().ok()?,
            None => 0,
        };
        if offset >= binding.count {
            return None;
        }
        self.builder.unit.operands.push(Value {
            slot: binding.first.slot + offset,
            ..binding.first
        });
        Some(())
    }

    /// The word for the `%name` at `at`, which this unit has not defined.
    fn word_for_unknown_value(&mut self, at: usize) -> Option<Word> {
        let token = &self.tokens[at];
        let role = self.builder.semantics_of(self.op).role;
        let defines_it = |scope: &Scope<'_>| scope.values.contains_key(token.text);
        if role != Role::Symbol && self.lowerer.outer_scopes.iter().any(defines_it) {
            // A symbol's unit cannot refer to a value outside it, and equal names would not prove
            // that two values are the same.
            return None;
        }
        if self
            .lowerer
            .reader
            .introduces_parameter(self.statement, role, at)
        {
            let parameter = self.new_parameter();
            self.parameters.of_op.values.insert(token.text, parameter);
            return Some(self.lowerer.words.marker(Marker::Definition));
        }
        self.is_doubtful = true;
        Some(self.lowerer.words.token(token))
    }

    fn new_parameter(&mut self) -> Binding {
        let first = Value {
            op: self.op,
            slot: self.parameters.count,
            is_parameter: true,
        };
        self.parameters.count += 1;
        Binding { first, count: 1 }
    }

    /// A region's block labels count among the words of its op.
    fn add_labels(&mut self, region: &Region) -> Option<()> {
        let mut scope = Scope::default();
        for (position, block) in region.blocks.iter().enumerate() {
            let word = self.lowerer.words.block(position);
            self.add(word);
            for token in &self.tokens[block.label.clone()] {
                let is_redefined = match token.class {
                    BLOCK => scope.blocks.insert(token.text, position).is_some(),
                    VALUE => {
                        let word = self.lowerer.words.marker(Marker::Definition);
                        self.add(word);
                        scope
                            .values
                            .insert(token.text, self.new_parameter())
                            .is_some()
                    }
                    _ => {
                        let word = self.word_for(token);
                        self.add(word.spaced(token.is_spaced()));
                        false
                    }
                };
                if is_redefined {
                    return None;
                }
            }
        }
        self.parameters.of_regions.push(scope);
        Some(())
    }

    /// The word for a token that is no value. Blocks and aliases get one that renaming leaves
    /// alone.
    fn word_for(&mut self, token: &Token<'a>) -> Word {
        if token.class == BLOCK
            && let Some(scope) = self.builder.scopes.last()
            && let Some(&position) = scope.blocks.get(token.text)
        {
            return self.lowerer.words.block(position);
        }
        if matches!(token.class, ATTRIBUTE | TYPE)
            && let Some(&alias) = self.lowerer.aliases.by_name.get(token.text)
        {
            self.lowerer.used_aliases.insert(alias);
            return alias;
        }
        self.lowerer.words.token(token)
    }

    fn set_semantics(&mut self) {
        let reader = self.lowerer.reader;
        let semantics = self.builder.semantics_of(self.op);
        let is_terminator = semantics.role == Role::Terminator;
        let name = self.builder.unit.name_of(self.op);
        let forwards_operands = is_terminator || name.contains("call") || name.ends_with("yield");
        // Comments and resources have no dialect, so the user cannot declare them pure.
        let is_undeclared = semantics.role == Role::Undeclared && name.contains('.');

        let op = &mut self.builder.unit.ops[self.op as usize];
        op.forwards_operands = forwards_operands;
        op.is_undeclared = is_undeclared;
        op.results = reader
            .results(self.statement)
            .filter_map(|group| group.count)
            .sum();
        op.effect = if self.is_doubtful && !is_terminator {
            Effect::Unknown
        } else {
            reader.effect(self.statement, semantics.role, op.results)
        };
        if semantics.is_commutative && !self.is_doubtful {
            op.commutes_from = Some(0);
        }
    }
}

/// A resource section without its commas, and with each group's entries sorted. The printer lists
/// them in order of use, which a legal reorder can change.
fn sorted_resources<'t, 'a>(section: &'t [Token<'a>]) -> impl Iterator<Item = &'t Token<'a>> {
    let mut lines: Vec<&[Token<'a>]> = section.chunk_by(|_, next| !next.starts_line).collect();
    for entries in lines.chunk_by_mut(|a, b| is_resource_entry(a) && is_resource_entry(b)) {
        entries.sort_by_key(|entry| entry[0].text);
    }
    lines
        .into_iter()
        .flatten()
        .filter(|token| token.text != ",")
}

/// `name: "0x…"`, perhaps with a comma.
fn is_resource_entry(line: &[Token<'_>]) -> bool {
    match line {
        [_, colon, value] | [_, colon, value, _] => {
            colon.text == ":" && value.class == Class::String
        }
        _ => false,
    }
}
