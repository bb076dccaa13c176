//! What an LLVM module says about its globals as a whole: which may be renamed, which keep their order, and
//! which functions are pure.

use foldhash::{HashMap, HashSet};

use super::effects::Callee;
use super::lexicon::{ATTRIBUTES, GLOBAL, LOCAL};
use super::names::position_of_global;
use super::outline::{Entity, EntityKind, is_number};
use crate::analysis::compare::languages::uses_float_environment;
use crate::analysis::compare::lexer::{Class, Token};
use crate::model::policy::Declared;

pub struct Globals<'a, 'c> {
    /// The line of each attribute group, by its name.
    pub groups: HashMap<&'a str, &'c [Token<'a>]>,
    /// The intrinsics that only compute a value, such as `llvm.smax.i32`.
    speculatable: HashSet<&'a str>,
    /// The distinct strings of assembly, which can name even a private global.
    assembly: HashSet<&'a str>,
    /// The functions that the user says are pure.
    declared: &'c Declared,
}

impl<'a, 'c> Globals<'a, 'c> {
    /// `None` if LLVM would refuse the order or the names of the entities.
    pub fn of(
        tokens: &'c [Token<'a>],
        entities: &[Entity],
        declared: &'c Declared,
    ) -> Option<Self> {
        let lines_of = |kind| {
            let of_kind = entities.iter().filter(move |entity| entity.kind == kind);
            of_kind.map(|entity| &tokens[entity.tokens.clone()])
        };
        let groups: HashMap<_, _> = lines_of(EntityKind::Attributes)
            .map(|line| (line[1].text, line))
            .collect();
        let numbers = lines_of(EntityKind::Global).filter_map(|header| {
            header[position_of_global(header)?].text[1..]
                .parse::<u64>()
                .ok()
        });
        let mut after_first_global = entities
            .iter()
            .skip_while(|entity| entity.kind != EntityKind::Global);
        if groups.len() != lines_of(EntityKind::Attributes).count()
            || !numbers.is_sorted()
            || after_first_global.any(|entity| tokens[entity.tokens.start].class == LOCAL)
        {
            return None;
        }
        let after_keywords = tokens.split(|token| token.text == "asm").skip(1);
        let mut globals = Self {
            groups,
            speculatable: HashSet::default(),
            assembly: after_keywords
                .filter_map(|rest| rest.iter().find(|token| token.class == Class::String))
                .map(|string| string.text)
                .collect(),
            declared,
        };
        globals.speculatable = lines_of(EntityKind::Global)
            .filter_map(|header| globals.speculatable_name(header))
            .collect();
        Some(globals)
    }

    /// Whether nothing outside the module, and no text in it, can refer to the global called `name`.
    pub fn is_private(&self, header: &[Token<'a>], name: &str) -> bool {
        let has_word = |word| header.iter().any(|token| token.text == word);
        let in_assembly = if is_number(&name[1..]) {
            "__unnamed"
        } else {
            &name[1..]
        };
        has_word("private")
            && !has_word("comdat")
            && !name.starts_with("@llvm.")
            && !name.contains('"')
            && !self.assembly.iter().any(|text| text.contains(in_assembly))
    }

    /// The linker lays out a section, such as `.init_array`, in the order of the text.
    pub fn has_section(&self, header: &[Token<'a>]) -> bool {
        // `#pragma clang section` gives an attribute such as `"data-section"`.
        let mut all = header.iter().chain(self.attributes_of(header));
        all.any(|token| {
            token.text == "section"
                || token.text.ends_with("-section\"")
                || token.text == "\"implicit-section-name\""
        })
    }

    pub fn callee(&self, instruction: &[Token<'a>]) -> Callee {
        let callee = instruction
            .windows(2)
            .find(|pair| matches!(pair[0].class, GLOBAL | LOCAL) && pair[1].text == "(");
        let Some(name) = callee.and_then(|pair| pair[0].text.strip_prefix('@')) else {
            return Callee::Unknown;
        };
        if self.speculatable.contains(name) || self.declared.is_pure(name) {
            Callee::Pure
        } else if name.starts_with("llvm.experimental.") || uses_float_environment(name) {
            Callee::Placed
        } else {
            Callee::Unknown
        }
    }

    fn attributes_of(&self, header: &[Token<'a>]) -> &'c [Token<'a>] {
        let name = header.iter().find(|token| token.class == ATTRIBUTES);
        name.and_then(|name| self.groups.get(name.text))
            .copied()
            .unwrap_or_default()
    }

    fn speculatable_name(&self, header: &[Token<'a>]) -> Option<&'a str> {
        let name = &header[position_of_global(header)?].text[1..];
        let has = |word| {
            self.attributes_of(header)
                .iter()
                .any(|token| token.text == word)
        };
        let is_pure = has("speculatable") && (has("none") || has("readnone")) && !has("convergent");
        // Debug information describes the point at which it stands.
        (is_pure && name.starts_with("llvm.") && !name.starts_with("llvm.dbg.")).then_some(name)
    }
}
