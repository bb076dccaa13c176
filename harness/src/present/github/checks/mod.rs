//! Brings one check run on GitHub to the state that it should have, however often it is asked to.
//!
//! GitHub has no idempotency key, so what is there is read before anything is sent. A check run is
//! recognised by its `external_id`, which is the fingerprint of its contents.

mod annotate;
mod requests;

use std::cell::Cell;

use anyhow::{Context, Result};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Check;
use super::client::{Api, Method, Refusal};
use super::context::Destination;
use crate::base::text::count;
use annotate::add_missing_annotations;
use requests::{annotation_count, get_all_pages, without_token};

/// How many pages of check runs are read. GitHub keeps at most 1000 of one name in a check suite,
/// and a page has 100.
const MOST_PAGES: usize = 10;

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
    if let Some(check_run) = upload.find_published(api)? {
        if check_run["conclusion"] == check.conclusion() {
            return Ok(Outcome::AlreadyThere);
        }
        if !is_completed(&check_run) {
            match upload.annotate_and_complete(api, &check_run) {
                Ok(()) => return Ok(Outcome::Published),
                // It belongs to another app, so a new one is needed.
                Err(error) if Refusal::status_of(&error) == Some(403) => {}
                Err(error) => return Err(error),
            }
        }
    }
    let created = upload.create(api)?;
    if !check.annotations.is_empty() {
        upload.annotate_and_complete(api, &created.check_run)?;
    }
    if created.may_have_duplicates {
        upload.complete_duplicates(api)?;
    }
    Ok(Outcome::Published)
}

fn is_completed(check_run: &Value) -> bool {
    check_run["status"] == "completed"
}

/// One check on its way to one commit.
struct Upload<'a> {
    destination: &'a Destination,
    check: &'a Check,
    fingerprint: String,
}

struct Created {
    check_run: Value,
    /// A request to create it went unanswered, and may yet arrive.
    may_have_duplicates: bool,
}

impl Upload<'_> {
    fn route(&self, rest: &str) -> String {
        format!("/repos/{}/{rest}", self.destination.repository)
    }

    fn route_of(&self, check_run: &Value) -> Result<String> {
        let id = check_run["id"]
            .as_u64()
            .context("the check run has no id; check GITHUB_API_URL")?;
        Ok(self.route(&format!("check-runs/{id}")))
    }

    fn has_fingerprint(&self, check_run: &Value) -> bool {
        check_run["external_id"] == self.fingerprint.as_str()
    }

    /// The check run that has these contents. GitHub shows only the newest of a name, so an older
    /// one does not count.
    fn find_published(&self, api: &mut dyn Api) -> Result<Option<Value>> {
        let newest = self
            .check_runs_of_this_name(api)?
            .into_iter()
            .max_by_key(|check_run| check_run["id"].as_u64());
        Ok(newest.filter(|check_run| self.has_fingerprint(check_run)))
    }

    fn check_runs_of_this_name(&self, api: &mut dyn Api) -> Result<Vec<Value>> {
        let name = utf8_percent_encode(&self.check.name, NON_ALPHANUMERIC);
        let route = self.route(&format!(
            "commits/{}/check-runs?check_name={name}&filter=all&",
            self.destination.sha
        ));
        let mut check_runs = get_all_pages(api, &route, |page| &page["check_runs"], MOST_PAGES)?;
        check_runs.retain(|check_run| check_run["name"] == self.check.name.as_str());
        Ok(check_runs)
    }

    /// The title, and the summary with `remark` after it.
    fn output(&self, remark: &str) -> Value {
        json!({ "title": self.check.title, "summary": self.check.summary.clone() + remark })
    }

    /// A check with annotations starts in progress, which holds up a merge until they are all
    /// there.
    fn create(&self, api: &mut dyn Api) -> Result<Created> {
        let mut body = json!({
            "name": self.check.name,
            "head_sha": self.destination.sha,
            "external_id": self.fingerprint,
            "status": "in_progress",
            "output": self.output(""),
        });
        if self.check.annotations.is_empty() {
            body["status"] = json!("completed");
            body["conclusion"] = json!(self.check.conclusion());
        }
        let went_unanswered = Cell::new(false);
        let recheck = |api: &mut dyn Api| {
            went_unanswered.set(true);
            self.find_published(api)
        };
        let check_run = api.request(
            Method::Post,
            &self.route("check-runs"),
            &without_token(&body)?,
            Some(&recheck),
        )?;
        Ok(Created {
            check_run,
            may_have_duplicates: went_unanswered.get(),
        })
    }

    /// After an error the check is left in progress, so that publishing again completes it.
    fn annotate_and_complete(&self, api: &mut dyn Api, check_run: &Value) -> Result<()> {
        let route = self.route_of(check_run)?;
        let refused = add_missing_annotations(
            api,
            &route,
            &self.output(""),
            &self.check.annotations,
            annotation_count(check_run),
        )?;
        let remark = if refused == 0 {
            String::new()
        } else {
            format!("\nGitHub refused {}.\n", count(refused, "annotation"))
        };
        self.complete(api, &route, &remark)
    }

    fn complete(&self, api: &mut dyn Api, route: &str, remark: &str) -> Result<()> {
        let body = json!({
            "status": "completed",
            "conclusion": self.check.conclusion(),
            "output": self.output(remark),
        });
        api.request(Method::Patch, route, &without_token(&body)?, None)?;
        Ok(())
    }

    /// A request that arrived late has made a second check run. Left in progress, it would hold up
    /// a merge.
    fn complete_duplicates(&self, api: &mut dyn Api) -> Result<()> {
        for check_run in self.check_runs_of_this_name(api)? {
            if self.has_fingerprint(&check_run) && !is_completed(&check_run) {
                self.complete(api, &self.route_of(&check_run)?, "")?;
            }
        }
        Ok(())
    }
}
