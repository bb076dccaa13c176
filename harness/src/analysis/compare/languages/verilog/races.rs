//! Keeps two Verilog processes in order if they race. The language leaves the winner open, but each
//! simulator goes by the order of the text.

use std::ops::RangeInclusive;

use foldhash::HashSet;

use super::names::{identifiers, name_of};
use crate::analysis::compare::graph::{Access, Place, Word, Words};
use crate::analysis::compare::languages::grammar::{Item, Node};

/// Aspects of a variable.
const FIRST_VALUE: u32 = 0;
const SETTLED_VALUE: u32 = 1;
const DRIVER: u32 = 2;
/// The driver of bit 0. Each further bit has the next number.
const DRIVER_OF_FIRST_BIT: u32 = 3;
/// A wider part of a variable counts as all of it.
const MOST_BITS_APART: u32 = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Timing {
    /// An `initial` block that never waits. It is over before any edge has an effect.
    AtStart,
    /// It runs whenever anything that it reads changes.
    Combinational,
    /// It waits for edges, and for nothing else.
    Clocked,
    Other,
}

pub struct Races<'a> {
    ports: HashSet<&'a str>,
    has_initial_block: bool,
}

impl<'a> Races<'a> {
    pub fn new(ports: HashSet<&'a str>, contents: &[Item<'_, 'a>]) -> Self {
        let mut tokens = contents
            .iter()
            .filter_map(|item| item.node)
            .flat_map(Node::tokens);
        Self {
            ports,
            has_initial_block: tokens.any(|token| token.text == "initial"),
        }
    }

    pub fn add_accesses(
        &self,
        process: Node<'_, 'a>,
        words: &mut Words<'a>,
        accesses: &mut Vec<Access>,
    ) {
        let timing = timing_of(process);
        // This keeps it on its side of any item that may do anything.
        accesses.push(Access::read(Place::Shared));
        // Through continuous assignments, what an `initial` block writes may reach any name but a port.
        let start = Place::Name(words.text("initial"));
        if self.has_initial_block && self.reads_at_start(process, timing) {
            accesses.push(Access::write(start));
        } else if timing == Timing::AtStart {
            accesses.push(Access::read(start));
        }
        if timing == Timing::Combinational {
            let names = identifiers(process).map(|name| words.text(name_of(name)));
            accesses.extend(names.map(|word| Access::read(Place::Aspect(word, SETTLED_VALUE))));
        }
        add_targets(process, timing, words, accesses);
    }

    fn reads_at_start(&self, process: Node<'_, 'a>, timing: Timing) -> bool {
        let event = process
            .outermost(|node| node.kind() == "event_control")
            .next();
        let read = match (timing, event) {
            (Timing::Clocked, Some(event)) => event,
            _ => process,
        };
        identifiers(read).any(|name| {
            let is_target = name.parent().parent().kind() == "variable_lvalue"
                && name.parent().parent().code_after() == "=";
            !is_target && !self.ports.contains(name_of(name))
        })
    }
}

fn add_targets<'a>(
    process: Node<'_, 'a>,
    timing: Timing,
    words: &mut Words<'a>,
    accesses: &mut Vec<Access>,
) {
    let locals: HashSet<&str> = process
        .descendants()
        .filter(|node| {
            matches!(
                node.kind(),
                "variable_decl_assignment" | "for_variable_declaration"
            )
        })
        .filter_map(|node| identifiers(node).next())
        .map(name_of)
        .collect();
    for target in process.descendants() {
        if target.kind() != "variable_lvalue" || matches!(target.text(), "{" | "'{") {
            continue;
        }
        let word = words.text(name_of(target));
        if timing != Timing::AtStart {
            add_driver(word, constant_bits(target), accesses);
        }
        match timing {
            Timing::AtStart => accesses.push(Access::write(Place::Aspect(word, FIRST_VALUE))),
            // Two latches that feed each other settle on whichever runs first.
            Timing::Combinational => {
                accesses.push(Access::write(Place::Aspect(word, SETTLED_VALUE)))
            }
            _ if is_nonblocking(target) || locals.contains(name_of(target)) => {}
            // Through continuous assignments, any other process may see such a write at once, or not yet.
            _ => accesses.push(Access::write(Place::Shared)),
        }
    }
}

fn timing_of(process: Node<'_, '_>) -> Timing {
    let count = |wanted: &[&str]| {
        process
            .tokens()
            .iter()
            .filter(|token| wanted.contains(&token.text))
            .count()
    };
    let has_delays = count(&["#", "##", "wait", "fork"]) > 0;
    let has_edges = count(&["posedge", "negedge", "edge"]) > 0;
    // A list of levels may leave out some of what the process reads.
    let lists_levels = process
        .outermost(|node| node.kind() == "event_control")
        .any(|event| identifiers(event).next().is_some());
    match (process.text(), count(&["@", "@*"])) {
        _ if has_delays => Timing::Other,
        ("initial", 0) => Timing::AtStart,
        ("initial", _) | (_, 2..) => Timing::Other,
        _ if has_edges => Timing::Clocked,
        _ if lists_levels => Timing::Other,
        _ => Timing::Combinational,
    }
}

fn is_nonblocking(target: Node<'_, '_>) -> bool {
    let assignment = target
        .ancestors()
        .find(|node| node.kind() != "variable_lvalue");
    assignment.is_some_and(|node| node.kind() == "nonblocking_assignment")
}

/// Of two processes that drive the same bit, the later wins.
fn add_driver(word: Word, bits: Option<RangeInclusive<u32>>, accesses: &mut Vec<Access>) {
    let Some(bits) = bits else {
        accesses.push(Access::write(Place::Aspect(word, DRIVER)));
        return;
    };
    accesses.push(Access::read(Place::Aspect(word, DRIVER)));
    accesses.extend(bits.map(|bit| Access::write(Place::Aspect(word, DRIVER_OF_FIRST_BIT + bit))));
}

/// The bits of `q[3]` or `q[7:4]`.
fn constant_bits(target: Node<'_, '_>) -> Option<RangeInclusive<u32>> {
    let texts: Vec<&str> = target.tokens().iter().map(|token| token.text).collect();
    let (first, last) = match texts[..] {
        [_, "[", bit, "]"] => (bit, bit),
        [_, "[", first, ":", last, "]"] => (first, last),
        _ => return None,
    };
    let (first, last): (u16, u16) = (first.parse().ok()?, last.parse().ok()?);
    let bits = u32::from(first.min(last))..=u32::from(first.max(last));
    (bits.end() - bits.start() < MOST_BITS_APART).then_some(bits)
}
