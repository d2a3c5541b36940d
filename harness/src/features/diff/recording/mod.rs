//! Recordings: files with one sample a row, which `diff` compares.

mod artifacts;
mod entry;
mod inspect;
mod loose_json;
mod output;
mod pool;
mod promptfoo;
mod rows;
mod shape;
mod sides;

pub use entry::READ_REPLIES;
pub use sides::{BatchedRow, RecordedTask, Recording, RunSample, Sides, Verdicts};

use crate::error::{Error, Result, suggest};
use crate::project::table::Cell;
use crate::role::variable_name;
use pool::Pool;
use semver::Version;
use std::collections::BTreeSet;
use std::path::Path;

/// One file, to compare with a golden.
pub fn read(path: &Path, verdicts: Verdicts) -> Result<Recording> {
    let mut pool = Pool::new(verdicts);
    shape::read(path, verdicts.role, &mut |entry| pool.add(entry, 0))?;
    let recording = pool.recording(&[0], path)?;
    if let Some(scores) = recording.scores {
        return Err(Error::in_file(path, format!("holds {scores}, and a golden holds verdicts"))
            .remedy(entry::READ_REPLIES));
    }
    Ok(recording)
}

pub fn read_pair(before: &Path, after: &Path, verdicts: Verdicts) -> Result<Sides> {
    let mut pool = Pool::new(verdicts);
    shape::read(before, verdicts.role, &mut |entry| pool.add(entry, 0))?;
    shape::read(after, verdicts.role, &mut |entry| pool.add(entry, 1))?;
    Sides::alike(pool.recording(&[0], before)?, pool.recording(&[1], after)?)
}

/// Of each side's file, the rows whose column `by` holds that side's value.
/// Each is a value, or else a list of values with commas between.
pub fn read_split(
    by: &str,
    (first, before): (&Path, &str),
    (second, after): (&Path, &str),
    verdicts: Verdicts,
) -> Result<Sides> {
    let mut split = Split { by, pool: Pool::new(verdicts), groups: Vec::new() };
    let [before, after] = if first == second {
        split.read(first, [before, after])?
    } else {
        let ([before], [after]) = (split.read(first, [before])?, split.read(second, [after])?);
        [before, after]
    };
    // Samples that both sides hold would hide a shift in the rest.
    if let Some(&shared) = before.iter().find(|group| after.contains(group)) {
        let shared = split.groups[shared];
        return Err(Error::input(format!("`{shared}` is in both --before and --after"))
            .remedy("give each value to one side, so that no sample is compared with itself"));
    }
    Sides::alike(split.pool.recording(&before, first)?, split.pool.recording(&after, second)?)
}

/// The two versions in the column `by`, the lower first, for a split that names no sides.
pub fn two_versions(path: &Path, by: &str, role: Option<&str>) -> Result<[String; 2]> {
    const ENOUGH: usize = 100;
    let (column, mut values) = (variable_name(by), BTreeSet::new());
    shape::read(path, role, &mut |entry| {
        let cell = entry.row.cell(&column).filter(|_| values.len() < ENOUGH);
        values.extend(cell.map(|cell| cell.text().trim().to_owned()));
        Ok(())
    })?;
    let version = |text: &str| Version::parse(text).or(Version::parse(&format!("{text}.0.0"))).ok();
    let mut sorted: Vec<String> = values.iter().cloned().collect();
    sorted.sort_by_key(|text| version(text));
    let are_versions = sorted.iter().all(|text| version(text).is_some());
    sorted.try_into().ok().filter(|_| are_versions).ok_or_else(|| {
        let known = suggest("", values.iter().map(String::as_str));
        Error::in_file(path, format!("`{by}` does not hold just two versions"))
            .remedy(format!("name the sides with --before X --after Y ({known})"))
    })
}

impl Sides {
    fn alike(before: Recording, after: Recording) -> Result<Sides> {
        if before.scores != after.scores {
            let [one, other] = [&before, &after].map(|side| side.scores.unwrap_or("verdicts"));
            return Err(Error::input(format!("one side holds {one}, and the other {other}"))
                .remedy(entry::READ_REPLIES));
        }
        let is_read = |side: &Recording| side.tasks.values().any(|it| it.tally.parts.samples > 0);
        if is_read(&before) != is_read(&after)
            && !before.tasks.is_empty()
            && !after.tasks.is_empty()
        {
            return Err(Error::input("one side holds replies, and the other verdicts")
                .remedy("give both a `verdict` column, or both an `output` column"));
        }
        Ok(Sides { before, after })
    }
}

struct Split<'a> {
    by: &'a str,
    pool: Pool<'a>,
    /// The value that each group of the pool stands for.
    groups: Vec<&'a str>,
}

impl<'a> Split<'a> {
    /// Adds the rows that `sides` ask for, and gives each side's groups.
    fn read<const N: usize>(
        &mut self,
        file: &Path,
        sides: [&'a str; N],
    ) -> Result<[Vec<usize>; N]> {
        // Enough to suggest from, where the column has another value in every row.
        const REMEMBERED: usize = 1000;
        let Split { by, pool, groups } = self;
        let (column, first) = (variable_name(by), groups.len());
        groups.extend(sides.into_iter().flat_map(|side| parts(side).chain([side.trim()])));
        let group = |value: &str| (first..groups.len()).find(|&at| groups[at] == value);
        let (mut values, mut others) = (BTreeSet::new(), BTreeSet::new());
        shape::read(file, pool.role(), &mut |entry| {
            let Some(value) = entry.row.cell(&column).map(Cell::text) else {
                others.extend(entry.row.columns().map(str::to_owned));
                return Ok(());
            };
            let (value, group) = (value.trim(), group(value.trim()));
            if (group.is_some() || values.len() < REMEMBERED) && !values.contains(value) {
                values.insert(value.to_owned());
            }
            group.map_or(Ok(()), |group| pool.add(entry, group))
        })?;
        let unknown = |message: String, name: &str, known: &BTreeSet<String>| {
            Error::in_file(file, message).remedy(suggest(name, known.iter().map(String::as_str)))
        };
        if values.is_empty() {
            return Err(unknown(format!("there is no column `{by}`"), by, &others));
        }
        let chosen = sides.map(|side| match side.trim() {
            whole if values.contains(whole) => vec![whole],
            list => parts(list).collect(),
        });
        match chosen.iter().flatten().find(|value| !values.contains(**value)) {
            Some(value) => Err(unknown(format!("no row has `{value}` in `{by}`"), value, &values)),
            None => Ok(chosen.map(|side| side.into_iter().filter_map(group).collect())),
        }
    }
}

fn parts(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim)
}

#[cfg(test)]
mod tests;
