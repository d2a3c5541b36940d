//! Pinning the members of a restored pipeline that have moved since it was recorded.

use crate::error::Result;
use crate::project::{Project, role_keys, suite};
use crate::role::{Definition, SourceFile, Step};
use crate::store::goldens;
use semver::Version;
use toml_edit::{DocumentMut, TableLike};

pub struct Repinner<'a> {
    /// With the pipeline's other files staged.
    pub project: &'a mut Project,
    pub role: &'a str,
    pub suite: &'a SourceFile,
    pub document: &'a mut DocumentMut,
}

impl Repinner<'_> {
    /// Pins each of `steps` that is no longer as recorded, where some version is. Gives a note for each.
    pub fn pin_moved(&mut self, steps: &[Step]) -> Result<Vec<String>> {
        let as_they_stand = self.read();
        let has_moved = |step: &&Step| match &as_they_stand {
            Some(definition) => !has(definition, step),
            // A member's new contract may not fit the old wiring at all.
            None => suite::version(self.project, &step.role).ok().as_ref() != Some(&step.version),
        };
        let moved: Vec<&Step> =
            steps.iter().filter(|step| !step.pinned).filter(has_moved).collect();
        let mut pinned = Vec::new();
        for step in moved {
            // The pipeline may have been recorded on an edit that the member accepted only later.
            let mut versions = goldens::versions(&self.project.root, &step.role)?;
            versions.retain(|it| *it >= step.version);
            versions.first().inspect(|version| self.pin(step, version));
            pinned.push((step, versions));
        }
        let mut notes = Vec::new();
        for (step, versions) in pinned {
            let fits = |version: &&Version| {
                self.pin(step, version);
                self.read().is_some_and(|definition| has(&definition, step))
            };
            if let Some(version) = versions.iter().find(fits).or(versions.first()) {
                self.pin(step, version);
                notes.push(format!(
                    "pinned step `{}` to {}@{version}, since that role has moved on",
                    step.id, step.role
                ));
            }
        }
        Ok(notes)
    }

    fn read(&mut self) -> Option<Definition> {
        self.project.staged.put(self.suite.with_content(&self.document.to_string()));
        suite::member(self.project, self.role).ok().map(|it| it.definition)
    }

    fn pin(&mut self, step: &Step, version: &Version) {
        if let Some(table) = table_of(self.document, step) {
            role_keys::set(
                table,
                "role",
                Some(toml_edit::value(format!("{}@{version}", step.role))),
            );
        }
    }
}

fn has(definition: &Definition, step: &Step) -> bool {
    let mut steps = definition.pipeline.iter().flat_map(|pipeline| &pipeline.steps);
    steps.any(|it| it.id == step.id && it.member_fingerprint() == step.member_fingerprint())
}

fn table_of<'a>(document: &'a mut DocumentMut, step: &Step) -> Option<&'a mut dyn TableLike> {
    if step.merges {
        return document.get_mut("merge")?.as_table_like_mut();
    }
    let steps = document.get_mut("steps")?;
    let is_it = |table: &toml_edit::Item| {
        let text = |key| table.get(key).and_then(|it| it.as_str());
        text("id").or_else(|| text("role")?.split('@').next().map(str::trim)) == Some(&step.id)
    };
    let at = (0..).map_while(|at: usize| steps.get(at)).position(is_it)?;
    steps.get_mut(at)?.as_table_like_mut()
}
