//! `golden/<role>/<version>.json`: one file for each recorded version.

use super::{check_format, layout, replies};
use crate::error::{Error, Result, suggest};
use crate::role::{CarrierRecord, Head, History, Record, parse_version};
use memchr::memmem;
use semver::Version;
use serde::Deserialize;
use std::io::ErrorKind;
use std::path::Path;

/// A record's file, from the project's root.
pub fn file(role: &str, version: &Version) -> String {
    format!("golden/{role}/{version}.json")
}

/// The roles that have a recorded version, whether or not they still have a suite. Sorted.
pub fn roles(root: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(root.join("golden")).into_iter().flatten().flatten();
    let mut names: Vec<String> =
        entries.filter_map(|it| it.file_name().into_string().ok()).collect();
    names.retain(|name| versions(root, name).is_ok_and(|it| !it.is_empty()));
    names.sort();
    names
}

/// A role's recorded versions, lowest first.
pub fn versions(root: &Path, role: &str) -> Result<Vec<Version>> {
    let dir = root.join("golden").join(role);
    let entries = match std::fs::read_dir(&dir) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(|cause| Error::in_file(&dir, cause))?,
    };
    let mut versions = Vec::new();
    for entry in entries {
        let name = entry.map_err(|cause| Error::in_file(&dir, cause))?.file_name();
        let version = name.to_str().and_then(|it| parse_version(it.strip_suffix(".json")?));
        if let Some(version) = version.as_ref().filter(|it| name != *format!("{it}.json")) {
            return Err(Error::in_file(&dir.join(name), "is not named as a golden is")
                .remedy(format!("rename it to {version}.json, or move it out of this folder")));
        }
        versions.extend(version);
    }
    versions.sort();
    Ok(versions)
}

/// All of a role's records that can be read, lowest first.
pub fn intact(root: &Path, role: &str) -> Result<Vec<Record>> {
    Ok(versions(root, role)?.iter().filter_map(|it| read(root, role, it).ok()).collect())
}

pub fn history(root: &Path, role: &str) -> Result<History> {
    match versions(root, role)?.last() {
        Some(latest) => history_at(root, role, latest),
        None => Ok(History::default()),
    }
}

/// The history as it was when `version` was the highest.
pub fn history_at(root: &Path, role: &str, version: &Version) -> Result<History> {
    let latest = read(root, role, version)?;
    let golden = latest.patch.as_ref().map(|patch| &patch.golden);
    let golden = golden.filter(|golden| root.join(file(role, golden)).exists());
    let patched = golden.map(|golden| read(root, role, golden)).transpose()?;
    Ok(History { latest: Some(latest), patched: patched.filter(|it| it.patch.is_none()) })
}

/// The head of each of a role's recorded versions, lowest first.
pub fn heads(root: &Path, role: &str) -> Result<Vec<Head>> {
    versions(root, role)?.iter().map(|version| head(root, role, version)).collect()
}

/// A record less its counts, which are most of its file and are not parsed.
pub fn head(root: &Path, role: &str, version: &Version) -> Result<Head> {
    let bytes = std::fs::read(root.join(file(role, version))).ok();
    let quick = bytes.and_then(|bytes| parse_head(&bytes)).filter(|it| it.version == *version);
    // The full reader knows every layout, and says what is wrong.
    quick.map_or_else(|| read(root, role, version), Ok).map(Head::from)
}

/// Cuts each carrier's tasks out by their indent, which no JSON string can imitate.
fn parse_head(bytes: &[u8]) -> Option<Record> {
    const TASKS: &[u8] = b"\n      \"tasks\": [";
    let (before, mut rest) = bytes.split_at(memmem::find(bytes, b"\n  \"carriers\": [")?);
    let mut kept = before.to_vec();
    while let Some(at) = memmem::find(rest, TASKS) {
        let (carrier_record, tasks) = rest.split_at(at + TASKS.len());
        kept.extend(carrier_record);
        let is_broken_into_lines = matches!(tasks.first()?, b'\r' | b'\n');
        rest = &tasks[if is_broken_into_lines { memmem::find(tasks, b"\n      ]")? } else { 0 }..];
    }
    kept.extend(rest);
    let record: Record = serde_json::from_slice(&kept).ok()?;
    (record.format <= Record::FORMAT && head_flaw(&record).is_none()).then_some(record)
}

pub fn read(root: &Path, role: &str, version: &Version) -> Result<Record> {
    let path = root.join(file(role, version));
    let bytes = match std::fs::read(&path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            let known: Vec<String> = versions(root, role)?.iter().map(Version::to_string).collect();
            return Err(Error::input(format!("{role} has no recorded version {version}"))
                .remedy(suggest("", known.iter().map(String::as_str))));
        }
        bytes => bytes.map_err(|cause| Error::in_file(&path, cause))?,
    };
    let mut record = parse(&bytes, &path)?;
    if record.version != *version {
        return Err(damaged(&path, format!("it holds version {}", record.version)));
    }
    replies::attach(root, role, &mut record);
    Ok(record)
}

pub fn to_text(record: &Record) -> String {
    const LEVELS_TO_A_TASK: usize = 4;
    layout::to_text(record, LEVELS_TO_A_TASK)
}

pub fn parse(bytes: &[u8], path: &Path) -> Result<Record> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let record: Record = serde_json::from_slice(bytes).map_err(|cause| why(bytes, path, cause))?;
    check_format(path, record.format.into(), Record::FORMAT)?;
    match head_flaw(&record).or_else(|| record.carriers.iter().find_map(|it| flaw(&record, it))) {
        Some(flaw) => Err(damaged(path, flaw)),
        None => Ok(record),
    }
}

fn head_flaw(record: &Record) -> Option<&'static str> {
    let is_off = |carrier_record: &CarrierRecord| {
        record.definition.fingerprint(&carrier_record.carrier) != carrier_record.fingerprint
    };
    if record.carriers.is_empty() {
        Some("it has no carrier")
    } else if record.scorer.hash() != record.scorer_hash {
        Some("its scorer does not match its hash")
    } else if record.carriers.iter().any(is_off) {
        Some("its definition does not match its fingerprint")
    } else {
        None
    }
}

fn flaw(record: &Record, carrier_record: &CarrierRecord) -> Option<&'static str> {
    fn is_counted(tally: &crate::role::Tally) -> bool {
        let total: u64 = tally.outcomes.values().map(|&count| u64::from(count)).sum();
        (1..=crate::role::Settings::MOST_SAMPLES.into()).contains(&total)
            && tally.parts.is_possible(crate::role::Settings::MOST_SAMPLES)
            && tally.steps.values().all(is_counted)
    }
    if !carrier_record.tasks.is_sorted_by(|a, b| a.id < b.id) {
        Some("its tasks are repeated or out of order")
    } else if !carrier_record.tasks.iter().all(|task| is_counted(&task.tally)) {
        Some("a task has an impossible number of samples")
    } else if carrier_record.tasks.is_empty() && record.patch.is_none() {
        Some("it has no tasks")
    } else {
        carrier_record.old_side.as_ref().and_then(|it| flaw(record, it))
    }
}

/// The likeliest cause of a file that does not parse.
fn why(bytes: &[u8], path: &Path, cause: serde_json::Error) -> Error {
    #[derive(Deserialize)]
    struct GoldenFormat {
        format: u64,
    }
    let is_marker = |line: &[u8]| line.starts_with(b"<<<<<<<") || line.starts_with(b">>>>>>>");
    if let Some(line) = bytes.split(|&byte| byte == b'\n').position(is_marker) {
        let file = path.to_string_lossy();
        let file = shlex::try_quote(&file).unwrap_or(file.clone());
        return Error::at(path, line + 1, "holds merge-conflict markers").remedy(format!(
            "keep the base branch's side whole, as in git checkout origin/main -- {file} \
             (--theirs when you merge the base in, --ours in a rebase), and its side of the changelog. \
             Then roledrift accept gives your change the next version"
        ));
    }
    let numbered = serde_json::from_slice::<GoldenFormat>(bytes).ok();
    let newer = numbered.and_then(|it| check_format(path, it.format, Record::FORMAT).err());
    newer.unwrap_or_else(|| damaged(path, cause))
}

fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::in_file(path, format!("is damaged: {cause}"))
        .remedy("restore it from version control, or delete it and run roledrift record")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::role::{CarrierSpec, Definition, Observation, Scorer, Tally, TaskCounts};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use std::collections::BTreeMap;

    fn tally() -> impl Strategy<Value = Tally> {
        let sample = (".{0,6}", proptest::option::of(-1e9..1e9), proptest::option::of(".{0,4}"));
        proptest::collection::vec(sample, 1..6).prop_map(|samples| {
            let mut tally = Tally::default();
            for (outcome, number, facet) in samples {
                tally.add(Observation {
                    outcome,
                    numbers: number.map(|it| ("score".into(), it)).into_iter().collect(),
                    facets: facet.map(|it| ("fields".into(), it)).into_iter().collect(),
                    ..Observation::default()
                });
            }
            tally
        })
    }

    fn record(prompt: String, temperature: f64, tasks: BTreeMap<String, Tally>) -> Record {
        let definition = Definition { prompt, ..Definition::default() };
        let carrier = CarrierSpec { temperature: Some(temperature), ..CarrierSpec::default() };
        let counts = |(id, tally)| TaskCounts { id, hash: "0".repeat(16), shallow: false, tally };
        let carrier_record = CarrierRecord {
            fingerprint: definition.fingerprint(&carrier),
            carrier,
            tasks: tasks.into_iter().map(counts).collect(),
            ..CarrierRecord::default()
        };
        Record {
            format: Record::FORMAT,
            version: Version::new(1, 0, 0),
            recorded_at: "2026-01-01T00:00:00.000Z".into(),
            tool: "0.1.0".into(),
            patch: None,
            restores: None,
            scorer_hash: Scorer::default().hash(),
            scorer: Scorer::default(),
            definition,
            carriers: vec![carrier_record],
        }
    }

    #[test]
    fn a_head_is_the_record_less_its_counts_in_any_layout() {
        let mut tally = Tally::default();
        tally.add(Observation { outcome: "approve".into(), ..Observation::default() });
        let mut golden = record("\n      ]".into(), 0.5, [("t1".into(), tally)].into());
        golden.definition.front_matter.insert("tasks".into(), serde_json::json!(["kept"]));
        golden.carriers[0].fingerprint = golden.definition.fingerprint(&golden.carriers[0].carrier);
        golden.carriers.push(CarrierRecord { name: "second".into(), ..golden.carriers[0].clone() });
        let (text, expected) = (to_text(&golden), Head::from(golden.clone()));
        assert_eq!(parse_head(text.as_bytes()).as_ref(), Some(&*expected));
        assert_eq!(parse_head(text.replace('\n', "\r\n").as_bytes()).as_ref(), Some(&*expected));

        let root = tempfile::tempdir().unwrap();
        let path = root.path().join(file("r", &golden.version));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let saved = |text: String| {
            std::fs::write(&path, text).unwrap();
            heads(root.path(), "r")
        };
        let (flat, pretty) =
            (serde_json::to_string(&golden), serde_json::to_string_pretty(&golden));
        for text in [flat.unwrap(), pretty.unwrap(), format!("\u{feff}{text}")] {
            assert_eq!(saved(text).unwrap(), std::slice::from_ref(&expected));
        }
        assert!(saved(text.replace("kept", "edited")).unwrap_err().message.contains("fingerprint"));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn a_golden_survives_a_round_trip_byte_for_byte(
            prompt in "(?s).{0,60}",
            temperature in 0.0..2.0,
            tasks in proptest::collection::btree_map("(?s).{1,8}", tally(), 1..6),
        ) {
            let count = tasks.len();
            let golden = record(prompt, temperature, tasks);
            let text = to_text(&golden);
            let read = parse(text.as_bytes(), Path::new("g.json")).unwrap();
            prop_assert_eq!(&read, &golden);
            prop_assert_eq!(to_text(&read), text.clone());
            let task_lines = text.lines().filter(|line| line.trim_start().starts_with("{\"id\""));
            prop_assert_eq!(task_lines.count(), count);
            let checked_out_on_windows = text.replace('\n', "\r\n");
            prop_assert_eq!(parse(checked_out_on_windows.as_bytes(), Path::new("g.json")).unwrap(), golden);
        }
    }
}
