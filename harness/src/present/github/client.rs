//! Requests to GitHub, paced and retried within bounds. octocrab's own retries are left out: they
//! would send a POST again at once, whether or not the first had arrived.

use std::fmt;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use octocrab::Octocrab;
use serde_json::Value;

use crate::base::secrets::redact;
use crate::base::text::shorten;
use crate::present::progress::announce;

const MOST_ATTEMPTS: u32 = 6;
/// GitHub ends a request after this long. Until then, one that a gateway gave up on may still take effect.
const LONGEST_REQUEST: Duration = Duration::from_secs(10);
const BETWEEN_WRITES: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Get,
    Post,
    Patch,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Post => "POST",
            Self::Patch => "PATCH",
        }
    }
}

/// A request that GitHub understood and will not carry out.
#[derive(Debug)]
pub struct Refusal {
    pub status: u16,
    pub message: String,
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "GitHub answered {}: {}",
            self.status, self.message
        )
    }
}

impl std::error::Error for Refusal {}

impl Refusal {
    pub fn status_of(error: &anyhow::Error) -> Option<u16> {
        error.downcast_ref::<Self>().map(|refusal| refusal.status)
    }
}

/// Asks whether a write whose reply was lost took effect, and if so gives its result.
pub type Recheck<'a> = &'a dyn Fn(&mut dyn Api) -> Result<Option<Value>>;

pub trait Api {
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

/// Notes the writes, and answers as a repository without checks would.
#[derive(Default)]
pub struct DryRun(pub Vec<Value>);

impl Api for DryRun {
    fn request(
        &mut self,
        method: Method,
        route: &str,
        body: &Value,
        _: Option<Recheck<'_>>,
    ) -> Result<Value> {
        self.0.extend(
            (method != Method::Get).then(
                || serde_json::json!({ "method": method.name(), "path": route, "body": body }),
            ),
        );
        Ok(serde_json::json!({ "id": 0, "check_runs": [] }))
    }
}

struct Reply {
    status: u16,
    retry_after: Option<u64>,
    /// In seconds since 1970, if the primary limit is used up.
    resets_at: Option<u64>,
    body: String,
}

pub struct Client {
    octocrab: Octocrab,
    runtime: tokio::runtime::Runtime,
    timeout: Duration,
    /// How much longer it may wait for trouble to pass, over all requests.
    patience: Duration,
    last_write: Option<Instant>,
    pub has_written: bool,
}

impl Client {
    pub fn new(url: &str, token: &str, timeout: Duration, patience: Duration) -> Result<Self> {
        let parts =
            pattern!(r"^(https?)://(\[[0-9a-fA-F:]+\]|[\w.-]+)(:\d+)?(/[\w./-]*)?$").captures(url);
        let parts =
            parts.context("GITHUB_API_URL is not an address; write it like https://HOST/api/v3")?;
        let is_loopback = &parts[2] == "localhost"
            || parts[2]
                .trim_matches(['[', ']'])
                .parse()
                .is_ok_and(|address: IpAddr| address.is_loopback());
        ensure!(
            &parts[1] == "https" || is_loopback,
            "GITHUB_API_URL is {url}, and the token would cross the network unencrypted; use https"
        );
        // octocrab panics on a token that is no header value.
        ensure!(
            token.bytes().all(|byte| byte.is_ascii_graphic()),
            "the token has spaces or characters that no token has; check GITHUB_TOKEN"
        );
        let runtime = tokio::runtime::Builder::new_current_thread()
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
            .map_err(|error| anyhow::anyhow!(describe(&error)));
        let octocrab = octocrab.context(
            "cannot set up the connection; install ca-certificates, or set SSL_CERT_FILE",
        )?;
        Ok(Self {
            octocrab,
            runtime,
            timeout,
            patience,
            last_write: None,
            has_written: false,
        })
    }

    /// An error is a time-out or a broken connection, after which a write may or may not have happened.
    fn send(&mut self, method: Method, route: &str, body: &Value) -> Result<Reply, String> {
        if let Some(last) = self.last_write.filter(|_| method != Method::Get) {
            std::thread::sleep(BETWEEN_WRITES.saturating_sub(last.elapsed()));
        }
        let exchange = async {
            let response = match method {
                Method::Get => self.octocrab._get(route).await?,
                Method::Post => self.octocrab._post(route, Some(body)).await?,
                Method::Patch => self.octocrab._patch(route, Some(body)).await?,
            };
            let number = |name: &str| {
                response
                    .headers()
                    .get(name)?
                    .to_str()
                    .ok()?
                    .trim()
                    .parse::<u64>()
                    .ok()
            };
            let (status, retry_after) = (response.status().as_u16(), number("retry-after"));
            let resets_at =
                number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0));
            Ok(Reply {
                status,
                retry_after,
                resets_at,
                body: self.octocrab.body_to_string(response).await?,
            })
        };
        let reply = self
            .runtime
            .block_on(async { tokio::time::timeout(self.timeout, exchange).await });
        self.last_write = if method == Method::Get {
            self.last_write
        } else {
            Some(Instant::now())
        };
        reply
            .map_err(|_| format!("no answer in {} s", self.timeout.as_secs()))?
            .map_err(|error: octocrab::Error| describe(&error))
    }
}

/// The innermost cause: octocrab's own text for an error holds a backtrace.
fn describe(error: &octocrab::Error) -> String {
    let innermost = std::iter::successors(Some(error as &dyn std::error::Error), |error| {
        error.source()
    })
    .last();
    innermost.map_or(String::new(), |error| {
        error.to_string().lines().next().unwrap_or("").to_owned()
    })
}

impl Reply {
    fn refusal(&self) -> Refusal {
        let body: Value = serde_json::from_str(&self.body).unwrap_or_default();
        let details = body
            .get("errors")
            .map_or(String::new(), |errors| format!(" {errors}"));
        let message = redact(&format!(
            "{}{details}",
            body["message"].as_str().unwrap_or("no reason was given")
        ));
        Refusal {
            status: self.status,
            message: shorten(&message, 400),
        }
    }

    /// How long GitHub asks us to wait, if this is one of its rate limits.
    fn rate_limit(&self, attempt: u32, now: u64) -> Option<Duration> {
        let says_so = self.status == 429 || pattern!(r"(?i)rate limit|abuse").is_match(&self.body);
        let seconds = self
            .retry_after
            .or(self
                .resets_at
                .map(|reset| reset.saturating_sub(now).saturating_add(1)))
            .or(says_so.then_some(60 << attempt));
        seconds
            .filter(|_| matches!(self.status, 403 | 429))
            .map(Duration::from_secs)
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
        for attempt in 0.. {
            let backoff = Duration::from_secs(1 << attempt);
            let now = jiff::Timestamp::now().as_second().unsigned_abs();
            let (trouble, wait) = match self.send(method, route, body) {
                Ok(reply) => match (
                    reply.status,
                    reply.rate_limit(attempt, now),
                    serde_json::from_str(&reply.body),
                ) {
                    (200..300, _, Ok(value)) => {
                        self.has_written |= method != Method::Get;
                        return Ok(value);
                    }
                    (_, Some(wait), _) => (reply.refusal().to_string(), wait),
                    (200..300 | 408 | 500.., ..) => {
                        may_have_arrived = true;
                        let least = if reply.status == 504 {
                            LONGEST_REQUEST
                        } else {
                            Duration::ZERO
                        };
                        (
                            reply.refusal().to_string(),
                            reply
                                .retry_after
                                .map_or(backoff, Duration::from_secs)
                                .max(least),
                        )
                    }
                    _ => return Err(reply.refusal().into()),
                },
                Err(trouble) => {
                    may_have_arrived = true;
                    (trouble, backoff)
                }
            };
            ensure!(
                attempt + 1 < MOST_ATTEMPTS,
                "{trouble}, after {MOST_ATTEMPTS} attempts"
            );
            let too_long = || {
                format!(
                    "{trouble}; a further wait of {} s would pass --max-wait",
                    wait.as_secs()
                )
            };
            self.patience = self.patience.checked_sub(wait).with_context(too_long)?;
            announce("Waiting", &format!("{} s: {trouble}", wait.as_secs()));
            std::thread::sleep(wait);
            if let Some(recheck) = recheck.filter(|_| may_have_arrived)
                && let Some(result) = recheck(self)?
            {
                return Ok(result);
            }
        }
        unreachable!("the attempts are counted")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sign_of_a_rate_limit_has_its_wait_and_a_plain_refusal_has_none() {
        let wait = |status, retry_after, resets_at, body: &str, attempt| {
            Reply {
                status,
                retry_after,
                resets_at,
                body: body.into(),
            }
            .rate_limit(attempt, 1000)
            .map(|wait| wait.as_secs())
        };
        assert_eq!(wait(429, Some(7), Some(2000), "", 0), Some(7));
        assert_eq!(wait(403, None, Some(1030), "", 0), Some(31));
        assert_eq!(
            wait(
                403,
                None,
                None,
                "You have exceeded a secondary rate limit",
                0
            ),
            Some(60)
        );
        assert_eq!(wait(429, None, None, "", 1), Some(120));
        assert_eq!(
            wait(403, None, None, "Resource not accessible by integration", 0),
            None
        );
        assert_eq!(wait(422, None, Some(1030), "", 0), None);
    }
}
