//! What the JSON Schema accepts and refuses, and that it has the parser's keys and values.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::json_schema;
use crate::model::kind::Kind;
use crate::project::config::document;
use crate::project::config::target::shipped;

/// Each line is laid over the smallest valid configuration.
const ACCEPTED: &str = r#"
version: 1
targets: [amd64, x86-64, arm64, s390x, ppc64el, powerpc64le, x86_64-clang, x86_64-reverse]
targets: [{}]
targets: [{ name: a, from: arm64, aliases: [b], flags: [-O0], packages: [c], features: [d] }]
targets: [{ processor: a, triple: b, debian: c, cc: d, cxx: e, qemu: f, cpu: g, sysroot: h }]
targets: [{ cpu: 970, llvm: a }, { llvm: { script: a } }]
targets: [{ elf: { machine: 70000, bits: 32, endian: big } }]
packages: [a, b=1]
llvm: a
llvm: { prefix: a, host: b }
llvm: { script: a, inputs: [b], timeout: 1 }
build: { cmake: {} }
build: { cmake: { source: a, args: [b], targets: [c] } }
build: { cargo: { source: a, toolchain: 1.85, profile: dev, default-features: false } }
build: { cross: { toolchain: stable, packages: [a], features: [b], args: [c], engine: d } }
build: { script: a, inputs: [b], timeout: 0.5 }
requires: [a, {}, { name: a, version: 19 }, { cmake: a, version: ">1", components: [b] }]
requires: [{ program: a, pkg-config: b, library: c, package: d }]
requires: [{ python: a, optional: true, host: true }]
corpus: ["*.mlir"]
pipelines: { a: b, c: { run: d } }
pipelines: { a: { run: b, passes: [c], passes-listed-by: [d], corpus: [e], files: [f] } }
pipelines: { a: { run: b, timeout: 0.5 } }
suites: { a: { path: b, suffixes: [c], exclude: [d], features: [e], timeout: 1 } }
suites: { a: { path: b, substitutions: { c: d, e: 1, f: true } } }
suites: { a: { lit: b, with: c, params: { d: e, f: 1, g: true } } }
golden: a
allow: [rename, op-order, check, unstable]
known: [{ case: "a::b", kind: float, reason: c }]
mask: [{ pattern: a, with: b }, { pattern: a, with: 0 }]
env: { A: b, C: 1, D: false }
timeout: 0.1
ignore: ["*.log"]
stderr: ignore
pipelines: { a: { run: b, ignore: [c], stderr: compare } }
suites: { a: { path: b, ignore: [c], stderr: ignore } }
pure: [a.b]
commutative: [a.b]
history: { path: a, keep: 1, record: false }
container: debian:13
container: false
"#;

const REFUSED: &str = r#"
version: 2
version: "1"
pipeline: {}
stderr: false
targets: []
targets: x86_64
targets: [s390]
targets: [{ from: s390 }]
targets: [{ from: null }]
targets: [{ nam: a }]
targets: [{ cpu: true }]
targets: [{ cpu: null }]
targets: [{ flags: -O0 }]
targets: [{ elf: null }]
targets: [{ elf: { machine: 1, bits: 16, endian: big } }]
targets: [{ elf: { machine: 1.5, bits: 64, endian: big } }]
targets: [{ elf: { machine: 1, bits: 64, endian: middle } }]
targets: [{ elf: { machine: 1, bits: 64 } }]
tools: {}
tools: { a: 1 }
packages: a
llvm: null
llvm: 19
llvm: {}
llvm: { prefix: a, script: b }
llvm: { prefix: a, args: [] }
build: null
build: {}
build: { cmake: null }
build: { cmake: {}, cargo: {} }
build: { cmake: {}, inputs: [a] }
build: { cmake: { arg: [] } }
build: { cargo: { default_features: false } }
build: { cargo: { toolchain: true } }
build: { cargo: { profile: 1 } }
requires: [1]
requires: [{ pkg_config: a }]
requires: [{ name: a, version: true }]
requires: [{ name: a, optional: 1 }]
pipelines: { a: {} }
pipelines: { a: { run: b, timeout: 0 } }
pipelines: { a: { run: b, corpus: null } }
suites: { a: b }
suites: { a: {} }
suites: { a: { path: b, lit: c } }
suites: { a: { path: b, timeout: -1 } }
suites: { a: { lit: b, params: { c: [] } } }
golden: null
allow: [build]
allow: [golden]
known: [{ case: a, kind: float, reason: c }]
known: [{ case: "a::b", kind: harness, reason: c }]
known: [{ case: "a::b", kind: float, reason: " " }]
known: [{ case: "a::b", kind: float }]
mask: [{ pattern: a }]
mask: [{ pattern: a, with: true }]
env: { A: null }
timeout: 0
timeout: null
timeout: 5s
history: null
history: { keep: 0 }
history: { keep: 1.5 }
history: { record: null }
history: { folder: a }
container: true
container: 13
"#;

fn schema() -> Value {
    serde_json::from_str(&json_schema()).unwrap()
}

fn smallest_configuration() -> Map<String, Value> {
    serde_saphyr::from_str("{ version: 1, targets: [x86_64], tools: { a: b } }").unwrap()
}

#[test]
fn the_schema_accepts_good_configurations_and_refuses_bad_ones() {
    let mut schemas = boon::Schemas::new();
    let mut compiler = boon::Compiler::new();
    compiler.add_resource("/schema.json", schema()).unwrap();
    let index = compiler.compile("/schema.json", &mut schemas).unwrap();
    let is_valid = |keys| schemas.validate(&Value::Object(keys), index).is_ok();

    for (table, expected) in [(ACCEPTED, true), (REFUSED, false)] {
        for line in table.trim().lines() {
            let mut keys = smallest_configuration();
            keys.extend(serde_saphyr::from_str::<Map<String, Value>>(line).unwrap());
            assert_eq!(is_valid(keys), expected, "{line}");
        }
    }
    for required in ["version", "targets", "tools"] {
        let mut keys = smallest_configuration();
        keys.remove(required);
        assert!(!is_valid(keys), "without {required}");
    }
}

#[test]
fn the_schema_states_its_draft_descriptions_and_defaults() {
    let schema = schema();
    for (pointer, expected) in [
        ("/$schema", json!("http://json-schema.org/draft-07/schema#")),
        ("/title", json!("samebits.yaml")),
        ("/properties/mask/description", json!("Volatile text.")),
        ("/properties/timeout/default", json!(300)),
        (
            "/definitions/build/properties/timeout/default",
            json!(21600),
        ),
        ("/definitions/llvm/properties/timeout/default", json!(86400)),
        ("/definitions/history/properties/keep/default", json!(200)),
        (
            "/definitions/cargo/properties/profile/default",
            json!("release"),
        ),
    ] {
        assert_eq!(schema.pointer(pointer), Some(&expected), "{pointer}");
    }
    assert_eq!(json_schema().matches("\"default\":").count(), 5);
}

/// serde lists the keys or values that it takes when it meets an `unknown` one.
fn listed_by_serde<T: DeserializeOwned>(unknown: Value) -> BTreeSet<String> {
    let refusal = serde_json::from_value::<T>(unknown).err().unwrap();
    pattern!(r"`([\w-]+)`")
        .captures_iter(&refusal.to_string())
        .map(|found| found[1].to_owned())
        .collect()
}

fn keys<T: DeserializeOwned>() -> BTreeSet<String> {
    listed_by_serde::<T>(json!({ "?": 0 }))
}

fn enum_values(definition: &Value) -> BTreeSet<String> {
    serde_json::from_value(definition["enum"].clone()).unwrap()
}

#[test]
fn the_schema_has_exactly_the_parsers_keys_targets_and_kinds() {
    let top = schema();
    let definitions = &top["definitions"];
    for (definition, expected) in [
        (&top, keys::<document::File>()),
        (&definitions["target"], keys::<document::TargetEntry>()),
        (&definitions["elf"], keys::<document::ElfKind>()),
        (&definitions["llvm"], keys::<document::Llvm>()),
        (&definitions["build"], keys::<document::Build>()),
        (&definitions["cmake"], keys::<document::Cmake>()),
        (&definitions["cargo"], keys::<document::Cargo>()),
        (&definitions["requirement"], keys::<document::Requirement>()),
        (&definitions["pipeline"], keys::<document::Pipeline>()),
        (&definitions["suite"], keys::<document::Suite>()),
        (&definitions["known"], keys::<document::Known>()),
        (&definitions["history"], keys::<document::History>()),
        (&definitions["mask"], keys::<document::Mask>()),
    ] {
        let properties = definition["properties"].as_object().unwrap();
        assert_eq!(BTreeSet::from_iter(properties.keys().cloned()), expected);
    }

    let mut names = BTreeSet::new();
    for (name, entry) in shipped().unwrap() {
        names.insert(name);
        names.extend(entry.aliases);
    }
    assert_eq!(enum_values(&definitions["target-name"]), names);

    let mut kinds = listed_by_serde::<Kind>(json!("?"));
    kinds.retain(|name| {
        let kind: Kind = serde_json::from_value(json!(name)).unwrap();
        kind.can_be_accepted()
    });
    assert_eq!(enum_values(&definitions["kind"]), kinds);
}
