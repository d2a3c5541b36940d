//! A plan and its replays to results: the bump that the evidence requires, against the one declared.

use super::changes::{changes, dropped};
use super::detail::{GoingOn, GoldenReplay};
use super::finding::{Finding, Level, command, listed};
use super::plan::{CarrierPlan, Plan, PriorEvidence};
use super::result::{Behavior, RoleResult};
use super::rules::{
    CARRIER_DRIFTED, CONTRACT_BREAK, EVIDENCE_UNRECORDED, GOLDEN_ALONE, PARTLY_EXERCISED,
    UNBUMPED_EDIT, UNBUMPED_SHIFT, UNDECIDED, UNEXERCISED_EDIT,
};
use super::summary::{served_model_changed, withhold_blind_pass};
use crate::role::{Api, Bump, Edits, NamedCarrier, Role, VERDICT};
use crate::stats::{self, Decision, Measured};

/// One result for each carrier. `replays` has an entry for each of the plan's
/// carriers: its comparison or error with its cost, or `None` where it was not replayed.
pub fn judge(plan: &Plan, replays: Vec<Option<RoleResult>>) -> Vec<RoleResult> {
    if let Some(finding) = plan.version_finding.as_ref().or(plan.golden_finding.as_ref()) {
        let stopped = |carrier| RoleResult {
            required_bump: plan.contract_bump(),
            ..described(plan, carrier, RoleResult::default())
        };
        let mut results: Vec<RoleResult> = plan.role.carriers.iter().map(stopped).collect();
        results[0].findings.push(finding.clone());
        return results;
    }
    let judged = |(carrier, replay)| judge_carrier(plan, carrier, replay);
    let mut results: Vec<RoleResult> = plan.carriers.iter().zip(replays).map(judged).collect();
    let is_unshifted =
        |result: &RoleResult| matches!(result.behavior, Behavior::Same | Behavior::Untouched);
    if results.iter().all(is_unshifted) {
        let at = plan.carriers.iter().position(|carrier| carrier.edited).unwrap_or(0);
        if plan.edited {
            // So also where a carrier was dropped, and the others are as they were.
            results[at].behavior = Behavior::Same;
            results[at].required_bump = Bump::Patch;
        }
        results[at].findings.extend(unrecorded(plan));
    }
    results
}

/// Adds which role this is and what changed in it.
fn described(plan: &Plan, carrier: &NamedCarrier, result: RoleResult) -> RoleResult {
    let role = plan.role;
    let mut result = RoleResult {
        role: role.name.clone(),
        version: role.version.to_string(),
        carrier: carrier.name.clone(),
        declared_bump: plan.declared,
        ..result
    };
    if let Some(record) = plan.golden.or(plan.latest)
        && (plan.edited || result.behavior != Behavior::Untouched)
    {
        let carrier_record = record.baseline(&carrier.name, &carrier.spec);
        let planned = plan.carriers.iter().find(|it| it.carrier.name == carrier.name);
        let compared_with = planned.map_or(carrier_record, |it| it.baseline);
        result.baseline = Some(format!("{} on {}", record.version, compared_with.name));
        let written = changes(
            (&record.definition, &carrier_record.carrier),
            (&role.definition, &carrier.spec),
        );
        result.changes.splice(..0, written);
        result
            .changes
            .extend(dropped(record, role.carriers.iter().map(|it| (it.name.as_str(), &it.spec))));
    }
    let golden = plan.golden.or(plan.last_golden);
    let spent = golden.map(|it| it.baseline(&carrier.name, &carrier.spec).spent);
    super::outline(role, golden.map(|it| &it.definition), spent, &mut result);
    if let Some(golden) = plan.golden.filter(|_| !plan.carriers.is_empty()) {
        super::routing::describe(role, golden.baseline(&carrier.name, &carrier.spec), &mut result);
    }
    result
}

fn judge_carrier(plan: &Plan, carrier: &CarrierPlan, replay: Option<RoleResult>) -> RoleResult {
    let was_replayed = replay.is_some();
    let mut result = replay.unwrap_or_default();
    if !was_replayed {
        match &carrier.prior {
            _ if carrier.unexercised => result.findings.push(unexercised(plan.role)),
            PriorEvidence::Golden => result.behavior = Behavior::Same,
            PriorEvidence::Evidence(_, comparison) => result.set_comparison(*comparison.clone()),
            PriorEvidence::Unknown => result.needs_replay = true,
        }
    }
    if result.behavior == Behavior::Same && !carrier.edited && !was_replayed {
        result = RoleResult { behavior: Behavior::Untouched, ..RoleResult::default() };
    }
    let was_undecided = result.behavior == Behavior::Undecided;
    withhold_blind_pass(plan.role, &mut result);
    result.required_bump = match result.behavior {
        Behavior::Same if !carrier.edited => Bump::None,
        _ => result.bump_for_behavior(),
    };
    if result.evidence.is_none() {
        let golden = carrier.baseline.tasks.iter().map(|it| &it.tally);
        result.not_compared = stats::unrecorded(golden, &plan.role.settings);
    }
    match result.behavior {
        Behavior::Shifted => {
            let finding = match result.fields_gone.is_empty() {
                true => blame(plan, result.golden_replay.as_ref()),
                false => fields_gone(plan, &result),
            };
            result.findings.insert(0, or_ignore(finding, plan.role, &result, Decision::Shifted))
        }
        Behavior::Undecided if was_undecided && result.evidence.is_some() => {
            let finding =
                or_ignore(undecided(plan.role, &result), plan.role, &result, Decision::Undecided);
            result.findings.insert(0, finding)
        }
        _ => {}
    }
    result.findings.extend(of_golden_replay(&result));
    if carrier.baseline.carrier.model == carrier.carrier.spec.model {
        result.findings.extend(served_model_changed(&carrier.baseline.served, &result.served));
    }
    if was_replayed && !carrier.unexercised {
        result.findings.extend(partly_exercised(plan, carrier));
    }
    described(plan, carrier.carrier, result)
}

fn accept(role: &Role) -> String {
    command("accept", &role.name)
}

fn blame(plan: &Plan, golden_replay: Option<&GoldenReplay>) -> Finding {
    let mut finding = unbumped_shift(plan);
    match golden_replay {
        Some(GoldenReplay::Moved) => {
            let edit = if plan.edited { ", so the edit may be innocent" } else { "" };
            let message = format!(
                "the tasks moved under the golden's own definition too: the carrier has drifted{edit}"
            );
            let effect = format!("records today's behavior as {}", plan.version_after(Bump::Minor));
            finding = CARRIER_DRIFTED
                .finding(message)
                .next("acceptable?", format!("{} --bump minor", accept(plan.role)), effect)
                .next("if not:", "pin the carrier to a dated model, or mend the prompt", "")
                .next(
                    "a bad hour?",
                    format!("delete .roledrift/samples/{}/", plan.role.name),
                    "and check again later",
                );
        }
        Some(GoldenReplay::Failed(why)) => {
            finding.message += &format!(
                ". The golden's own definition could not be replayed to rule out drift: {why}"
            );
        }
        Some(GoldenReplay::Undecided) => {
            finding.message += ". A replay of the golden's own definition could not rule out drift"
        }
        Some(GoldenReplay::Held | GoldenReplay::Both) | None => {}
    }
    finding
}

/// What the finding about the decision leaves unsaid of the golden's own definition.
fn of_golden_replay(result: &RoleResult) -> Option<Finding> {
    match result.golden_replay.as_ref()? {
        GoldenReplay::Both => {
            let message = "the carrier has drifted too, so not all that moved is due to this change";
            Some(CARRIER_DRIFTED.finding_at(Level::Warning, message))
        }
        GoldenReplay::Failed(why) if result.behavior != Behavior::Shifted => Some(GOLDEN_ALONE.finding(format!(
            "the golden's own definition could not be replayed, so this rests on the golden alone: {why}"
        ))),
        _ => None,
    }
}

fn fields_gone(plan: &Plan, result: &RoleResult) -> Finding {
    let fields = listed(result.fields_gone.iter().map(|it| format!("`{it}`")));
    let whose = match result.golden_replay {
        Some(GoldenReplay::Moved) => {
            ". The golden's own definition moved too, so the carrier has drifted"
        }
        _ => "",
    };
    let message = format!(
        "the contract broke (nearly every reply had {fields}, and none has now), which needs a major bump, and the version is {}{whose}",
        plan.role.version
    );
    CONTRACT_BREAK
        .finding(message)
        .next(
            "intended?",
            accept(plan.role),
            format!("makes it {}", plan.version_after(Bump::Major)),
        )
        .next("if not:", command("explain", &plan.role.name), "")
}

fn unbumped_shift(plan: &Plan) -> Finding {
    let version = &plan.role.version;
    let declared = match plan.declared {
        Bump::None => format!("the version is still {version}"),
        _ => format!("{version} is only a patch"),
    };
    UNBUMPED_SHIFT
        .finding(format!("this change needs a minor bump, and {declared}"))
        .next(
            "intended?",
            accept(plan.role),
            format!("makes it {}", plan.version_after(Bump::Minor)),
        )
        .next("if not:", command("explain", &plan.role.name), "")
}

/// Adds how to stop gating the measures that led to `decision`.
fn or_ignore(finding: Finding, role: &Role, result: &RoleResult, decision: Decision) -> Finding {
    // The verdict cannot be ignored, so the check would fail all the same.
    if result.shifted_measures.iter().any(|it| it == VERDICT) {
        return finding;
    }
    let measures = result.evidence.iter().flat_map(|evidence| &evidence.measures);
    let mut causes: Vec<&String> = Vec::new();
    for Measured { name, parts, .. } in measures.filter(|it| it.behavior == Some(decision)) {
        let mut own =
            Vec::from_iter(parts.iter().filter(|it| it.behavior.is_some()).map(|it| &it.name));
        own.sort();
        own.dedup();
        causes.extend(if (1..=3).contains(&own.len()) { own } else { vec![name] });
    }
    let names: Vec<String> =
        role.settings.ignore.iter().chain(causes).map(|name| format!("{name:?}")).collect();
    if names.len() == role.settings.ignore.len() {
        return finding;
    }
    let action = format!("set ignore = [{}] under [gate]", names.join(", "));
    finding.next("no matter?", action, "reports it without gating it")
}

fn unexercised(role: &Role) -> Finding {
    let message = "this change alters no request, so no replay can test it";
    UNEXERCISED_EDIT
        .finding(message)
        .next("harmless?", format!("{} --bump patch", accept(role)), "")
        .next("if not:", format!("{} --bump minor", accept(role)), "")
}

/// Says so where a replay tested only some of an edit.
fn partly_exercised(plan: &Plan, carrier: &CarrierPlan) -> Option<Finding> {
    let (then, now) = (&plan.latest?.definition, &plan.role.definition);
    // A replay on another model does test an edit of `model`.
    let swapped = carrier.baseline.carrier != carrier.carrier.spec;
    let [before, after] = [then, now].map(|it| {
        it.front_matter.iter().filter(|(key, _)| !(swapped && *key == "model")).collect::<Vec<_>>()
    });
    let unsent = [
        (before != after).then_some("the front matter"),
        (then.watch != now.watch && carrier.carrier.spec.api != Api::Command)
            .then_some("watched files"),
    ];
    let unsent: Vec<&str> = unsent.into_iter().flatten().collect();
    (carrier.edited && !unsent.is_empty()).then(|| {
        let message = format!(
            "no request carries the change to {}, so the replay did not test it",
            unsent.join(" and ")
        );
        PARTLY_EXERCISED.finding(message)
    })
}

fn undecided(role: &Role, result: &RoleResult) -> Finding {
    let samples = result.going_on.map_or(role.settings.samples, |it| it.from);
    let message = match result.golden_replay {
        Some(GoldenReplay::Undecided) => format!(
            "behavior differed from the golden's, and {samples} samples a task cannot tell whether this change is why"
        ),
        _ => format!("{samples} samples a task cannot tell whether behavior shifted"),
    };
    let needed = result.evidence.as_ref().and_then(|evidence| evidence.samples_to_settle);
    if needed.is_none() && result.evidence.as_ref().is_some_and(|it| it.lost.is_some()) {
        return UNDECIDED.finding("the lost attempts could hide a shift of the margin");
    }
    let finding = UNDECIDED.finding(message);
    let finding = match (result.going_on, needed) {
        (Some(GoingOn { samples, calls, cost, .. }), _) => {
            let cost = cost.map(|it| format!(" (about ${:.2})", it.max(0.01))).unwrap_or_default();
            let action = format!("{} --samples {samples}", command("check", &role.name));
            finding.next(
                "settle it:",
                action,
                format!("goes on from here, for up to {calls} more calls{cost}"),
            )
        }
        (None, _) if matches!(result.golden_replay, Some(GoldenReplay::Failed(_))) => finding,
        (None, Some(needed)) if role.settings.is_auto => finding.next(
            "settle it:",
            format!("{} --samples {needed}", command("record", &role.name)),
            "and check again",
        ),
        (None, Some(needed)) => finding.next(
            "settle it:",
            format!("set samples = {needed} under [gate], then {}", command("record", &role.name)),
            "and check again",
        ),
        (None, None) => finding.next("settle it:", "add tasks, or raise samples under [gate]", ""),
    };
    finding.next("or:", format!("{} --bump minor", accept(role)), "treats it as a shift")
}

/// What is left to do where behavior is the same.
fn unrecorded(plan: &Plan) -> Option<Finding> {
    let role = plan.role;
    let stale = plan.carriers.iter().any(|it| matches!(it.prior, PriorEvidence::Unknown));
    if plan.edited && plan.declared == Bump::None {
        let level = if role.edits == Edits::RequirePatch { Level::Error } else { Level::Warning };
        let message = format!("the role was edited, and the version is still {}", role.version);
        let effect = format!("makes it {}, with no new call", plan.version_after(Bump::Patch));
        Some(UNBUMPED_EDIT.finding_at(level, message).next("next:", accept(role), effect))
    } else if stale || plan.declared > Bump::None {
        let message = format!("{} has no current evidence on record", role.version);
        let effect = "records it, so that later checks need no call";
        Some(EVIDENCE_UNRECORDED.finding(message).next("next:", accept(role), effect))
    } else {
        None
    }
}
