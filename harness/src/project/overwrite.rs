//! What must be true before roledrift writes over a file of the user's.

use super::pipeline::Member;
use super::toml_file::TomlFile;
use super::{CONFIG, Project, staged, suite, text};
use crate::error::{Error, Result};
use crate::gate::command;
use crate::role::{Definition, Record, SourceFile};
use crate::store::{Commit, goldens};
use std::path::Path;

/// Every file that a version keeps the text of.
pub fn recorded_files(definition: &Definition) -> impl Iterator<Item = &SourceFile> {
    definition.sources.iter().chain(&definition.written.files)
}

pub fn unrecorded(path: &Path, role: &str, what: &str) -> Error {
    let message = format!("{what} no version of {role} records, so nothing was written");
    let accept = command("accept", role);
    Error::in_file(path, message)
        .remedy(format!("keep that with {accept} --bump patch, or undo it; then run this again"))
}

/// Refuses unless `file` is absent, or one of `records` could bring its text back.
pub fn require_recorded(root: &Path, role: &str, records: &[Record], file: &str) -> Result<()> {
    let path = root.join(file);
    if text::is_gzip(&path) {
        return Err(Error::in_file(&path, "is compressed, and roledrift writes plain text")
            .remedy("unpack it, and name the unpacked file in the suite"));
    }
    if !path.exists() {
        return Ok(());
    }
    // Git may have changed the line endings, and that is no edit.
    let content = staged::on_disk(root, file)?.content();
    let mut known = records.iter().flat_map(|record| recorded_files(&record.definition));
    match known.any(|it| it.content() == content) {
        true => Ok(()),
        false => Err(unrecorded(&path, role, "holds text that")),
    }
}

/// A commit that writes the project's staged files, unless that would lose an edit of `role`.
pub fn staged_edits(project: &Project, role: &str) -> Result<Commit> {
    let mut commit = Commit::default();
    for file in project.staged.files() {
        require_recorded(&project.root, role, &goldens::intact(&project.root, role)?, &file.path)?;
        commit.add_source(file);
    }
    Ok(commit)
}

/// The other roles that read one of `files`, each with the first such file.
pub fn other_readers(
    project: &Project,
    role: &str,
    files: &[&str],
) -> Result<Vec<(String, String)>> {
    let mut readers = Vec::new();
    for name in project.role_names()?.into_iter().filter(|it| it != role && !files.is_empty()) {
        // A mistake in another suite must not stand in the way of this one.
        let Ok(Member { definition, .. }) = suite::member(project, &name) else { continue };
        let mut read =
            recorded_files(&definition).map(|it| &it.path).chain(definition.watch.keys());
        readers.extend(read.find(|it| files.contains(&it.as_str())).map(|it| (name, it.clone())));
    }
    Ok(readers)
}

/// Refuses an `--output` that is one of the project's own files, as by a slip for `--prompt`.
pub fn refuse_own_file(path: &Path) -> Result<()> {
    let (Ok(file), Ok(project)) =
        (path.canonicalize(), Project::find().and_then(|it| Project::open(&it)))
    else {
        return Ok(());
    };
    let mut own: Vec<String> = [CONFIG, "golden", "suites", "adapters"].map(String::from).into();
    for name in project.role_names().unwrap_or_default() {
        own.push(project.changelog_file(&name));
        let suite = TomlFile::read(&project.root.join(suite::suite_file(&name)))
            .and_then(|it| it.parse::<toml::Table>());
        own.extend(
            suite.ok().and_then(|it| Some(format!("suites/{}", it.get("tasks")?.as_str()?))),
        );
        let member = suite::member(&project, &name).ok();
        let entries = member.iter().flat_map(|it| it.definition.written.entries.values());
        own.extend(entries.map(|it| it.file.clone()));
        own.extend(
            member.iter().flat_map(|it| recorded_files(&it.definition)).map(|it| it.path.clone()),
        );
    }
    match own.iter().any(|it| {
        project.root.join(it).canonicalize().is_ok_and(|it| file.is_file() && file.starts_with(it))
    }) {
        true => Err(Error::in_file(path, "is one of the project's own files")
            .remedy("give --output another file")),
        false => Ok(()),
    }
}
