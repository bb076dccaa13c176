//! The configuration's JSON Schema for editors, derived from the types in `document`.
//!
//! Where a field's Rust type says too much or too little, the field names one of the stand-ins
//! below with `#[schemars(with = …)]`.

#[cfg(test)]
mod tests;

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, RestrictFormats};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use super::document::{File, TargetEntry};
use super::target::shipped;
use crate::model::kind::Kind;

/// The text that `samebits schema` prints.
pub fn json_schema() -> String {
    let settings = SchemaSettings::draft07()
        .with_transform(RecursiveTransform(forbid_null))
        .with_transform(RecursiveTransform(remove_empty_default))
        .with_transform(RestrictFormats::default());
    let schema = settings.into_generator().into_root_schema_for::<File>();
    serde_json::to_string_pretty(&schema).expect("a schema is JSON") + "\n"
}

/// An `Option` means that a key may be left out. schemars also lets it be `null`, but a key
/// without a value is a mistake that an editor should show.
fn forbid_null(schema: &mut Schema) {
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = types.as_slice() {
            let only = only.clone();
            schema.insert("type".into(), only);
        }
    }
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
    }
}

/// `#[serde(default)]` yields defaults that only say that the key may be left out.
fn remove_empty_default(schema: &mut Schema) {
    let empty = [json!(null), json!(false), json!([]), json!({})];
    if let Some(default) = schema.get("default")
        && empty.contains(default)
    {
        schema.remove("default");
    }
}

/// For each of `keys`, a schema that requires it. Under `oneOf`, they ask for exactly one key.
pub(super) fn each_required(keys: &[&str]) -> Vec<Value> {
    keys.iter()
        .map(|key| json!({ "required": [key] }))
        .collect()
}

/// Text that YAML may take for a number, such as the version `19`.
#[derive(JsonSchema)]
#[schemars(inline, description = "", extend("type" = ["string", "number"]))]
pub(super) struct StringOrNumber;

/// Text that YAML may take for a number or a boolean.
#[derive(JsonSchema)]
#[schemars(inline, description = "", extend("type" = ["string", "number", "boolean"]))]
pub(super) struct Scalar;

/// The value of `container:`.
#[derive(JsonSchema)]
#[schemars(inline, description = "", extend("type" = ["string", "boolean"], "not" = { "const": true }))]
pub(super) struct ImageOrFalse;

/// The name or an alias of a shipped target.
pub(super) struct TargetName;

impl JsonSchema for TargetName {
    fn schema_name() -> Cow<'static, str> {
        "target-name".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let mut names = Vec::new();
        for (name, entry) in shipped().expect("the embedded targets") {
            names.push(name);
            names.extend(entry.aliases);
        }
        json_schema!({ "type": "string", "enum": names })
    }
}

/// An item of `targets:`. Its short form is not any string, but a shipped target's name.
pub(super) struct TargetItem;

impl JsonSchema for TargetItem {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "target-item".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let short = generator.subschema_for::<TargetName>();
        let long = generator.subschema_for::<TargetEntry>();
        json_schema!({ "anyOf": [short, long] })
    }
}

/// A kind of finding that `allow:` and `known:` may name.
pub(super) struct AcceptableKind;

impl JsonSchema for AcceptableKind {
    fn schema_name() -> Cow<'static, str> {
        "kind".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let mut kinds = Kind::ALL.to_vec();
        kinds.retain(|kind| kind.can_be_accepted());
        json_schema!({ "enum": kinds })
    }
}
