//! Decides from GitHub's reply whether a request succeeded, was refused, or is worth another
//! attempt.

use std::time::Duration;

use serde_json::Value;

use super::api::Refusal;
use crate::base::secrets::redact;
use crate::base::text::shorten;

/// GitHub ends a request after this long. Until then, one that a gateway gave up on may still take
/// effect.
const LONGEST_REQUEST: Duration = Duration::from_secs(10);
const LONGEST_MESSAGE: usize = 400;
/// The first wait for a rate limit that names none. It doubles with each attempt.
const RATE_LIMIT_SECONDS: u64 = 60;

pub struct Reply {
    pub status: u16,
    /// In seconds.
    pub retry_after: Option<u64>,
    /// In seconds since 1970, if the primary rate limit is used up.
    pub resets_at: Option<u64>,
    pub body: String,
}

/// How one attempt at a request ended.
pub enum Attempt {
    Succeeded(Value),
    Refused(Refusal),
    Retry(Retry),
}

pub struct Retry {
    pub reason: String,
    pub wait: Duration,
    /// GitHub may have carried the request out all the same.
    pub may_have_arrived: bool,
}

/// The wait after a failure whose reply names none: 1, 2, 4, … seconds. Attempts count from 0.
pub fn backoff(attempt: u32) -> Duration {
    Duration::from_secs(1 << attempt)
}

impl Reply {
    /// `now` is in seconds since 1970.
    pub fn classify(&self, attempt: u32, now: u64) -> Attempt {
        if matches!(self.status, 200..300)
            && let Ok(value) = serde_json::from_str(&self.body)
        {
            return Attempt::Succeeded(value);
        }
        let refusal = self.refusal();
        if let Some(wait) = self.rate_limit_wait(attempt, now) {
            return Attempt::Retry(Retry {
                reason: refusal.to_string(),
                wait,
                may_have_arrived: false,
            });
        }
        // A garbled success, a timeout, or trouble on GitHub's side.
        if matches!(self.status, 200..300 | 408 | 500..) {
            return Attempt::Retry(Retry {
                reason: refusal.to_string(),
                wait: self.server_error_wait(attempt),
                may_have_arrived: true,
            });
        }
        Attempt::Refused(refusal)
    }

    fn refusal(&self) -> Refusal {
        let body: Value = serde_json::from_str(&self.body).unwrap_or_default();
        let reason = body["message"].as_str().unwrap_or("no reason was given");
        let message = match body.get("errors") {
            Some(errors) => format!("{reason} {errors}"),
            None => reason.to_owned(),
        };
        Refusal {
            status: self.status,
            message: shorten(&redact(&message), LONGEST_MESSAGE),
        }
    }

    /// How long GitHub asks us to wait, if this is one of its rate limits.
    fn rate_limit_wait(&self, attempt: u32, now: u64) -> Option<Duration> {
        if !matches!(self.status, 403 | 429) {
            return None;
        }
        let seconds = if let Some(seconds) = self.retry_after {
            seconds
        } else if let Some(reset) = self.resets_at {
            reset.saturating_sub(now).saturating_add(1)
        } else if self.status == 429 || pattern!(r"(?i)rate limit|abuse").is_match(&self.body) {
            RATE_LIMIT_SECONDS << attempt
        } else {
            return None;
        };
        Some(Duration::from_secs(seconds))
    }

    fn server_error_wait(&self, attempt: u32) -> Duration {
        let wait = match self.retry_after {
            Some(seconds) => Duration::from_secs(seconds),
            None => backoff(attempt),
        };
        let is_gateway_timeout = self.status == 504;
        if is_gateway_timeout {
            wait.max(LONGEST_REQUEST)
        } else {
            wait
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: u64 = 1000;

    #[test]
    fn each_reply_is_accepted_refused_or_retried_after_its_wait() {
        let secondary = "You have exceeded a secondary rate limit";
        let forbidden = "Resource not accessible by integration";
        for (status, retry_after, resets_at, body, attempt, expected) in [
            (201, None, None, "{}", 0, "succeeded"),
            (429, Some(7), Some(2000), "", 0, "wait 7"),
            (403, None, Some(1030), "", 0, "wait 31"),
            (403, None, None, secondary, 0, "wait 60"),
            (429, None, None, "", 1, "wait 120"),
            (403, None, None, forbidden, 0, "refused"),
            (422, None, Some(1030), "", 0, "refused"),
            (200, None, None, "<html>", 0, "wait 1 and recheck"),
            (408, None, None, "", 2, "wait 4 and recheck"),
            (503, Some(3), None, "", 0, "wait 3 and recheck"),
            (504, Some(3), None, "", 0, "wait 10 and recheck"),
        ] {
            let reply = Reply {
                status,
                retry_after,
                resets_at,
                body: body.to_owned(),
            };
            let decision = match reply.classify(attempt, NOW) {
                Attempt::Succeeded(_) => "succeeded".to_owned(),
                Attempt::Refused(_) => "refused".to_owned(),
                Attempt::Retry(retry) if retry.may_have_arrived => {
                    format!("wait {} and recheck", retry.wait.as_secs())
                }
                Attempt::Retry(retry) => format!("wait {}", retry.wait.as_secs()),
            };
            assert_eq!(decision, expected, "{status} {body}");
        }
    }
}
