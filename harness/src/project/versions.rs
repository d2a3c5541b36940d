//! Naming a recorded version, as by `ROLE@VERSION` on a command line.

use crate::error::{Error, Result, suggest};
use crate::gate::command;
use crate::project::Project;
use crate::role::parse_version;
use crate::store::goldens;
use semver::Version;
use std::path::{Component, Path};

/// The role and the recorded version that `named` names. Without one, that is the highest.
pub fn or_highest<'a>(project: &Project, named: &'a str) -> Result<(&'a str, Version)> {
    Ok(match split(project, named) {
        (role, Some(text)) => (role, version(project, role, text)?),
        (role, None) => (role, highest(project, role)?),
    })
}

/// As [`or_highest`], for a command that must not guess.
pub fn exact<'a>(project: &Project, named: &'a str) -> Result<(&'a str, Version)> {
    let (role, version) = or_highest(project, named)?;
    if role == named {
        return Err(Error::input(format!("name a version, as in {role}@{version}"))
            .remedy(format!("{} lists them", command("log", role))));
    }
    Ok((role, version))
}

/// A role's recorded versions, lowest first. A role whose suite is gone still has them.
pub fn versions(project: &Project, role: &str) -> Result<Vec<Version>> {
    let is_a_name =
        matches!(Path::new(role).components().next(), Some(Component::Normal(it)) if it == role);
    let versions = if is_a_name { goldens::versions(&project.root, role)? } else { Vec::new() };
    if versions.is_empty() {
        project.select(&[role.into()])?;
    }
    Ok(versions)
}

pub fn highest(project: &Project, role: &str) -> Result<Version> {
    versions(project, role)?.pop().ok_or_else(|| {
        Error::input(format!("{role} has no recorded version"))
            .remedy(format!("record one: {}", command("record", role)))
    })
}

/// `text` as one of a role's recorded versions.
pub fn version(project: &Project, role: &str, text: &str) -> Result<Version> {
    let known = versions(project, role)?;
    parse_version(text).filter(|it| known.contains(it)).ok_or_else(|| {
        let known: Vec<String> = known.iter().rev().map(Version::to_string).collect();
        Error::input(format!("{role} has no recorded version {text}"))
            .remedy(suggest("", known.iter().map(String::as_str)))
    })
}

/// `ROLE` or `ROLE@VERSION`, apart. A role's own name may hold an `@`.
pub fn split<'a>(project: &Project, named: &'a str) -> (&'a str, Option<&'a str>) {
    match named.rsplit_once('@') {
        Some((role, version)) if versions(project, named).is_err() => (role, Some(version)),
        _ => (named, None),
    }
}
