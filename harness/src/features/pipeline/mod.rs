//! How a pipeline's steps are shown, and what is amiss with its hand-offs. The kernel reads and runs it.

pub mod flowchart;
pub mod handoffs;
pub mod html;
pub mod text;

use crate::command::{Feature, FeatureFindings, Hook, SchemaPart, Stage};
use crate::error::Result;
use crate::gate::{RoleResult, Run};
use crate::project::Project;
use crate::replay::Loaded;
use crate::report::html::Palette;
use crate::report::{View, Views, captured};
use maud::Markup;

pub const FEATURE: Feature =
    Feature { hook: Some(&Steps), view: Some(&Steps), schemas: SCHEMAS, ..Feature::EMPTY };

const SCHEMAS: &[SchemaPart] = &[SchemaPart::detail::<crate::gate::Outline>()];

struct Steps;

impl Hook for Steps {
    fn review(
        &self,
        stage: Stage,
        _: &Project,
        roles: &[Loaded],
        review: &mut FeatureFindings,
    ) -> Result<()> {
        if stage != Stage::Record {
            review.findings.extend(roles.iter().filter_map(|it| handoffs::stray_column(&it.role)));
        }
        Ok(())
    }
}

impl View for Steps {
    fn rows(&self, result: &RoleResult) -> Vec<(&'static str, String)> {
        text::lines(result)
    }

    fn section(&self, result: &RoleResult, _: &Palette) -> Option<Markup> {
        Some(html::section(&result.details.get()?))
    }

    fn flowchart(&self, run: &Run, views: Views) -> Option<String> {
        let mut results = run.results.iter().enumerate();
        let chart =
            captured(|out| results.try_for_each(|(at, it)| flowchart::draw(at, it, views, out)));
        Some(chart).filter(|it| !it.is_empty())
    }
}
