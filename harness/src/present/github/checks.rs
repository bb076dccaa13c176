//! Brings one check run on GitHub to the state that it should have, however often it is asked to.
//! GitHub has no idempotency key and appends annotations, so what is there is read before it is sent again.

use std::cell::Cell;
use std::collections::HashSet;

use anyhow::{Context, Result};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::client::{Api, Method, Refusal};
use super::context::Destination;
use super::{Annotation, Check};
use crate::base::secrets::redact;
use crate::base::text::count;

const BATCH: usize = 50;
const PAGE: usize = 100;
/// GitHub keeps no more runs of one name in a suite.
const MOST_PAGES: usize = 10;
/// Enough to find two bad annotations by halving.
const MOST_REFUSALS: usize = 14;

pub enum Outcome {
    Published,
    AlreadyThere,
}

pub fn publish(api: &mut dyn Api, destination: &Destination, check: &Check) -> Result<Outcome> {
    let upload = Upload {
        destination,
        check,
        fingerprint: check.fingerprint(),
    };
    // Only the newest of a name is shown, so an older one that says the same does not count.
    match upload
        .newest(api)?
        .filter(|run| run["external_id"] == upload.fingerprint.as_str())
    {
        Some(run) if run["conclusion"] == check.conclusion() => return Ok(Outcome::AlreadyThere),
        Some(run) if run["status"] != "completed" => match upload.finish(api, &run) {
            // It is another app's.
            Err(error) if Refusal::status_of(&error) == Some(403) => {}
            other => return other.map(|()| Outcome::Published),
        },
        _ => {}
    }
    let (run, may_have_a_twin) = upload.create(api)?;
    if !check.annotations.is_empty() {
        upload.finish(api, &run)?;
    }
    // A request that arrived late has made a second run, which must not be left to hold a merge.
    for twin in if may_have_a_twin {
        upload.all_of_its_name(api)?
    } else {
        Vec::new()
    } {
        if twin["external_id"] == upload.fingerprint.as_str() && twin["status"] != "completed" {
            upload.complete(api, &upload.route_of(&twin)?, "")?;
        }
    }
    Ok(Outcome::Published)
}

struct Upload<'a> {
    destination: &'a Destination,
    check: &'a Check,
    fingerprint: String,
}

fn pages(
    api: &mut dyn Api,
    route: &str,
    items: impl Fn(&Value) -> &Value,
    most: usize,
) -> Result<Vec<Value>> {
    let mut all = Vec::new();
    for page in 1..=most {
        let reply = api.get(&format!("{route}per_page={PAGE}&page={page}"))?;
        let found = items(&reply)
            .as_array()
            .context("the answer is not a list; check GITHUB_API_URL")?;
        all.extend(found.iter().cloned());
        if found.len() < PAGE {
            break;
        }
    }
    Ok(all)
}

fn without_token(value: &Value) -> Result<Value> {
    Ok(serde_json::from_str(&redact(&value.to_string()))?)
}

impl Upload<'_> {
    fn route(&self, rest: &str) -> String {
        format!("/repos/{}/{rest}", self.destination.repository)
    }

    fn route_of(&self, run: &Value) -> Result<String> {
        Ok(self.route(&format!(
            "check-runs/{}",
            run["id"]
                .as_u64()
                .context("the check run has no id; check GITHUB_API_URL")?
        )))
    }

    fn newest(&self, api: &mut dyn Api) -> Result<Option<Value>> {
        Ok(self
            .all_of_its_name(api)?
            .into_iter()
            .max_by_key(|run| run["id"].as_u64()))
    }

    fn all_of_its_name(&self, api: &mut dyn Api) -> Result<Vec<Value>> {
        let name = utf8_percent_encode(&self.check.name, NON_ALPHANUMERIC);
        let route = self.route(&format!(
            "commits/{}/check-runs?check_name={name}&filter=all&",
            self.destination.sha
        ));
        let runs = pages(api, &route, |reply| &reply["check_runs"], MOST_PAGES)?;
        Ok(runs
            .into_iter()
            .filter(|run| run["name"] == self.check.name.as_str())
            .collect())
    }

    fn output(&self, remark: &str) -> Value {
        json!({ "title": self.check.title, "summary": self.check.summary.clone() + remark })
    }

    /// A check with annotations stays in progress, which holds a merge, until they are all there.
    /// Also says whether a request for it went unanswered.
    fn create(&self, api: &mut dyn Api) -> Result<(Value, bool)> {
        let mut body = json!({
            "name": self.check.name,
            "head_sha": self.destination.sha,
            "external_id": self.fingerprint,
            "status": "in_progress",
            "output": self.output(""),
        });
        if self.check.annotations.is_empty() {
            (body["status"], body["conclusion"]) =
                (json!("completed"), json!(self.check.conclusion()));
        }
        let was_unclear = Cell::new(false);
        let recheck = |api: &mut dyn Api| {
            was_unclear.set(true);
            Ok(self
                .newest(api)?
                .filter(|run| run["external_id"] == self.fingerprint.as_str()))
        };
        let run = api.request(
            Method::Post,
            &self.route("check-runs"),
            &without_token(&body)?,
            Some(&recheck),
        )?;
        Ok((run, was_unclear.get()))
    }

    /// After an error the check is left in progress, so that publishing again completes it.
    fn finish(&self, api: &mut dyn Api, run: &Value) -> Result<()> {
        let route = self.route_of(run)?;
        match self.annotate(
            api,
            &route,
            run["output"]["annotations_count"].as_u64().unwrap_or(0),
        )? {
            0 => self.complete(api, &route, ""),
            refused => self.complete(
                api,
                &route,
                &format!("\nGitHub refused {}.\n", count(refused, "annotation")),
            ),
        }
    }

    fn complete(&self, api: &mut dyn Api, route: &str, remark: &str) -> Result<()> {
        let body = json!({ "status": "completed", "conclusion": self.check.conclusion(), "output": self.output(remark) });
        api.request(Method::Patch, route, &without_token(&body)?, None)
            .map(drop)
    }

    /// Sends the annotations that are not among the `stored`, and returns how many GitHub refused.
    fn annotate(&self, api: &mut dyn Api, route: &str, mut stored: u64) -> Result<usize> {
        let identity = |each: &Value| {
            [
                &each["path"],
                &each["start_line"],
                &each["title"],
                &each["message"],
            ]
            .map(|field| field.to_string())
        };
        let there = pages(
            api,
            &format!("{route}/annotations?"),
            |reply| reply,
            (stored as usize).div_ceil(PAGE),
        )?;
        let there: HashSet<_> = there.iter().map(identity).collect();
        let as_sent = |annotation: &Annotation| without_token(&json!(annotation));
        let mut wanted = self
            .check
            .annotations
            .iter()
            .map(as_sent)
            .collect::<Result<Vec<_>>>()?;
        wanted.retain(|each| !there.contains(&identity(each)));

        let output = without_token(&self.output(""))?;
        let (mut batches, mut refusals, mut refused): (Vec<&[Value]>, _, _) =
            (wanted.chunks(BATCH).rev().collect(), 0, 0);
        while let Some(batch) = batches.pop() {
            let mut body = json!({ "output": output });
            body["output"]["annotations"] = json!(batch);
            let recheck = |api: &mut dyn Api| {
                Ok(Some(api.get(route)?)
                    .filter(|run| run["output"]["annotations_count"].as_u64() > Some(stored)))
            };
            match api.request(Method::Patch, route, &body, Some(&recheck)) {
                Ok(_) => stored += batch.len() as u64,
                // GitHub does not say which one it objects to.
                Err(error) if Refusal::status_of(&error) == Some(422) => {
                    refusals += 1;
                    let (first, second) = batch.split_at(batch.len() / 2);
                    if first.is_empty() || refusals > MOST_REFUSALS {
                        refused += batch.len();
                    } else {
                        batches.extend([second, first]);
                    }
                }
                Err(error) => return Err(error),
            }
        }
        Ok(refused)
    }
}
