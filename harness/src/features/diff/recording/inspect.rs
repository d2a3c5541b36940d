//! Inspect's logs: one JSON file, or an `.eval` archive with a file for each sample.

use super::entry::{
    self, EntrySource, LoggedCall, LoggedSample, RecordingEntry, VisitEntry, plain,
};
use crate::error::{Error, Result};
use crate::project::{limits, text};
use crate::role::{Finish, Reply};
use ruzstd::decoding::StreamingDecoder;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::sync::Arc;
use zip::{CompressionMethod, ZipArchive};

#[derive(Deserialize)]
struct InspectLog {
    eval: Eval,
    samples: Option<Vec<InspectSample>>,
}

#[derive(Deserialize)]
struct Eval {
    task: String,
    model: String,
}

#[derive(Deserialize)]
struct InspectSample {
    id: Value,
    epoch: u64,
    #[serde(default)]
    target: Value,
    #[serde(default)]
    output: Value,
    #[serde(default)]
    error: Value,
    scores: Option<BTreeMap<String, Score>>,
    /// In place of `scores`, in the first version.
    score: Option<Score>,
    #[serde(default)]
    events: Vec<Event>,
}

#[derive(Deserialize)]
struct Score {
    value: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    cache: Value,
    model: Value,
}

pub fn read(file: &Arc<Path>, text: &str, visit: VisitEntry) -> Result<()> {
    let InspectLog { eval, samples } = entry::parse(text, file)?;
    let samples = samples.filter(|it| !it.is_empty()).ok_or_else(|| no_samples(file))?;
    samples.iter().try_for_each(|sample| visit(sample.entry(&eval, file)))
}

fn no_samples(file: &Path) -> Error {
    Error::in_file(file, "this Inspect log has no samples")
        .remedy("its run ended before the first, or had --no-log-samples; run it again")
}

pub fn read_archive(file: &Arc<Path>, visit: VisitEntry) -> Result<()> {
    let damaged = |cause: io::Error| {
        Error::in_file(file, format!("not a readable Inspect log: {cause}"))
            .remedy("write it as JSON with `inspect log convert --to json`")
    };
    let opened = File::open(file).map_err(|cause| text::unreadable(file, &cause))?;
    let left = limits::expansion(opened.metadata().map_or(0, |metadata| metadata.len()));
    let zip = ZipArchive::new(BufReader::new(opened)).map_err(|cause| damaged(cause.into()))?;
    let mut archive = Archive { zip, left };
    // A run that was cut short has a journal and no header.
    let header = ["header.json", "_journal/start.json"].map(|it| archive.zip.index_for_name(it));
    let header = header[0].or(header[1]).ok_or_else(|| damaged(io::Error::other("no header")))?;
    let InspectLog { eval, .. } = entry::parse(&archive.part(header).map_err(damaged)?, file)?;
    let mut any = false;
    for index in 0..archive.zip.len() {
        if archive.is_sample(index).map_err(damaged)? {
            any = true;
            let sample: InspectSample = entry::parse(&archive.part(index).map_err(damaged)?, file)?;
            visit(sample.entry(&eval, file))?;
        }
    }
    if any { Ok(()) } else { Err(no_samples(file)) }
}

struct Archive {
    zip: ZipArchive<BufReader<File>>,
    /// How many more bytes it may expand to.
    left: u64,
}

impl Archive {
    fn is_sample(&mut self, index: usize) -> io::Result<bool> {
        let part = self.zip.by_index_raw(index)?;
        Ok(part.name_raw().starts_with(b"samples/") && part.name_raw().ends_with(b".json"))
    }

    fn part(&mut self, index: usize) -> io::Result<String> {
        let mut bytes = Vec::new();
        if self.zip.by_index_raw(index)?.compression() == CompressionMethod::ZSTD {
            let mut packed = BufReader::new(self.zip.by_index_raw(index)?);
            // A large part is several frames, and the decoder stops after each.
            while !io::BufRead::fill_buf(&mut packed)?.is_empty() {
                let frame = StreamingDecoder::new(&mut packed).map_err(io::Error::other)?;
                let left = self.left - bytes.len() as u64;
                text::Unpacked::new(frame, left).read_to_end(&mut bytes)?;
            }
        } else {
            text::Unpacked::new(self.zip.by_index(index)?, self.left).read_to_end(&mut bytes)?;
        }
        self.left -= bytes.len() as u64;
        String::from_utf8(bytes).map_err(io::Error::other)
    }
}

impl InspectSample {
    fn entry(&self, eval: &Eval, file: &Arc<Path>) -> RecordingEntry {
        let (prompt, provider) = (eval.task.clone(), eval.model.clone());
        let source = EntrySource { prompt, provider, scores: "Inspect's scores" };
        let is_cached = |event: &Event| event.cache == "read" && event.model == *eval.model;
        let choice = &self.output["choices"][0];
        let call = if !self.error.is_null() || !self.output["error"].is_null() || choice.is_null() {
            LoggedCall::Failed
        } else if self.events.iter().any(is_cached) {
            LoggedCall::Cached
        } else {
            LoggedCall::Answered { reply: self.reply(choice), score: self.score() }
        };
        let only = self.target.as_array().filter(|it| it.len() == 1).map(|it| &it[0]);
        let target = only.unwrap_or(&self.target).as_str().map(str::to_owned);
        LoggedSample { source, call, target }.entry(file, plain(&self.id), self.epoch)
    }

    fn reply(&self, choice: &Value) -> Reply {
        let content = &choice["message"]["content"];
        let parts = content.as_array().into_iter().flatten().map(|part| &part["text"]);
        let text: Vec<&str> = parts.chain([content]).filter_map(Value::as_str).collect();
        let calls = choice["message"]["tool_calls"].as_array().into_iter().flatten();
        let calls = calls.filter_map(|it| entry::tool_call(&it["function"], &it["arguments"]));
        let finish = match choice["stop_reason"].as_str() {
            Some("content_filter") => Finish::Refused,
            Some("max_tokens" | "model_length") => Finish::Truncated,
            _ => Finish::Complete,
        };
        let usage = entry::output_tokens(&self.output["usage"]["output_tokens"]);
        Reply { tool_calls: calls.collect(), finish, usage, ..Reply::text(text.join("\n")) }
    }

    /// With several scorers, the outcome is all their values together. `NaN` means unscored.
    fn score(&self) -> Option<String> {
        let first = self.score.as_ref().filter(|it| !it.value.is_null());
        let is_scored =
            |scores: &&BTreeMap<_, Score>| scores.values().any(|it| !it.value.is_null());
        let Some(scores) = self.scores.as_ref().filter(is_scored) else {
            return first.map(|it| plain(&it.value));
        };
        let spelled = |(name, score): (&String, &Score)| match scores.len() {
            1 => plain(&score.value),
            _ => format!("{name}={}", plain(&score.value)),
        };
        Some(scores.iter().map(spelled).collect::<Vec<_>>().join(" "))
    }
}
