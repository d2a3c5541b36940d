//! What lies in a project and no check reaches: a suite that is no role, a golden with no suite, code in no fingerprint.

use super::rules::{CODE_UNWATCHED, ROLE_REMOVED};
use crate::command::{FeatureFindings, Hook, Stage};
use crate::error::Result;
use crate::gate::{Finding, Level, base, listed, quoted};
use crate::project::{Project, stray_suites};
use crate::replay::Loaded;
use crate::role::{Record, Role};
use crate::store::goldens;

pub struct Strays;

impl Hook for Strays {
    fn review(
        &self,
        stage: Stage,
        project: &Project,
        roles: &[Loaded],
        review: &mut FeatureFindings,
    ) -> Result<()> {
        let names = project.role_names()?;
        let is_whole = roles.len() == names.len();
        let suites = stray_suites::find(&project.root);
        if is_whole {
            review.findings.extend(suites.iter().map(stray_suites::StraySuite::finding));
        }
        let mut removed = Vec::new();
        for name in goldens::roles(&project.root) {
            if names.contains(&name) || suites.iter().any(|it| it.name == name) {
                continue;
            }
            // A golden that no role reads must not stop those that are read.
            let history = goldens::history(&project.root, &name).unwrap_or_default();
            let successor = |old| roles.iter().find_map(|new| renamed_and_edited(&name, old, new));
            match history.golden().and_then(successor) {
                Some(finding) if stage == Stage::Record => review.findings.push(finding.1),
                Some((role, finding)) => review.of_roles.push((role, vec![finding])),
                None => removed.push(name),
            }
        }
        if is_whole && stage != Stage::Record && !removed.is_empty() {
            let message = format!("no suite is left to check the golden of {}", listed(&removed));
            review.findings.push(ROLE_REMOVED.finding(message));
        }
        let level = if stage == Stage::Record { Level::Warning } else { Level::Notice };
        review.findings.extend(roles.iter().filter_map(|it| unwatched(&it.role, level)));
        Ok(())
    }
}

/// With the name of the role that has the tasks of `old`, the golden of `name`, and was recorded after it as another definition.
fn renamed_and_edited(name: &str, old: &Record, new: &Loaded) -> Option<(String, Finding)> {
    let Loaded { role, history } = new;
    let is_later = history.golden().is_none_or(|it| it.recorded_at > old.recorded_at);
    let is_same =
        role.definition.fingerprint(&role.carriers[0].spec) == old.carriers[0].fingerprint;
    if !is_later || is_same || !base::has_most_tasks_of(old, role) {
        return None;
    }
    let message = format!(
        "golden/{name}/ has the tasks of {} and has lost its role. The two differ, and nothing has compared them",
        role.name
    );
    let [before, after] = [(name, &old.version), (role.name.as_str(), &role.version)]
        .map(|(name, version)| quoted(&format!("{name}@{version}")));
    let finding = ROLE_REMOVED
        .finding_at(Level::Warning, message)
        .next("renamed?", format!("roledrift diff {before} {after}"), "shows what moved")
        .next("then:", format!("delete golden/{name}/"), "");
    Some((role.name.clone(), finding))
}

fn unwatched(role: &Role, level: Level) -> Option<Finding> {
    let mut programs = role.carriers.iter().filter_map(|it| it.spec.command.as_ref());
    let program = programs.find(|it| it.files.is_empty() && role.definition.watch.is_empty())?;
    let message = format!(
        "no code of `{}` is watched, so {} stays untouched whatever is done to that code",
        program.arguments[0], role.name
    );
    let action = format!("list its files under `watch` in {}", role.suite_file);
    Some(CODE_UNWATCHED.finding_at(level, message).next("fix:", action, ""))
}
