//! Proposes which op on the left is which on the right, by the strictest rule that fits.

use foldhash::HashMap;

use super::refine::{Graphs, Search};
use super::words::{Words, mix};
use super::{Op, Unit, Value, guess, inspect, order};

/// Retries cost a whole search each, so a large graph gets few.
const RETRY_BUDGET: usize = 200_000;

pub struct Pairing {
    /// For each op on the left, its op on the right.
    pub partner: Vec<Option<u32>>,
    /// The ops were paired without regard to the order of parameters.
    pub ignores_ports: bool,
}

/// What two graphs may differ in, besides a legal order.
#[derive(Clone, Copy)]
struct Latitude {
    commuted_operands: bool,
    any_order: bool,
    literals: Literals,
    ports: bool,
}

#[derive(Clone, Copy)]
enum Literals {
    Same,
    /// Those of ops that the two sides do not have equally often.
    Unmatched,
    /// Any, as when two constants trade values.
    Any,
}

/// In the order in which they are tried, so that the least that explains a pair is said of it.
const LATITUDES: [Latitude; 7] = {
    let none = Latitude {
        commuted_operands: false,
        any_order: false,
        literals: Literals::Same,
        ports: false,
    };
    let loose = Latitude {
        commuted_operands: true,
        any_order: true,
        ..none
    };
    [
        none,
        Latitude {
            commuted_operands: true,
            ..none
        },
        Latitude {
            any_order: true,
            ..none
        },
        loose,
        Latitude {
            literals: Literals::Unmatched,
            ..loose
        },
        Latitude {
            literals: Literals::Unmatched,
            ports: true,
            ..loose
        },
        Latitude {
            literals: Literals::Any,
            ..none
        },
    ]
};

fn label_without_literals(unit: &Unit<'_>, index: u32, words: &Words<'_>) -> u64 {
    unit.name_of(index)
        .bytes()
        .fold(words.shape(unit.words_of(index)), |hash, byte| {
            mix(hash, byte.into())
        })
}

pub fn exact_label(unit: &Unit<'_>, index: u32) -> u64 {
    unit.words_of(index)
        .iter()
        .fold(u64::from(unit.op(index).results), |hash, word| {
            mix(hash, u64::from(word.number()))
        })
}

/// Every op's label, blind to its literals if the two sides do not have that op equally often.
pub fn lenient_labels(sides: [&Unit<'_>; 2], words: &Words<'_>) -> [Vec<u64>; 2] {
    let mut surplus: HashMap<u64, i64> = HashMap::default();
    for (unit, weight) in sides.into_iter().zip([1, -1]) {
        unit.indexes()
            .for_each(|index| *surplus.entry(exact_label(unit, index)).or_default() += weight);
    }
    sides.map(|unit| {
        let label = |index| {
            let exact = exact_label(unit, index);
            if surplus[&exact] == 0 {
                exact
            } else {
                label_without_literals(unit, index, words)
            }
        };
        unit.indexes().map(label).collect()
    })
}

pub fn pair(left: &Unit<'_>, right: &Unit<'_>, words: &Words<'_>) -> Pairing {
    let nodes = |unit: &Unit<'_>| {
        unit.ops
            .iter()
            .map(|op| 1 + op.parameters as usize)
            .sum::<usize>()
    };
    if left.ops.len() == right.ops.len() && nodes(left) == nodes(right) {
        if left.indexes().all(|index| is_in_place(left, right, index)) {
            return Pairing {
                partner: left.indexes().map(Some).collect(),
                ignores_ports: false,
            };
        }
        for latitude in LATITUDES {
            let graphs = graphs([left, right], words, latitude);
            for seed in 0..=(RETRY_BUDGET / left.ops.len()).min(200) as u64 {
                match graphs.search(seed) {
                    Search::Found(nodes) => {
                        let partner = nodes[..left.ops.len()]
                            .iter()
                            .map(|node| Some(*node).filter(|node| right.indexes().contains(node)));
                        let found = Pairing {
                            partner: partner.collect(),
                            ignores_ports: latitude.ports,
                        };
                        return if matches!(latitude.literals, Literals::Any) {
                            or_in_place(left, right, found)
                        } else {
                            found
                        };
                    }
                    Search::Different => break,
                    Search::Unlucky => {}
                }
            }
        }
    }
    or_in_place(
        left,
        right,
        Pairing {
            partner: guess::partners(left, right, words),
            ignores_ports: false,
        },
    )
}

/// A lenient pairing can see moves where every op is in its place, so the shorter account wins.
fn or_in_place(left: &Unit<'_>, right: &Unit<'_>, proposed: Pairing) -> Pairing {
    let in_place = Pairing {
        partner: left.indexes().map(Some).collect(),
        ignores_ports: false,
    };
    let cost = |pairing| inspect::changes(left, right, pairing).len();
    if left.ops.len() == right.ops.len() && cost(&in_place) < cost(&proposed) {
        in_place
    } else {
        proposed
    }
}

/// Whether the op at `index` is the same on both sides, give or take commuted operands.
fn is_in_place(left: &Unit<'_>, right: &Unit<'_>, index: u32) -> bool {
    let (a, b) = (left.op(index), right.op(index));
    let (ours, theirs) = (left.operands_of(index), right.operands_of(index));
    (a.parent, a.block, a.results) == (b.parent, b.block, b.results)
        && left.words_of(index) == right.words_of(index)
        && (ours == theirs || (a.commutes_from == Some(0) && ours.iter().eq(theirs.iter().rev())))
}

/// A node for each op and then for each parameter; edges to operands and to the enclosing op.
fn graphs(sides: [&Unit<'_>; 2], words: &Words<'_>, latitude: Latitude) -> Graphs {
    let ports = latitude.ports;
    let labels: [Vec<u64>; 2] = match latitude.literals {
        Literals::Same => sides.map(|unit| {
            unit.indexes()
                .map(|index| exact_label(unit, index))
                .collect()
        }),
        Literals::Unmatched => lenient_labels(sides, words),
        Literals::Any => sides.map(|unit| {
            unit.indexes()
                .map(|index| label_without_literals(unit, index, words))
                .collect()
        }),
    };
    let label = |kind: u64, a: u32, b: u32| (mix(mix(kind, a.into()), b.into()) >> 33) as u32;
    let (mut colours, mut edges) = (Vec::new(), Vec::new());
    for (unit, mut labels) in sides.into_iter().zip(labels) {
        let base = colours.len() as u32;
        if !latitude.any_order {
            labels
                .iter_mut()
                .zip(order::epochs(unit))
                .for_each(|(label, epoch)| *label = mix(*label, epoch));
        }
        for index in unit
            .indexes()
            .filter(|index| ports && lists_ports(unit.op(*index)))
        {
            labels[index as usize] = unordered_label(unit, index);
        }
        labels[0] = 0;
        colours.extend(labels);

        let mut first_parameter = Vec::with_capacity(unit.ops.len());
        for (index, op) in (base..).zip(&unit.ops) {
            first_parameter.push(colours.len() as u32);
            for slot in 0..op.parameters {
                edges.push((
                    colours.len() as u32,
                    index,
                    label(1, if ports { 0 } else { slot }, 0),
                ));
                colours.push(1);
            }
        }
        for (index, op) in unit.indexes().zip(&unit.ops) {
            edges.push((base + index, base + op.parent, label(2, op.block, 0)));
            let commutes_from = op.commutes_from.filter(|_| latitude.commuted_operands);
            let unordered_from = if ports && lists_ports(op) {
                Some(0)
            } else {
                commutes_from
            };
            for (
                position,
                Value {
                    op: source,
                    slot,
                    is_parameter,
                },
            ) in (1..).zip(unit.operands_of(index))
            {
                let node = if *is_parameter {
                    first_parameter[*source as usize] + slot
                } else {
                    base + source
                };
                let owner = unit.op(*source);
                let hides_slot = *is_parameter || (ports && lists_ports(owner));
                edges.push((
                    base + index,
                    node,
                    label(
                        3,
                        if unordered_from.is_some_and(|from| position > from) {
                            0
                        } else {
                            position
                        },
                        if hides_slot { 0 } else { *slot },
                    ),
                ));
            }
        }
    }
    Graphs::new(colours, &edges)
}

/// Whether permuting parameters would permute this op's words and operands.
pub fn lists_ports(op: &Op) -> bool {
    op.forwards || op.parameters > 0
}

/// A hash of an op's words in any order.
pub fn unordered_label(unit: &Unit<'_>, index: u32) -> u64 {
    unit.words_of(index).iter().fold(0, |sum: u64, word| {
        sum.wrapping_add(mix(0, word.spaced(false).number().into()))
    })
}
