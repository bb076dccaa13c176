//! Sends requests to GitHub, paced and retried within bounds.
//!
//! octocrab's own retries are left out: they would send a POST again at once, whether or not the
//! first had arrived.

mod api;
mod reply;

use std::error::Error;
use std::net::IpAddr;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::Timestamp;
use octocrab::Octocrab;
use serde_json::Value;
use tokio::runtime::{self, Runtime};
use tokio::time::timeout;

use crate::present::progress::announce;
pub use api::{Api, DryRun, Method, Recheck, Refusal};
use reply::{Attempt, Reply, Retry, backoff};

const MOST_ATTEMPTS: u32 = 6;
/// GitHub asks for this pause, to stay under its secondary rate limits.
const BETWEEN_WRITES: Duration = Duration::from_secs(1);

pub struct Client {
    octocrab: Octocrab,
    runtime: Runtime,
    request_timeout: Duration,
    /// How much longer the client may wait between attempts, over all requests.
    wait_budget: Duration,
    last_write: Option<Instant>,
    /// Whether any write has succeeded. A 403 before that is taken for a read-only token.
    pub has_written: bool,
}

impl Client {
    pub fn new(
        url: &str,
        token: &str,
        request_timeout: Duration,
        wait_budget: Duration,
    ) -> Result<Self> {
        check_url(url)?;
        // octocrab panics on a token that is not a valid header value.
        ensure!(
            token.bytes().all(|byte| byte.is_ascii_graphic()),
            "the token has spaces or characters that no token has; check GITHUB_TOKEN"
        );
        let runtime = runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let build = async {
            Octocrab::builder()
                .base_uri(url.trim_end_matches('/'))?
                .personal_token(token)
                .build()
        };
        let octocrab = runtime
            .block_on(build)
            .map_err(|error| anyhow!(root_cause(&error)))
            .context(
                "cannot set up the connection; install ca-certificates, or set SSL_CERT_FILE",
            )?;
        Ok(Self {
            octocrab,
            runtime,
            request_timeout,
            wait_budget,
            last_write: None,
            has_written: false,
        })
    }

    fn attempt(&mut self, method: Method, route: &str, body: &Value, attempt: u32) -> Attempt {
        let now = Timestamp::now().as_second().unsigned_abs();
        if method.is_write()
            && let Some(last_write) = self.last_write
        {
            sleep(BETWEEN_WRITES.saturating_sub(last_write.elapsed()));
        }
        let result = self.runtime.block_on(async {
            timeout(self.request_timeout, self.send(method, route, body)).await
        });
        if method.is_write() {
            self.last_write = Some(Instant::now());
        }
        let reason = match result {
            Ok(Ok(reply)) => return reply.classify(attempt, now),
            Ok(Err(error)) => root_cause(&error),
            Err(_elapsed) => format!("no answer in {} s", self.request_timeout.as_secs()),
        };
        Attempt::Retry(Retry {
            reason,
            wait: backoff(attempt),
            may_have_arrived: true,
        })
    }

    async fn send(&self, method: Method, route: &str, body: &Value) -> octocrab::Result<Reply> {
        let response = match method {
            Method::Get => self.octocrab._get(route).await?,
            Method::Post => self.octocrab._post(route, Some(body)).await?,
            Method::Patch => self.octocrab._patch(route, Some(body)).await?,
        };
        let number_in_header = |name: &str| -> Option<u64> {
            let text = response.headers().get(name)?.to_str().ok()?;
            text.trim().parse().ok()
        };
        let resets_at = match number_in_header("x-ratelimit-remaining") {
            Some(0) => number_in_header("x-ratelimit-reset"),
            _ => None,
        };
        Ok(Reply {
            status: response.status().as_u16(),
            retry_after: number_in_header("retry-after"),
            resets_at,
            body: self.octocrab.body_to_string(response).await?,
        })
    }

    fn wait_before(&mut self, retry: &Retry) -> Result<()> {
        let Retry { reason, wait, .. } = retry;
        let seconds = wait.as_secs();
        let Some(budget_left) = self.wait_budget.checked_sub(*wait) else {
            bail!("{reason}; a further wait of {seconds} s would pass --max-wait");
        };
        self.wait_budget = budget_left;
        announce("Waiting", &format!("{seconds} s: {reason}"));
        sleep(*wait);
        Ok(())
    }
}

impl Api for Client {
    fn request(
        &mut self,
        method: Method,
        route: &str,
        body: &Value,
        recheck: Option<Recheck<'_>>,
    ) -> Result<Value> {
        let mut may_have_arrived = false;
        let mut attempts = 0;
        loop {
            let retry = match self.attempt(method, route, body, attempts) {
                Attempt::Succeeded(value) => {
                    self.has_written |= method.is_write();
                    return Ok(value);
                }
                Attempt::Refused(refusal) => return Err(refusal.into()),
                Attempt::Retry(retry) => retry,
            };
            attempts += 1;
            ensure!(
                attempts < MOST_ATTEMPTS,
                "{}, after {MOST_ATTEMPTS} attempts",
                retry.reason
            );
            self.wait_before(&retry)?;
            may_have_arrived |= retry.may_have_arrived;
            if may_have_arrived
                && let Some(recheck) = recheck
                && let Some(result) = recheck(self)?
            {
                return Ok(result);
            }
        }
    }
}

/// The token may only go over https, or to this machine.
fn check_url(url: &str) -> Result<()> {
    // SCHEME://HOST[:PORT][/PATH], where HOST is a name, an IPv4 address, or IPv6 in brackets.
    let parts = pattern!(r"^(https?)://(\[[0-9a-fA-F:]+\]|[\w.-]+)(:\d+)?(/[\w./-]*)?$")
        .captures(url)
        .context("GITHUB_API_URL is not an address; write it like https://HOST/api/v3")?;
    let scheme = &parts[1];
    let host = &parts[2];
    ensure!(
        scheme == "https" || is_loopback(host),
        "GITHUB_API_URL is {url}, and the token would cross the network unencrypted; use https"
    );
    Ok(())
}

fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.is_loopback())
}

/// The first line of the innermost cause. octocrab's own text for an error holds a backtrace.
fn root_cause(error: &octocrab::Error) -> String {
    let mut cause: &dyn Error = error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string().lines().next().unwrap_or("").to_owned()
}
