//! Says which ops of a block conflict, and so must keep their order.
//!
//! Two ops conflict if they may access the same place and one of them writes it, or if the
//! [`Effect`] of one forbids the other to pass it.
//!
//! A reorder is legal if it swaps no such pair. A place is memory, a variable or a declared name. A
//! unit is the dataflow graph of one file or function.

use foldhash::HashMap;

use super::op::{Access, Effect, OpIndex, Place, ROOT};
use super::unit::Unit;

/// The effects of an op together with all that is inside it.
#[derive(Clone, Copy)]
pub struct Footprint<'u> {
    pub effect: Effect,
    pub accesses: &'u [Access],
}

/// The footprint of every op of a unit.
pub struct Footprints<'u> {
    unit: &'u Unit<'u>,
    /// Only for ops whose contents count.
    of_parents: HashMap<OpIndex, (Effect, Vec<Access>)>,
}

impl<'u> Footprints<'u> {
    pub fn new(unit: &'u Unit<'u>) -> Self {
        let mut footprints = Self {
            unit,
            of_parents: HashMap::default(),
        };
        // Backwards, so that children come before their parents. The root is in no block.
        for parent in unit.parents().rev() {
            if parent != ROOT && !unit.op(parent).is_sealed {
                let combined = footprints.combine(parent);
                footprints.of_parents.insert(parent, combined);
            }
        }
        footprints
    }

    pub fn of(&self, op: OpIndex) -> Footprint<'_> {
        if self.unit.has_children(op)
            && let Some((effect, accesses)) = self.of_parents.get(&op)
        {
            return Footprint {
                effect: *effect,
                accesses,
            };
        }
        Footprint {
            effect: self.unit.op(op).effect,
            accesses: self.unit.accesses_of(op),
        }
    }

    fn combine(&self, parent: OpIndex) -> (Effect, Vec<Access>) {
        let mut effect = self.unit.op(parent).effect;
        let mut accesses = self.unit.accesses_of(parent).to_vec();
        for child in self.unit.children_of(parent) {
            effect = effect.max(self.effect_on_parent(child));
            accesses.extend(self.of(child).accesses);
        }
        accesses.sort_unstable();
        accesses.dedup();
        (effect, accesses)
    }

    /// A pinned op holds only its own block still. A plain terminator or pragma does nothing more,
    /// but a pinned op that is undeclared or has a body may do anything.
    fn effect_on_parent(&self, child: OpIndex) -> Effect {
        let effect = self.of(child).effect;
        if effect != Effect::Pinned {
            effect
        } else if self.unit.has_children(child) || self.unit.op(child).is_undeclared {
            Effect::Unknown
        } else {
            Effect::None
        }
    }
}

/// The earlier ops that access something in one way.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Accessors {
    Readers(Memory),
    Writers(Memory),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Memory {
    At(Place),
    /// Any buffer whose address escapes.
    AnyEscaped,
}

/// Walks a block, and gives each op a summary of the earlier ops with which it conflicts.
///
/// Listing those ops would take quadratic time. So each op has a value of type `T`, and for each
/// set of ops that a later one could conflict with, only the `join` of their values is kept.
pub struct Conflicts<T, Join> {
    join: Join,
    /// The join over every op so far. The fields below cover some of those ops.
    all: T,
    /// The ops that nothing may pass.
    pinned: T,
    /// The ops with unknown effects.
    unknown: T,
    /// The ops that one with unknown effects could disturb.
    exposed: T,
    accessors: HashMap<Accessors, T>,
}

impl<T: Copy + Default, Join: Fn(T, T) -> T> Conflicts<T, Join> {
    pub fn new(join: Join) -> Self {
        let none = T::default();
        Self {
            join,
            all: none,
            pinned: none,
            unknown: none,
            exposed: none,
            accessors: HashMap::default(),
        }
    }

    /// Returns the join over the next op's earlier conflicts, and then adds that op with `value`.
    pub fn visit(&mut self, footprint: Footprint<'_>, value: T) -> T {
        let earlier = self.earlier_conflicts(footprint);
        self.add(footprint, value);
        earlier
    }

    fn earlier_conflicts(&self, footprint: Footprint<'_>) -> T {
        let mut earlier = match footprint.effect {
            Effect::Pinned | Effect::Jump | Effect::Pragma => self.all,
            Effect::Unknown => self.exposed,
            _ if is_exposed(footprint) => (self.join)(self.pinned, self.unknown),
            _ => self.pinned,
        };
        let mut include = |accessors: Accessors| {
            if let Some(value) = self.accessors.get(&accessors) {
                earlier = (self.join)(earlier, *value);
            }
        };
        for access in footprint.accesses {
            for memory in may_alias(access.place) {
                include(Accessors::Writers(memory));
                if access.writes {
                    include(Accessors::Readers(memory));
                }
            }
        }
        earlier
    }

    fn add(&mut self, footprint: Footprint<'_>, value: T) {
        let add_to = |set: &mut T| *set = (self.join)(*set, value);
        add_to(&mut self.all);
        if footprint.effect >= Effect::Pinned {
            add_to(&mut self.pinned);
        }
        if footprint.effect == Effect::Unknown {
            add_to(&mut self.unknown);
        }
        if is_exposed(footprint) {
            add_to(&mut self.exposed);
        }
        for access in footprint.accesses {
            let accessors_of = if access.writes {
                Accessors::Writers
            } else {
                Accessors::Readers
            };
            add_to(
                self.accessors
                    .entry(accessors_of(Memory::At(access.place)))
                    .or_default(),
            );
            if let Place::Buffer { escapes: true, .. } = access.place {
                add_to(
                    self.accessors
                        .entry(accessors_of(Memory::AnyEscaped))
                        .or_default(),
                );
            }
        }
    }
}

/// Whether an op with unknown effects could disturb this one.
fn is_exposed(footprint: Footprint<'_>) -> bool {
    let is_memory = |access: &Access| matches!(access.place, Place::Shared | Place::Buffer { .. });
    footprint.effect != Effect::None || footprint.accesses.iter().any(is_memory)
}

/// `place` itself, and whatever else it may overlap.
fn may_alias(place: Place) -> impl Iterator<Item = Memory> {
    let other = match place {
        Place::Shared => Some(Memory::AnyEscaped),
        Place::Buffer { escapes: true, .. } => Some(Memory::At(Place::Shared)),
        _ => None,
    };
    [Memory::At(place)].into_iter().chain(other)
}

/// For each op, a count of its conflicts with earlier ops. No legal reorder changes that, so it
/// tells apart two equal loads on either side of a store. One earlier op may count several times.
pub fn counts(unit: &Unit<'_>) -> Vec<u64> {
    let footprints = Footprints::new(unit);
    let mut counts = vec![0; unit.ops.len()];
    for block in unit.blocks() {
        let mut conflicts = Conflicts::new(u64::wrapping_add);
        for op in block {
            counts[op as usize] = conflicts.visit(footprints.of(op), 1);
        }
    }
    counts
}
