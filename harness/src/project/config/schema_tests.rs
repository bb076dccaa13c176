//! Holds the JSON Schema to what the parser reads.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{JSON_SCHEMA, schema, target};
use crate::model::kind::Kind;

/// serde lists the keys or values that it takes when it meets another.
fn accepted<T: DeserializeOwned>(unknown: Value) -> BTreeSet<String> {
    let refusal = serde_json::from_value::<T>(unknown)
        .err()
        .unwrap()
        .to_string();
    pattern!(r"`([\w-]+)`")
        .captures_iter(&refusal)
        .map(|found| found[1].to_owned())
        .collect()
}

fn keys<T: DeserializeOwned>() -> BTreeSet<String> {
    accepted::<T>(json!({ "?": 0 }))
}

fn values(definition: &Value) -> BTreeSet<String> {
    serde_json::from_value(definition["enum"].clone()).unwrap()
}

#[test]
fn the_schema_has_exactly_the_parsers_keys_targets_and_kinds() {
    let top: Value = serde_json::from_str(JSON_SCHEMA).unwrap();
    let all = &top["definitions"];
    for (definition, expected) in [
        (&top, keys::<schema::File>()),
        (&all["target"], keys::<schema::TargetEntry>()),
        (&all["elf"], keys::<target::ElfKind>()),
        (&all["llvm"], keys::<schema::Llvm>()),
        (&all["build"], keys::<schema::Build>()),
        (&all["cmake"], keys::<schema::Cmake>()),
        (&all["cargo"], keys::<schema::Cargo>()),
        (&all["requirement"], keys::<schema::Requirement>()),
        (&all["pipeline"], keys::<schema::Pipeline>()),
        (&all["suite"], keys::<schema::Suite>()),
        (&all["known"], keys::<schema::Known>()),
        (&all["history"], keys::<schema::History>()),
        (&all["mask"], keys::<schema::Mask>()),
    ] {
        assert_eq!(
            definition["properties"]
                .as_object()
                .unwrap()
                .keys()
                .cloned()
                .collect::<BTreeSet<_>>(),
            expected
        );
    }
    let names = target::shipped()
        .unwrap()
        .into_iter()
        .flat_map(|(name, entry)| entry.aliases.into_iter().chain([name]));
    assert_eq!(values(&all["target-name"]), names.collect());
    let mut kinds = accepted::<Kind>(json!("?"));
    kinds.retain(|kind| {
        serde_json::from_value::<Kind>(json!(kind))
            .unwrap()
            .can_be_accepted()
    });
    assert_eq!(values(&all["kind"]), kinds);
}
