//! The notice that a role's description changed, and that no catalog has it.

use super::rules::UNGATED_DESCRIPTION;
use crate::command::{FeatureFindings, Hook, Stage};
use crate::error::Result;
use crate::gate::{command, quoted};
use crate::project::prompt::{PromptFormat, search};
use crate::project::{Project, catalog, suite};
use crate::replay::Loaded;
use crate::role::SourceFile;
use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub struct Descriptions;

impl Hook for Descriptions {
    fn review(
        &self,
        stage: Stage,
        project: &Project,
        roles: &[Loaded],
        review: &mut FeatureFindings,
    ) -> Result<()> {
        let gated = LazyCell::new(|| catalog_files(project));
        for loaded in roles.iter().filter(|_| stage != Stage::Record) {
            let Some(file) = redescribed(project, loaded) else { continue };
            if project.root.join(file).canonicalize().is_ok_and(|it| gated.contains(&it)) {
                continue;
            }
            let name = &loaded.role.name;
            let message = format!(
                "the description in {file} changed, and no catalog has it, so nothing tested when {name} is used"
            );
            let levels = if Path::new(file).ends_with(search::SKILL) { 2 } else { 1 };
            let folder =
                project.root.join(Path::new(file).ancestors().nth(levels).unwrap_or(Path::new("")));
            let folder =
                if folder.as_os_str().is_empty() { ".".into() } else { folder.to_string_lossy() };
            let finding = UNGATED_DESCRIPTION
                .finding(message)
                .next(
                    "gate it:",
                    format!("roledrift init {}", quoted(&folder)),
                    "writes a routing suite",
                )
                .next(
                    "or:",
                    format!("{} --bump patch", command("accept", name)),
                    "records it untested",
                );
            review.of_roles.push((name.clone(), vec![finding]));
        }
        Ok(())
    }
}

/// The role's file whose description is not that of its highest recorded version.
fn redescribed<'a>(project: &Project, Loaded { role, history }: &'a Loaded) -> Option<&'a String> {
    let description = |file: &SourceFile| {
        let entry = catalog::entry(&file.path, &file.content(), &project.root);
        entry.ok().flatten().map(|it| it.description).unwrap_or_default()
    };
    let mut files =
        history.latest.as_ref()?.definition.sources.iter().zip(&role.definition.sources);
    let edited = files.find(|(was, is)| {
        was.text != is.text
            && PromptFormat::of(&is.path) == PromptFormat::Markdown
            && description(was) != description(is)
    });
    edited.map(|(_, is)| &is.path)
}

/// The files of every catalog's entries. A suite that cannot be read has none.
fn catalog_files(project: &Project) -> HashSet<PathBuf> {
    let names = project.role_names().unwrap_or_default();
    let places = names.iter().filter_map(|name| suite::catalog_paths(project, name).ok());
    let entries = places.filter_map(|it| catalog::read(&project.root, &it).ok()).flatten();
    entries.filter_map(|it| project.root.join(it.place.file).canonicalize().ok()).collect()
}
