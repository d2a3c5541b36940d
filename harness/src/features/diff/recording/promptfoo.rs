//! promptfoo's results, as JSON, JSONL or YAML, in any of their three versions.

use super::entry::{self, EntrySource, LoggedCall, LoggedSample, VisitEntry, plain};
use super::output;
use crate::error::{Error, Result};
use crate::project::columns::excerpt;
use crate::project::table::yaml;
use crate::role::{Finish, Reply, hash};
use serde::Deserialize;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

/// The `failureReason` of a provider's error. A failed assertion sets `error` too.
const PROVIDER_ERROR: u64 = 2;
pub const AS_JSON: &str = "write the results as JSON: promptfoo eval -o results.json";

#[derive(Deserialize)]
struct Results<T> {
    results: T,
}

/// Before version 3, it has no test, no numbers and at first no provider.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PromptfooSample {
    test_case: Option<ResultTestCase>,
    #[serde(default)]
    vars: Value,
    prompt: Named,
    #[serde(default)]
    provider: Named,
    prompt_id: Option<String>,
    /// Numbers each pair of a prompt and a provider.
    #[serde(default)]
    prompt_idx: u64,
    repeat_index: Option<u64>,
    response: Option<Response>,
    failure_reason: Option<u64>,
    grading_result: Option<Grading>,
    success: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ResultTestCase {
    description: Value,
    vars: Value,
    assert: Option<Vec<Value>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Grading {
    assertion: Value,
    component_results: Option<Vec<Option<Grading>>>,
}

#[derive(Default, Deserialize)]
struct Named {
    id: Option<String>,
    label: Option<String>,
    display: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Response {
    output: Value,
    raw: Value,
    error: Value,
    cached: Value,
    is_refusal: Value,
    finish_reason: Value,
    token_usage: Value,
}

type Summary = Results<Vec<PromptfooSample>>;

/// What `-o` writes.
pub fn read(file: &Arc<Path>, text: &str, visit: VisitEntry) -> Result<()> {
    let whole: Results<Summary> = entry::parse(text, file)?;
    entries(file, whole.results.results, visit)
}

/// What the library's `evaluate` returns, and what `-o` wrote at first.
pub fn read_summary(file: &Arc<Path>, text: &str, visit: VisitEntry) -> Result<()> {
    entries(file, entry::parse::<Summary>(text, file)?.results, visit)
}

pub fn read_yaml(file: &Arc<Path>, text: &str, visit: VisitEntry) -> Result<()> {
    let whole: Results<Summary> = serde_json::from_value(yaml::parse(text, file)?)
        .map_err(|cause| Error::in_file(file, cause).remedy(AS_JSON))?;
    entries(file, whole.results.results, visit)
}

pub fn read_lines(file: &Arc<Path>, text: &str, visit: VisitEntry) -> Result<()> {
    entries(file, entry::parse_lines(text, file)?, visit)
}

fn entries(file: &Arc<Path>, mut samples: Vec<PromptfooSample>, visit: VisitEntry) -> Result<()> {
    let tests: Vec<ResultTestCase> = samples.iter_mut().map(PromptfooSample::take_test).collect();
    let tasks = names(tests.iter().map(|it| (it.name(), it.hash())));
    let prompts = names(samples.iter().map(|it| (it.prompt_name(), it.prompt_hash())));
    // Two providers may differ in their config alone.
    let mut columns: BTreeMap<_, BTreeSet<u64>> = BTreeMap::new();
    for (sample, prompt) in samples.iter().zip(&prompts) {
        columns.entry((prompt, sample.provider.name())).or_default().insert(sample.prompt_idx);
    }
    for (((sample, test), task), prompt) in samples.iter().zip(&tests).zip(tasks).zip(&prompts) {
        let name = sample.provider.name();
        let provider = match &columns[&(prompt, name)] {
            only if only.len() == 1 => name.into(),
            several => format!("{name}#{}", several.range(..=sample.prompt_idx).count()),
        };
        let source =
            EntrySource { prompt: prompt.clone(), provider, scores: "promptfoo's pass and fail" };
        let mut assertions = test.assert.iter().flatten();
        let target = assertions.find(|it| it["type"] == "equals").map(|it| plain(&it["value"]));
        let logged = LoggedSample { source, call: sample.call(test), target };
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
        [&self.label, &self.display, &self.id]
            .into_iter()
            .flatten()
            .find(|it| !it.is_empty())
            .map_or("", |it| it)
    }
}

impl ResultTestCase {
    /// Those that begin with `_` are promptfoo's own, and differ from run to run.
    fn variables(&self) -> Vec<(&String, &Value)> {
        let all = self.vars.as_object().into_iter().flatten();
        let sorted: BTreeMap<_, _> = all.filter(|(name, _)| !name.starts_with('_')).collect();
        sorted.into_iter().collect()
    }

    fn hash(&self) -> String {
        hash::short(&self.variables()).chars().take(8).collect()
    }

    /// Never a position, so that a test added to one side renames no other.
    fn name(&self) -> String {
        match (self.description.as_str().map(str::trim), self.variables().first()) {
            (Some(description), _) if !description.is_empty() => description.into(),
            (_, Some((_, value))) => format!("{}#{}", excerpt(&plain(value)), self.hash()),
            (_, None) => String::new(),
        }
    }
}

impl PromptfooSample {
    fn take_test(&mut self) -> ResultTestCase {
        self.test_case.take().unwrap_or_else(|| {
            let whole = self.grading_result.take().unwrap_or_default();
            let parts = whole.component_results.into_iter().flatten().flatten();
            let assertions = parts.map(|it| it.assertion).chain([whole.assertion]);
            let assert = Some(assertions.filter(|it| !it.is_null()).collect());
            ResultTestCase { vars: self.vars.take(), assert, ..ResultTestCase::default() }
        })
    }

    fn prompt_hash(&self) -> String {
        let id = self.prompt_id.clone().unwrap_or_else(|| hash::short(&self.prompt.name()));
        id.chars().take(8).collect()
    }

    /// A label is the user's own, or `file: text`, or the text. Only a short one can be typed.
    fn prompt_name(&self) -> String {
        let label = self.prompt.name();
        let file = label.split_once(": ").map(|(file, _)| file);
        let name = file.filter(|file| file.contains('.') && !file.contains(' ')).unwrap_or(label);
        let is_short = name.len() <= 60 && !name.contains(['\n', '{']);
        if is_short { name.trim().into() } else { String::new() }
    }

    fn call(&self, test: &ResultTestCase) -> LoggedCall {
        let response = self.response.as_ref().filter(|response| {
            response.error.as_str().map_or(response.error.is_null(), str::is_empty)
                && !response.output.is_null()
                && self.failure_reason != Some(PROVIDER_ERROR)
        });
        let Some(response) = response else { return LoggedCall::Failed };
        if response.is_cached() {
            return LoggedCall::Cached;
        }
        // A test with no assertion passes whatever the reply.
        let is_scored = test.assert.as_ref().is_some_and(|all| !all.is_empty());
        let score = is_scored.then(|| if self.success { "pass" } else { "fail" }.into());
        LoggedCall::Answered { reply: response.reply(), score }
    }
}

impl Response {
    /// The first versions say so only by counting all its tokens as cached.
    fn is_cached(&self) -> bool {
        let count = |kind: &str| self.token_usage[kind].as_u64().unwrap_or(0);
        self.cached.as_bool().unwrap_or(count("cached") > 0 && count("completion") == 0)
    }

    fn reply(&self) -> Reply {
        let finish = match self.finish_reason.as_str() {
            _ if self.is_refusal == true => Finish::Refused,
            Some("content_filter") => Finish::Refused,
            Some("length") => Finish::Truncated,
            _ => Finish::Complete,
        };
        let usage = entry::output_tokens(&self.token_usage["completion"]);
        Reply { finish, usage, ..output::reply(&self.output, &self.raw) }
    }
}
