//! Looks for an isomorphism between two labelled graphs by partition refinement.
//!
//! After refinement, most classes hold one node of each graph. A class that still holds several
//! pairs, as duplicate ops leave, gives up one pair, and refinement goes on from there.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::partition::{ClassIndex, GraphPair, Node, Partition};
use super::words::mix;

/// For each node of the left graph, its node in the right one, counted from 0.
///
/// A choice among look-alike nodes can go wrong, and is then made anew up to `retries` times. So
/// `None` does not prove that the graphs differ.
pub fn find(graphs: &GraphPair, retries: u64) -> Option<Vec<Node>> {
    for attempt in 0..=retries {
        // This involves no choice, so no retry could mend its failure.
        let partition = Partition::new(graphs).ok()?;
        if let Some(partners) = pair_nodes(partition, graphs.first_right_node(), attempt) {
            return Some(partners);
        }
    }
    None
}

fn pair_nodes(mut partition: Partition<'_>, first_right: Node, attempt: u64) -> Option<Vec<Node>> {
    let mut candidates_by_class: HashMap<ClassIndex, Vec<Node>> = HashMap::default();
    let mut partners = Vec::with_capacity(first_right as usize);
    for node in 0..first_right {
        let class = partition.class_of(node);
        let members = partition.members_of(class);
        if let [a, b] = members {
            partners.push(a.max(b) - first_right);
            continue;
        }
        let candidates = candidates_by_class
            .entry(class)
            .or_insert_with(|| rank_candidates(members, first_right, attempt));
        // Some candidates have left the class since they were ranked.
        let mut partner = candidates.pop()?;
        while partition.class_of(partner) != class {
            partner = candidates.pop()?;
        }
        partition.single_out(node, partner).ok()?;
        partners.push(partner - first_right);
    }
    Some(partners)
}

/// The right graph's nodes among `members`, with the one to take first at the end.
fn rank_candidates(members: &[Node], first_right: Node, attempt: u64) -> Vec<Node> {
    let mut candidates: Vec<Node> = members
        .iter()
        .copied()
        .filter(|node| *node >= first_right)
        .collect();
    if attempt == 0 {
        // Pairing look-alikes in their order moves the fewest ops.
        candidates.sort_unstable_by_key(|node| Reverse(*node));
    } else {
        candidates.sort_unstable_by_key(|node| mix(attempt, u64::from(*node)));
    }
    candidates
}
