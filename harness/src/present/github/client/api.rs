//! GitHub's REST API as the publisher sees it, and a stand-in for `--dry-run`.

use std::error::Error;
use std::fmt;

use anyhow::Result;
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Get,
    Post,
    Patch,
}

impl Method {
    fn name(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Post => "POST",
            Self::Patch => "PATCH",
        }
    }

    pub(super) fn is_write(self) -> bool {
        self != Self::Get
    }
}

/// A request that GitHub understood and will not carry out.
#[derive(Debug)]
pub struct Refusal {
    pub status: u16,
    pub message: String,
}

impl Refusal {
    /// The HTTP status, if `error` is a refusal.
    pub fn status_of(error: &anyhow::Error) -> Option<u16> {
        error.downcast_ref::<Self>().map(|refusal| refusal.status)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { status, message } = self;
        write!(formatter, "GitHub answered {status}: {message}")
    }
}

impl Error for Refusal {}

/// Finds out whether a write whose reply was lost took effect, and if so returns its result.
pub type Recheck<'a> = &'a dyn Fn(&mut dyn Api) -> Result<Option<Value>>;

pub trait Api {
    /// Sends the request, and retries it if need be. A write that must not happen twice needs
    /// `recheck`.
    fn request(
        &mut self,
        method: Method,
        route: &str,
        body: &Value,
        recheck: Option<Recheck<'_>>,
    ) -> Result<Value>;

    fn get(&mut self, route: &str) -> Result<Value> {
        self.request(Method::Get, route, &Value::Null, None)
    }
}

/// Collects the writes, and answers as a repository without checks would. Its one reply serves both
/// for a list of check runs and for a check run that was just created.
#[derive(Default)]
pub struct DryRun(pub Vec<Value>);

impl Api for DryRun {
    fn request(
        &mut self,
        method: Method,
        route: &str,
        body: &Value,
        _recheck: Option<Recheck<'_>>,
    ) -> Result<Value> {
        if method.is_write() {
            let request = json!({ "method": method.name(), "path": route, "body": body });
            self.0.push(request);
        }
        Ok(json!({ "id": 0, "check_runs": [] }))
    }
}
