//! Works out, before any graph is built, each MLIR statement's full name and semantics, whether it is a
//! symbol, and what the file as a whole forbids.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use super::effects::{self, Role, Semantics};
use super::lexicon::SYMBOL;
use super::symbols;
use super::syntax::{File, Region, Statement};
use crate::analysis::compare::lexer::{Class, Token};
use crate::model::policy::Declared;

pub const MODULE: &str = "builtin.module";

/// These dialects become C++ in the order of the IR, where a name is declared before it is used.
const DIALECTS_OF_CPP: [&str; 2] = ["emitc.", "systemc."];

/// What all the ops of one name share.
pub struct OpType<'a> {
    /// With its dialect.
    pub name: Cow<'a, str>,
    pub semantics: Semantics,
}

#[derive(Clone, Copy, Default)]
pub struct Facts {
    /// An index into the survey's `op_types`.
    pub op_type: u32,
    /// How many ops the statement adds to its unit.
    pub op_count: u32,
    /// It is, or holds, text that later text may depend on.
    pub has_verbatim: bool,
}

pub struct Survey<'a> {
    /// The first is [`MODULE`].
    pub op_types: Vec<OpType<'a>>,
    /// By the number of the statement, as is `symbols`.
    facts: Vec<Facts>,
    /// The names of the symbols in modules. Each gets a unit of its own.
    symbols: HashMap<u32, &'a str>,
    /// The words in the file's strings, if those can refer to a value by its name.
    mentioned: HashSet<&'a str>,
    pub becomes_cpp: bool,
    /// EmitC calls its variables `v1`, `v2` and so on, in order, and some string refers to one.
    pub counts_on_order: bool,
    /// Some affine expression divides by a value, and so can trap.
    pub has_affine_division: bool,
}

impl<'a> Survey<'a> {
    pub fn of(tokens: &[Token<'a>], file: &File, declared: &Declared) -> Self {
        let mut surveyor = Surveyor {
            tokens,
            declared,
            has_standard_dialect: false,
            indexes: HashMap::default(),
            leading_symbols: HashMap::default(),
            possible_declarations: Vec::new(),
            survey: Self {
                op_types: Vec::new(),
                facts: vec![Facts::default(); file.statement_count as usize],
                symbols: HashMap::default(),
                mentioned: HashSet::default(),
                becomes_cpp: false,
                counts_on_order: false,
                has_affine_division: false,
            },
        };
        let module = surveyor.intern(MODULE.into());
        for statement in &file.statements {
            surveyor.visit(statement, module);
        }
        surveyor.finish()
    }

    pub fn facts(&self, statement: &Statement) -> Facts {
        self.facts[statement.number as usize]
    }

    pub fn op_type(&self, statement: &Statement) -> &OpType<'a> {
        &self.op_types[self.facts(statement).op_type as usize]
    }

    pub fn symbol(&self, statement: &Statement) -> Option<&'a str> {
        self.symbols.get(&statement.number).copied()
    }

    /// Whether some string may refer to the value that is called `name`, such as `%stall`.
    pub fn is_mentioned(&self, name: &str) -> bool {
        !self.mentioned.is_empty() && self.mentioned.contains(&name[1..])
    }
}

struct Surveyor<'a, 'c> {
    tokens: &'c [Token<'a>],
    declared: &'c Declared,
    /// A function was written `func`, as it was while ops such as `addi` needed no prefix.
    has_standard_dialect: bool,
    indexes: HashMap<Cow<'a, str>, u32>,
    /// How many ops in modules start with each `@name`.
    leading_symbols: HashMap<&'a str, usize>,
    /// Unknown ops without a body that may declare a symbol, by their numbers.
    possible_declarations: Vec<(u32, &'a str)>,
    survey: Survey<'a>,
}

impl<'a> Surveyor<'a, '_> {
    fn visit(&mut self, statement: &Statement, parent: u32) -> Facts {
        let op_type = self.intern(self.full_name(statement, parent));
        let OpType { name, semantics } = &self.survey.op_types[op_type as usize];
        self.has_standard_dialect |= name == "builtin.func";
        let mut facts = Facts {
            op_type,
            op_count: 1,
            has_verbatim: semantics.role == Role::Verbatim,
        };
        let is_in_module = self.survey.op_types[parent as usize].semantics.role == Role::Module;
        let is_symbol = is_in_module && self.note_symbol(statement, op_type);
        for child in statement.regions.iter().flat_map(Region::statements) {
            let inside = self.visit(child, op_type);
            facts.has_verbatim |= inside.has_verbatim;
            if !is_symbol {
                facts.op_count += inside.op_count;
            }
        }
        self.survey.facts[statement.number as usize] = facts;
        facts
    }

    /// Returns whether the statement is surely a symbol.
    fn note_symbol(&mut self, statement: &Statement, op_type: u32) -> bool {
        let has_results = statement.start != statement.name;
        if has_results {
            return false;
        }
        let op_type = &self.survey.op_types[op_type as usize];
        let own: Vec<&Token<'a>> = statement.own_tokens().map(|at| &self.tokens[at]).collect();
        if let Some(first) = own.iter().find(|token| token.class == SYMBOL) {
            *self.leading_symbols.entry(first.text).or_default() += 1;
        }
        let is_generic = self.tokens[statement.name].class == Class::String;
        let defined = if is_generic {
            symbols::defined_in_generic_form(&own)
        } else if statement.regions.is_empty() && symbols::is_unknown(op_type) {
            let declared = symbols::perhaps_declared(&own, op_type);
            self.possible_declarations
                .extend(declared.map(|name| (statement.number, name)));
            None
        } else {
            symbols::defined_in_custom_form(&own, op_type)
        };
        self.survey
            .symbols
            .extend(defined.map(|name| (statement.number, name)));
        defined.is_some()
    }

    /// The printer leaves out the dialect if it is the enclosing op's, `builtin` or the old `std`.
    fn full_name(&self, statement: &Statement, parent: u32) -> Cow<'a, str> {
        let token = &self.tokens[statement.name];
        let written = match token.class {
            Class::Comment => return "comment".into(),
            Class::Punctuation => return "resources".into(),
            _ => token.text.trim_matches('"'),
        };
        if written.contains('.') {
            return written.into();
        }
        let parent = &self.survey.op_types[parent as usize].name;
        let dialect = match (parent.split('.').next(), written) {
            (_, "module") | (Some("builtin"), "func" | "unrealized_conversion_cast") => "builtin",
            (Some("builtin") | None, _) => "std",
            (Some(_), _) if self.has_standard_dialect => "std",
            (Some(dialect), _) => dialect,
        };
        format!("{dialect}.{written}").into()
    }

    fn intern(&mut self, name: Cow<'a, str>) -> u32 {
        if let Some(index) = self.indexes.get(&name) {
            return *index;
        }
        let index = self.survey.op_types.len() as u32;
        self.indexes.insert(name.clone(), index);
        let semantics = effects::semantics(&name, self.declared);
        self.survey.op_types.push(OpType { name, semantics });
        index
    }

    fn finish(self) -> Survey<'a> {
        let mut survey = self.survey;
        // An op that only refers to a symbol has another beside it that defines the name.
        for (number, name) in self.possible_declarations {
            if self.leading_symbols.get(name) == Some(&1) {
                survey.symbols.insert(number, name);
            }
        }
        let op_types = &survey.op_types;
        survey.becomes_cpp = op_types.iter().any(|op| {
            DIALECTS_OF_CPP
                .iter()
                .any(|prefix| op.name.starts_with(prefix))
        });
        if survey.becomes_cpp || op_types.iter().any(|op| !op.semantics.is_upstream) {
            survey.mentioned = words_in_strings(self.tokens);
        }
        survey.has_affine_division = op_types.iter().any(|op| op.name.starts_with("affine."))
            && self.tokens.windows(2).any(|pair| {
                matches!(pair[0].text, "floordiv" | "ceildiv" | "mod")
                    && pair[1].class != Class::Number
            });
        survey.counts_on_order = survey.becomes_cpp
            && survey
                .mentioned
                .iter()
                .any(|word| pattern!(r"^v\d+$").is_match(word));
        survey
    }
}

fn words_in_strings<'a>(tokens: &[Token<'a>]) -> HashSet<&'a str> {
    // The first two choices skip escapes, so that `\0Astall` mentions `stall`.
    let word = pattern!(r"\\[[:xdigit:]]{2}|\\.|[[:alpha:]_][[:word:]$]*");
    let strings: HashSet<&str> = tokens
        .iter()
        .filter(|token| token.class == Class::String && !token.text.starts_with("\"0x"))
        .map(|token| token.text)
        .collect();
    let found = strings
        .into_iter()
        .flat_map(|string| word.find_iter(string));
    found.map(|found| found.as_str()).collect()
}
