//! What is amiss with how a role is asked, short of an error.

use super::editions;
use super::rules::UNFILLED_PLACEHOLDER;
use super::strays::Strays;
use crate::command::{FeatureFindings, Hook, Stage};
use crate::error::Result;
use crate::gate::Finding;

use crate::project::Project;
use crate::project::placeholders::{Unfilled, unfilled};
use crate::replay::{Loaded, cores};
use crate::role::Role;

pub struct RoleReview;

impl Hook for RoleReview {
    fn review(
        &self,
        stage: Stage,
        project: &Project,
        roles: &[Loaded],
        review: &mut FeatureFindings,
    ) -> Result<()> {
        super::keys::review(stage, roles, review)?;
        Strays.review(stage, project, roles, review)?;
        // `record` and `accept` may be about to bring a role under the latest rules.
        if stage == Stage::Record {
            review.findings.extend(roles.iter().flat_map(|it| placeholders(&it.role)));
            return Ok(());
        }
        review.of_roles.extend(cores::map(roles, |Loaded { role, .. }| {
            let outdated = editions::outdated(project, role)?;
            Ok((role.name.clone(), placeholders(role).into_iter().chain(outdated).collect()))
        })?);
        Ok(())
    }
}

fn placeholders(role: &Role) -> Vec<Finding> {
    let steps = role.definition.all_steps().into_iter();
    let steps = steps.map(|step| (format!("step {} of {}", step.id, role.name), &step.definition));
    let judge = role.scorer.all_judges().map(|it| (it.role.clone(), &it.definition));
    let all = [(role.name.clone(), &role.definition)].into_iter().chain(steps).chain(judge);
    let findings = all.flat_map(|(name, definition)| {
        unfilled(definition, &role.tasks).into_iter().map(move |Unfilled { error, .. }| {
            let finding = UNFILLED_PLACEHOLDER.finding(format!("in {name}, {}", error.message));
            finding.next("fix:", error.remedy.unwrap_or_default(), "")
        })
    });
    findings.collect()
}
