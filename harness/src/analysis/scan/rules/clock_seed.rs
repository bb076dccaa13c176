//! `clock-seed`: a random generator is seeded from the time or the system.

use super::{Rule, Site};
use crate::analysis::scan::effects::Effects;
use crate::analysis::scan::index::{Declaration, Index, Role, Type};
use crate::analysis::scan::syntax::{Call, Field, Kind, Node};
use crate::model::hazard::{Detail, Level};

/// The variables and helpers that a seed is followed through.
const DEEPEST_SEED: u8 = 3;

pub struct ClockSeed;

impl Rule for ClockSeed {
    fn check<'a>(&self, effects: &Effects<'a>, node: Node<'a>) -> Option<Site<'a>> {
        let index = &effects.index;
        let (generator, seed) = seeding(index, node)?;
        let source = source_in(index, seed, DEEPEST_SEED)?;
        // As in `if (seed == 0)`: the user can ask for a fixed one.
        let is_optional = |code: Node| {
            let mut around = code
                .ancestors()
                .take_while(|outer| !outer.kind().is_function());
            around.any(|outer| matches!(outer.kind(), Kind::If | Kind::Conditional))
        };
        // A function that is named for giving a random number or name is meant to vary.
        let is_meant = pattern!(r"(?i)random(number|name|id|bytes)|uuid|tempfile")
            .is_match(Declaration::name_of_function_around(node));
        let is_jitter = node.function().is_some_and(|function| {
            pattern!(r"\b(u?sleep|sleep_for|sleep_until)\(").is_match(function.code())
        });
        let level =
            Level::likely_if(!is_meant && !is_jitter && !is_optional(node) && !is_optional(source));
        Some(Site {
            node,
            marks: vec![node],
            level,
            detail: Detail::Seed {
                generator: generator.quoted(),
                source: source.quoted(),
            },
        })
    }
}

/// The generator that `node` seeds, and the code of the seed.
fn seeding<'a>(index: &Index<'a>, node: Node<'a>) -> Option<(Node<'a>, Node<'a>)> {
    let has_engine_type = |found: Option<Type>| found.is_some_and(|found| is_engine(found.name));
    match node.kind() {
        Kind::Call => {
            let call = Call::of(node)?;
            let seeds = matches!(call.name(), "srand" | "srandom" | "srand48" | "seed")
                || is_engine(call.name())
                || (call.name().starts_with("make_")
                    && has_engine_type(
                        call.first_template_argument()
                            .and_then(|made| index.written(made)),
                    ));
            // Its last argument is the generator, and that may be the system's own.
            let shuffles = (call.name() == "shuffle" || is_distribution(index, call))
                && call
                    .arguments()
                    .last()
                    .is_some_and(|last| is_device(index, last));
            if seeds || shuffles {
                Some((call.receiver.unwrap_or(call.callee), call.list))
            } else {
                None
            }
        }
        Kind::BracedValue => {
            let written = node.child(Field::Type)?;
            if has_engine_type(index.written(written)) {
                Some((written, node.child(Field::Value)?))
            } else {
                None
            }
        }
        Kind::InitDeclarator | Kind::MemberDeclaration => {
            let seed = node
                .child(Field::Value)
                .filter(|seed| matches!(seed.kind(), Kind::Arguments | Kind::BracedList))?;
            let variable = Declaration::of_definition(node)?;
            if has_engine_type(index.declared_type(variable)) {
                Some((variable.identifier, seed))
            } else {
                None
            }
        }
        Kind::MemberInitializer => {
            let (member, seed) = (node.first_child()?, node.children().nth(1)?);
            if has_engine_type(index.type_of(member)) {
                Some((member, seed))
            } else {
                None
            }
        }
        _ => None,
    }
}

fn is_engine(name: &str) -> bool {
    [
        "mt19937",
        "minstd_rand",
        "ranlux",
        "knuth_b",
        "default_random_engine",
        "pcg32",
        "pcg64",
    ]
    .iter()
    .any(|start| name.starts_with(start))
        || name == "linear_congruential_engine"
        || name == "mersenne_twister_engine"
}

fn is_distribution<'a>(index: &Index<'a>, call: Call<'a>) -> bool {
    call.callee.is(Kind::Identifier)
        && index
            .type_of(call.callee)
            .is_some_and(|found| found.name.ends_with("_distribution"))
}

fn is_device<'a>(index: &Index<'a>, expression: Node<'a>) -> bool {
    let is_temporary = Call::of(expression).is_some_and(|call| call.name() == "random_device");
    is_temporary
        || index
            .type_of(expression)
            .is_some_and(|found| matches!(found.name, "random_device" | "BitGen"))
}

/// The code that reads the time or the system for `seed`.
fn source_in<'a>(index: &Index<'a>, seed: Node<'a>, budget: u8) -> Option<Node<'a>> {
    seed.descendants().find_map(|node| {
        if matches!(
            node.kind(),
            Kind::Identifier | Kind::BracedValue | Kind::Call
        ) && is_device(index, node)
        {
            return Some(node);
        }
        let budget = budget.checked_sub(1);
        if let Some(call) = Call::of(node) {
            let helpers = index.definitions_called(call);
            let reads_system = matches!(
                call.name(),
                "time"
                    | "clock"
                    | "getpid"
                    | "getProcessId"
                    | "__rdtsc"
                    | "GetTickCount"
                    | "arc4random"
            );
            if (reads_system && call.receiver.is_none() && helpers.is_empty())
                || (call.name() == "now" && call.name.scope.is_some())
                || call.name() == "GetRandomNumber"
            {
                return Some(node);
            }
            let mut results = helpers.first()?.definition()?.returned();
            return results.find_map(|result| source_in(index, result, budget?));
        }
        if !node.is(Kind::Identifier) {
            return None;
        }
        if matches!(node.code(), "tv_sec" | "tv_usec" | "tv_nsec") {
            return Some(node.parent().unwrap_or(node));
        }
        let access = node
            .parent_if(Kind::Member)
            .filter(|access| access.child(Field::Name) == Some(node));
        let variable = index.variable(access.unwrap_or(node))?;
        let assigned = node
            .function()
            .and_then(|function| variable.last_assigned(node, function));
        let initial = if variable.role == Role::Parameter {
            None
        } else {
            variable.initializer()
        };
        source_in(index, assigned.or(initial)?, budget?)
    })
}
