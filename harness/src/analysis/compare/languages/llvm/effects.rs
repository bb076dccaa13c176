//! Says what each LLVM instruction does to memory and control flow, which decides whether two may change
//! places.

use std::ops::Range;

use crate::analysis::compare::graph::{Access, Effect, Forwards, Place};
use crate::analysis::compare::lexer::{Class, Token, text_at};

/// What the callee of a call is known to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Callee {
    Pure,
    /// Nothing may pass the call, not even a pure instruction.
    Placed,
    Unknown,
}

pub struct Semantics {
    pub effect: Effect,
    pub access: Option<Access>,
    pub forwards: Forwards,
}

/// It comes after the result, if there is one. A `tail call` is a `call`.
pub fn opcode<'a>(instruction: &[Token<'a>]) -> &'a str {
    let start = if text_at(instruction, 1) == "=" { 2 } else { 0 };
    match instruction.get(start) {
        Some(token) if token.class == Class::Comment => "comment",
        Some(token) if matches!(token.text, "tail" | "musttail" | "notail") => "call",
        _ => text_at(instruction, start),
    }
}

pub fn is_terminator(opcode: &str) -> bool {
    matches!(
        opcode,
        "ret"
            | "br"
            | "switch"
            | "indirectbr"
            | "invoke"
            | "callbr"
            | "resume"
            | "catchswitch"
            | "catchret"
            | "cleanupret"
            | "unreachable"
    )
}

/// Whether it takes a number even if its text gives it no name.
pub fn has_result(instruction: &[Token<'_>]) -> bool {
    match opcode(instruction) {
        "call" | "invoke" | "callbr" => {
            let mut before_callee = instruction
                .iter()
                .take_while(|token| !token.text.starts_with('@'));
            !before_callee.any(|token| token.text == "void")
        }
        "store" | "fence" | "comment" => false,
        opcode => !is_terminator(opcode) && !opcode.starts_with('#'),
    }
}

pub fn semantics(instruction: &[Token<'_>], callee: Callee) -> Semantics {
    let opcode = opcode(instruction);
    let has_word = |word: &str| instruction.iter().any(|token| token.text == word);
    let is_plain_access = || !has_word("volatile") && !has_word("atomic");
    let (effect, access) = match opcode {
        "load" if is_plain_access() => (Effect::None, Some(Access::read(Place::Shared))),
        "store" if is_plain_access() => (Effect::None, Some(Access::write(Place::Shared))),
        "sdiv" | "udiv" | "srem" | "urem" | "alloca" => (Effect::Guarded, None),
        "landingpad" | "catchpad" | "cleanuppad" => (Effect::Pinned, None),
        "call" if callee == Callee::Placed || has_word("musttail") => (Effect::Pinned, None),
        "call" if callee == Callee::Pure => (Effect::None, None),
        _ if is_terminator(opcode) => (Effect::Pinned, None),
        _ if is_pure(opcode) => (Effect::None, None),
        _ => (Effect::Unknown, None),
    };
    let forwards = match opcode {
        "call" | "invoke" => Forwards::ToCallee,
        _ => Forwards::Nowhere,
    };
    Semantics {
        effect,
        access,
        forwards,
    }
}

/// At worst these give poison, which does no harm until it is used.
fn is_pure(opcode: &str) -> bool {
    matches!(
        opcode,
        "add"
            | "sub"
            | "mul"
            | "shl"
            | "lshr"
            | "ashr"
            | "and"
            | "or"
            | "xor"
            | "fadd"
            | "fsub"
            | "fmul"
            | "fdiv"
            | "frem"
            | "fneg"
            | "icmp"
            | "fcmp"
            | "select"
            | "phi"
            | "freeze"
            | "getelementptr"
            | "trunc"
            | "zext"
            | "sext"
            | "fptrunc"
            | "fpext"
            | "fptoui"
            | "fptosi"
            | "uitofp"
            | "sitofp"
            | "ptrtoint"
            | "inttoptr"
            | "bitcast"
            | "addrspacecast"
            | "extractelement"
            | "insertelement"
            | "shufflevector"
            | "extractvalue"
            | "insertvalue"
            | "comment"
    )
}

/// The positions of the parts that may change places: the two operands of an `add`, the entries of a
/// `phi`, or the cases of a `switch`.
pub fn commuting_parts(instruction: &[Token<'_>]) -> Vec<Range<usize>> {
    let is_equality = || {
        instruction
            .iter()
            .any(|token| matches!(token.text, "eq" | "ne" | "oeq" | "one" | "ueq" | "une"))
    };
    match opcode(instruction) {
        "add" | "mul" | "and" | "or" | "xor" | "fadd" | "fmul" => two_operands(instruction),
        "icmp" | "fcmp" if is_equality() => two_operands(instruction),
        "phi" => entries(instruction),
        // Branch weights go by the order of the cases.
        "switch" if instruction.iter().all(|token| token.text != "!prof") => cases(instruction),
        _ => Vec::new(),
    }
}

/// Only if each is one token, and so not part of a vector or of a constant expression.
fn two_operands(instruction: &[Token<'_>]) -> Vec<Range<usize>> {
    let Some(comma) = instruction.iter().position(|token| token.text == ",") else {
        return Vec::new();
    };
    let is_last = |at: usize| {
        instruction
            .get(at)
            .is_none_or(|next| next.text == "," || next.class == Class::Comment)
    };
    let is_operand = |at: usize| {
        instruction
            .get(at)
            .is_some_and(|token| token.class != Class::Punctuation)
    };
    let count = |text: &str| {
        instruction[..comma]
            .iter()
            .filter(|token| token.text == text)
            .count()
    };
    let is_outside_brackets = count("<") == count(">") && count("(") == count(")");
    if is_outside_brackets && is_operand(comma - 1) && is_operand(comma + 1) && is_last(comma + 2) {
        vec![comma - 1..comma, comma + 1..comma + 2]
    } else {
        Vec::new()
    }
}

/// Each `[ value, %block ]`. An array type has no name before its bracket closes.
fn entries(instruction: &[Token<'_>]) -> Vec<Range<usize>> {
    let mut entries = Vec::new();
    let mut open = Vec::new();
    for (at, token) in instruction.iter().enumerate() {
        if token.opens_bracket() {
            open.push(at);
        } else if token.closes_bracket()
            && let Some(start) = open.pop()
            && open.is_empty()
            && token.text == "]"
            && instruction[at - 2].text == ","
        {
            entries.push(start..at + 1);
        }
    }
    entries
}

/// Each `i32 1, label %block`.
fn cases(instruction: &[Token<'_>]) -> Vec<Range<usize>> {
    let Some(open) = instruction.iter().position(|token| token.text == "[") else {
        return Vec::new();
    };
    let starts = (open + 1..).step_by(5);
    starts
        .take_while(|start| {
            text_at(instruction, start + 3) == "label" && start + 5 < instruction.len()
        })
        .map(|start| start..start + 5)
        .collect()
}
