//! Splits the nodes of two graphs into classes that their neighbours cannot tell apart.
//!
//! Every split skips its largest part, as in Hopcroft's algorithm, which keeps the whole at
//! O(edges × log nodes).

use foldhash::HashMap;

use super::words::mix;

pub type Node = u32;
pub type ClassIndex = u32;

pub struct Edge {
    pub from: Node,
    pub to: Node,
    /// Of at most 31 bits.
    pub label: u32,
}

/// Two graphs with equally many nodes, those of the right numbered after those of the left.
pub struct GraphPair {
    /// Only nodes of one colour can correspond.
    colours: Vec<u64>,
    /// Where each node's part of `neighbours` starts.
    starts: Vec<u32>,
    neighbours: Vec<Neighbour>,
}

#[derive(Clone, Copy, Default)]
struct Neighbour {
    node: Node,
    /// The edge's label, and in the lowest bit its direction.
    label: u32,
}

impl GraphPair {
    pub fn new(colours: Vec<u64>, edges: &[Edge]) -> Self {
        // A counting sort. `starts[node + 1]` first serves as the node's next free slot, and so
        // ends up as the start of the node after it.
        let mut starts = vec![0; colours.len() + 2];
        for edge in edges {
            starts[edge.from as usize + 2] += 1;
            starts[edge.to as usize + 2] += 1;
        }
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut neighbours = vec![Neighbour::default(); edges.len() * 2];
        let mut add = |owner: Node, node: Node, label: u32| {
            let free = &mut starts[owner as usize + 1];
            neighbours[*free as usize] = Neighbour { node, label };
            *free += 1;
        };
        for edge in edges {
            add(edge.from, edge.to, edge.label << 1);
            add(edge.to, edge.from, edge.label << 1 | 1);
        }
        Self {
            colours,
            starts,
            neighbours,
        }
    }

    /// Also the number of nodes in each graph.
    pub fn first_right_node(&self) -> Node {
        self.colours.len() as Node / 2
    }

    fn neighbours_of(&self, node: Node) -> &[Neighbour] {
        let node = node as usize;
        &self.neighbours[self.starts[node] as usize..self.starts[node + 1] as usize]
    }
}

/// A class has more nodes of one graph than of the other, so no isomorphism fits the partition.
pub struct Unbalanced;

/// The classes so far. Each has equally many nodes of the two graphs.
pub struct Partition<'g> {
    graphs: &'g GraphPair,
    /// Each class is a range of these.
    members: Vec<Node>,
    nodes: Vec<NodeState>,
    classes: Vec<Class>,
    /// The classes that have yet to serve as a splitter, by which nodes with different edges into
    /// it are told apart.
    queue: Vec<ClassIndex>,
}

#[derive(Clone, Copy)]
struct Class {
    start: u32,
    end: u32,
    is_queued: bool,
}

#[derive(Clone, Copy)]
struct NodeState {
    class: ClassIndex,
    /// Its index in `members`.
    position: u32,
    /// A hash of its edges into the class that is being used to split; 0 if it has none.
    signature: u64,
}

/// Sorting these brings together the nodes that will share a class.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct KeyedNode {
    class: ClassIndex,
    key: u64,
    node: Node,
}

impl<'g> Partition<'g> {
    /// The coarsest partition in which the nodes of a class have the same colour and like
    /// neighbours.
    pub fn new(graphs: &'g GraphPair) -> Result<Self, Unbalanced> {
        let count = graphs.first_right_node() * 2;
        let mut partition = Self {
            graphs,
            members: (0..count).collect(),
            nodes: (0..count)
                .map(|position| NodeState {
                    class: 0,
                    position,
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
        partition.split_by_colour()?;
        partition.refine()?;
        Ok(partition)
    }

    pub fn class_of(&self, node: Node) -> ClassIndex {
        self.nodes[node as usize].class
    }

    pub fn members_of(&self, class: ClassIndex) -> &[Node] {
        let Class { start, end, .. } = self.classes[class as usize];
        &self.members[start as usize..end as usize]
    }

    /// Gives two nodes of one class a class of their own, and refines the others accordingly.
    pub fn single_out(&mut self, left: Node, right: Node) -> Result<(), Unbalanced> {
        let class = self.class_of(left);
        self.split(
            class,
            &[left, right].map(|node| KeyedNode {
                class,
                key: 0,
                node,
            }),
        )?;
        self.refine()
    }

    fn split_by_colour(&mut self) -> Result<(), Unbalanced> {
        // The key is a colour's first node, so that classes lie in memory much as their ops do.
        let mut first_nodes = HashMap::default();
        let mut keyed = Vec::with_capacity(self.nodes.len());
        for node in 0..self.nodes.len() as Node {
            let colour = self.graphs.colours[node as usize];
            let key = *first_nodes.entry(colour).or_insert(u64::from(node));
            keyed.push(KeyedNode {
                class: 0,
                key,
                node,
            });
        }
        keyed.sort_unstable();
        self.split(0, &keyed)
    }

    /// Splits every class by its members' edges into each queued class, until none is queued.
    fn refine(&mut self) -> Result<(), Unbalanced> {
        let mut touched = Vec::new();
        let mut keyed = Vec::new();
        while let Some(splitter) = self.queue.pop() {
            self.classes[splitter as usize].is_queued = false;
            self.sign_neighbours(splitter, &mut touched);
            keyed.clear();
            for node in touched.drain(..) {
                let state = &mut self.nodes[node as usize];
                keyed.push(KeyedNode {
                    class: state.class,
                    key: std::mem::take(&mut state.signature),
                    node,
                });
            }
            keyed.sort_unstable();
            for of_one_class in keyed.chunk_by(|a, b| a.class == b.class) {
                self.split(of_one_class[0].class, of_one_class)?;
            }
        }
        Ok(())
    }

    /// Gives a signature to each node with an edge into `splitter`, and adds the node to `touched`.
    fn sign_neighbours(&mut self, splitter: ClassIndex, touched: &mut Vec<Node>) {
        let Class { start, end, .. } = self.classes[splitter as usize];
        for member in &self.members[start as usize..end as usize] {
            for neighbour in self.graphs.neighbours_of(*member) {
                let state = &mut self.nodes[neighbour.node as usize];
                if state.signature == 0 {
                    touched.push(neighbour.node);
                }
                // A sum, so that the order of edges does not count. Each term has 34 bits and is
                // odd, so the sum cannot overflow or be 0.
                state.signature += mix(0, u64::from(neighbour.label)) >> 30 | 1;
            }
        }
    }

    /// Gives each run of equal keys in `keyed` a class of its own; the other members keep `class`.
    fn split(&mut self, class: ClassIndex, keyed: &[KeyedNode]) -> Result<(), Unbalanced> {
        let first_new = self.classes.len() as ClassIndex;
        let first_right = self.graphs.first_right_node();
        for part in keyed.chunk_by(|a, b| a.key == b.key) {
            let on_the_left = part.iter().filter(|keyed| keyed.node < first_right).count();
            if on_the_left * 2 != part.len() {
                return Err(Unbalanced);
            }
            if part.len() == self.members_of(class).len() {
                break;
            }
            self.move_to_new_class(class, part);
        }
        self.queue_parts(class, first_new);
        Ok(())
    }

    /// Moves `part` to the end of the range of `class`, and cuts that end off.
    fn move_to_new_class(&mut self, class: ClassIndex, part: &[KeyedNode]) {
        let new_class = self.classes.len() as ClassIndex;
        let end = self.classes[class as usize].end;
        let start = end - part.len() as u32;
        for (position, keyed) in (start..end).rev().zip(part) {
            let vacated = self.nodes[keyed.node as usize].position;
            let displaced = self.members[position as usize];
            self.members.swap(vacated as usize, position as usize);
            self.nodes[displaced as usize].position = vacated;
            self.nodes[keyed.node as usize] = NodeState {
                class: new_class,
                position,
                signature: 0,
            };
        }
        self.classes[class as usize].end = start;
        self.classes.push(Class {
            start,
            end,
            is_queued: false,
        });
    }

    /// Queues what is left of `class` and the classes from `first_new` on, which were split off it.
    fn queue_parts(&mut self, class: ClassIndex, first_new: ClassIndex) {
        let parts = (first_new..self.classes.len() as ClassIndex).chain([class]);
        // If the whole class has been a splitter, any one part would split nothing that the
        // others do not.
        let skipped = if self.classes[class as usize].is_queued {
            Some(class)
        } else {
            parts
                .clone()
                .max_by_key(|part| self.members_of(*part).len())
        };
        for part in parts {
            if Some(part) != skipped {
                self.classes[part as usize].is_queued = true;
                self.queue.push(part);
            }
        }
    }
}
