//! Encodes two units as labelled graphs that are isomorphic if the units differ only as tolerated.
//!
//! A unit is the dataflow graph of one file or function, as a tree of ops under one root op. It
//! gets a node for each op and then for each parameter (a function's or a block's argument). Edges
//! lead from a parameter to its op, and from an op to its parent and its operands.
//!
//! An isomorphism only proposes which op is which, and `inspect` then checks that exactly. So the
//! encoding may be too coarse, and its hashes may collide, without a false proof of equivalence.

use super::op::{OpIndex, ROOT};
use super::parameters::Permuted;
use super::partition::{Edge, GraphPair, Node};
use super::unit::Unit;
use super::words::{Words, mix};
use super::{conflicts, labels};

/// Only nodes of one colour can be paired. Any other op's colour is a hash, from `labels`.
const ROOT_COLOUR: u64 = 0;
const PARAMETER_COLOUR: u64 = 1;

/// What two units may differ in, besides names and a legal order.
///
/// Two ops of a block conflict if their effects forbid swapping them, as with a store and a load of
/// the same memory. An order is legal if it swaps no such pair.
#[derive(Clone, Copy)]
pub struct Tolerance {
    pub commuted_operands: bool,
    /// Ops that conflict may change places too.
    pub any_order: bool,
    pub literals: Literals,
    pub permuted: Permuted,
}

/// The literals that may differ.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Literals {
    None,
    /// Only those of ops that lack an exact twin, going by how often each side has the op. With the
    /// constants 1, 2 on the left and 1, 3 on the right, 2 may pair with 3, but 1 only with 1.
    Unmatched,
    /// Any, as when two constants trade values.
    Any,
}

#[derive(Clone, Copy)]
enum EdgeKind {
    Parameter = 1,
    Parent = 2,
    Operand = 3,
}

pub fn node_count(unit: &Unit<'_>) -> usize {
    unit.ops.iter().map(|op| 1 + op.parameters as usize).sum()
}

/// The two sides must have the same [`node_count`].
pub fn encode(sides: [&Unit<'_>; 2], words: &Words<'_>, tolerance: Tolerance) -> GraphPair {
    let labels = match tolerance.literals {
        Literals::None => labels::of_every_op(sides, labels::exact),
        // Exact labels for the ops that have twins, and labels without literals for the others.
        Literals::Unmatched => labels::without_unmatched_literals(sides, words),
        Literals::Any => {
            labels::of_every_op(sides, |unit, op| labels::without_literals(unit, op, words))
        }
    };
    let mut encoder = Encoder {
        tolerance,
        colours: Vec::new(),
        edges: Vec::new(),
    };
    for (unit, labels) in sides.into_iter().zip(labels) {
        encoder.add_unit(unit, labels);
    }
    GraphPair::new(encoder.colours, &encoder.edges)
}

struct Encoder {
    tolerance: Tolerance,
    /// One for each node so far.
    colours: Vec<u64>,
    edges: Vec<Edge>,
}

/// The nodes of one unit.
struct Nodes {
    first_op: Node,
    /// For each op, the node of its first parameter.
    first_parameters: Vec<Node>,
}

impl Encoder {
    fn add_unit(&mut self, unit: &Unit<'_>, labels: Vec<u64>) {
        let first_op = self.next_node();
        self.add_ops(unit, labels);
        let first_parameters = self.add_parameters(unit, first_op);
        let nodes = Nodes {
            first_op,
            first_parameters,
        };
        for (index, op) in unit.indexes().zip(&unit.ops) {
            // The root is its own parent, so it gets a loop.
            let label = edge_label(EdgeKind::Parent, op.block, 0);
            self.add_edge(first_op + index, first_op + op.parent, label);
            self.add_operands(unit, index, &nodes);
        }
    }

    fn add_ops(&mut self, unit: &Unit<'_>, mut colours: Vec<u64>) {
        // No legal reorder changes how many earlier ops an op conflicts with. That tells apart
        // equal loads before and after a store, but does not prove that the order is legal.
        if !self.tolerance.any_order {
            for (colour, count) in colours.iter_mut().zip(conflicts::counts(unit)) {
                *colour = mix(*colour, count);
            }
        }
        for op in unit.indexes() {
            if self.ignores_order_in(unit, op) {
                // This drops no count, as `pairing` permutes parameters only with `any_order`. It
                // does make literals count again: `inspect` puts any change in this op's text down
                // to the permutation, which would hide a changed literal.
                colours[op as usize] = labels::unordered(unit, op);
            }
        }
        // The two roots are partners, however they are written.
        colours[ROOT as usize] = ROOT_COLOUR;
        self.colours.extend(colours);
    }

    fn add_parameters(&mut self, unit: &Unit<'_>, first_op: Node) -> Vec<Node> {
        let mut first_parameters = Vec::with_capacity(unit.ops.len());
        for (owner, op) in (first_op..).zip(&unit.ops) {
            first_parameters.push(self.next_node());
            let port_names = if owner == first_op {
                &unit.port_names[..]
            } else {
                &[]
            };
            for slot in 0..op.parameters {
                let position = if self.tolerance.permuted == Permuted::Nothing {
                    slot
                } else {
                    0
                };
                self.add_edge(
                    self.next_node(),
                    owner,
                    edge_label(EdgeKind::Parameter, position, 0),
                );
                let port = port_names.get(slot as usize);
                self.colours
                    .push(port.map_or(PARAMETER_COLOUR, |name| mix(PARAMETER_COLOUR, name.id())));
            }
        }
        first_parameters
    }

    fn add_operands(&mut self, unit: &Unit<'_>, op: OpIndex, nodes: &Nodes) {
        let unordered = if self.ignores_order_in(unit, op) {
            0..u32::MAX
        } else if self.tolerance.commuted_operands {
            unit.op(op).commuting.clone()
        } else {
            0..0
        };
        for (index, value) in (0..).zip(unit.operands_of(op)) {
            // Operands whose order is free all get position 0.
            let is_unordered = unordered.contains(&index);
            let position = if is_unordered { 0 } else { index + 1 };
            // The edge runs against the data, from the user to the value's `source`. An op's
            // results share its node, so `slot` says which is meant; a parameter has its own node.
            let (source, slot) = if value.is_parameter {
                (nodes.first_parameters[value.op as usize] + value.slot, 0)
            } else if self.ignores_order_in(unit, value.op) {
                (nodes.first_op + value.op, 0)
            } else {
                (nodes.first_op + value.op, value.slot)
            };
            self.add_edge(
                nodes.first_op + op,
                source,
                edge_label(EdgeKind::Operand, position, slot),
            );
        }
    }

    /// Whether the op's words (its tokens, without the names of values), operands and results may
    /// be in any order.
    ///
    /// That is for ops that have parameters or pass values to them. If `@f` swaps its two, `call
    /// @f(%a, %b) : (i32, f32)` becomes `call @f(%b, %a) : (f32, i32)`.
    fn ignores_order_in(&self, unit: &Unit<'_>, op: OpIndex) -> bool {
        self.tolerance.permuted.reorders(unit.op(op))
    }

    fn next_node(&self) -> Node {
        self.colours.len() as Node
    }

    fn add_edge(&mut self, from: Node, to: Node, label: u32) {
        self.edges.push(Edge { from, to, label });
    }
}

/// A hash of 31 bits, as [`Edge`] requires. `position` says which parameter, block or operand the
/// edge stands for, and `slot` which result an operand takes.
fn edge_label(kind: EdgeKind, position: u32, slot: u32) -> u32 {
    let hash = mix(mix(kind as u64, position.into()), slot.into());
    (hash >> 33) as u32
}
