//! Builds the unit of an LLVM module in two passes, since any name may be used before it is defined.
//! The first, here, makes the ops and learns their names. The second, in `text`, gives them their words.

mod text;

use std::ops::Range;

use super::effects;
use super::globals::Globals;
use super::lexicon::LOCAL;
use super::names::{self, Locals, Names};
use super::outline::{Block, Entity, EntityKind};
use crate::analysis::compare::graph::{
    Access, Body, Effect, Op, OpIndex, Place, ROOT, Unit, Value, Words, append,
};
use crate::analysis::compare::lexer::{Token, text_at};
use text::Text;

pub fn module<'a>(
    tokens: &[Token<'a>],
    entities: &[Entity],
    globals: &Globals<'a, '_>,
    words: &mut Words<'a>,
) -> Option<Unit<'a>> {
    let mut lowerer = Lowerer {
        tokens,
        globals,
        words,
        unit: Unit::default(),
        names: Names::default(),
        texts: Vec::new(),
        function: "",
    };
    lowerer.add_op("the module", 0..0, ROOT, 0);
    lowerer.unit.op_mut(ROOT).body = Body::Graph;
    for entity in entities {
        match entity.kind {
            EntityKind::Global => lowerer.add_global(entity)?,
            EntityKind::Comment => _ = lowerer.add_op("comment", entity.tokens.clone(), ROOT, 0),
            EntityKind::Other => {
                let op = lowerer.add_op(
                    tokens[entity.tokens.start].text,
                    entity.tokens.clone(),
                    ROOT,
                    0,
                );
                lowerer.unit.op_mut(op).effect = Effect::Pinned;
            }
            _ => {}
        }
    }
    lowerer.add_table(entities)?;
    let Lowerer {
        mut unit,
        names,
        texts,
        ..
    } = lowerer;
    unit.close(ROOT);
    text::fill_in(&mut unit, &texts, tokens, &names, &globals.groups, words)?;
    Some(unit)
}

struct Lowerer<'a, 'c> {
    tokens: &'c [Token<'a>],
    globals: &'c Globals<'a, 'c>,
    words: &'c mut Words<'a>,
    unit: Unit<'a>,
    names: Names<'a>,
    /// One for each op.
    texts: Vec<Text<'a>>,
    /// The name of the function that is being added; empty outside.
    function: &'a str,
}

impl<'a> Lowerer<'a, '_> {
    fn add_op(
        &mut self,
        name: &'a str,
        tokens: Range<usize>,
        parent: OpIndex,
        block: u32,
    ) -> OpIndex {
        let op = Op {
            name: self.unit.intern_name(name),
            line: self.tokens.get(tokens.start).map_or(0, |token| token.line),
            parent,
            block,
            ..Op::default()
        };
        self.texts.push(Text {
            tokens,
            definitions: Vec::new(),
            function: self.function,
        });
        self.unit.push(op)
    }

    /// Makes the token at `position` the name of the result of `op`.
    fn add_result(&mut self, op: OpIndex, position: usize) -> Value {
        self.texts[op as usize].definitions.push(position);
        self.unit.op_mut(op).results = 1;
        Value::result_of(op)
    }

    fn add_global(&mut self, entity: &Entity) -> Option<()> {
        let header = &self.tokens[entity.tokens.clone()];
        let position = names::position_of_global(header)?;
        let name = &header[position];
        if !self.names.globals.insert(names::bare_name(name)?) {
            return None;
        }
        let is_private = self.globals.is_private(header, name.text);
        self.function = name.text;
        let shown = if is_private { "private" } else { name.text };
        let op = self.add_op(shown, entity.tokens.clone(), ROOT, 0);
        if is_private {
            let value = self.add_result(op, entity.tokens.start + position);
            self.names.renamable.insert(name.text, value);
        }
        if self.globals.has_section(header) {
            let layout = Access::write(Place::Name(self.words.text("section")));
            self.unit.op_mut(op).accesses = append(&mut self.unit.accesses, [layout]);
        }
        let global = self.unit.op_mut(op);
        (global.is_symbol, global.is_sealed, global.body) = (true, true, Body::Graph);
        if header[0].text == "define" {
            self.add_function(entity, op)?;
        }
        self.function = "";
        Some(())
    }

    fn add_function(&mut self, entity: &Entity, function: OpIndex) -> Option<()> {
        let mut locals = Locals::default();
        for (slot, offset) in (0..).zip(names::parameters(&self.tokens[entity.tokens.clone()])) {
            let value = Value {
                op: function,
                slot,
                is_parameter: true,
            };
            match offset.map(|offset| entity.tokens.start + offset) {
                Some(position) => {
                    locals.define(&self.tokens[position], value)?;
                    self.texts[function as usize].definitions.push(position);
                }
                None => locals.define_unnamed(value)?,
            }
            self.unit.op_mut(function).parameters += 1;
        }
        for (index, block) in entity.blocks.iter().enumerate() {
            // The entry stays first, and the others may be in any order.
            self.add_block(block, function, index.min(1) as u32, &mut locals)?;
        }
        self.unit.close(function);
        self.names.functions.insert(self.function, locals);
        Some(())
    }

    fn add_block(
        &mut self,
        block: &Block,
        function: OpIndex,
        group: u32,
        locals: &mut Locals<'a>,
    ) -> Option<()> {
        let start = block.label.or(Some(block.instructions.first()?.start))?;
        let op = self.add_op("block", start..start, function, group);
        self.unit.op_mut(op).is_sealed = true;
        self.unit.op_mut(op).results = 1;
        match block.label {
            Some(label) => locals.define(&self.tokens[label], Value::result_of(op))?,
            None => locals.define_unnamed(Value::result_of(op))?,
        }
        // Without a label after it, a terminator would start a block that is not seen here.
        let opcode = |range: &Range<usize>| effects::opcode(&self.tokens[range.clone()]);
        let mut code = block
            .instructions
            .iter()
            .map(opcode)
            .filter(|opcode| *opcode != "comment");
        if !effects::is_terminator(code.next_back()?) || code.any(effects::is_terminator) {
            return None;
        }

        // A block's phis take their values at the same moment, so one may use a later one.
        let (phis, others) = block.instructions.split_at(
            block
                .instructions
                .iter()
                .take_while(|range| opcode(range) == "phi")
                .count(),
        );
        if others.iter().any(|range| opcode(range) == "phi") {
            return None;
        }
        if let Some(first) = phis.first() {
            let all_phis = self.add_op("phi", first.start..first.start, op, 1);
            self.unit.op_mut(all_phis).body = Body::Graph;
            for phi in phis {
                self.add_instruction(phi.clone(), all_phis, locals)?;
            }
            self.unit.close(all_phis);
        }
        for instruction in others {
            self.add_instruction(instruction.clone(), op, locals)?;
        }
        self.unit.close(op);
        Some(())
    }

    fn add_instruction(
        &mut self,
        range: Range<usize>,
        parent: OpIndex,
        locals: &mut Locals<'a>,
    ) -> Option<()> {
        let tokens = &self.tokens[range.clone()];
        let opcode = effects::opcode(tokens);
        let op = self.add_op(opcode, range.clone(), parent, 0);
        if tokens[0].class == LOCAL {
            locals.define(&tokens[0], self.add_result(op, range.start))?;
        } else if effects::has_result(tokens) {
            self.unit.op_mut(op).results = 1;
            locals.define_unnamed(Value::result_of(op))?;
        }
        let semantics = effects::semantics(tokens, self.globals.callee(tokens));
        let instruction = &mut self.unit.ops[op as usize];
        instruction.effect = semantics.effect;
        instruction.forwards = semantics.forwards;
        instruction.accesses = append(&mut self.unit.accesses, semantics.access);
        for part in effects::commuting_parts(tokens) {
            self.unit.op_mut(op).body = Body::Operands;
            self.add_op(
                opcode,
                range.start + part.start..range.start + part.end,
                op,
                0,
            );
        }
        self.unit.close(op);
        Some(())
    }

    /// Adds the definitions whose order means nothing.
    fn add_table(&mut self, entities: &[Entity]) -> Option<()> {
        let table = self.add_op("metadata", 0..0, ROOT, 1);
        self.unit.op_mut(table).body = Body::Table;
        for entity in entities {
            let start = entity.tokens.start;
            let name = self.tokens[start].text;
            let is_new = match entity.kind {
                EntityKind::NumberedMetadata => {
                    let op = self.add_op("metadata", entity.tokens.clone(), table, 0);
                    let value = self.add_result(op, start);
                    self.names.renamable.insert(name, value).is_none()
                }
                EntityKind::Definition if names::type_without_number(name).is_some() => {
                    let op = self.add_op("type", entity.tokens.clone(), table, 0);
                    let value = self.add_result(op, start);
                    self.names.renamable.insert(name, value).is_none()
                }
                // Two lists of named metadata with one name would be joined in order.
                EntityKind::Definition => {
                    self.add_op(name, entity.tokens.clone(), table, 0);
                    text_at(self.tokens, start + 1) != "=" || self.names.types.insert(name)
                }
                EntityKind::Attributes => {
                    self.add_op("attributes", entity.tokens.clone(), table, 0);
                    true
                }
                _ => true,
            };
            if !is_new {
                return None;
            }
        }
        self.unit.close(table);
        Some(())
    }
}
