//! What each pipeline's steps are passed. No member is read, so this is known even where one no longer fits.

use crate::error::Result;
use crate::project::Project;
use crate::project::toml_file::TomlFile;
use crate::project::wiring::{self, MergeTable, StepTable};
use crate::role::parse_version;
use semver::Version;
use serde::Deserialize;

/// A step, as the reader of one earlier step.
pub struct StepReader {
    pub pipeline: String,
    pub step: String,
    /// The earlier step's id, role and pin.
    pub producer: String,
    pub role: String,
    pub pin: Option<Version>,
    pub fields: Vec<String>,
    /// The earlier step's `as`, and the fields that any step is passed of it.
    pub as_major: Option<u64>,
    pub passed_on: Vec<String>,
}

impl StepReader {
    pub fn name(&self) -> String {
        let of =
            if self.producer == self.role { String::new() } else { format!("/{}", self.producer) };
        format!("{}/{}{of}", self.pipeline, self.step)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wiring {
    steps: Vec<StepTable>,
    merge: MergeTable,
}

impl Project {
    /// A suite that cannot be read is left out: its own check says why.
    pub fn step_readers(&self) -> Result<Vec<StepReader>> {
        let of = |name: &String| self.readers_in(name).unwrap_or_default();
        Ok(self.role_names()?.iter().flat_map(of).collect())
    }

    fn readers_in(&self, pipeline: &str) -> Result<Vec<StepReader>> {
        let file = TomlFile::read(&self.root.join(format!("suites/{pipeline}.toml")))?;
        let written: Wiring =
            if file.text.contains("steps") { file.parse()? } else { Wiring::default() };
        let wired = wiring::wire(&file, &written.steps, &written.merge)?;
        let mut readers = Vec::new();
        for (step, producer) in wired.iter().flat_map(|step| wired.iter().map(move |it| (step, it)))
        {
            let parts: Vec<_> = step.pass.iter().filter(|part| part.step == producer.id).collect();
            let (role, pin) =
                producer.table.role.split_once('@').unwrap_or((&producer.table.role, ""));
            readers.extend((!parts.is_empty()).then(|| StepReader {
                pipeline: pipeline.into(),
                step: step.id.clone(),
                producer: producer.id.clone(),
                role: role.trim().into(),
                pin: parse_version(pin),
                as_major: producer.table.as_major,
                passed_on: producer.passed_on(&wired),
                fields: parts.iter().filter_map(|part| part.field.clone()).collect(),
            }));
        }
        Ok(readers)
    }
}
