//! Shows results on the terminal, as JSON or JUnit, on GitHub and in the dashboard.

pub mod dashboard;
pub mod github;
pub mod json;
pub mod output;
pub mod progress;
pub mod report;
pub mod text;
pub mod wording;
