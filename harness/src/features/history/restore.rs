//! The edits that bring a recorded version back: its files, its keys in the suite, and its carriers.

use super::carrier_entry;
use super::repin::Repinner;
use crate::error::{Error, Result};
use crate::project::overwrite::{recorded_files, require_recorded, unrecorded};
use crate::project::prompt::PromptFormat;
use crate::project::toml_file::TomlFile;
use crate::project::{self, CONFIG, Project, Staged, role_keys, staged, suite};
use crate::role::{Api, CarrierRecord, CarrierSpec, Record, SourceFile};
use semver::Version;
use std::path::Path;
use toml_edit::DocumentMut;

pub struct Restoration {
    /// The project as it would be.
    pub project: Project,
    /// The prompt's, schema's and tools' files that differ from those on disk.
    pub files: Vec<SourceFile>,
    /// The suite, if it differs.
    pub suite: Option<SourceFile>,
    /// `roledrift.toml` as it is, and the carriers to add to its end, if any.
    pub config: Option<(SourceFile, String)>,
    pub notes: Vec<String>,
}

pub struct Restorer<'a> {
    pub project: &'a Project,
    pub role: &'a str,
    /// All of the role's recorded versions.
    pub records: &'a [Record],
    pub target: &'a Record,
}

/// A carrier less the hashes of its code, which is not restored.
pub fn less_code(spec: &CarrierSpec) -> CarrierSpec {
    let mut spec = spec.clone();
    spec.command.iter_mut().for_each(|program| program.files.clear());
    spec
}

impl Restorer<'_> {
    /// Plans the edits that make the role `target` again, under the number `version`. Writes nothing.
    pub fn plan(&self, version: &Version) -> Result<Restoration> {
        let root = &self.project.root;
        let old_suite = staged::on_disk(root, &suite::suite_file(self.role))?;
        let prompts = suite::prompt_files(self.project, self.role)?;
        for file in &prompts {
            require_recorded(root, self.role, self.records, file)?;
        }
        let moved = self.moved_to(&prompts);
        let files = self.files(moved)?;
        let mut document = self.with_keys(&old_suite, moved.is_some())?;
        if suite::version(self.project, self.role)? != *version {
            let version = toml_edit::value(version.to_string());
            role_keys::set(document.as_table_mut(), "version", Some(version));
        }

        let mut staged = Staged::default();
        files.iter().for_each(|file| staged.put(file.clone()));
        staged.put(old_suite.with_content(&document.to_string()));
        let mut restoration = Restoration {
            project: self.as_staged(staged)?,
            files,
            suite: None,
            config: None,
            notes: Vec::new(),
        };
        if let Some(pipeline) = &self.target.definition.pipeline {
            let (project, role) = (&mut restoration.project, self.role);
            let mut repinner =
                Repinner { project, role, suite: &old_suite, document: &mut document };
            restoration.notes = repinner.pin_moved(&pipeline.steps)?;
            restoration.project.staged.put(old_suite.with_content(&document.to_string()));
        }
        if !self.has_its_carriers(&restoration.project) {
            self.require_recorded_carriers(&old_suite)?;
            let names = self.carriers(&mut restoration)?;
            role_keys::set(document.as_table_mut(), "carrier", role_keys::one_or_more(&names));
        }
        let suite = old_suite.with_content(&document.to_string());
        restoration.project.staged.put(suite.clone());
        restoration.suite = (suite.content() != old_suite.content()).then_some(suite);
        Ok(restoration)
    }

    /// Where a prompt of one file has been renamed since. Whatever loads it now looks there.
    fn moved_to<'p>(&self, prompts: &'p [String]) -> Option<&'p str> {
        let ([then], [now]) = (&self.target.definition.sources[..], prompts) else { return None };
        let is_gone = !self.project.root.join(&then.path).exists();
        (is_gone && PromptFormat::of(&then.path) == PromptFormat::of(now)).then_some(now)
    }

    fn files(&self, moved: Option<&str>) -> Result<Vec<SourceFile>> {
        let root = &self.project.root;
        let mut files: Vec<SourceFile> = recorded_files(&self.target.definition).cloned().collect();
        if let Some(path) = moved {
            files[0].path = path.into();
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files.dedup_by(|a, b| a.path == b.path);
        files.retain(|file| staged::on_disk(root, &file.path).ok().as_ref() != Some(file));
        for file in &files {
            require_recorded(root, self.role, self.records, &file.path)?;
        }
        Ok(files)
    }

    fn with_keys(&self, suite: &SourceFile, keeps_prompt: bool) -> Result<DocumentMut> {
        let (now, then) = (suite.content(), &self.target.definition.written.keys);
        let path = self.project.root.join(&suite.path);
        let parse = |text: &str| {
            text.parse::<DocumentMut>().map_err(|it| Error::in_file(&path, it.message()))
        };
        let (mut document, recorded) = (parse(&now)?, parse(then)?);
        // A record with no keys leaves the suite as it is, and what then differs is named.
        for key in role_keys::differing(&now, then).into_iter().filter(|_| !then.is_empty()) {
            let value = role_keys::meaning(&now, key);
            let has = |it: &Record| role_keys::meaning(&it.definition.written.keys, key) == value;
            match key {
                "prompt" if keeps_prompt => continue,
                // Its files are recorded, wherever they were then.
                "prompt" => {}
                _ if self.records.iter().any(has) => {}
                _ => {
                    return Err(unrecorded(
                        &path,
                        self.role,
                        &format!("has an edit of `{key}` that"),
                    ));
                }
            }
            role_keys::copy(&recorded, &mut document, key);
        }
        Ok(document)
    }

    fn as_staged(&self, staged: Staged) -> Result<Project> {
        let mut project = Project::as_staged(&self.project.root, staged)?;
        project.restoring = Some((self.role.into(), self.target.definition.edition));
        Ok(project)
    }

    fn has_its_carriers(&self, staged: &Project) -> bool {
        suite::member(staged, self.role).is_ok_and(|member| {
            let carrier_records = self.target.carriers.iter().map(|it| less_code(&it.carrier));
            member.carriers.iter().map(|it| less_code(&it.spec)).eq(carrier_records)
        })
    }

    /// The suite's `carrier` is about to change, so what it names must be on record.
    fn require_recorded_carriers(&self, suite: &SourceFile) -> Result<()> {
        let carrier_records = || self.records.iter().flat_map(|it| &it.carriers);
        let carriers =
            suite::member(self.project, self.role).map(|it| it.carriers).unwrap_or_default();
        let is_recorded =
            |spec| carrier_records().any(|it| less_code(&it.carrier) == less_code(spec));
        match carriers.iter().find(|it| !is_recorded(&it.spec)) {
            Some(carrier) => {
                let what = format!("has carrier `{}` with settings that", carrier.name);
                Err(unrecorded(&self.project.root.join(&suite.path), self.role, &what))
            }
            None => Ok(()),
        }
    }

    /// The name of a carrier for each carrier record. No entry is ever changed, since others may use it.
    fn carriers(&self, restoration: &mut Restoration) -> Result<Vec<String>> {
        let root: &Path = &self.project.root;
        let config = staged::on_disk(root, CONFIG)?;
        let (mut names, mut added) = (Vec::new(), String::new());
        // A pipeline runs on its members' own carriers where its suite names none.
        for carrier_record in
            self.target.carriers.iter().filter(|it| it.carrier.api != Api::Members)
        {
            let name = match self.equal_carrier(&restoration.project, carrier_record) {
                Some(name) => name,
                None => {
                    let name = self.free_name(carrier_record, &names);
                    let carrier = self.project.carrier_of(carrier_record);
                    added += &carrier_entry::text(&name, &carrier)?;
                    restoration.notes.extend(carrier.connection.secret_headers.keys().map(|header| {
                        format!("add the header `{header}` to carrier `{name}`: a credential is never copied")
                    }));
                    name
                }
            };
            names.push(name);
        }
        if !added.is_empty() {
            let whole = TomlFile { path: root.join(CONFIG), text: config.content() + &added };
            if whole.parse::<toml::Table>().is_err() {
                return Err(whole
                    .error(
                        &["carriers"],
                        "no carrier can be added to a table that is written in braces",
                    )
                    .remedy("give each carrier a heading, as in [carriers.local]"));
            }
            let mut staged = restoration.project.staged.clone();
            staged.put(config.with_content(&whole.text));
            restoration.project = self.as_staged(staged)?;
            restoration.config = Some((config, added));
        }
        Ok(names)
    }

    /// A carrier of the project that is the carrier record's, once the prompt's own parameters are set on it.
    fn equal_carrier(&self, staged: &Project, carrier_record: &CarrierRecord) -> Option<String> {
        let is_equal = |name: &&String| {
            project::definition_on(staged, self.role, name)
                .is_ok_and(|(_, it)| less_code(&it.spec) == less_code(&carrier_record.carrier))
        };
        [&carrier_record.name].into_iter().chain(staged.carriers.keys()).find(is_equal).cloned()
    }

    fn free_name(&self, carrier_record: &CarrierRecord, chosen: &[String]) -> String {
        let versioned = format!("{}-{}", carrier_record.name, self.target.version);
        let numbered = (2..).map(|number| format!("{versioned}-{number}"));
        let mut names =
            [carrier_record.name.clone(), versioned.clone()].into_iter().chain(numbered);
        names
            .find(|name| !self.project.carriers.contains_key(name) && !chosen.contains(name))
            .expect("the numbers never end")
    }
}
