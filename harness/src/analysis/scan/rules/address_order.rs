//! `address-order`: a container whose order depends on addresses is iterated, and that order can
//! reach the output.

use super::{Rule, Site};
use crate::analysis::scan::effects::Effects;
use crate::analysis::scan::flow::{Unordered, is_iterated, reach_of};
use crate::analysis::scan::syntax::Node;
use crate::model::hazard::{Detail, KeyOrder, Level};

pub struct AddressOrder;

impl Rule for AddressOrder {
    fn check<'a>(&self, effects: &Effects<'a>, node: Node<'a>) -> Option<Site<'a>> {
        if !is_iterated(node) {
            return None;
        }
        let container = Unordered::at(&effects.index, node)?;
        let reach = reach_of(effects, node)?;
        let level = reach
            .level
            .min(Level::likely_if(container.order == KeyOrder::Address));
        Some(Site {
            node,
            marks: vec![node, reach.at],
            level,
            detail: Detail::Iteration {
                container: container.describe(node),
                consequence: reach.consequence(),
            },
        })
    }
}
