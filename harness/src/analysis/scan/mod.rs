//! Finds order hazards in a project's C++ source, with no build and without the libraries' headers.
//!
//! `syntax` parses each file, `index` resolves names and types across them, `effects` says what a
//! call does, and `flow` where a container's order goes. The `rules` use those to find sites, and
//! `fix` plans their rewrites.

mod debugging;
mod effects;
mod fix;
mod flow;
mod index;
mod library;
mod novelty;
mod rules;
mod silence;
mod slice;
mod syntax;
#[cfg(test)]
mod tests;

pub use fix::apply;
pub use index::File;
pub use novelty::added;
pub use slice::{Part, Slice};
pub use syntax::Unparsed;

use std::ops::RangeInclusive;

use self::debugging::is_for_debugging;
use self::effects::Effects;
use self::index::{Declaration, Index};
use self::rules::{RULES, Site, unordered_operands};
use self::syntax::{Field, Kind, Node};
use crate::model::hazard::{ArgumentOrder, Complaint, Edit, Hazard, Level, Refusal, Rule};
use crate::model::location::Location;

pub struct Scanner<'a> {
    effects: Effects<'a>,
}

#[derive(Clone, Copy)]
pub struct ScanOptions {
    /// Hazards of a lower level are dropped.
    pub lowest_level: Level,
    pub argument_order: ArgumentOrder,
}

#[derive(Default)]
pub struct Scanned {
    pub hazards: Vec<Hazard>,
    pub silenced: usize,
    pub complaints: Vec<(Location, Complaint)>,
}

impl<'a> Scanner<'a> {
    /// `files` are all that may declare something, whether or not they will be scanned.
    pub fn new(files: &[&'a File]) -> Self {
        Self {
            effects: Effects::new(Index::new(files)),
        }
    }

    /// What the value `part` of the statement at `line` is made from.
    pub fn slice(&self, file: &'a File, line: u32, part: &Part) -> Option<Slice> {
        slice::slice(&self.effects.index, &file.source, line, part)
    }

    /// `file` is one of those that it was made with.
    pub fn scan(&self, file: &'a File, options: ScanOptions) -> Scanned {
        let mut sites: Vec<Site> = Vec::new();
        for node in file.source.root().descendants() {
            sites.extend(
                RULES
                    .iter()
                    .filter_map(|rule| rule.check(&self.effects, node)),
            );
        }
        for site in &mut sites {
            if site.level == Level::Likely && is_for_debugging(&self.effects.index, site.node) {
                site.level = Level::Possible;
            }
        }
        sites.retain(|site| site.level >= options.lowest_level);
        // One loop may take `begin()` of its container twice.
        sites.dedup_by(|later, site| {
            site.detail.rule() == Rule::AddressOrder
                && later.marks.last() == site.marks.last()
                && later.node.code() == site.node.code()
        });

        let (silencers, complaints) = silence::read(&file.source);
        let found = sites.len();
        sites.retain(|site| {
            !silencers
                .iter()
                .any(|comment| comment.silences(site.detail.rule(), site.node))
        });
        let fixes = fix::plan(&self.effects, &sites, options.argument_order);
        Scanned {
            silenced: found - sites.len(),
            hazards: sites
                .into_iter()
                .zip(fixes)
                .map(|(site, fix)| hazard(site, fix))
                .collect(),
            complaints,
        }
    }
}

/// The lines of the innermost statement at `line`. For a loop's header, those of the whole loop.
pub fn statement_at(file: &File, line: u32) -> Option<RangeInclusive<u32>> {
    slice::statement_at(&file.source, line).map(slice::lines_of)
}

/// Whether that statement has a call or an operator with calls in two of its operands.
pub fn has_open_order(file: &File, line: u32) -> bool {
    let Some(statement) = slice::statement_at(&file.source, line) else {
        return false;
    };
    let header = statement.descendants_except(|node| {
        node.is(Kind::Block) || node.field() == Field::Body && node != statement
    });
    let has_call = |operand: &Node| {
        operand.descendants().any(|node| {
            matches!(
                node.kind(),
                Kind::Call | Kind::Binary | Kind::New | Kind::PackExpansion
            )
        })
    };
    let mut lists = header.filter_map(unordered_operands);
    lists.any(|operands| {
        operands.iter().filter(|operand| has_call(operand)).count() > 1
            || operands
                .iter()
                .any(|operand| operand.is(Kind::PackExpansion))
    })
}

fn hazard(site: Site<'_>, fix: Result<Vec<Edit>, Refusal>) -> Hazard {
    let (node, source) = (site.node, site.node.source);
    let marks = site
        .marks
        .iter()
        .filter(|mark| mark.source.key() == source.key());
    Hazard {
        level: site.level,
        file: source.path.clone(),
        line: node.line(),
        end_line: source.line_of(node.span().end),
        span: node.span(),
        marks: marks.map(|mark| mark.span()).collect(),
        function: Declaration::name_of_function_around(node).to_owned(),
        code: node.code().split_whitespace().collect(),
        detail: site.detail,
        fix,
    }
}
