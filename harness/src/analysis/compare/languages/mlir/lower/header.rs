//! Turns the header of one MLIR op into words, operands and effects. The header is all of the op's
//! text but the ops inside its regions.
//!
//! A function returns `None` for text whose names it cannot resolve with certainty. That text is
//! then compared by lines.
//!
//! Words are interned tokens, with markers in place of the names of values. A unit is the dataflow
//! graph of one file or symbol.

use super::semantics::{self, Reading};
use super::{Lowerer, clashes_with_outer, ports};
use crate::analysis::compare::graph::{Marker, OpIndex, ROOT, Value, Word, mix};
use crate::analysis::compare::languages::mlir::affine::{self, Piece, Sorted};
use crate::analysis::compare::languages::mlir::aliases::word_of_piece;
use crate::analysis::compare::languages::mlir::builder::Builder;
use crate::analysis::compare::languages::mlir::effects::Role;
use crate::analysis::compare::languages::mlir::lexicon::{
    ATTRIBUTE, BLOCK, OPEN_RESOURCES, SYMBOL, TYPE, VALUE, picker,
};
use crate::analysis::compare::languages::mlir::resources;
use crate::analysis::compare::languages::mlir::scope::{Binding, Scope};
use crate::analysis::compare::languages::mlir::syntax::{Region, Statement};
use crate::analysis::compare::lexer::{Class, Token, text_at};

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
pub(super) fn lower<'a, 'c>(
    lowerer: &mut Lowerer<'a, 'c>,
    builder: &mut Builder<'a, 'c>,
    statement: &Statement,
    index: OpIndex,
) -> Option<Parameters<'a>> {
    let first_word = builder.unit.words.len() as u32;
    let first_operand = builder.unit.operands.len() as u32;
    let mut header = Header {
        tokens: lowerer.tokens,
        lowerer,
        builder,
        statement,
        op: index,
        first_operand,
        parameters: Parameters::default(),
        reading: if statement.is_doubtful {
            Reading::Doubtful
        } else {
            Reading::Sure
        },
    };
    header.add_words()?;
    header.add_results();
    let Header {
        parameters,
        reading,
        ..
    } = header;

    let op = &mut builder.unit.ops[index as usize];
    op.words = first_word..builder.unit.words.len() as u32;
    op.operands = first_operand..builder.unit.operands.len() as u32;
    op.parameters = parameters.count;
    semantics::set(lowerer, builder, statement, index, reading);
    Some(parameters)
}

struct Header<'a, 'c, 'h> {
    tokens: &'c [Token<'a>],
    lowerer: &'h mut Lowerer<'a, 'c>,
    builder: &'h mut Builder<'a, 'c>,
    statement: &'h Statement,
    op: OpIndex,
    first_operand: u32,
    parameters: Parameters<'a>,
    reading: Reading,
}

impl<'a> Header<'a, '_, '_> {
    fn add_words(&mut self) -> Option<()> {
        let (tokens, statement) = (self.tokens, self.statement);
        let name = tokens[statement.name].text;
        let word = self.lowerer.words.text(name);
        self.add(word);
        if name == OPEN_RESOURCES {
            for token in resources::sorted(&tokens[statement.start..statement.end]) {
                let word = self.lowerer.words.token(token);
                self.add(word);
            }
            return Some(());
        }

        let has_affine_subscripts = name.starts_with("affine.") && statement.regions.is_empty();
        let mut regions = statement.regions.iter().peekable();
        let mut at = statement.name + 1;
        while at < statement.end {
            let token = &tokens[at];
            let opens_subscripts =
                has_affine_subscripts && token.text == "[" && tokens[at - 1].class == VALUE;
            if let Some(region) = regions.next_if(|region| region.open == at) {
                self.add_labels(region)?;
                self.add(Marker::Region.word().spaced(token.is_spaced()));
                at = region.close + 1;
            } else if token.class == VALUE {
                at = self.add_value(at, token.is_spaced())?;
            } else if (opens_subscripts || affine::opens_results(tokens, at))
                && let Some(sorted) = affine::sort(tokens, at)
            {
                at = sorted.end;
                self.add_affine(sorted)?;
            } else {
                let word = self.word_for(token)?;
                self.add(word.spaced(token.is_spaced()));
                at += 1;
            }
        }
        Some(())
    }

    fn add(&mut self, word: Word) {
        self.builder.unit.words.push(word);
    }

    /// Counts the results. The name of one is among the op's words if some string mentions it.
    fn add_results(&mut self) {
        let mut count = 0;
        for group in self.statement.results(self.tokens) {
            if self.lowerer.survey.is_mentioned(group.name.text) {
                let name = self.lowerer.words.text(group.name.text);
                let slot = self.lowerer.words.block(count as usize);
                self.builder.unit.words.extend([name, slot]);
            }
            count += group.count.unwrap_or_default();
        }
        self.builder.unit.op_mut(self.op).results = count;
    }

    fn add_affine(&mut self, sorted: Sorted<'a>) -> Option<()> {
        let earlier = self.builder.unit.operands.len() as u32 - self.first_operand;
        if !sorted.commuting_values.is_empty() {
            self.builder.unit.op_mut(self.op).commuting =
                earlier + sorted.commuting_values.start..earlier + sorted.commuting_values.end;
        }
        self.add_written_order(sorted.written_order);
        for piece in sorted.pieces {
            if let Piece::Value(at) = piece {
                self.add_value(at, false)?;
            } else {
                let word = word_of_piece(piece, self.tokens, self.lowerer.words);
                self.add(word);
            }
        }
        Some(())
    }

    fn add_written_order(&mut self, hash: u32) {
        let op = self.builder.unit.op_mut(self.op);
        op.written_order = mix(op.written_order.into(), hash.into()) as u32;
    }

    /// Adds the `%name` at `at`, and returns the position after it.
    fn add_value(&mut self, at: usize, is_spaced: bool) -> Option<usize> {
        let name = self.tokens[at].text;
        let own = self.parameters.of_op.get(name);
        let Some(binding) = own.or_else(|| self.builder.look_up(name)) else {
            let word = self.word_for_unknown_value(at)?;
            self.add(word.spaced(is_spaced));
            return Some(at + 1);
        };
        let picker = picker(self.tokens, at);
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
        self.add(Marker::Use.word().spaced(is_spaced));
        Some(at + 1 + usize::from(picker.is_some()))
    }

    /// The word for the `%name` at `at`, which this unit has not defined.
    fn word_for_unknown_value(&mut self, at: usize) -> Option<Word> {
        let name = self.tokens[at].text;
        let semantics = self.builder.semantics_of(self.op);
        let defines_it = |scope: &Scope<'_>| scope.get(name).is_some();
        if semantics.role != Role::Symbol && self.lowerer.outer_scopes.iter().any(defines_it) {
            // A symbol's unit cannot refer to a value outside it, and equal names would not prove
            // that two values are the same.
            return None;
        }
        if !self.introduces_parameter(at, semantics.role) {
            self.reading = Reading::Doubtful;
            return Some(self.lowerer.words.text(name));
        }
        let parameter = self.new_parameter();
        self.parameters.of_op.define(name, parameter)?;
        // In the signature of a symbol, even `%arg0` may be the name of a port.
        let before = &self.tokens[self.statement.name..at];
        if !semantics.is_upstream
            && (self.op == ROOT || before.iter().any(|token| token.class == SYMBOL))
        {
            let word = self.lowerer.words.text(name);
            if self.op == ROOT {
                self.builder.unit.port_names.push(word);
            }
            return Some(word);
        }
        Some(self.word_for_parameter(name))
    }

    /// Whether the unknown name at `at` introduces a parameter of a custom op's regions, as in
    /// `(%arg0: i32)`, `for %i = 0`, `(%i, %j) in` and `%x -> %y`.
    fn introduces_parameter(&self, at: usize, role: Role) -> bool {
        let is_custom_form = self.tokens[self.statement.name].class == Class::Word;
        let may_have_parameters = match self.statement.regions.last() {
            Some(region) => at < region.open,
            // A function's declaration has no body.
            None => role == Role::Symbol,
        };
        let is_placed_as_parameter = match (self.tokens[at - 1].text, text_at(self.tokens, at + 1))
        {
            ("=", _) => false,
            ("->" | "as", _) | (",", "{") => true,
            (_, after) => matches!(after, "=" | ":" | "," | ")" | "in" | "]" | "loc"),
        };
        is_custom_form && may_have_parameters && is_placed_as_parameter
    }

    /// Outside MLIR's own dialects, a block argument with a name may be a port.
    fn word_for_parameter(&mut self, name: &'a str) -> Word {
        let may_be_port =
            !self.builder.semantics_of(self.op).is_upstream && !ports::is_default_name(name);
        if may_be_port || self.lowerer.survey.is_mentioned(name) {
            self.lowerer.words.text(name)
        } else {
            Marker::Definition.word()
        }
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
                let word = match token.class {
                    BLOCK if scope.blocks.insert(token.text, position).is_none() => continue,
                    BLOCK => return None,
                    VALUE if clashes_with_outer(self.builder, self.op, token.text) => return None,
                    VALUE => {
                        scope.define(token.text, self.new_parameter())?;
                        self.word_for_parameter(token.text)
                    }
                    _ => self.word_for(token)?.spaced(token.is_spaced()),
                };
                self.add(word);
            }
        }
        self.parameters.of_regions.push(scope);
        Some(())
    }

    /// The word for a token that is no value. Blocks and aliases get one that renaming leaves
    /// alone.
    fn word_for(&mut self, token: &Token<'a>) -> Option<Word> {
        if token.class == BLOCK
            && let Some(scope) = self.builder.scopes.last()
            && let Some(&position) = scope.blocks.get(token.text)
        {
            return Some(self.lowerer.words.block(position));
        }
        if matches!(token.class, ATTRIBUTE | TYPE)
            && let Some(alias) = self.lowerer.aliases.get(token.text)
        {
            let alias = alias.used_by(token)?;
            self.lowerer.used_aliases.insert(alias.word);
            self.add_written_order(alias.written_order);
            return Some(alias.word);
        }
        Some(self.lowerer.words.token(token))
    }
}
