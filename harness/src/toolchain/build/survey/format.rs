//! A build's survey, the dependencies that it found and lacked, as JSON. It is kept in the build
//! folder, and in the manifest of an archive (a packed build).
//!
//! Archives outlive the samebits that wrote them. So a field is never renamed or removed, and a new
//! one needs `#[serde(default)]`.

use serde::{Deserialize, Serialize};

use crate::store::format::{Dependency, OpDefinitions, Problem, convert_all};

/// The stored form of [`super::Survey`], where the fields are documented.
#[derive(Serialize, Deserialize)]
pub struct Survey {
    findings: Vec<Problem>,
    dependencies: Vec<Dependency>,
    products: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    compiler: Option<String>,
    awaited: Vec<String>,
    #[serde(default, skip_serializing_if = "OpDefinitions::is_empty")]
    op_definitions: OpDefinitions,
}

impl From<&super::Survey> for Survey {
    fn from(survey: &super::Survey) -> Self {
        Self {
            findings: convert_all(&survey.findings),
            dependencies: convert_all(&survey.dependencies),
            products: survey.products.clone(),
            compiler: survey.compiler.clone(),
            awaited: survey.awaited.clone(),
            op_definitions: (&survey.op_definitions).into(),
        }
    }
}

impl From<Survey> for super::Survey {
    fn from(stored: Survey) -> Self {
        Self {
            findings: convert_all(stored.findings),
            dependencies: convert_all(stored.dependencies),
            products: stored.products,
            compiler: stored.compiler,
            awaited: stored.awaited,
            op_definitions: stored.op_definitions.into(),
        }
    }
}
