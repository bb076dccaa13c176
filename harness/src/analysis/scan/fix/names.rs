//! Names the new locals after what they hold, in the style of the code around them.

use foldhash::{HashMap, HashSet};

use crate::analysis::scan::index::{Declaration, Role};
use crate::analysis::scan::syntax::{Call, Field, Kind, Name, Node};

/// Keywords, and macros of the C library, that an op can be named like.
const RESERVED: &str = "and or xor not if else for while do switch case default return break continue goto new delete \
    this true false int long short char bool float double void signed unsigned const static extern inline class struct \
    union enum template operator namespace using auto register try catch throw export module import concept requires \
    compl bitand bitor asm sizeof alignof typename public private virtual friend mutable explicit volatile typedef \
    nullptr static_cast const_cast dynamic_cast reinterpret_cast static_assert typeid decltype noexcept \
    constexpr alignas not_eq and_eq or_eq xor_eq thread_local protected assert errno unix linux major minor offsetof stdin stdout stderr complex";

#[derive(Default)]
pub struct Names<'a> {
    /// Every word in the file. A local with such a name could hide a member or a function.
    in_file: HashSet<&'a str>,
    /// By the function.
    styles: HashMap<Node<'a>, Style>,
    /// For each stem and block, the number to try first.
    numbers: HashMap<(String, Node<'a>), usize>,
    /// The blocks in which each has been given.
    given: HashMap<String, Vec<Node<'a>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    LowerCamel,
    UpperCamel,
    Snake,
}

impl<'a> Names<'a> {
    pub fn fresh(&mut self, value: Node<'a>) -> String {
        if self.in_file.is_empty() {
            let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
            self.in_file = value.source.preprocessed.code.split(is_separator).collect();
            // Macros' bodies and debugging code use names too.
            let hidden = value.source.preprocessed.hidden.iter();
            self.in_file.extend(
                hidden.flat_map(|span| value.source.text[span.clone()].split(is_separator)),
            );
            self.in_file.extend(RESERVED.split_whitespace());
        }
        let function = value.outermost_function().unwrap_or(value);
        let style = *self
            .styles
            .entry(function)
            .or_insert_with(|| style_of(function));
        let mut words = words_for(value);
        if self.in_file.contains(spell(&words, style).as_str()) {
            words.push("value".to_owned());
        }
        let stem = spell(&words, style);
        let block = value
            .ancestors()
            .find(|outer| outer.is(Kind::Block))
            .unwrap_or(function);
        let first = self.numbers.entry((stem.clone(), block)).or_default();
        *first += 1;
        let mut candidates = (*first..).map(|number| {
            if number == 1 {
                stem.clone()
            } else {
                format!("{stem}{number}")
            }
        });
        let is_free = |name: &String| {
            let mut blocks = self.given.get(name).into_iter().flatten();
            !self.in_file.contains(name.as_str())
                && !blocks.any(|other| other.contains(block) || block.contains(*other))
        };
        let name = candidates.find(is_free).unwrap_or_default();
        self.given.entry(name.clone()).or_default().push(block);
        name
    }
}

/// `constant index` for `create<arith::ConstantIndexOp>(…)`, and `zero` for `getZero(…)`.
fn words_for(value: Node<'_>) -> Vec<String> {
    let named = Call::of(value).map_or("", |call| {
        let created = call
            .first_template_argument()
            .and_then(|argument| Name::of(argument.child(Field::Type)?));
        match created {
            Some(op) if call.name().starts_with("create") => op.text(),
            _ if call.name().eq_ignore_ascii_case("create") => call.name.qualifier(),
            _ => call.name(),
        }
    });
    let parts = pattern!(r"[A-Z]+[a-z0-9]*|[a-z][a-z0-9]*").find_iter(named);
    let mut words: Vec<String> = parts.map(|word| word.as_str().to_lowercase()).collect();
    let verbs = [
        "get",
        "create",
        "make",
        "build",
        "emit",
        "gen",
        "materialize",
    ];
    let is_verb = |word: &String| verbs.contains(&word.as_str());
    if let Some(start) = words.windows(2).position(|pair| pair == ["or", "create"]) {
        words.drain(..start + 2);
    } else if words.first().is_some_and(is_verb) && !named.ends_with("Op") {
        words.remove(0);
    }
    if let Some(last) = words.last_mut()
        && named.ends_with("Op")
    {
        last.truncate(last.len() - "op".len());
    }
    words.retain(|word| !word.is_empty());
    if words.is_empty() {
        words.push("operand".to_owned());
    }
    words
}

fn spell(words: &[String], style: Style) -> String {
    if style == Style::Snake {
        return words.join("_");
    }
    let mut name = String::new();
    for word in words {
        let is_capital = style == Style::UpperCamel || !name.is_empty();
        let (first, rest) = word.split_at(1);
        name += &if is_capital {
            first.to_uppercase()
        } else {
            first.to_owned()
        };
        name += rest;
    }
    name
}

/// That of most of its variables and parameters.
fn style_of(function: Node<'_>) -> Style {
    let identifiers = function
        .descendants()
        .filter(|node| node.is(Kind::Identifier));
    let variables = identifiers
        .filter_map(Declaration::of)
        .filter(|found| matches!(found.role, Role::Variable | Role::Parameter));
    let names: Vec<&str> = variables.map(Declaration::name).collect();
    let count = |has_style: fn(&str) -> bool| names.iter().filter(|name| has_style(name)).count();
    if 2 * count(|name| name.starts_with(char::is_uppercase)) > names.len() {
        Style::UpperCamel
    } else if count(|name| name.trim_matches('_').contains('_'))
        > count(|name| name.contains(char::is_uppercase))
    {
        Style::Snake
    } else {
        Style::LowerCamel
    }
}
