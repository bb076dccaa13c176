//! The JSON that is kept on disk, as types of its own, so that the model can change and the files
//! do not.
//!
//! Each type here mirrors the model's type of the same name, where the fields are documented. Both
//! conversions name every field, so a change to the model does not compile until it is handled
//! here.
//!
//! Users keep these files, and a run's id and checksum are hashes of their bytes. So a field is
//! never renamed, moved or removed, and a new one needs `#[serde(default)]`.

mod activity;
mod case;
mod dialect;
mod excerpt;
mod explanation;
mod observation;
mod origin;
mod outcome;
mod policy;
mod problem;
mod run;
mod target;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use dialect::OpDefinitions;
pub use outcome::Outcome;
pub use problem::Problem;
pub use run::Run;
pub use target::{Dependency, TargetRecord};

/// Converts a list to its stored form, or back.
pub fn convert_all<A, B: From<A>>(items: impl IntoIterator<Item = A>) -> Vec<B> {
    items.into_iter().map(B::from).collect()
}

/// For `serialize_with`, on a list of the model's type that is to be written as `Stored`.
pub(super) fn write_list<'a, Stored, Model, S>(
    items: &'a [Model],
    serializer: S,
) -> Result<S::Ok, S::Error>
where
    Stored: From<&'a Model> + Serialize,
    S: Serializer,
{
    serializer.collect_seq(items.iter().map(Stored::from))
}

/// For `deserialize_with`, on a list that `write_list` wrote.
pub(super) fn read_list<'de, Stored, Model, D>(deserializer: D) -> Result<Vec<Model>, D::Error>
where
    Stored: Deserialize<'de>,
    Model: From<Stored>,
    D: Deserializer<'de>,
{
    Vec::<Stored>::deserialize(deserializer).map(convert_all)
}
