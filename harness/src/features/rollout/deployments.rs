//! What the environments run, and what is amiss with that.

use super::routing::{Canary, Deployment, Environment, Environments, Percent};
use super::rules::{CANARY_OLD, ENVIRONMENT_UNRECORDED};
use crate::error::{Error, Result};
use crate::gate::{Finding, plural, quoted};
use crate::role::Stamp;
use jiff::civil::Date;
use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;
use std::collections::BTreeMap;

/// What each environment runs of each role that any of them has.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Deployed {
    pub names: Vec<String>,
    pub roles: Vec<DeployedRole>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct DeployedRole {
    pub role: String,
    /// The highest recorded version.
    #[schemars(with = "Option<String>")]
    pub latest: Option<Version>,
    /// By environment.
    pub runs: BTreeMap<String, Deployment>,
    /// Whether some task would get another version, or none, in another environment.
    pub differs: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Promoted {
    pub role: String,
    pub environment: String,
    /// Whether this made the environment.
    pub created: bool,
    pub before: Option<Deployment>,
    pub after: Deployment,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Resolved {
    #[schemars(with = "String")]
    pub version: Version,
    /// Whether the environment's canary runs that version.
    pub canary: bool,
    pub stamp: Stamp,
}

/// Which recorded versions a live prompt is.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Verified {
    pub role: String,
    /// The highest of `versions`.
    #[schemars(with = "Option<String>")]
    pub version: Option<Version>,
    /// Versions share a prompt after a change of carrier, or a rollback.
    #[schemars(with = "Vec<String>")]
    pub versions: Vec<Version>,
    /// Whether even the line breaks at its end are the same.
    pub exact: bool,
    /// Where it is none of them, the one with the fewest other lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub nearest: Option<Version>,
}

/// `recorded` has the recorded versions, lowest first, of each role to show.
pub fn deployed(
    environments: &Environments,
    recorded: &BTreeMap<String, Vec<Version>>,
) -> Deployed {
    let role = |(role, versions): (&String, &Vec<Version>)| {
        let entry = |it: &Environment| Some((it.name.clone(), it.roles.get(role)?.clone()));
        let runs: BTreeMap<_, _> = environments.all.iter().filter_map(entry).collect();
        let routes: Vec<String> = runs.values().map(Deployment::to_string).collect();
        let differs =
            runs.len() < environments.all.len() || routes.iter().any(|it| *it != routes[0]);
        DeployedRole { role: role.clone(), latest: versions.last().cloned(), runs, differs }
    };
    let names = environments.names().map(String::from).collect();
    Deployed { names, roles: recorded.iter().map(role).collect() }
}

pub fn promote_command(role: &str, version: &Version, environment: &str) -> String {
    format!(
        "roledrift promote {} --env {}",
        quoted(&format!("{role}@{version}")),
        quoted(environment)
    )
}

/// Canaries that were left open, and versions that cannot be run.
pub fn findings(
    environments: &Environments,
    recorded: &BTreeMap<String, Vec<Version>>,
    today: Date,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for Environment { name, roles } in &environments.all {
        for (role, deployment) in roles {
            let Some(versions) = recorded.get(role) else { continue };
            for version in deployment.versions().filter(|it| !versions.contains(it)) {
                let message = format!("{name} runs {role} {version}, which is not recorded");
                let finding = ENVIRONMENT_UNRECORDED.finding(message);
                let fix = "restore its golden, or mend its line in environments.toml";
                findings.push(finding.next("fix:", fix, ""));
            }
            let Some(Canary { version, percent, since }) = &deployment.canary else { continue };
            let days = (today - *since).get_days();
            if i64::from(days) > environments.canary_days.into() {
                let open = plural(days, "day");
                let message = format!(
                    "{name} has had {percent} of {role} on the canary {version} for {open}"
                );
                findings.push(
                    CANARY_OLD
                        .finding(message)
                        .next("ship it:", promote_command(role, version, name), "")
                        .next("or end it:", promote_command(role, &deployment.version, name), ""),
                );
            }
        }
    }
    findings
}

/// What an environment runs once `version` gets `percent` of its tasks.
pub fn promote(
    (role, environment): (&str, &str),
    before: Option<&Deployment>,
    version: &Version,
    percent: Percent,
    today: Date,
) -> Result<Deployment> {
    if percent == Percent::ALL {
        return Ok(Deployment { version: version.clone(), canary: None });
    }
    let Some(before) = before.filter(|it| it.version != *version) else {
        return Err(Error::input(format!(
            "a canary needs another version of {role} in {environment} to take the other tasks"
        ))
        .remedy("promote the version that is to stay, without --canary, and then this one"));
    };
    let open = before.canary.as_ref().filter(|canary| canary.version == *version);
    let canary = match percent {
        Percent::NONE => before.canary.clone().filter(|_| open.is_none()),
        _ => Some(Canary {
            version: version.clone(),
            percent,
            since: open.map_or(today, |canary| canary.since),
        }),
    };
    Ok(Deployment { version: before.version.clone(), canary })
}
