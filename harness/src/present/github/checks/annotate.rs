//! Adds annotations to a check run. GitHub appends them, so none may be sent twice.

use std::collections::HashSet;

use anyhow::Result;
use serde_json::{Value, json};

use super::requests::{PAGE_SIZE, annotation_count, get_all_pages, without_token};
use crate::present::github::Annotation;
use crate::present::github::client::{Api, Method, Refusal};

/// GitHub's limit for one request.
const BATCH_SIZE: usize = 50;
/// After this many refused requests, a refused batch is no longer halved. Finding one bad
/// annotation in a full batch takes seven, so this is enough for two.
const MOST_REFUSALS: usize = 14;
/// The HTTP status with which GitHub refuses a batch that has a bad annotation.
const UNPROCESSABLE: u16 = 422;

/// Sends those of `annotations` that the check run at `route` lacks, and returns how many GitHub
/// refused.
///
/// `stored` is how many annotations the check run has already. `output` is its title and summary,
/// which each request has to repeat.
pub fn add_missing_annotations(
    api: &mut dyn Api,
    route: &str,
    output: &Value,
    annotations: &[Annotation],
    mut stored: u64,
) -> Result<usize> {
    let missing = find_missing(api, route, annotations, stored)?;
    let output = without_token(output)?;
    // A stack, with the next batch on top.
    let mut batches: Vec<&[Value]> = missing.chunks(BATCH_SIZE).rev().collect();
    let mut refused_requests = 0;
    let mut refused_annotations = 0;
    while let Some(batch) = batches.pop() {
        match send_batch(api, route, &output, batch, stored) {
            Ok(()) => stored += batch.len() as u64,
            // GitHub does not say which annotation it objects to, so each half is tried alone.
            Err(error) if Refusal::status_of(&error) == Some(UNPROCESSABLE) => {
                refused_requests += 1;
                if batch.len() == 1 || refused_requests > MOST_REFUSALS {
                    refused_annotations += batch.len();
                } else {
                    let (first, second) = batch.split_at(batch.len() / 2);
                    batches.extend([second, first]);
                }
            }
            Err(error) => return Err(error),
        }
    }
    Ok(refused_annotations)
}

/// The annotations that GitHub does not have yet, as they are to be sent.
fn find_missing(
    api: &mut dyn Api,
    route: &str,
    annotations: &[Annotation],
    stored: u64,
) -> Result<Vec<Value>> {
    let pages = (stored as usize).div_ceil(PAGE_SIZE);
    let present = get_all_pages(api, &format!("{route}/annotations?"), |page| page, pages)?;
    let present: HashSet<_> = present.iter().map(identity).collect();
    let mut missing = Vec::new();
    for annotation in annotations {
        let annotation = without_token(&json!(annotation))?;
        if !present.contains(&identity(&annotation)) {
            missing.push(annotation);
        }
    }
    Ok(missing)
}

/// The fields by which an annotation is recognised when GitHub returns it.
fn identity(annotation: &Value) -> [String; 4] {
    ["path", "start_line", "title", "message"].map(|field| annotation[field].to_string())
}

fn send_batch(
    api: &mut dyn Api,
    route: &str,
    output: &Value,
    batch: &[Value],
    stored: u64,
) -> Result<()> {
    let mut body = json!({ "output": output });
    body["output"]["annotations"] = json!(batch);
    // If the reply is lost, a count that has grown shows that the batch arrived.
    let recheck = |api: &mut dyn Api| {
        let check_run = api.get(route)?;
        if annotation_count(&check_run) > stored {
            Ok(Some(check_run))
        } else {
            Ok(None)
        }
    };
    api.request(Method::Patch, route, &body, Some(&recheck))?;
    Ok(())
}
