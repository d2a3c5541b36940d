//! promptfoo's results, as JSON or JSONL.

use super::shape::{self, EntrySource, LoggedCall, LoggedSample, VisitEntry, plain};
use crate::error::Result;
use crate::project::columns::excerpt;
use crate::role::{Finish, Reply, hash};
use serde::Deserialize;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

/// The `failureReason` of a provider's error. A failed assertion sets `error` too.
const PROVIDER_ERROR: u64 = 2;

#[derive(Deserialize)]
struct Results<T> {
    results: T,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PromptfooSample {
    test_case: ResultTestCase,
    prompt: Named,
    provider: Named,
    #[serde(default)]
    prompt_id: String,
    /// Numbers each pair of a prompt and a provider.
    prompt_idx: u64,
    repeat_index: Option<u64>,
    response: Option<Response>,
    failure_reason: Option<u64>,
    success: bool,
}

#[derive(Deserialize)]
struct ResultTestCase {
    description: Option<String>,
    vars: Option<BTreeMap<String, Value>>,
    assert: Option<Vec<Value>>,
}

#[derive(Deserialize)]
struct Named {
    id: Option<String>,
    label: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Response {
    output: Value,
    error: Value,
    cached: Value,
    is_refusal: Value,
    finish_reason: Value,
    token_usage: Value,
}

pub fn read(file: &Arc<Path>, text: &str, visit: VisitEntry) -> Result<()> {
    let whole: Results<Results<Vec<PromptfooSample>>> = shape::parse(text, file)?;
    entries(file, &whole.results.results, visit)
}

pub fn read_lines(file: &Arc<Path>, text: &str, visit: VisitEntry) -> Result<()> {
    let samples: Result<Vec<PromptfooSample>, _> =
        serde_json::Deserializer::from_str(text).into_iter().collect();
    entries(file, &samples.map_err(|cause| shape::unfit(file, &cause))?, visit)
}

fn entries(file: &Arc<Path>, samples: &[PromptfooSample], visit: VisitEntry) -> Result<()> {
    let tasks = names(samples.iter().map(|it| (it.test_case.name(), it.test_case.hash())));
    let prompts =
        names(samples.iter().map(|it| (it.prompt_name(), it.prompt_id.chars().take(8).collect())));
    // Two providers may differ in their config alone.
    let mut columns: BTreeMap<_, BTreeSet<u64>> = BTreeMap::new();
    for (sample, prompt) in samples.iter().zip(&prompts) {
        columns.entry((prompt, sample.provider.name())).or_default().insert(sample.prompt_idx);
    }
    for ((sample, task), prompt) in samples.iter().zip(tasks).zip(&prompts) {
        let name = sample.provider.name();
        let provider = match &columns[&(prompt, name)] {
            only if only.len() == 1 => name.into(),
            several => format!("{name}#{}", several.range(..=sample.prompt_idx).count()),
        };
        let source =
            EntrySource { prompt: prompt.clone(), provider, scores: "promptfoo's pass and fail" };
        let mut assertions = sample.test_case.assert.iter().flatten();
        let target = assertions.find(|it| it["type"] == "equals").map(|it| plain(&it["value"]));
        let logged = LoggedSample { source, call: sample.call(), target };
        visit(logged.entry(file, task, sample.repeat_index.unwrap_or(0)))?;
    }
    Ok(())
}

/// Each name, with its identity after it where the name is missing or stands for several things.
fn names(named: impl Iterator<Item = (String, String)>) -> Vec<String> {
    let named: Vec<_> = named.collect();
    let mut identities: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (name, identity) in &named {
        identities.entry(name).or_default().insert(identity);
    }
    let spelled = |(name, identity): &(String, String)| match identities[name.as_str()].len() {
        _ if name.is_empty() => identity.clone(),
        1 => name.clone(),
        _ => format!("{name}#{identity}"),
    };
    named.iter().map(spelled).collect()
}

impl Named {
    fn name(&self) -> &str {
        [&self.label, &self.id].into_iter().flatten().find(|it| !it.is_empty()).map_or("", |it| it)
    }
}

impl ResultTestCase {
    /// Those that begin with `_` are promptfoo's own, and differ from run to run.
    fn variables(&self) -> Vec<(&String, &Value)> {
        self.vars.iter().flatten().filter(|(name, _)| !name.starts_with('_')).collect()
    }

    fn hash(&self) -> String {
        hash::short(&self.variables()).chars().take(8).collect()
    }

    /// Never a position, so that a test added to one side renames no other.
    fn name(&self) -> String {
        match (self.description.as_deref().map(str::trim), self.variables().first()) {
            (Some(description), _) if !description.is_empty() => description.into(),
            (_, Some((_, value))) => format!("{}#{}", excerpt(&plain(value)), self.hash()),
            (_, None) => String::new(),
        }
    }
}

impl PromptfooSample {
    /// A label is the user's own, or `file: text`, or the text. Only a short one can be typed.
    fn prompt_name(&self) -> String {
        let label = self.prompt.name();
        let file = label.split_once(": ").map(|(file, _)| file);
        let name = file.filter(|file| file.contains('.') && !file.contains(' ')).unwrap_or(label);
        let is_short = name.len() <= 60 && !name.contains(['\n', '{']);
        if is_short { name.trim().into() } else { String::new() }
    }

    fn call(&self) -> LoggedCall {
        let response = self.response.as_ref().filter(|response| {
            response.error.as_str().map_or(response.error.is_null(), str::is_empty)
                && !response.output.is_null()
                && self.failure_reason != Some(PROVIDER_ERROR)
        });
        let Some(response) = response else { return LoggedCall::Failed };
        if response.cached == true {
            return LoggedCall::Cached;
        }
        // A test with no assertion passes whatever the reply.
        let is_scored = self.test_case.assert.as_ref().is_some_and(|all| !all.is_empty());
        let score = is_scored.then(|| if self.success { "pass" } else { "fail" }.into());
        LoggedCall::Answered { reply: response.reply(), score }
    }
}

impl Response {
    fn reply(&self) -> Reply {
        let calls = self.output.get("tool_calls").unwrap_or(&self.output).as_array();
        let functions = calls.into_iter().flatten().map(|call| &call["function"]);
        let tool_calls: Vec<_> =
            functions.filter_map(|it| shape::tool_call(&it["name"], &it["arguments"])).collect();
        let text = match tool_calls.is_empty() {
            true => plain(&self.output),
            false => self.output["content"].as_str().unwrap_or_default().into(),
        };
        let finish = match self.finish_reason.as_str() {
            _ if self.is_refusal == true => Finish::Refused,
            Some("content_filter") => Finish::Refused,
            Some("length") => Finish::Truncated,
            _ => Finish::Complete,
        };
        let usage = shape::output_tokens(&self.token_usage["completion"]);
        Reply { tool_calls, finish, usage, ..Reply::text(text) }
    }
}
