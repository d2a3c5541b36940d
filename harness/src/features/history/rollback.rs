//! Making an old version the newest one, with no call.

use super::new_version::{Grounded, Rollback, code_not_restored};
use super::restore::{Restoration, Restorer, less_code};
use crate::command::Hooks;
use crate::error::{Error, Result};
use crate::features::compat::readers;
use crate::features::diff::paired::{self, Versioned};
use crate::gate::{self, Accepted, Behavior, Finding, Level, Plan, RoleResult, Run, listed};
use crate::project::{Project, overwrite};
use crate::role::{Bump, CarrierSpec, Definition, History, Record, Role};
use crate::store::{Commit, changelog, goldens, new_record};
use semver::Version;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct RollbackOptions {
    /// For the changelog.
    pub message: Option<String>,
    /// Whether to restore a file that other roles read too.
    pub shared: bool,
}

pub fn rollback(
    project: &Project,
    hooks: &Hooks,
    name: &str,
    to: &Version,
    options: &RollbackOptions,
) -> Result<Run> {
    let root = &project.root;
    let (then, now) = (goldens::history_at(root, name, to)?, goldens::history(root, name)?);
    let (Some(target), Some(golden), Some(latest)) = (&then.latest, then.golden(), &now.latest)
    else {
        return Err(Error::input(format!("the golden that {name} {to} stands on is missing"))
            .remedy(format!("restore golden/{name}/ from version control")));
    };
    hooks.all(|it| it.on_use(project, (name, to), &Definition::default()))?;
    let rollback = Rollback { latest, target: Grounded { record: target, golden } };
    let required = rollback.required_bump();
    let version = required.apply(&latest.version).max(project.declared_version(name)?);
    let records = goldens::intact(root, name)?;
    let restoration = Restorer { project, role: name, records: &records, target }.plan(&version)?;
    let role = restoration.project.role(name).map_err(|error| Error {
        message: format!("nothing was written, since with {to} restored, {}", error.message),
        ..error
    })?;
    require_same(&role, target)?;

    let mut run = Run::new("rollback", Vec::new());
    run.findings = hooks.all(|it| it.on_use(project, (name, to), &role.definition))?;
    run.notes = restoration.notes.clone();
    run.notes.extend(shared_files(project, name, &restoration, options)?);
    run.findings.extend(code_not_restored(name, to, &changed_code(&role, target)));
    let mut commit = edits(&restoration);
    if required == Bump::None {
        let wrote = match commit.paths().is_empty() {
            true => "there is nothing to restore".into(),
            false => format!("restored {}", commit.apply(root)?.join(", ")),
        };
        run.notes
            .insert(0, format!("{name} {} is {}: {wrote}", latest.version, described(latest, to)));
        return Ok(run);
    }

    let to_promote = hooks.all(|it| it.after_rollback(project, (name, to), &version))?;
    let record = rollback.record(&role, new_record(&role, version.clone()))?;
    let history = History {
        patched: record.patch.as_ref().map(|_| golden.clone()),
        latest: Some(record.clone()),
    };
    run.findings.extend(left_to_do(&role, &history)?);
    run.results = results(&role, &now, history, required)?;
    let message = format!("Rolled back to {to}. {}", options.message.as_deref().unwrap_or(""));
    let body = gate::entry(Some(&message), &gate::changes_between(latest, &record), &run.results);
    let file = project.changelog_file(name);
    let text = changelog::with_entry(&root.join(&file), name, &version, record.date(), &body)?;
    commit.add(goldens::file(name, &version), goldens::to_text(&record));
    commit.add(file, text);
    let accepted = Accepted {
        from: Some(latest.version.to_string()),
        to: version.to_string(),
        bump: Bump::between(&latest.version, &version),
        files: commit.apply(root)?,
    };
    run.results.iter_mut().for_each(|result| result.accepted = Some(accepted.clone()));
    run.notes
        .insert(0, format!("{name} {version} is {to} again, on the counts of {}", golden.version));
    // It is written by now, and whether it may be used is for `promote` to say.
    let consumers = readers::findings_for(project, name, &version).unwrap_or_default();
    run.findings.extend(consumers.into_iter().map(|it| Finding { level: Level::Warning, ..it }));
    run.notes.extend(to_promote);
    Ok(run)
}

fn described(latest: &Record, to: &Version) -> String {
    if latest.version == *to { "the highest version".into() } else { format!("{to} already") }
}

fn edits(restoration: &Restoration) -> Commit {
    let mut commit = Commit::default();
    restoration.files.iter().chain(&restoration.suite).for_each(|file| commit.add_source(file));
    restoration.config.iter().for_each(|(config, added)| commit.append(config, added));
    commit
}

/// The old counts may stand for the role only if it is the old role, its code aside.
fn require_same(role: &Role, target: &Record) -> Result<()> {
    let now = Definition { watch: target.definition.watch.clone(), ..role.definition.clone() };
    let then = &target.definition;
    for (carrier, carrier_record) in role.carriers.iter().zip(&target.carriers) {
        let (is, was) = (less_code(&carrier.spec), less_code(&carrier_record.carrier));
        if now.fingerprint(&is) != then.fingerprint(&was) {
            let left = gate::changes((&now, &is), (then, &was));
            let (name, version) = (&role.name, &target.version);
            return Err(Error::input(format!(
                "{name} {version} cannot be restored whole, so nothing was written. Left to change: {}",
                listed(left.iter().map(|it| &it.summary))
            ))
            .remedy(format!("make those changes by hand, then run this again; {} prints the version", gate::command("show", &format!("{name}@{version}")))));
        }
    }
    Ok(())
}

/// The watched files and the carriers' programs that are not as the target had them.
fn changed_code<'a>(role: &'a Role, target: &'a Record) -> Vec<&'a String> {
    fn code<'a>(
        definition: &'a Definition,
        carriers: Vec<&'a CarrierSpec>,
    ) -> BTreeMap<&'a String, &'a String> {
        let programs = carriers.into_iter().flat_map(|it| &it.command).flat_map(|it| &it.files);
        definition.watch.iter().chain(programs).collect()
    }
    let now = code(&role.definition, role.carriers.iter().map(|it| &it.spec).collect());
    let then = code(&target.definition, target.carriers.iter().map(|it| &it.carrier).collect());
    let all: BTreeSet<&String> = now.keys().chain(then.keys()).copied().collect();
    all.into_iter().filter(|path| now.get(path) != then.get(path)).collect()
}

/// Rolling one role back must not edit another unasked.
fn shared_files(
    project: &Project,
    name: &str,
    restoration: &Restoration,
    options: &RollbackOptions,
) -> Result<Vec<String>> {
    let files: Vec<&str> = restoration.files.iter().map(|it| it.path.as_str()).collect();
    let readers = overwrite::other_readers(project, name, &files)?;
    if let Some((_, file)) = readers.first().filter(|_| !options.shared) {
        let others = listed(readers.iter().map(|(role, _)| role));
        return Err(Error::input(format!(
            "restoring {file} would edit {others} too, so nothing was written"
        ))
        .remedy("add --shared to restore it all the same, or give each role a file of its own"));
    }
    let note = |(role, file): &(String, String)| {
        format!("{role} reads {file} too: {}", gate::command("check", role))
    };
    Ok(readers.iter().map(note).collect())
}

/// The tasks and the scorer are the suite's and stay, so the old golden may need upkeep.
fn left_to_do(role: &Role, history: &History) -> Result<Option<Finding>> {
    let finding = Plan::new(role, history)?.golden_finding;
    Ok(finding.map(|finding| Finding { level: Level::Warning, ..finding }))
}

/// What the rollback changes and moves, from the counts on record.
fn results(
    role: &Role,
    before: &History,
    after: History,
    required: Bump,
) -> Result<Vec<RoleResult>> {
    let shares_golden = after.patched.is_some();
    let before = Versioned::of(role, before.clone());
    let mut results = paired::versions(&before, &before.with(after), &role.settings)?;
    for result in &mut results {
        result.findings.clear();
        (result.required_bump, result.left_out) = (required, result.left_out.filter(|it| *it > 0));
        // The gate has compared both with that golden, which says more than their few counts do of each other.
        if shares_golden {
            (result.behavior, result.evidence, result.baseline) = (Behavior::Same, None, None);
            (result.moved, result.tasks) = (Vec::new(), Vec::new());
        }
    }
    Ok(results)
}
