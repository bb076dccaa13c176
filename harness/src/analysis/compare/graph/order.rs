//! Which ops of a block must keep their order.

use foldhash::HashMap;

use super::{Access, Effect, Place, Unit};

/// The effects of ops together with all that is inside them.
pub struct Effects<'u> {
    unit: &'u Unit<'u>,
    /// Only for ops with something inside.
    nested: HashMap<u32, (Effect, Vec<Access>)>,
}

impl<'u> Effects<'u> {
    pub fn of(unit: &'u Unit<'u>) -> Self {
        let mut effects = Self {
            unit,
            nested: HashMap::default(),
        };
        for index in unit
            .indexes()
            .skip(1)
            .rev()
            .filter(|index| unit.op(*index).end > index + 1)
        {
            let (mut effect, mut accesses) =
                (unit.op(index).effect, unit.accesses_of(index).to_vec());
            for child in unit.blocks_of(index).into_iter().flatten() {
                let (inner, touched) = effects.at(child);
                // A pinned op holds its own block still; its other effects count like any.
                effect = effect.max(if inner == Effect::Pinned {
                    effects.inside(child)
                } else {
                    inner
                });
                accesses.extend(touched);
            }
            accesses.sort_unstable();
            accesses.dedup();
            effects.nested.insert(index, (effect, accesses));
        }
        effects
    }

    /// A pinned statement may be anything; a terminator or a pragma has no name worth a doubt.
    fn inside(&self, pinned: u32) -> Effect {
        let op = self.unit.op(pinned);
        if op.end > pinned + 1 || op.is_undeclared {
            Effect::Unknown
        } else {
            Effect::None
        }
    }

    pub fn at(&self, index: u32) -> (Effect, &[Access]) {
        let op = self.unit.op(index);
        match (op.end > index + 1)
            .then(|| self.nested.get(&index))
            .flatten()
        {
            Some((effect, accesses)) => (*effect, accesses),
            None => (op.effect, self.unit.accesses_of(index)),
        }
    }
}

/// A set of earlier ops. Two ops conflict if one joins a set that the other watches.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Set {
    Writers(Place),
    Readers(Place),
    EscapedWriters,
    EscapedReaders,
}

/// Walks a block, and folds a value over the earlier ops with which each op conflicts.
pub struct Conflicts<T, Join> {
    join: Join,
    all: T,
    pinned: T,
    unknown: T,
    /// Those that an op with unknown effects could disturb.
    exposed: T,
    sets: HashMap<Set, T>,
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
            sets: HashMap::default(),
        }
    }

    /// Returns the fold over this op's earlier conflicts, then adds the op with `value`.
    pub fn next(&mut self, (effect, accesses): (Effect, &[Access]), value: T) -> T {
        let join = &self.join;
        let touches_memory = accesses
            .iter()
            .any(|access| matches!(access.place, Place::Shared | Place::Buffer { .. }));
        let is_exposed = effect != Effect::None || touches_memory;
        let mut earlier = match effect {
            Effect::Pinned | Effect::Jump => self.all,
            Effect::Unknown => self.exposed,
            _ if is_exposed => join(self.pinned, self.unknown),
            _ => self.pinned,
        };
        for access in accesses {
            let (writers, readers) = watched(access.place);
            let sets = writers
                .into_iter()
                .chain(readers.into_iter().filter(|_| access.writes))
                .flatten();
            earlier = sets
                .filter_map(|set| self.sets.get(&set))
                .fold(earlier, |folded, set| join(folded, *set));
        }

        let add =
            |set: &mut T, belongs: bool| *set = if belongs { join(*set, value) } else { *set };
        add(&mut self.all, true);
        add(&mut self.pinned, effect >= Effect::Pinned);
        add(&mut self.unknown, effect == Effect::Unknown);
        add(&mut self.exposed, is_exposed);
        for Access { place, writes } in accesses {
            add(
                self.sets
                    .entry(if *writes {
                        Set::Writers(*place)
                    } else {
                        Set::Readers(*place)
                    })
                    .or_default(),
                true,
            );
            if let Place::Buffer { escapes: true, .. } = place {
                add(
                    self.sets
                        .entry(if *writes {
                            Set::EscapedWriters
                        } else {
                            Set::EscapedReaders
                        })
                        .or_default(),
                    true,
                );
            }
        }
        earlier
    }
}

/// The writers and the readers of everything that `place` may alias.
fn watched(place: Place) -> ([Option<Set>; 2], [Option<Set>; 2]) {
    let (writers, readers) = match place {
        Place::Shared => (Some(Set::EscapedWriters), Some(Set::EscapedReaders)),
        Place::Buffer { escapes: true, .. } => (
            Some(Set::Writers(Place::Shared)),
            Some(Set::Readers(Place::Shared)),
        ),
        _ => (None, None),
    };
    (
        [Some(Set::Writers(place)), writers],
        [Some(Set::Readers(place)), readers],
    )
}

/// For each op, how many earlier ops it conflicts with. No legal reorder changes that, so it tells
/// apart two equal loads on either side of a store.
pub fn epochs(unit: &Unit<'_>) -> Vec<u64> {
    let effects = Effects::of(unit);
    let mut epochs = vec![0; unit.ops.len()];
    for block in unit
        .indexes()
        .filter(|index| unit.op(*index).end > index + 1)
        .flat_map(|index| unit.blocks_of(index))
    {
        let mut conflicts = Conflicts::new(u64::wrapping_add);
        for index in block {
            epochs[index as usize] = conflicts.next(effects.at(index), 1);
        }
    }
    epochs
}

/// Which of `positions` are in one longest increasing run: the ops that did not move.
pub fn unmoved(positions: &[u32]) -> Vec<bool> {
    let mut tails: Vec<usize> = Vec::new();
    let mut previous = vec![None; positions.len()];
    for (index, position) in positions.iter().enumerate() {
        let length = tails.partition_point(|tail| positions[*tail] < *position);
        previous[index] = length.checked_sub(1).map(|shorter| tails[shorter]);
        match tails.get_mut(length) {
            Some(tail) => *tail = index,
            None => tails.push(index),
        }
    }
    let mut stays = vec![false; positions.len()];
    std::iter::successors(tails.last().copied(), |index| previous[*index])
        .for_each(|index| stays[index] = true);
    stays
}
