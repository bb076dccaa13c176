//! Finds the dependencies and the built products that some targets have and others lack.
//!
//! A target is one build of the compiler under test. Its products are the programs and libraries
//! that CMake builds for it.

use indexmap::{IndexMap, IndexSet};

use crate::model::problem::Severity;
use crate::model::record::{Dependency, TargetRecord};
use crate::model::run_finding::{RunDetail, RunFinding};

/// A dependency that the builds for some targets found, and those for others did not.
pub struct Gap<'a> {
    /// As a target that lacks it recorded it.
    pub dependency: &'a Dependency,
    pub lacking: Vec<String>,
    pub having: Vec<String>,
    /// What is built only where it is found.
    pub lost_products: Vec<String>,
}

pub fn gaps(targets: &[TargetRecord]) -> Vec<Gap<'_>> {
    let dependencies = targets.iter().flat_map(|target| &target.dependencies);
    let missed: IndexMap<&String, &Dependency> = dependencies
        .filter(|dependency| !dependency.found)
        .map(|dependency| (&dependency.name, dependency))
        .collect();
    let mut gaps: Vec<Gap<'_>> = missed
        .into_values()
        .filter_map(|dependency| gap(dependency, targets))
        .collect();

    // A dependency that the project itself asks for is the likelier reason for a lost product.
    let explained: Vec<String> = gaps
        .iter()
        .filter(|gap| gap.is_asked_for_by_project())
        .flat_map(|gap| gap.lost_products.clone())
        .collect();
    for gap in &mut gaps {
        if !gap.is_asked_for_by_project() {
            gap.lost_products
                .retain(|product| !explained.contains(product));
        }
    }
    gaps
}

/// `None` if no target has found it.
fn gap<'a>(dependency: &'a Dependency, targets: &[TargetRecord]) -> Option<Gap<'a>> {
    let targets_where = |found: bool| -> Vec<&TargetRecord> {
        let is_it = |other: &Dependency| other.name == dependency.name && other.found == found;
        targets
            .iter()
            .filter(|target| target.dependencies.iter().any(is_it))
            .collect()
    };
    let having = targets_where(true);
    let lacking = targets_where(false);

    let mut lost_products = having.first()?.products.clone();
    // A target whose build failed has no products at all, which says nothing about this dependency.
    lost_products.retain(|product| {
        lacking
            .iter()
            .all(|target| !target.products.is_empty() && !target.products.contains(product))
    });
    Some(Gap {
        dependency,
        lacking: names(&lacking),
        having: names(&having),
        lost_products,
    })
}

fn names(targets: &[&TargetRecord]) -> Vec<String> {
    targets.iter().map(|target| target.name.clone()).collect()
}

impl Gap<'_> {
    /// Whether the project's own build files look for it. LLVM's look for much that a project never
    /// uses.
    fn is_asked_for_by_project(&self) -> bool {
        self.dependency.location.is_some()
    }

    pub fn finding(&self) -> RunFinding {
        let matters = self.is_asked_for_by_project() || !self.lost_products.is_empty();
        let severity = if matters {
            Severity::Warning
        } else {
            Severity::Note
        };
        let detail = RunDetail::NotFound {
            dependency: self.dependency.name.clone(),
            targets: self.lacking.clone(),
            fix: self.dependency.fix.clone(),
        };
        RunFinding {
            targets: self.lacking.clone(),
            location: self.dependency.location.clone(),
            ..RunFinding::new(detail, severity)
        }
    }
}

/// What is built only for some targets, where none of `gaps` is the reason.
pub fn uneven_products(targets: &[TargetRecord], gaps: &[Gap<'_>]) -> Vec<RunFinding> {
    let built: Vec<&TargetRecord> = targets
        .iter()
        .filter(|target| !target.products.is_empty())
        .collect();
    let all_products: IndexSet<&String> =
        built.iter().flat_map(|target| &target.products).collect();
    let mut by_lacking: IndexMap<Vec<String>, Vec<String>> = IndexMap::new();
    for product in all_products {
        let mut lacking = built.clone();
        lacking.retain(|target| !target.products.contains(product));
        let is_explained = gaps.iter().any(|gap| gap.lost_products.contains(product));
        if !lacking.is_empty() && !is_explained {
            by_lacking
                .entry(names(&lacking))
                .or_default()
                .push(product.clone());
        }
    }
    let mut findings = Vec::new();
    for (targets, products) in by_lacking {
        let detail = RunDetail::BuiltOnlyElsewhere { products };
        findings.push(RunFinding {
            targets,
            ..RunFinding::new(detail, Severity::Warning)
        });
    }
    findings
}
