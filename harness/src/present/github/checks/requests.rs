//! Helpers for the requests to GitHub about a check run and about its annotations.

use anyhow::{Context, Result};
use serde_json::Value;

use crate::base::secrets::redact;
use crate::present::github::client::Api;

pub const PAGE_SIZE: usize = 100;

/// The items of a paged list. `route` ends in `?` or `&`, and `items_of` finds the list in one
/// page.
pub fn get_all_pages(
    api: &mut dyn Api,
    route: &str,
    items_of: impl Fn(&Value) -> &Value,
    most_pages: usize,
) -> Result<Vec<Value>> {
    let mut all = Vec::new();
    for number in 1..=most_pages {
        let page = api.get(&format!("{route}per_page={PAGE_SIZE}&page={number}"))?;
        let items = items_of(&page)
            .as_array()
            .context("the answer is not a list; check GITHUB_API_URL")?;
        all.extend_from_slice(items);
        if items.len() < PAGE_SIZE {
            break;
        }
    }
    Ok(all)
}

/// `value` with the GitHub token blanked out. Everything that is sent goes through this, as a tool
/// under test may have printed the token.
pub fn without_token(value: &Value) -> Result<Value> {
    Ok(serde_json::from_str(&redact(&value.to_string()))?)
}

pub fn annotation_count(check_run: &Value) -> u64 {
    check_run["output"]["annotations_count"]
        .as_u64()
        .unwrap_or(0)
}
