//! Looks for an isomorphism between two labelled graphs by partition refinement.
//!
//! Nodes of both graphs are split into classes until the members of a class cannot be told apart by
//! their neighbours. A class that still holds several pairs, as duplicate ops leave, gives up one
//! pair, and refinement goes on from there. Every split skips its largest part, which keeps the
//! whole at O(edges × log nodes).

use foldhash::HashMap;

use super::words::mix;

/// Two graphs of `side` nodes each, the second numbered after the first.
pub struct Graphs {
    side: u32,
    colours: Vec<u64>,
    starts: Vec<u32>,
    /// For each node in turn: a neighbour, and the edge's label with its direction.
    neighbours: Vec<(u32, u32)>,
}

pub enum Search {
    /// For each node of the first graph, its node in the second, counted from 0.
    Found(Vec<u32>),
    Different,
    /// A choice among look-alikes went wrong; another `seed` may do better.
    Unlucky,
}

#[derive(Clone, Copy)]
struct Class {
    start: u32,
    end: u32,
    is_queued: bool,
}

#[derive(Clone, Copy)]
struct Node {
    class: u32,
    /// Its index in `members`.
    at: u32,
    /// A hash of its edges into the class that is being used to split; 0 if it has none.
    signature: u64,
}

struct Partition<'g> {
    graphs: &'g Graphs,
    /// Each class is a range of these.
    members: Vec<u32>,
    nodes: Vec<Node>,
    classes: Vec<Class>,
    queue: Vec<u32>,
}

impl Graphs {
    pub fn new(colours: Vec<u64>, edges: &[(u32, u32, u32)]) -> Self {
        let mut starts = vec![0; colours.len() + 2];
        for (from, to, _) in edges {
            starts[*from as usize + 2] += 1;
            starts[*to as usize + 2] += 1;
        }
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut neighbours = vec![(0, 0); edges.len() * 2];
        for (from, to, label) in edges {
            for (node, neighbour) in [(from, (*to, label << 1)), (to, (*from, label << 1 | 1))] {
                let free = &mut starts[*node as usize + 1];
                neighbours[*free as usize] = neighbour;
                *free += 1;
            }
        }
        Self {
            side: colours.len() as u32 / 2,
            colours,
            starts,
            neighbours,
        }
    }

    /// With `seed` 0, look-alikes are paired in their order, which moves the fewest ops.
    pub fn search(&self, seed: u64) -> Search {
        let Some(mut partition) = Partition::by_colour(self) else {
            return Search::Different;
        };
        if !partition.refine() {
            return Search::Different;
        }
        let mut candidates: HashMap<u32, Vec<u32>> = HashMap::default();
        let mut found = Vec::with_capacity(self.side as usize);
        for node in 0..self.side {
            let class = partition.nodes[node as usize].class;
            let members = partition.members_of(class);
            if let [a, b] = members {
                found.push(a.max(b) - self.side);
                continue;
            }
            let waiting = candidates.entry(class).or_insert_with(|| {
                let mut others: Vec<u32> = members
                    .iter()
                    .copied()
                    .filter(|member| *member >= self.side)
                    .collect();
                others.sort_unstable_by_key(|other| {
                    if seed == 0 {
                        u64::from(!other)
                    } else {
                        mix(seed, u64::from(*other))
                    }
                });
                others
            });
            let partner = std::iter::from_fn(|| waiting.pop())
                .find(|other| partition.nodes[*other as usize].class == class);
            match partner {
                Some(partner)
                    if partition.split(class, &[(class, 0, node), (class, 0, partner)])
                        && partition.refine() =>
                {
                    found.push(partner - self.side);
                }
                _ => return Search::Unlucky,
            }
        }
        Search::Found(found)
    }
}

impl<'g> Partition<'g> {
    fn by_colour(graphs: &'g Graphs) -> Option<Self> {
        let count = graphs.side * 2;
        let mut partition = Self {
            graphs,
            members: (0..count).collect(),
            nodes: (0..count)
                .map(|at| Node {
                    class: 0,
                    at,
                    signature: 0,
                })
                .collect(),
            classes: vec![Class {
                start: 0,
                end: count,
                is_queued: true,
            }],
            queue: vec![0],
        };
        // Sorted by each colour's first node, so that classes lie in memory much as their ops do.
        let mut first = HashMap::default();
        let rank = |node: u32| {
            (
                0,
                *first
                    .entry(graphs.colours[node as usize])
                    .or_insert(u64::from(node)),
                node,
            )
        };
        let mut ranked: Vec<_> = (0..count).map(rank).collect();
        ranked.sort_unstable();
        partition.split(0, &ranked).then_some(partition)
    }

    fn members_of(&self, class: u32) -> &[u32] {
        let Class { start, end, .. } = self.classes[class as usize];
        &self.members[start as usize..end as usize]
    }

    /// Returns false as soon as a class has more nodes of one graph than of the other.
    fn refine(&mut self) -> bool {
        let (mut touched, mut keyed) = (Vec::new(), Vec::new());
        while let Some(splitter) = self.queue.pop() {
            let Class { start, end, .. } = self.classes[splitter as usize];
            self.classes[splitter as usize].is_queued = false;
            for member in &self.members[start as usize..end as usize] {
                let edges = self.graphs.starts[*member as usize] as usize
                    ..self.graphs.starts[*member as usize + 1] as usize;
                for (neighbour, label) in &self.graphs.neighbours[edges] {
                    let node = &mut self.nodes[*neighbour as usize];
                    if node.signature == 0 {
                        touched.push(*neighbour);
                    }
                    // Small and odd, so that no sum of them returns to 0.
                    node.signature += mix(0, u64::from(*label)) >> 30 | 1;
                }
            }
            keyed.clear();
            keyed.extend(touched.drain(..).map(|index| {
                let node = &mut self.nodes[index as usize];
                (node.class, std::mem::take(&mut node.signature), index)
            }));
            keyed.sort_unstable();
            if !keyed
                .chunk_by(|a, b| a.0 == b.0)
                .all(|group| self.split(group[0].0, group))
            {
                return false;
            }
        }
        true
    }

    /// Gives each run of equal keys in `group` a class of its own; the other members keep `class`.
    fn split(&mut self, class: u32, group: &[(u32, u64, u32)]) -> bool {
        let first_new = self.classes.len() as u32;
        for part in group.chunk_by(|a, b| a.1 == b.1) {
            if part
                .iter()
                .filter(|(.., node)| *node < self.graphs.side)
                .count()
                * 2
                != part.len()
            {
                return false;
            }
            let Class { start, end, .. } = self.classes[class as usize];
            if part.len() as u32 == end - start {
                break;
            }
            let new_start = end - part.len() as u32;
            for (to, (.., node)) in (new_start..end).rev().zip(part) {
                let (from, displaced) = (self.nodes[*node as usize].at, self.members[to as usize]);
                self.members.swap(from as usize, to as usize);
                self.nodes[displaced as usize].at = from;
                self.nodes[*node as usize] = Node {
                    class: self.classes.len() as u32,
                    at: to,
                    signature: 0,
                };
            }
            self.classes[class as usize].end = new_start;
            self.classes.push(Class {
                start: new_start,
                end,
                is_queued: false,
            });
        }

        let parts = (first_new..self.classes.len() as u32).chain([class]);
        let was_queued = self.classes[class as usize].is_queued;
        let skipped = if was_queued {
            Some(class)
        } else {
            parts
                .clone()
                .max_by_key(|part| self.members_of(*part).len())
        };
        for part in parts.filter(|part| Some(*part) != skipped) {
            self.classes[part as usize].is_queued = true;
            self.queue.push(part);
        }
        true
    }
}
