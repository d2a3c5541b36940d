//! The user's own agent: a JSON request on stdin, and text or JSON on stdout.

use super::http::Secrets;
use super::process::{Finished, Process, Unfinished};
use super::resident::{Residents, Unanswered};
use super::{CallError, Carrier, Fault, relocated};
use crate::role::{Finish, NamedCarrier, Relocation, Reply, Request, Stdin, ToolCall, Usage};
use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::path::{Path, PathBuf};
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(600);
/// `EX_TEMPFAIL`, by which a program says that it was turned away before any reply was written.
const TRY_AGAIN: i32 = 75;
const LOOP: &str = "under `keep_alive`, the program answers each line with a line of JSON that has `text`, with the request's `id`, and flushes it";

pub struct Agent {
    arguments: Vec<String>,
    folder: PathBuf,
    timeout: Duration,
    stdin: Stdin,
    /// The carrier's model and parameters, as far as they are set.
    parameters: Map<String, Value>,
    secrets: Secrets,
    /// Under `keep_alive`.
    residents: Option<Residents>,
    relocation: Option<Box<Relocation>>,
}

/// Output that says more than the reply's text. Any other JSON is the text itself.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope {
    text: Option<String>,
    tool_calls: Option<Vec<ToolCall>>,
    finish: Option<Finish>,
    model: Option<String>,
    usage: Option<Map<String, Value>>,
}

impl Agent {
    pub fn new(carrier: &NamedCarrier, root: &Path) -> Agent {
        let spec = &carrier.spec;
        let set = [
            ("model", json!(Some(&spec.model).filter(|model| !model.is_empty()))),
            ("temperature", json!(spec.temperature)),
            ("top_p", json!(spec.top_p)),
            ("max_tokens", json!(spec.max_tokens)),
            ("seed", json!(spec.seed)),
        ];
        let set = set.into_iter().filter(|(_, value)| !value.is_null());
        let relocation = carrier.connection.relocation.clone();
        let arguments = spec.command.iter().flat_map(|program| &program.arguments);
        let root = relocation.as_ref().map_or(root, |it| &it.folder);
        Agent {
            arguments: arguments
                .map(|it| relocation.as_ref().map_or(it.clone(), |to| to.moved(it)))
                .collect(),
            folder: root.into(),
            stdin: spec.stdin,
            timeout: carrier.connection.timeout.unwrap_or(TIMEOUT),
            parameters: set
                .map(|(key, value)| (key.into(), value))
                .chain(spec.extra.clone())
                .collect(),
            secrets: Secrets::of_environment(),
            residents: spec.keep_alive.then(Residents::default),
            relocation,
        }
    }

    fn input(&self, request: &Request) -> String {
        if self.stdin == Stdin::Text {
            return request.messages.last().map(|last| last.content.clone()).unwrap_or_default();
        }
        format!("{}\n", Value::Object(self.body(request)))
    }

    fn body(&self, request: &Request) -> Map<String, Value> {
        let mut body = self.parameters.clone();
        body.insert("format".into(), 1.into());
        body.insert("input".into(), json!(request.messages.last().map(|last| &last.content)));
        body.extend(json!(request).as_object().cloned().unwrap_or_default());
        body.insert("messages".into(), request.messages.iter().map(|it| it.as_chat()).collect());
        body
    }

    /// One sample, with `environment` over the one that the program inherits. A process that stays alive keeps to one.
    pub async fn answer(
        &self,
        request: &Request,
        environment: &[(&str, &str)],
    ) -> Result<Reply, CallError> {
        let environment = self.environment(environment);
        let process = Process {
            arguments: &self.arguments,
            folder: &self.folder,
            environment: &environment,
            timeout: self.timeout,
        };
        let answer = match &self.residents {
            Some(residents) => self.ask(residents, &process, request).await,
            None => self.run(&process, request).await,
        };
        match self.relocation.as_ref().and_then(|it| relocated::objection(it, answer.is_ok())) {
            Some(why) => Err(CallError::new(Fault::Fatal, self.told(&format!("cannot be replayed as it was: {why}")))
                .remedy("restore that version's code for this run, or else start anew with `accept --bump minor`")),
            None => answer,
        }
    }

    pub fn stays_alive(&self) -> bool {
        self.residents.is_some()
    }

    /// Ends the process that waits with this environment, if one does.
    pub fn dismiss(&self, environment: &[(&str, &str)]) {
        drop(self.residents.as_ref().and_then(|it| it.take(&self.environment(environment))));
    }

    fn environment<'a>(&'a self, given: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
        let moved = self
            .relocation
            .iter()
            .flat_map(|it| &it.environment)
            .map(|(name, value)| (&**name, &**value));
        // Python would keep an answer in its buffer, and wait for the next line.
        let unbuffered = self.residents.as_ref().map(|_| ("PYTHONUNBUFFERED", "1"));
        moved.chain(unbuffered).chain(given.iter().copied()).collect()
    }

    async fn run(&self, process: &Process<'_>, request: &Request) -> Result<Reply, CallError> {
        match process.run(self.input(request).as_bytes()).await {
            Ok(done) if done.status.success() => Ok(reply(&done)),
            Ok(done) => Err(self.ended(&done)),
            Err(why) => Err(self.unfinished(&why)),
        }
    }

    async fn ask(
        &self,
        residents: &Residents,
        process: &Process<'_>,
        request: &Request,
    ) -> Result<Reply, CallError> {
        match residents.ask(process, self.body(request)).await {
            Ok(fields) => match serde_json::from_value::<Envelope>(fields.into()) {
                Ok(envelope) => Ok(envelope.into()),
                Err(cause) => Err(CallError::new(
                    Fault::Rejected,
                    self.told(&format!("printed an answer that is no reply: {cause}")),
                )
                .remedy(LOOP)),
            },
            Err(Unanswered::Ended(done)) if done.status.success() => {
                Err(CallError::lost(self.told("ended with no answer")).remedy(LOOP))
            }
            Err(Unanswered::Ended(done)) => Err(self.ended(&done)),
            Err(Unanswered::Unfinished(why @ Unfinished::TimedOut(_))) => {
                Err(self.unfinished(&why).remedy(format!("raise `timeout`, or see that {LOOP}")))
            }
            Err(Unanswered::Unfinished(why)) => Err(self.unfinished(&why)),
        }
    }

    fn ended(&self, done: &Finished) -> CallError {
        match done.status.code() {
            Some(TRY_AGAIN) => CallError::new(Fault::Transient, self.told(&done.complaint())),
            _ => CallError::lost(self.told(&done.complaint())),
        }
    }

    fn unfinished(&self, why: &Unfinished) -> CallError {
        let message = self.told(&why.to_string());
        match why {
            Unfinished::CannotStart(_) => CallError::new(Fault::Fatal, message)
                .remedy("`command` is a program and its arguments, one to an item, run from the project's folder with no shell"),
            Unfinished::TooMuchOutput => CallError::new(Fault::Rejected, message),
            Unfinished::TimedOut(_) | Unfinished::Lost(_) => CallError::lost(message),
        }
    }

    fn told(&self, why: &str) -> String {
        let origin =
            self.relocation.as_ref().map(|it| format!(" ({})", it.origin)).unwrap_or_default();
        self.secrets.scrub_message(&format!("`{}` {why}{origin}", self.arguments.join(" ")))
    }
}

impl From<Envelope> for Reply {
    fn from(it: Envelope) -> Reply {
        Reply {
            text: it.text.unwrap_or_default(),
            tool_calls: it.tool_calls.unwrap_or_default(),
            finish: it.finish.unwrap_or_default(),
            model: it.model,
            usage: it.usage.as_ref().and_then(usage),
            ..Reply::default()
        }
    }
}

fn reply(done: &Finished) -> Reply {
    let printed = String::from_utf8_lossy(&done.stdout);
    // PowerShell and .NET print a byte-order mark.
    let printed = printed.trim_start_matches('\u{feff}');
    match serde_json::from_str::<Envelope>(printed) {
        Ok(it)
            if printed.trim_start().starts_with('{')
                && (it.text.is_some() || it.tool_calls.is_some()) =>
        {
            it.into()
        }
        _ => Reply::text(printed.trim_end()),
    }
}

/// Takes the providers' own names too, since a program often passes their counts on as they came.
fn usage(counts: &Map<String, Value>) -> Option<Usage> {
    let count = |names: &[&str]| names.iter().find_map(|name| counts.get(*name)?.as_u64());
    let input = count(&["input", "prompt_tokens", "input_tokens"]);
    let output = count(&["output", "completion_tokens", "output_tokens"]);
    // Anthropic leaves these two out of its input.
    let read = count(&["cache_read_input_tokens"]).unwrap_or(0);
    let written = count(&["cache_creation_input_tokens"]).unwrap_or(0);
    input.or(output).map(|_| Usage {
        input: input.map_or(0, |it| it.saturating_add(read).saturating_add(written)),
        output: output.unwrap_or(0),
        cached: count(&["cached"]).unwrap_or(read),
        cache_write: count(&["cache_write"]).unwrap_or(written),
    })
}

impl Carrier for Agent {
    fn call<'a>(
        &'a self,
        request: &'a Request,
        _draw: u64,
    ) -> BoxFuture<'a, Result<Reply, CallError>> {
        Box::pin(self.answer(request, &[]))
    }

    fn concurrency(&self) -> usize {
        4
    }

    fn secrets(&self) -> Option<&Secrets> {
        Some(&self.secrets)
    }
}
