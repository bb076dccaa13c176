//! Holds the requests that the other tests made against GitHub's own description of its API.

use serde_json::Value;

use super::server::recordings;

#[test]
#[ignore = "needs GitHub's OpenAPI description in GITHUB_OPENAPI, and the other tests' recordings"]
fn requests_fit_githubs_description() {
    let read = |path: &std::path::Path| {
        serde_json::from_slice::<Value>(&std::fs::read(path).unwrap()).unwrap()
    };
    let description = read(std::env::var("GITHUB_OPENAPI").unwrap().as_ref());
    let resolve = |value: &Value| {
        value["$ref"]
            .as_str()
            .map_or(value, |to| description.pointer(&to[1..]).unwrap())
            .clone()
    };
    let mut bodies = 0;
    let requests = std::fs::read_dir(recordings())
        .unwrap()
        .flat_map(|file| read(&file.unwrap().path()).as_array().unwrap().clone());
    for request in requests {
        let fits = |template: &str| {
            let (wanted, got): (Vec<&str>, Vec<&str>) = (
                template.split('/').collect(),
                request["path"].as_str().unwrap().split('/').collect(),
            );
            wanted.len() == got.len()
                && wanted
                    .iter()
                    .zip(got)
                    .all(|(wanted, got)| wanted.starts_with('{') || *wanted == got)
        };
        let (_, methods) = description["paths"]
            .as_object()
            .unwrap()
            .iter()
            .find(|(template, _)| fits(template))
            .unwrap();
        let operation = &methods[request["method"].as_str().unwrap().to_lowercase()];
        let parameters: Vec<Value> = operation["parameters"]
            .as_array()
            .unwrap()
            .iter()
            .map(resolve)
            .collect();
        for (name, value) in request["query"].as_object().unwrap() {
            let parameter = parameters
                .iter()
                .find(|each| each["name"] == **name)
                .unwrap_or_else(|| panic!("no parameter {name}"));
            assert!(
                parameter["schema"]["enum"]
                    .as_array()
                    .is_none_or(|values| values.contains(value)),
                "{name}={value}"
            );
        }
        if request["method"] == "GET" {
            continue;
        }
        let schema = &operation["requestBody"]["content"]["application/json"]["schema"];
        // The schema lets unknown fields through, and GitHub would ignore them.
        assert!(
            request["body"]
                .as_object()
                .unwrap()
                .keys()
                .all(|field| schema["properties"].get(field).is_some())
        );
        let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
        compiler.set_default_draft(boon::Draft::V4);
        compiler
            .add_resource("urn:request", schema.clone())
            .unwrap();
        let index = compiler.compile("urn:request", &mut schemas).unwrap();
        schemas
            .validate(&request["body"], index)
            .unwrap_or_else(|error| panic!("{error:#}"));
        assert!(
            schemas
                .validate(&serde_json::json!({ "conclusion": "fine" }), index)
                .is_err(),
            "the schema admits anything"
        );
        bodies += 1;
    }
    assert!(
        bodies > 20,
        "only {bodies} requests were recorded; run the other tests first"
    );
    println!("{bodies} request bodies fit");
}
