//! Which recorded version a live prompt is. It reads no suite and no task, so that it is quick.

use super::deployments::Verified;
use crate::error::{Error, Result};
use crate::gate::listed;
use crate::project::{Project, same_but_for_prose};
use crate::role::Definition;
use crate::store::goldens;
use semver::Version;
use std::collections::HashSet;

/// How well a live prompt fits a recorded one, from worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum PromptMatch {
    /// By how many lines only one of them has.
    Differs(std::cmp::Reverse<usize>),
    /// A shell or a form may add or drop the last line break.
    ButForFinalBreaks,
    Exact,
}

/// Compares `live` with each of `versions`, which are recorded, lowest first.
pub fn verify(project: &Project, role: &str, versions: &[Version], live: &str) -> Result<Verified> {
    let live = live.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let mut fits = Vec::new();
    for version in versions {
        let record = goldens::head(&project.root, role, version)?;
        match &record.definition.pipeline {
            None => fits.push((fit(&record.definition, &live), version)),
            Some(pipeline) if Some(version) == versions.last() => {
                let members = pipeline.steps.iter().map(|it| format!("{}@{}", it.role, it.version));
                return Err(Error::input(format!(
                    "{role} is a pipeline, and has no prompt of its own"
                ))
                .remedy(format!("verify each member: {}", listed(members))));
            }
            Some(_) => {}
        }
    }
    let best = fits.iter().max();
    let found = best.map(|it| it.0).filter(|fit| *fit >= PromptMatch::ButForFinalBreaks);
    let versions: Vec<Version> =
        fits.iter().filter(|it| Some(it.0) == found).map(|it| it.1.clone()).collect();
    Ok(Verified {
        role: role.into(),
        version: versions.last().cloned(),
        versions,
        exact: found == Some(PromptMatch::Exact),
        nearest: best.filter(|_| found.is_none()).map(|it| it.1.clone()),
    })
}

/// A live prompt is the system message, or else the one file that it was read from.
fn fit(definition: &Definition, live: &str) -> PromptMatch {
    let file = match &definition.sources[..] {
        [only] => Some(only.text.trim_start_matches('\u{feff}').replace("\r\n", "\n")),
        _ => None,
    };
    let fit = |recorded: &str, is_same: fn(&str, &str) -> bool| {
        if is_same(recorded, live) {
            return PromptMatch::Exact;
        }
        if is_same(recorded.trim_end_matches('\n'), live.trim_end_matches('\n')) {
            return PromptMatch::ButForFinalBreaks;
        }
        let [old, new] = [recorded, live].map(|text| text.lines().collect::<HashSet<_>>());
        PromptMatch::Differs(std::cmp::Reverse(old.symmetric_difference(&new).count()))
    };
    // A file that has lost its `tools` must not pass for the message that is left.
    let as_message = fit(&definition.prompt, |recorded, live| recorded == live);
    file.map_or(as_message, |file| fit(&file, same_but_for_prose).max(as_message))
}
