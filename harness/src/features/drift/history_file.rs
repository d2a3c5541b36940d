//! `reports/drift/<role>.jsonl`: one line for each night of each carrier.

use super::nights::{NightEntry, Nights};
use crate::error::{Error, Result};
use crate::role::{Settings, Tally};
use crate::store::{check_format, replace};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::io::ErrorKind;
use std::path::Path;

pub const FOLDER: &str = "reports/drift";
/// 2 adds lost attempts and more measures to the counts.
const FORMAT: u32 = 2;

#[derive(Serialize)]
struct HistoryLine<'a> {
    format: u32,
    #[serde(flatten)]
    entry: &'a NightEntry,
}

#[derive(Deserialize)]
struct NightFormat {
    format: u64,
}

/// A role's nights, which are none before its first.
pub fn read(root: &Path, role: &str) -> Result<Nights> {
    let file = format!("{FOLDER}/{role}.jsonl");
    let path = root.join(&file);
    let text = match std::fs::read_to_string(&path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => String::new(),
        text => text.map_err(|cause| Error::in_file(&path, cause))?,
    };
    let lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
    let entries = lines.filter(|(line, _)| !line.trim().is_empty());
    let entries = entries.map(|(line, number)| parse(line, &path, number));
    Ok(Nights { file, entries: entries.collect::<Result<_>>()? })
}

fn parse(line: &str, path: &Path, number: usize) -> Result<NightEntry> {
    if line.starts_with("<<<<<<<") {
        return Err(Error::at(path, number, "holds merge-conflict markers")
            .remedy("keep one side whole (git checkout --ours, or --theirs)"));
    }
    let damaged = |cause: &dyn std::fmt::Display| {
        Error::at(path, number, format!("is damaged: {cause}"))
            .remedy("restore the file from version control, or delete that line")
    };
    let NightFormat { format } = serde_json::from_str(line).map_err(|cause| damaged(&cause))?;
    check_format(path, format, FORMAT)?;
    let entry: NightEntry = serde_json::from_str(line).map_err(|cause| damaged(&cause))?;
    let counts = entry.counts.iter().chain(entry.own_baseline.iter().map(|it| &it.counts));
    match counts.flat_map(|it| &it.0).all(|it| is_possible(&it.tally)) {
        true => Ok(entry),
        false => Err(damaged(&"a task has an impossible number of samples")),
    }
}

fn is_possible(tally: &Tally) -> bool {
    let mut counts = [&tally.outcomes].into_iter().chain(tally.facets.values());
    counts
        .all(|it| it.values().map(|&n| u64::from(n)).sum::<u64>() <= Settings::MOST_SAMPLES.into())
        && tally.parts.is_possible(Settings::MOST_SAMPLES)
        && tally.steps.values().all(is_possible)
}

pub fn write(root: &Path, nights: &Nights) -> Result<()> {
    let line = |entry| {
        let mut json = serde_json::json!(HistoryLine { format: FORMAT, entry });
        shorten(&mut json);
        format!("{json}\n")
    };
    replace(&root.join(&nights.file), nights.entries.iter().map(line).collect::<String>())
}

/// Shares are kept for charts alone, which need few digits.
fn shorten(value: &mut Value) {
    match value {
        Value::Array(all) => all.iter_mut().for_each(shorten),
        Value::Object(all) => all.values_mut().for_each(shorten),
        Value::Number(number) if number.is_f64() => {
            *value = number.as_f64().map(|it| (it * 1e4).round() / 1e4).into()
        }
        _ => {}
    }
}
