//! The sentences for what the scan finds: what is wrong, what to do, and why `--fix` will not.

use indexmap::IndexSet;

use crate::analysis::scan::Unparsed;
use crate::base::limits::{self, DEEPEST_SCANNED, LARGEST_SCANNED};
use crate::base::text::{list, suggest};
use crate::engine::scan::Cause;
use crate::model::hazard::{
    Action, CallForm, Complaint, Consequence, Container, Detail, Hazard, KeyOrder, Product,
    Refusal, Rule,
};

/// What is wrong, and what to do about it.
pub fn message(hazard: &Hazard) -> String {
    format!(
        "{}. {}.",
        problem(&hazard.detail),
        capitalized(&advice(&hazard.detail))
    )
}

pub fn problem(detail: &Detail) -> String {
    match detail {
        Detail::Arguments {
            callee,
            form,
            product,
            producers,
        } => {
            let operands = match form {
                CallForm::Function => format!("{} arguments of `{callee}`", producers.len()),
                CallForm::Operator => format!("both operands of `{callee}`"),
                CallForm::Pack => format!("the arguments that a pack gives to `{callee}`"),
            };
            let effect = match product {
                Product::Ir => "create IR",
                Product::Name => "take the next name or number",
            };
            let names: IndexSet<String> =
                producers.iter().map(|name| format!("`{name}`")).collect();
            format!(
                "{operands} {effect}, through {}, in an order that depends on the C++ compiler",
                list(names)
            )
        }
        Detail::Iteration {
            container,
            consequence,
        } => {
            format!(
                "{} is iterated in {}, and {}",
                describe(container),
                order_of(container),
                effect_of(consequence)
            )
        }
        Detail::SortByAddress { sequence } => {
            format!("`{sequence}` is sorted by address, which changes from run to run")
        }
        Detail::SortWithTies { sequence, key } => {
            format!(
                "`{sequence}` is sorted by `{key}` alone, and the standard library chooses the order of elements that tie"
            )
        }
        Detail::Seed { generator, source } => {
            format!("`{generator}` is seeded from `{source}`, which changes from run to run")
        }
    }
}

fn describe(container: &Container) -> String {
    let Container {
        expression,
        template,
        key,
        declared,
        ..
    } = container;
    let article = if template.starts_with('u') { "an" } else { "a" };
    let origin = declared.as_ref().map_or("from a library".to_owned(), |at| {
        format!("declared at {at}")
    });
    format!("`{expression}`, {article} {template} keyed by `{key}` ({origin}),")
}

fn order_of(container: &Container) -> &'static str {
    match container.order {
        KeyOrder::Address => "the order of addresses",
        KeyOrder::ContentHash => {
            "the order of hashes, which may differ between targets and versions"
        }
        KeyOrder::UnknownHash => "the order of hashes, which may be of addresses",
    }
}

fn effect_of(Consequence { action, name, line }: &Consequence) -> String {
    let effect = match action {
        Action::Creates => format!("creates IR with `{name}`"),
        Action::Moves => format!("moves IR with `{name}`"),
        Action::Erases => format!("erases IR with `{name}`"),
        Action::Prints => format!("prints with `{name}`"),
        Action::Reports => format!("emits a diagnostic with `{name}`"),
        Action::Numbers => format!("numbers the elements with `{name}`"),
        Action::Appends => format!("appends to `{name}`, which is not sorted afterwards"),
        Action::TakesFirst => format!("takes the first that it meets, as `{name}`"),
        Action::KeepsLast => format!("leaves the last that it picks in `{name}`"),
        Action::Returns => format!("makes that the order of the result of `{name}`"),
        Action::PassesOn => format!("passes the elements to `{name}` in that order"),
    };
    format!("line {line} {effect}")
}

pub fn advice(detail: &Detail) -> String {
    match detail {
        Detail::Arguments {
            form: CallForm::Pack,
            ..
        } => "expand the pack in braces, which run from left to right".to_owned(),
        Detail::Arguments { .. } => "give each a named local before this statement".to_owned(),
        Detail::Iteration { container, .. } => {
            let ordered = if container.is_map {
                "MapVector"
            } else {
                "SetVector"
            };
            match container.declared {
                Some(_) => format!(
                    "keep the order of insertion, as llvm::{ordered} does, or sort the elements first"
                ),
                None => "copy the elements, and sort them by their places in the IR".to_owned(),
            }
        }
        Detail::SortByAddress { .. } => {
            "sort by a name or a place in the IR, or use an llvm::SetVector to drop repeats"
                .to_owned()
        }
        Detail::SortWithTies { .. } => {
            "use stable_sort, or break ties with a second key".to_owned()
        }
        Detail::Seed { .. } => "use a fixed seed, or take one from an option".to_owned(),
    }
}

pub fn refusal(refusal: &Refusal) -> String {
    match refusal {
        Refusal::NeedsDecision => "the right fix depends on what the code is for".to_owned(),
        Refusal::InCondition => "the call is in a condition".to_owned(),
        Refusal::InLoopHeader => "the call is in a loop's header".to_owned(),
        Refusal::InShortCircuit => {
            "some of the code runs only on one side of `?:`, `&&` or `||`".to_owned()
        }
        Refusal::OutsideStatement => {
            "the call initializes a member or a static variable, or is a default".to_owned()
        }
        Refusal::AfterAnotherDeclarator => {
            "its statement declares another variable first".to_owned()
        }
        Refusal::InPack => "the code is part of a pack expansion".to_owned(),
        Refusal::NotUnderstood => "a macro or a directive hides part of its statement".to_owned(),
        Refusal::Annotated => {
            "its code would move away from a comment that silences a tool".to_owned()
        }
        Refusal::WouldDangle(name) => {
            format!("the result of `{name}` may refer to a temporary, and would dangle in a local")
        }
        Refusal::NeedsTemporary(name) => {
            format!("the result of `{name}` would have to be moved out of a local")
        }
        Refusal::SideEffect(code) => {
            format!("`{code}`, in the same statement, could then run at another time")
        }
        Refusal::NoLlvm => "the file that declares the container does not use LLVM".to_owned(),
        Refusal::UnsuitableKey => {
            "SetVector and MapVector would not treat its keys in the same way".to_owned()
        }
        Refusal::DeclaredByLibrary => "a library decides the container's type".to_owned(),
        Refusal::Use { code, at } => format!("`{code}` at {at} may not work with the new type"),
        Refusal::Encoding(file) => {
            format!("{file} is not UTF-8 with LF or CRLF line endings; save it so")
        }
    }
}

pub fn complaint(complaint: &Complaint) -> String {
    match complaint {
        Complaint::NoReason => {
            "this comment silences nothing without a reason; write `samebits-ignore: REASON`"
                .to_owned()
        }
        Complaint::UnknownRule(name) => {
            let advice = suggest(name, Rule::ALL.map(Rule::name));
            format!("this comment silences nothing, as there is no rule `{name}`; {advice}")
        }
    }
}

pub fn summary_of(rule: Rule) -> &'static str {
    match rule {
        Rule::ArgumentOrder => "Several arguments of one call create IR or take a fresh name",
        Rule::AddressOrder => "A container's order depends on addresses, and can reach the output",
        Rule::UnstableSort => "A sort is by address, or by a key that can tie",
        Rule::ClockSeed => "A random generator is seeded from the time or the system",
    }
}

fn capitalized(sentence: &str) -> String {
    let (first, rest) = sentence.split_at(1);
    first.to_uppercase() + rest
}

pub fn unread(cause: &Cause) -> String {
    match cause {
        Cause::System(error) => error.clone(),
        Cause::Binary => "it is binary, or UTF-16 without a byte-order mark".to_owned(),
        Cause::Unparsed(Unparsed::TooLarge) => {
            format!("it is over {}", limits::size(LARGEST_SCANNED))
        }
        Cause::Unparsed(Unparsed::TooDeep) => format!(
            "it is nested over {} levels deep",
            limits::number(DEEPEST_SCANNED)
        ),
        Cause::Unparsed(Unparsed::NotCpp) => {
            "too little of it is C++ without its macros".to_owned()
        }
    }
}
