//! Gives each op of an LLVM module its words and operands, once all names are known.

use std::ops::Range;

use foldhash::HashMap;

use crate::analysis::compare::graph::{AliasLine, Body, Marker, OpIndex, Unit, Value, Word, Words};
use crate::analysis::compare::languages::llvm::lexicon::{ATTRIBUTES, GLOBAL, LOCAL, METADATA};
use crate::analysis::compare::languages::llvm::names::{Names, type_without_number};
use crate::analysis::compare::languages::llvm::outline::is_number;
use crate::analysis::compare::lexer::Token;

/// The text of one op.
pub struct Text<'a> {
    pub tokens: Range<usize>,
    /// The positions of the names that it introduces.
    pub definitions: Vec<usize>,
    /// The name of the function in which its `%names` are looked up.
    pub function: &'a str,
}

/// `groups` has the line of each attribute group. `None` if a value is defined nowhere.
pub fn fill_in<'a>(
    unit: &mut Unit<'a>,
    texts: &[Text<'a>],
    tokens: &[Token<'a>],
    names: &Names<'a>,
    groups: &HashMap<&'a str, &[Token<'a>]>,
    words: &mut Words<'a>,
) -> Option<()> {
    let mut group_words = HashMap::default();
    for (name, line) in groups {
        let meaning = line[2..]
            .iter()
            .map(|token| words.text(token.text))
            .collect();
        let word = words.alias(meaning);
        group_words.insert(*name, word);
        unit.aliases.push(AliasLine {
            word,
            line: line[0].line,
            written_order: 0,
        });
    }
    unit.aliases.sort_by_key(|alias| alias.line);
    let mut writer = Writer {
        tokens,
        names,
        groups: group_words,
        // Vitis HLS calls a port after its parameter.
        are_parameters_ports: tokens.iter().any(|token| {
            token.text.starts_with("@_ssdm_op_Spec") || token.text == "\"fpga.top.func\""
        }),
        words,
        unit,
    };
    for index in 0..texts.len() {
        writer.write(texts, index as OpIndex)?;
    }
    Some(())
}

struct Writer<'a, 'c> {
    tokens: &'c [Token<'a>],
    names: &'c Names<'a>,
    groups: HashMap<&'a str, Word>,
    are_parameters_ports: bool,
    words: &'c mut Words<'a>,
    unit: &'c mut Unit<'a>,
}

impl<'a> Writer<'a, '_> {
    fn write(&mut self, texts: &[Text<'a>], op: OpIndex) -> Option<()> {
        let text = &texts[op as usize];
        let (first_word, first_operand) = (
            self.unit.words.len() as u32,
            self.unit.operands.len() as u32,
        );
        let parts = match self.unit.op(op).body {
            Body::Operands => &texts[op as usize + 1..self.unit.op(op).end as usize],
            _ => &[],
        };
        let mut parts = parts.iter().peekable();
        let mut at = text.tokens.start;
        while at < text.tokens.end {
            let (word, next) = match parts.next_if(|part| part.tokens.start == at) {
                Some(part) => (Marker::Region.word(), part.tokens.end),
                None => (self.word_at(at, text, op)?, at + 1),
            };
            self.unit.words.push(word);
            at = next;
        }
        // A block has no text, and must not be taken for a group of phis.
        if text.tokens.is_empty() {
            let word = self.words.block(self.unit.op(op).body as usize);
            self.unit.words.push(word);
        }
        let (words, operands) = (
            self.unit.words.len() as u32,
            self.unit.operands.len() as u32,
        );
        let op = self.unit.op_mut(op);
        op.words = first_word..words;
        op.operands = first_operand..operands;
        Some(())
    }

    fn word_at(&mut self, at: usize, text: &Text<'a>, op: OpIndex) -> Option<Word> {
        let token = &self.tokens[at];
        let is_type = token.class == LOCAL && self.names.types.contains(token.text);
        if token.class == LOCAL
            && let Some(value) = self.names.renamable.get(token.text)
        {
            // A value that has the name of such a type could not be told from it.
            if self.local(at, text).is_some() {
                return None;
            }
            if value.op != op || at != text.tokens.start {
                self.unit.operands.push(*value);
            }
            return Some(self.words.text(type_without_number(token.text)?));
        }
        if text.definitions.binary_search(&at).is_ok() {
            let is_port =
                self.are_parameters_ports && token.class == LOCAL && self.unit.op(op).is_symbol;
            return Some(if is_type || is_port {
                self.words.text(token.text)
            } else {
                Marker::Definition.word()
            });
        }
        let is_numbered = || is_number(&token.text[1..]);
        let value = match token.class {
            // Whatever value may be meant has kept its name.
            LOCAL if is_type => {
                self.unit.operands.extend(self.local(at, text));
                None
            }
            // The names in a declaration mean nothing, but are not followed either.
            LOCAL
                if !self.names.functions.contains_key(text.function)
                    && self.local(at, text).is_none() =>
            {
                None
            }
            LOCAL => {
                let value = self.local(at, text)?;
                let owner = self.unit.op(self.unit.op(value.op).parent);
                // LLVM forgets the numbers of a function's blocks at its end.
                if is_numbered() && owner.is_symbol && op >= owner.end {
                    return None;
                }
                Some(value)
            }

            GLOBAL | METADATA => self.names.renamable.get(token.text).copied(),
            ATTRIBUTES if is_numbered() => {
                // The dump of one function has no groups. A name that is defined nowhere stays as it is.
                return Some(
                    self.groups
                        .get(token.text)
                        .copied()
                        .unwrap_or_else(|| self.words.text(token.text)),
                );
            }
            _ => None,
        };
        self.unit.operands.extend(value);
        Some(if value.is_some() {
            Marker::Use.word()
        } else {
            self.words.text(token.text)
        })
    }

    /// In `blockaddress(@f, %block)`, the name is one of that function's.
    fn local(&self, at: usize, text: &Text<'a>) -> Option<Value> {
        let is_address = at >= 4 && self.tokens[at - 4].text == "blockaddress";
        let function = if is_address {
            self.tokens[at - 2].text
        } else {
            text.function
        };
        self.names.functions.get(function)?.get(&self.tokens[at])
    }
}
