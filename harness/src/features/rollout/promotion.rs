//! Moving an environment to another version, and surveying what the environments run.

use super::deployments::{self, Deployed, Promoted};
use super::environments_file::{self, FILE};
use super::routing::{Environments, Percent};
use super::{endings, lifecycle_file};
use crate::error::{Error, Result, suggest};
use crate::features::compat::readers;
use crate::gate::rules::GOLDEN_MISSING;
use crate::gate::{Finding, Level, command};
use crate::project::{Project, versions};
use crate::role::{Record, parse_version};
use crate::store::{self, RoleLock, goldens};
use jiff::civil::Date;
use semver::Version;
use std::collections::BTreeMap;

fn today() -> Date {
    jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date()
}

/// What the environments run of the roles that were `asked` for, or of all. `None` where they run nothing.
pub fn survey(project: &Project, asked: &[String]) -> Result<(Option<Deployed>, Vec<Finding>)> {
    let environments = environments_file::read(&project.root)?;
    let mut recorded = BTreeMap::new();
    for role in environments.all.iter().flat_map(|environment| environment.roles.keys()) {
        if (asked.is_empty() || asked.contains(role)) && !recorded.contains_key(role) {
            recorded.insert(role.clone(), goldens::versions(&project.root, role)?);
        }
    }
    let deployed = (!recorded.is_empty()).then(|| deployments::deployed(&environments, &recorded));
    let mut findings = deployments::findings(&environments, &recorded, today());
    let lifecycle = lifecycle_file::read(&project.root)?;
    findings.extend(endings::in_environments(&lifecycle, &environments, |role| {
        recorded.contains_key(role)
    }));
    Ok((deployed, findings))
}

/// Without it, one of two promotions would be lost, or a version be promoted while it is retired.
pub fn lock(root: &std::path::Path) -> Result<RoleLock> {
    loop {
        // No role's name begins with a dot.
        match RoleLock::try_take(root, ".environments")? {
            Some(lock) => return Ok(lock),
            None => std::thread::sleep(std::time::Duration::from_millis(10)),
        }
    }
}

pub struct Promotion<'a> {
    pub role: &'a str,
    pub version: &'a str,
    pub environment: &'a str,
    pub percent: Percent,
    /// Whether a name that looks like another environment's is meant as a new one.
    pub is_new: bool,
}

pub enum PromotionResult {
    /// With any warnings.
    Promoted(Box<Promoted>, Vec<Finding>),
    Refused(Vec<Finding>),
}

impl Promotion<'_> {
    pub fn apply(&self, project: &Project) -> Result<PromotionResult> {
        let (root, role, name) = (&project.root, self.role, self.environment);
        let version = match versions::version(project, role, self.version) {
            Ok(version) => version,
            Err(unknown) => {
                return self.declared_only(project).map(PromotionResult::Refused).ok_or(unknown);
            }
        };
        let _lock = lock(root)?;
        let all = environments_file::read(root)?;
        let environment = all.get(name);
        if environment.is_none() {
            self.refuse_mistyped(&all)?;
        }
        let before = environment.and_then(|it| it.roles.get(role));
        let after = deployments::promote((role, name), before, &version, self.percent, today())?;
        // Nothing may stand in the way of ending a canary.
        let takes_no_more = self.percent == Percent::NONE
            || before.is_some_and(|it| it.version == version && it.canary.is_some());
        let objections =
            if takes_no_more { Vec::new() } else { objections(project, role, &version)? };
        if objections.iter().any(|finding| finding.level == Level::Error) {
            return Ok(PromotionResult::Refused(objections));
        }
        if before != Some(&after) {
            let text = environments_file::with(root, name, role, &after)?;
            store::replace(&root.join(FILE), &text)?;
        }
        let promoted = Promoted {
            role: role.into(),
            environment: name.into(),
            created: environment.is_none(),
            before: before.cloned(),
            after,
        };
        Ok(PromotionResult::Promoted(Box::new(promoted), objections))
    }

    /// The refusal of a version that the suite declares and nothing has recorded.
    fn declared_only(&self, project: &Project) -> Option<Vec<Finding>> {
        let (role, version) = (self.role, parse_version(self.version)?);
        let is_first = versions::versions(project, role).ok()?.is_empty();
        let message = format!("{role} {version} has no evidence, so it was not promoted");
        let next = command(if is_first { "record" } else { "accept" }, role);
        let finding = GOLDEN_MISSING.finding(message).next("next:", next, "");
        (project.role(role).ok()?.version == version).then(|| vec![finding])
    }

    /// A slip of the keys must not make an environment that nothing runs.
    fn refuse_mistyped(&self, all: &Environments) -> Result<()> {
        let name = self.environment.to_lowercase();
        if name.is_empty() || name.trim() != name {
            return Err(Error::input("--env is empty, or has spaces around it")
                .remedy(suggest(name.trim(), all.names())));
        }
        let is_near = |known: &str| {
            let known = known.to_lowercase();
            known.starts_with(&name) || strsim::osa_distance(&known, &name) <= 1 + name.len() / 8
        };
        if self.is_new || !all.names().any(is_near) {
            return Ok(());
        }
        let known = suggest(&name, all.names());
        Err(Error::input(format!("unknown environment `{}`", self.environment))
            .remedy(format!("{known}; to make a new one, add --new")))
    }
}

fn objections(project: &Project, role: &str, version: &Version) -> Result<Vec<Finding>> {
    let history = goldens::history_at(&project.root, role, version)?;
    let mut findings = readers::findings_for(project, role, version)?;
    let lifecycle = lifecycle_file::read(&project.root)?;
    let used = |it: &Record| endings::in_version(&lifecycle, role, version, &it.definition);
    findings.extend(history.latest.iter().flat_map(used));
    if history.golden().is_none() {
        let message = format!("{role} {version} has no evidence: its golden is gone");
        let fix = format!("restore golden/{role}/ from version control");
        findings.push(GOLDEN_MISSING.finding(message).next("fix:", fix, ""));
    }
    Ok(findings)
}
