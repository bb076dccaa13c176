//! Whether a macro of the project creates IR. Its body is not parsed, only searched for calls.

use super::{Effect, Effects, Place};
use crate::analysis::scan::syntax::Node;

impl<'a> Effects<'a> {
    pub(super) fn is_creating_macro(&self, name: &str, user: Node<'a>, budget: u8) -> bool {
        let creation = pattern!(
            r"\bcreate(OrFold)?\s*<|Op::create\s*\(|[.>]Create[A-Z]\w*\s*\(|\bcreate[A-Z]\w*\([^)]*\b(rewriter|builder)\b"
        );
        self.index
            .macro_bodies(name, user.source)
            .into_iter()
            .any(|body| {
                let mut called = pattern!(r"(\w+)\s*\(").captures_iter(body);
                creation.is_match(body)
                    || (budget > 0
                        && called.any(|called| self.creates_by_name(&called[1], user, budget)))
            })
    }

    fn creates_by_name(&self, name: &str, user: Node<'a>, budget: u8) -> bool {
        let overloads = self.index.free_functions(name, user).into_iter();
        let mut effects = overloads.flat_map(|helper| self.of_functions(&[helper], None, budget));
        effects.any(|found| found.effect == Effect::Creates(Place::InsertionPoint))
            || self.is_creating_macro(name, user, budget - 1)
    }
}
