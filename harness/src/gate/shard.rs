//! One machine's part of a run, and when a set of them is whole.

use super::finding::listed;
use crate::error::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::fmt;
use std::str::FromStr;

/// The `index`-th of `count` parts, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Slice {
    pub index: usize,
    pub count: usize,
}

impl Slice {
    pub const WHOLE: Slice = Slice { index: 1, count: 1 };
    const MOST: usize = 10_000;

    pub fn has(self, place: usize) -> bool {
        place % self.count + 1 == self.index
    }

    pub fn of<T>(self, all: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        all.into_iter().enumerate().filter(move |(place, _)| self.has(*place)).map(|(_, it)| it)
    }

    fn is_valid(self) -> bool {
        (1..=self.count).contains(&self.index) && self.count <= Slice::MOST
    }
}

impl FromStr for Slice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = |(index, count): (&str, &str)| {
            Some(Slice { index: index.parse().ok()?, count: count.parse().ok()? })
        };
        text.split_once('/')
            .and_then(numbers)
            .filter(|it| it.is_valid())
            .ok_or("write I/N, with I from 1 to N, as in 1/4")
    }
}

impl fmt::Display for Slice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// What a shard's result holds for `merge`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    #[serde(flatten)]
    pub slice: Slice,
    pub roles: Vec<String>,
    /// The hash of the roles' definitions, suites and goldens.
    pub state: String,
    /// The command's own options, on which all shards must agree.
    pub options: Value,
    /// What it drew, in the command's own shape.
    pub parts: Vec<Value>,
}

/// Refuses a set in which a shard is missing, repeated, or of another run. Each comes with its file's name.
pub fn require_whole(shards: &[(&str, &Shard)], state: &str) -> Result<()> {
    let Some((first_file, first)) = shards.first() else { return Ok(()) };
    let mut files: Vec<Option<&str>> = vec![None; first.slice.count.min(Slice::MOST)];
    for (file, shard) in shards {
        if !shard.slice.is_valid()
            || (shard.slice.count, &shard.roles, &shard.options)
                != (first.slice.count, &first.roles, &first.options)
        {
            return Err(Error::input(format!("{file} and {first_file} are shards of different runs"))
                .remedy("give every shard the same roles, options and N, and delete shards left from before"));
        }
        if shard.state != state {
            return Err(Error::input(format!(
                "{file} is stale: a role, suite or golden has changed since shard {} ran",
                shard.slice
            ))
            .remedy("run that shard again, on the commit that is being merged"));
        }
        if let Some(twin) = files[shard.slice.index - 1].replace(file) {
            return Err(Error::input(format!(
                "shard {} is repeated: {twin} and {file}",
                shard.slice
            ))
            .remedy("keep one"));
        }
    }
    let missing = files
        .iter()
        .zip(1..)
        .filter(|(file, _)| file.is_none())
        .map(|(_, index)| format!("{index}/{}", files.len()));
    match listed(missing) {
        missing if missing.is_empty() => Ok(()),
        missing => Err(Error::input(format!("missing shards: {missing}"))
            .remedy("see that those jobs ran and that their files are here")),
    }
}
