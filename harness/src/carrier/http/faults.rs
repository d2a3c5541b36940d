//! What a failed call means: whether to try again, and what the user should check.

use super::items;
use crate::carrier::{CallError, DependsOnReply, Fault};
use crate::role::{Finish, Reply};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::HeaderMap;
use serde_json::Value;
use std::time::Duration;

/// A server that asks for a longer wait is out of quota in all but name.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const MESSAGE_CHARS: usize = 400;

// Each is sought in the error's codes and message, in lower case.
const FILTERED: [&str; 6] = [
    "content_filter",
    "content_policy_violation",
    "responsibleaipolicyviolation",
    "misalignment_policy_violation",
    "bio_policy",
    "cyber_policy",
];
/// How LiteLLM, Anthropic and OpenRouter word it, with no code.
const FILTERED_IN_WORDS: [&str; 3] =
    ["contentpolicyviolationerror", "content filtering policy", "requires moderation"];
/// OpenAI's `invalid_prompt` is also the code of a malformed request, so its message tells which.
const FLAGGED: [&str; 4] = ["flagged", "usage polic", "safety reasons", "violat"];
/// How OpenAI, Ollama, llama.cpp and Groq say that they could not parse what the model wrote.
const UNPARSED: [&str; 10] = [
    "model produced invalid content",
    "parsing tool call",
    "parse tool call",
    "tool call parsing",
    "xml syntax error",
    "failed to parse input at pos",
    "does not match the expected",
    "tool_use_failed",
    "json_validate_failed",
    "output_parse_failed",
];
const SPENT: [&str; 9] = [
    "budget limit",
    "key limit exceeded",
    "insufficient_quota",
    "credit_balance",
    "credit balance",
    "billing_not_active",
    "spend_limit",
    "api usage limits",
    "budget_exceeded",
];
const BAD_KEY: [&str; 4] =
    ["api_key_invalid", "invalid_api_key", "authentication_error", "api key not valid"];
const BAD_MODEL: [&str; 5] = [
    "model identifier is invalid",
    "model_not_found",
    "deploymentnotfound",
    "not a valid model",
    "invalid model",
];
const BAD_PARAMETER: [&str; 3] =
    ["unsupported_parameter", "unsupported_value", "unknown_parameter"];

/// A response that holds no reply.
pub enum FailedResponse {
    /// A body that reports an error, most often under `error`.
    Error(Value),
    /// A success that lacks what this names, such as "choices".
    Lacks(&'static str),
    NotJson(String),
    /// Generation began, and then failed as this says.
    Broken(Value),
    /// A reply that gives no reason for its end.
    Unended(Box<Reply>),
}

/// What messages say about the carrier.
pub struct FaultContext {
    pub host: String,
    pub model: String,
    pub key_env: Option<String>,
    /// Whether a cloud's own credentials are sent.
    pub is_signed: bool,
    pub timeout: Duration,
}

impl FaultContext {
    /// A call that got no whole response.
    pub fn transport(&self, error: reqwest::Error) -> CallError {
        let host = &self.host;
        let error = error.without_url();
        let cause = root_cause(&error);
        if cause.contains("certificate") {
            CallError::new(Fault::Fatal, format!("cannot trust {host}: {cause}"))
                .remedy("add its CA to the system's trust store, or set SSL_CERT_FILE")
        } else if error.is_connect() {
            CallError::new(Fault::Transient, format!("cannot connect to {host}: {cause}"))
                .remedy("check that the server is running, and the carrier's `base_url`")
        } else if error.is_timeout() {
            let seconds = self.timeout.as_secs_f64();
            CallError::lost(format!("{host} timed out after {seconds} s"))
                .remedy("raise the carrier's `timeout`, or lower its `concurrency`")
        } else {
            let error = CallError::lost(format!("lost the connection to {host}: {cause}"));
            CallError { depends: DependsOnReply::IfLate, ..error }
                .remedy("check the server's log, and that `base_url` has the right scheme")
        }
    }

    /// An error, unless the failure is a filter's refusal of the prompt, which is an answer.
    pub fn judge(
        &self,
        status: u16,
        headers: &HeaderMap,
        failure: FailedResponse,
    ) -> Result<Reply, CallError> {
        let report = ErrorBody::new(status, failure);
        if report.is_filtered() {
            return Ok(Reply { finish: Finish::Refused, ..Reply::default() });
        }
        let asks_to_wait = retry_after(headers).or(report.retry_delay);
        let (kind, remedy) = self.diagnose(&report, asks_to_wait.is_some());
        let kind = match (header(headers, "x-should-retry"), kind) {
            (Some("true"), Fault::Rejected) => Fault::Transient,
            (Some("false"), Fault::Transient) => Fault::Rejected,
            (Some("false"), Fault::RateLimited) => Fault::Fatal,
            _ => kind,
        };
        let (host, said) = (&self.host, &report.message);
        let colon = if said.is_empty() { "" } else { ": " };
        let wait = asks_to_wait.filter(|_| matches!(kind, Fault::Transient | Fault::RateLimited));
        if let Some(seconds) = wait.filter(|wait| *wait > LONGEST_WAIT).map(|wait| wait.as_secs()) {
            let message = format!("{host} answered {status} and asks to wait {seconds} s");
            return Err(CallError::new(Fault::Fatal, format!("{message}{colon}{said}")).remedy(
                "check the account's quota and rate limits, or run again after that time",
            ));
        }
        let message = format!("{host} answered {status}{colon}{said}");
        let depends = if kind == Fault::Transient { report.depends() } else { DependsOnReply::No };
        Err(CallError { kind, message, remedy: Some(remedy), retry_after: wait, depends })
    }

    fn diagnose(&self, report: &ErrorBody, asks_to_wait: bool) -> (Fault, String) {
        let says = |signs: &[&str]| report.says(signs);
        let (kind, remedy) = match report.status {
            // Such a message quotes the model, whose words must not pass for any sign below.
            _ if says(&UNPARSED) => (
                Fault::Transient,
                "the server cannot parse what the model wrote: mend the prompt or the tools",
            ),
            // OpenRouter sets credit aside for the calls in flight.
            402 if asks_to_wait || says(&["in_flight_budget"]) => {
                (Fault::RateLimited, "lower the carrier's `concurrency`, or add credit")
            }
            status if status == 402 || says(&SPENT) || report.codes.contains("perday") => {
                (Fault::Fatal, "the quota or credit is spent: check the account's plan and billing")
            }
            status if matches!(status, 401 | 403) || says(&BAD_KEY) => {
                let remedy = match &self.key_env {
                    Some(name) => {
                        format!("check the key in {name}, and that it may use this model")
                    }
                    None if self.is_signed => {
                        "check that the cloud's credentials are current, and may use this model in this region".into()
                    }
                    None => "set the carrier's `api_key_env` to the variable that holds this \
                             host's key, or check the header that carries it"
                        .into(),
                };
                return (Fault::Fatal, remedy);
            }
            status if matches!(status, 404 | 405 | 410 | 501) || says(&BAD_MODEL) => {
                let model = &self.model;
                let remedy = format!(
                    "check that the server has the model `{model}`, and the carrier's `base_url`, \
                     which usually ends in /v1"
                );
                return (Fault::Fatal, remedy);
            }
            300..400 => {
                (Fault::Fatal, "this redirect is not followed: set `base_url` to its target")
            }
            407 => (Fault::Fatal, "check the proxy's credentials"),
            429 => (Fault::RateLimited, "lower the carrier's `concurrency`"),
            200..300 if says(&["rate_limit"]) => {
                (Fault::RateLimited, "lower the carrier's `concurrency`")
            }
            200..300 if says(&["invalid_prompt"]) => (Fault::Rejected, "check the task's text"),
            200..300 => (Fault::Transient, "check the carrier's `base_url`, and the server's log"),
            408 | 409 | 424 | 425 | 500.. => {
                (Fault::Transient, "check the server's log or status page, and run again")
            }
            _ if says(&BAD_PARAMETER) => {
                (Fault::Fatal, "this model refuses a parameter: remove it from the carrier")
            }
            _ => (Fault::Rejected, "check the carrier's parameters, and the length of the prompt"),
        };
        (kind, remedy.into())
    }
}

/// An error body, in no provider's own shape.
struct ErrorBody {
    /// For an error inside a success, the inner status.
    status: u16,
    message: String,
    /// Every type and code, in lower case.
    codes: String,
    retry_delay: Option<Duration>,
    /// Whether the model had begun to write.
    has_begun: bool,
}

impl ErrorBody {
    fn says(&self, signs: &[&str]) -> bool {
        let all = format!("{} {}", self.codes, self.message.to_lowercase());
        signs.iter().any(|sign| all.contains(sign))
    }

    fn is_filtered(&self) -> bool {
        let has = |code: &str| self.codes.contains(code);
        matches!(self.status, 200 | 400 | 403)
            && (FILTERED.into_iter().any(has)
                || self.says(&FILTERED_IN_WORDS)
                || has("invalid_prompt") && self.says(&FLAGGED)
                || self.status == 403 && self.says(&["moderation", "flagged"]))
    }

    fn depends(&self) -> DependsOnReply {
        match self.status {
            _ if self.has_begun || self.says(&UNPARSED) => DependsOnReply::Maybe,
            // A gateway's own timeout.
            408 | 504 | 524 => DependsOnReply::Maybe,
            409 | 425 | 503 | 529 => DependsOnReply::No,
            _ if self.says(&["overloaded"]) => DependsOnReply::No,
            _ => DependsOnReply::IfLate,
        }
    }

    fn new(status: u16, failure: FailedResponse) -> Self {
        let success = (200..300).contains(&status);
        let has_begun = match &failure {
            FailedResponse::Broken(_) | FailedResponse::Unended(_) => true,
            FailedResponse::NotJson(text) => success && text.trim_start().starts_with('{'),
            FailedResponse::Error(body) => items(&body["output"]).next().is_some(),
            FailedResponse::Lacks(_) => false,
        };
        let plain = |message| ErrorBody {
            status,
            message,
            codes: String::new(),
            retry_delay: None,
            has_begun,
        };
        let body = match failure {
            FailedResponse::Lacks(what) => return plain(format!("the body has no {what}")),
            FailedResponse::NotJson(text) if success => return plain(format!("not JSON: {text}")),
            FailedResponse::NotJson(text) => return plain(text),
            FailedResponse::Unended(_) => return plain("the reply was cut off".into()),
            FailedResponse::Error(body) | FailedResponse::Broken(body) => body,
        };
        // Gemini's compatibility layer wraps its error in an array.
        let body = body.get(0).unwrap_or(&body);
        let error = if holds_error(body) { &body["error"] } else { body };
        let message =
            [error, &error["message"], &error["detail"]].into_iter().find_map(Value::as_str);
        let details = || error["details"].as_array().into_iter().flatten();
        let violations = details().filter_map(|detail| detail["violations"].as_array()).flatten();
        let codes = [
            "/code",
            "/type",
            "/innererror/code",
            "/details/error_code",
            "/metadata/error_type",
            "/metadata/reason",
            "/metadata/limit_source",
        ]
        .into_iter()
        .filter_map(|path| error.pointer(path))
        .chain(details().map(|detail| &detail["reason"]))
        .chain(violations.map(|violation| &violation["quotaId"]))
        .filter_map(Value::as_str)
        .chain(error.pointer("/metadata/flagged_input").map(|_| "moderation"));
        let inner_status = match &error["code"] {
            Value::String(code) => code.parse().ok(),
            code => code.as_u64().and_then(|code| u16::try_from(code).ok()),
        };
        ErrorBody {
            status: inner_status.filter(|it| success && (400..600).contains(it)).unwrap_or(status),
            message: message.map_or_else(|| error.to_string(), str::to_owned),
            codes: codes.collect::<Vec<_>>().join(" ").to_lowercase(),
            retry_delay: details()
                .find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?)),
            has_begun,
        }
    }
}

pub fn holds_error(body: &Value) -> bool {
    match &body["error"] {
        Value::Object(members) => !members.is_empty(),
        Value::String(message) => !message.is_empty(),
        _ => false,
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let millis = header(headers, "retry-after-ms").and_then(seconds).map(|wait| wait / 1000);
    millis.or_else(|| {
        let value = header(headers, "retry-after")?;
        seconds(value).or_else(|| {
            let date = DateTimeParser::new().parse_timestamp(value).ok()?;
            Some(date.duration_since(Timestamp::now()).try_into().unwrap_or_default())
        })
    })
}

fn seconds(text: &str) -> Option<Duration> {
    let seconds = text.parse().ok().filter(|seconds: &f64| *seconds >= 0.0)?;
    Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

fn header<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name)?.to_str().ok().map(str::trim)
}

pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    causes.last().unwrap_or(error).to_string()
}

/// A server's words as one short line that cannot drive a terminal.
pub fn one_line(message: &str) -> String {
    let words = message.split(|c: char| c.is_whitespace() || c.is_control());
    let mut chars =
        words.filter(|word| !word.is_empty()).flat_map(|w| " ".chars().chain(w.chars()));
    let mut line: String = chars.by_ref().skip(1).take(MESSAGE_CHARS).collect();
    line.extend(chars.next().map(|_| '…'));
    line
}
