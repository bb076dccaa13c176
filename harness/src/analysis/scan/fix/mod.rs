//! Plans the rewrite of each site, or says why there is none, and applies the edits.

mod component;
mod header;
mod hoist;
mod holding;
mod methods;
mod names;
mod retype;
mod safety;
mod stability;
mod statement;

use std::ops::Range;

use self::hoist::Hoister;
use crate::analysis::scan::effects::Effects;
use crate::analysis::scan::rules::Site;
use crate::analysis::scan::syntax::Source;
use crate::model::hazard::{ArgumentOrder, Detail, Edit, Refusal};

type Plan = Result<Vec<Edit>, Refusal>;

/// A plan for each of the `sites`, which are in one file. Sites that are fixed together, such as
/// those of one statement, have equal edits.
pub fn plan<'a>(effects: &Effects<'a>, sites: &[Site<'a>], order: ArgumentOrder) -> Vec<Plan> {
    let calls = sites
        .iter()
        .filter(|site| matches!(site.detail, Detail::Arguments { .. }));
    let mut hoister = Hoister::new(effects, calls.map(|site| site.node).collect(), order);
    let plan = |site: &Site<'a>| match site.detail {
        Detail::Arguments { .. } => hoister.plan(site.node),
        Detail::Iteration { .. } => retype::plan(&effects.index, site.node),
        _ => Err(Refusal::NeedsDecision),
    };
    sites.iter().map(plan).collect()
}

fn edit(source: &Source, span: Range<usize>, text: impl Into<String>) -> Edit {
    Edit {
        file: source.path.clone(),
        span,
        text: text.into(),
    }
}

/// The `edits` must not overlap. Of two insertions at one place, the earlier comes first.
pub fn apply(text: &str, edits: &[&Edit]) -> String {
    let mut edits = edits.to_vec();
    edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
    let mut edited = String::with_capacity(text.len());
    let mut done = 0;
    for edit in edits {
        edited += text.get(done..edit.span.start).unwrap_or_default();
        edited += &edit.text;
        done = edit.span.end;
    }
    edited + &text[done..]
}
