//! What using a deprecated or retired version comes to, and what stands in the way of retiring one.

use super::routing::Environments;
use super::rules::{VERSION_DEPRECATED, VERSION_HELD, VERSION_RETIRED};
use crate::error::{Error, Exit, Result};
use crate::gate::{Finding, Level, command, listed, plural, quoted};
use crate::role::{Consumer, Definition, Ending, Lifecycle, Retention, Step};
use jiff::Timestamp;
use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

/// What `deprecate` and `retire` answer.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct VersionState {
    pub role: String,
    #[schemars(with = "String")]
    pub version: Version,
    /// `None` for a version that is neither deprecated nor retired.
    pub ending: Option<Ending>,
    /// The file, if this command wrote it.
    pub wrote: Option<String>,
    #[serde(rename = "holds")]
    pub blockers: Vec<Blocker>,
}

/// One reason why a version cannot be retired yet.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "by", rename_all = "kebab-case")]
pub enum Blocker {
    NotDeprecated,
    /// `through` is the version of a pipeline that has it as a step.
    Environment {
        name: String,
        through: Option<String>,
    },
    Step {
        pipeline: String,
        step: String,
        pinned: bool,
    },
    Consumer {
        name: String,
        range: String,
    },
    Artifacts(Kept),
}

/// Artifacts that are neither migrated nor expired.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Kept {
    pub count: u64,
    /// The first few.
    pub ids: Vec<String>,
    /// When the last of them expires. `None` is never.
    #[schemars(with = "Option<String>")]
    pub until: Option<Timestamp>,
}

fn on_use(lifecycle: &Lifecycle, role: &str, version: &Version, by: &str) -> Option<Finding> {
    let ending = lifecycle.ending(role, version)?;
    let message =
        format!("{by}{role} {version}{} was {ending}", if by.is_empty() { "" } else { ", which" });
    let finding = match ending.retired {
        Some(_) => VERSION_RETIRED.finding(message),
        None => VERSION_DEPRECATED.finding(message),
    };
    Some(finding.next("see:", command("log", role), "lists the versions to move to"))
}

/// A finding for each version that a pipeline's pins still need, and that is deprecated or retired.
pub fn in_pins(lifecycle: &Lifecycle, name: &str, definition: &Definition) -> Vec<Finding> {
    let pinned = definition.pipeline.iter().flat_map(|it| &it.steps).filter(|step| step.pinned);
    in_steps(
        lifecycle,
        name,
        pinned.flat_map(|it| [it].into_iter().chain(it.definition.all_steps())).collect(),
    )
}

fn in_steps(lifecycle: &Lifecycle, name: &str, steps: Vec<&Step>) -> Vec<Finding> {
    let finding = |step: &Step| {
        let by =
            format!("step `{}` of {name} {} ", step.id, if step.pinned { "pins" } else { "runs" });
        on_use(lifecycle, &step.role, &step.version, &by)
    };
    steps.into_iter().filter_map(finding).collect()
}

/// A finding for each such version that an environment runs, of the roles that are `asked` for.
pub fn in_environments(
    lifecycle: &Lifecycle,
    environments: &Environments,
    asked: impl Fn(&str) -> bool,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for environment in &environments.all {
        let by = format!("{} runs ", environment.name);
        for (role, deployment) in environment.roles.iter().filter(|(role, _)| asked(role)) {
            findings
                .extend(deployment.versions().filter_map(|it| on_use(lifecycle, role, it, &by)));
        }
    }
    findings
}

/// What running a version comes to: its own finding, and those of its steps.
pub fn in_version(
    lifecycle: &Lifecycle,
    role: &str,
    version: &Version,
    definition: &Definition,
) -> Vec<Finding> {
    let own = on_use(lifecycle, role, version, "");
    own.into_iter()
        .chain(in_steps(lifecycle, &format!("{role} {version}"), definition.all_steps()))
        .collect()
}

/// The warnings among `findings`, or the first error as one that stops a command.
pub fn allow(findings: Vec<Finding>) -> Result<Vec<Finding>> {
    let Some(retired) = findings.iter().find(|it| it.level == Level::Error) else {
        return Ok(findings);
    };
    let remedy = retired.next.first().map(|it| format!("{} {}", it.action, it.effect));
    Err(Error { exit: Exit::RuleBroken, remedy, ..Error::input(&retired.message) })
}

/// A version that is to be retired, among the others of its role.
pub struct Candidate<'a> {
    pub role: &'a str,
    pub version: &'a Version,
    /// The role's other versions that are not retired, lowest first.
    pub others: Vec<&'a Version>,
    pub retention: Retention,
    pub now: Timestamp,
}

impl Candidate<'_> {
    pub fn is_run_by(&self, step: &Step) -> bool {
        step.role == self.role && step.version == *self.version
    }

    pub fn blocker_from(&self, consumer: &Consumer) -> Option<Blocker> {
        let is_last =
            consumer.covers(self.version) && !self.others.iter().any(|it| consumer.covers(it));
        is_last.then(|| Blocker::Consumer { name: consumer.name.clone(), range: consumer.range() })
    }

    /// Adds an artifact to `kept`, unless it has expired or is stored under a contract that stays live.
    pub fn count(&self, kept: &mut Kept, id: String, at: Timestamp, migrated_to: &[u64]) {
        const NAMED: usize = 5;
        let expiry = self.retention.expiry(at);
        let is_migrated = self.others.iter().any(|it| migrated_to.contains(&it.major));
        if is_migrated || expiry.is_some_and(|it| it <= self.now) {
            return;
        }
        kept.until =
            if kept.count == 0 { expiry } else { kept.until.zip(expiry).map(|(a, b)| a.max(b)) };
        kept.count += 1;
        if kept.ids.len() < NAMED {
            kept.ids.push(id);
        }
    }

    pub fn finding(&self, blocker: &Blocker, level: Level) -> Finding {
        let Candidate { role, version, .. } = self;
        let blocked = |message: String| VERSION_HELD.finding_at(level, message);
        let successor = self.others.last().map_or("VERSION".into(), ToString::to_string);
        match blocker {
            Blocker::NotDeprecated => blocked(format!("{role} {version} is not deprecated, so its users have had no warning"))
                .next("first:", command("deprecate", &format!("{role}@{version}")), ""),
            Blocker::Environment { name, through: None } => blocked(format!("environment {name} runs {role} {version}"))
                .next("fix:", format!("{} --env {}", command("promote", &format!("{role}@{successor}")), quoted(name)), ""),
            Blocker::Environment { name, through: Some(pipeline) } => {
                blocked(format!("environment {name} runs {role} {version}, as a step of {pipeline}"))
                    .next("fix:", "promote a version of that pipeline which has a later one", "")
            }
            Blocker::Step { pipeline, step, pinned: true } => blocked(format!("step `{step}` of {pipeline} pins {role} {version}"))
                .next("fix:", format!("drop or raise the pin in suites/{pipeline}.toml, then {}", command("accept", pipeline)), ""),
            Blocker::Step { pipeline, step, .. } => blocked(format!("step `{step}` of {pipeline} runs {role} {version}"))
                .next("fix:", format!("give {role} a new version, or change that step"), ""),
            Blocker::Consumer { name, range } => {
                blocked(format!("consumer {name} reads {range}, and no other live version of {role} is in that range"))
                    .next("fix:", format!("update {name}, and then its versions in roledrift.toml"), "")
            }
            Blocker::Artifacts(kept) => self.advise(kept, blocked(format!(
                "{role} {version} has {} neither migrated nor expired: {}{}",
                plural(kept.count, "stored artifact"),
                listed(&kept.ids),
                if kept.count > kept.ids.len() as u64 { ", …" } else { "" }
            ))),
        }
    }

    fn advise(&self, kept: &Kept, mut finding: Finding) -> Finding {
        let role = self.role;
        // No adapter leads from a major to itself.
        let target = self.others.iter().rfind(|it| it.major != self.version.major);
        if let Some(live) = target {
            finding = finding.next(
                "fix:",
                format!("{} --to {}", command("migrate", role), live.major),
                "",
            );
        }
        let lead = if target.is_some() { "or:" } else { "fix:" };
        match kept.until {
            Some(until) => {
                finding.next(lead, format!("wait until {until:.0}"), "when the last one expires")
            }
            None => finding.next(
                lead,
                format!("set retention in suites/{role}.toml, as in retention = \"90d\""),
                "",
            ),
        }
    }
}
