//! A pipeline as a result shows it: its steps, which of them changed, and which moved first.

use super::details::Detail;
use super::finding::Finding;
use super::result::{Behavior, RoleResult};
use super::rules::UNBUMPED_SHIFT;
use crate::role::{Definition, Merge, Part, Pipeline, Role, Spent, Step};
use crate::stats::Decision;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Outline {
    pub pattern: String,
    /// Each after all that it needs.
    pub steps: Vec<StepOutline>,
    /// `worst_of` or `majority`. `None` where the last step gives the verdict.
    pub merge: Option<String>,
    /// The id of the first step that moved.
    pub first_moved: Option<String>,
    /// Means over the golden's samples.
    pub calls_per_task: Option<f64>,
    pub tokens_per_task: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StepOutline {
    pub id: String,
    pub role: String,
    pub version: String,
    pub pinned: bool,
    pub needs: Vec<String>,
    pub pass: Vec<String>,
    pub checkpoint: bool,
    pub digest_limit: Option<usize>,
    /// Whether the merge reads its label.
    pub counted: bool,
    /// Whether its member or its wiring differs from the golden's.
    pub changed: bool,
    /// The member's version in the golden, where that is another.
    pub was: Option<String>,
    /// Whether `evidence.steps` says that it shifted.
    pub moved: bool,
}

/// Adds to `result` the outline of `role`, if that is a pipeline. `before` is what it was compared with.
pub fn outline(
    role: &Role,
    before: Option<&Definition>,
    spent: Option<Spent>,
    result: &mut RoleResult,
) {
    let Some(pipeline) = &role.definition.pipeline else { return };
    let old = before.and_then(|it| it.pipeline.as_ref());
    let evidence = result.evidence.iter().flat_map(|evidence| &evidence.steps);
    let moved: Vec<&str> =
        evidence.filter(|it| it.behavior == Decision::Shifted).map(|it| &*it.step).collect();
    let steps: Vec<StepOutline> =
        pipeline.steps.iter().map(|it| step(pipeline, it, old, moved.contains(&&*it.id))).collect();
    let per_task = |total: fn(&Spent) -> u64| {
        let spent = spent.filter(|it| it.samples > 0 && total(it) > 0)?;
        Some(total(&spent) as f64 / spent.samples as f64)
    };
    let outline = Outline {
        pattern: pipeline.pattern().into(),
        merge: match pipeline.merge {
            Merge::Of(_) => None,
            Merge::WorstOf(_) => Some("worst_of".into()),
            Merge::Majority => Some("majority".into()),
        },
        first_moved: steps.iter().find(|step| step.moved).map(|step| step.id.clone()),
        calls_per_task: per_task(|it| it.calls),
        tokens_per_task: per_task(|it| it.tokens().map_or(0, |it| it.input + it.output)),
        steps,
    };
    if result.behavior == Behavior::Shifted {
        let blame = result.findings.iter_mut().find(|it| it.is(UNBUMPED_SHIFT));
        blame.into_iter().for_each(|finding| name_member(role, &outline, finding));
    }
    result.details.set(&outline);
}

fn step(pipeline: &Pipeline, step: &Step, old: Option<&Pipeline>, moved: bool) -> StepOutline {
    let was = old.and_then(|old| old.steps.iter().find(|it| it.id == step.id));
    let is_as_it_was = |was: &Step| {
        was.member_fingerprint() == step.member_fingerprint() && was.wiring() == step.wiring()
    };
    StepOutline {
        id: step.id.clone(),
        role: step.role.clone(),
        version: step.version.to_string(),
        pinned: step.pinned,
        needs: step.needs.clone(),
        pass: step.pass.iter().map(Part::to_string).collect(),
        checkpoint: step.checkpoint,
        digest_limit: step.digest_limit,
        counted: pipeline.counts(step),
        changed: old.is_some() && !was.is_some_and(is_as_it_was),
        was: was
            .filter(|it| it.role == step.role && it.version != step.version)
            .map(|it| it.version.to_string()),
        moved,
    }
}

/// A step may move for what it is passed, so only one that was changed can be the cause.
fn name_member(role: &Role, outline: &Outline, finding: &mut Finding) {
    let changed: Vec<&StepOutline> = outline.steps.iter().filter(|step| step.changed).collect();
    let first = outline.steps.iter().find(|step| step.moved);
    let (suspect, how) = match (first.filter(|step| step.changed), &changed[..]) {
        (Some(step), _) => (step, "the first step that moved"),
        (None, [only]) => (*only, "the only step that changed"),
        (None, _) => return,
    };
    let StepOutline { id, role: member, version, was, .. } = suspect;
    let from = was.as_ref().map_or(String::new(), |was| format!("{was} → "));
    finding.message += &format!(". `{id}` ({member} {from}{version}) is {how}");
    if let Some(was) = was {
        let pin = format!("set role = \"{member}@{was}\" in {}", role.suite_file);
        *finding = finding.clone().next("or pin:", pin, "keeps the pipeline as it was");
    }
}

impl Detail for Outline {
    const KEY: &'static str = "pipeline";
}
