//! The user's own agent: a JSON request on stdin, and text or JSON on stdout.

use super::http::Secrets;
use super::process::{Finished, Process, Unfinished};
use super::{CallError, Carrier, Fault};
use crate::role::{Finish, NamedCarrier, Reply, Request, Stdin, ToolCall, Usage};
use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::path::{Path, PathBuf};
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(600);
/// `EX_TEMPFAIL`, by which a program says that it was turned away before any reply was written.
const TRY_AGAIN: i32 = 75;

pub struct Agent {
    arguments: Vec<String>,
    folder: PathBuf,
    timeout: Duration,
    stdin: Stdin,
    /// The carrier's model and parameters, as far as they are set.
    parameters: Map<String, Value>,
    secrets: Secrets,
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
        Agent {
            arguments: spec.command.iter().flat_map(|program| program.arguments.clone()).collect(),
            folder: root.into(),
            stdin: spec.stdin,
            timeout: carrier.connection.timeout.unwrap_or(TIMEOUT),
            parameters: set
                .map(|(key, value)| (key.into(), value))
                .chain(spec.extra.clone())
                .collect(),
            secrets: Secrets::of_environment(),
        }
    }

    fn input(&self, request: &Request) -> String {
        if self.stdin == Stdin::Text {
            return request.messages.last().map(|last| last.content.clone()).unwrap_or_default();
        }
        let mut body = self.parameters.clone();
        body.insert("format".into(), 1.into());
        body.insert("input".into(), json!(request.messages.last().map(|last| &last.content)));
        body.extend(json!(request).as_object().cloned().unwrap_or_default());
        body.insert("messages".into(), request.messages.iter().map(|it| it.as_chat()).collect());
        format!("{}\n", Value::Object(body))
    }

    /// Runs the program once, with `environment` over the one that it inherits.
    pub async fn answer(&self, request: &Request, environment: &[(&str, &str)]) -> Result<Reply, CallError> {
        let process = Process {
            arguments: &self.arguments,
            folder: &self.folder,
            environment,
            timeout: self.timeout,
        };
        let told = |why: String| {
            self.secrets.scrub_message(&format!("`{}` {why}", self.arguments.join(" ")))
        };
        let failed = |kind, why| CallError::new(kind, told(why));
        match process.run(self.input(request).as_bytes()).await {
            Ok(done) if done.status.success() => Ok(reply(&done)),
            Ok(done) if done.status.code() == Some(TRY_AGAIN) => {
                Err(failed(Fault::Transient, done.complaint()))
            }
            Ok(done) => Err(CallError::lost(told(done.complaint()))),
            Err(why @ Unfinished::CannotStart(_)) => Err(failed(Fault::Fatal, why.to_string())
                .remedy("`command` is a program and its arguments, one to an item, run from the project's folder with no shell")),
            Err(why @ Unfinished::TooMuchOutput) => Err(failed(Fault::Rejected, why.to_string())),
            Err(why) => Err(CallError::lost(told(why.to_string()))),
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
            Reply {
                text: it.text.unwrap_or_default(),
                tool_calls: it.tool_calls.unwrap_or_default(),
                finish: it.finish.unwrap_or_default(),
                model: it.model,
                usage: it.usage.as_ref().and_then(usage),
                ..Reply::default()
            }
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
