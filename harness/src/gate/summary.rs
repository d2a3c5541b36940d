//! What a golden says about a role, and what a check of it will be able to do.

use super::attempts::{lost_attempts, lost_in_golden, refused_tasks};
use super::coverage::pairs;
use super::finding::{Finding, command, listed};
use super::result::{Behavior, Recorded, RoleResult, Share};
use super::rules::{EVIDENCE_UNRECORDED, SERVED_MODEL_CHANGED, UNKNOWN_NAME, UNREADABLE_REPLIES};
use crate::error::suggest;
use crate::role::{
    CarrierRecord, Lost, OVERSIZED, REFUSED, Role, TRUNCATED, Tally, UNREADABLE, serves_another,
};
use crate::stats::{self, DecisionRule, Pair};
use std::collections::{BTreeMap, BTreeSet};

/// Each outcome's share of the `before` side, as a mean over tasks, the commonest first.
pub fn mix(pairs: &[Pair]) -> Vec<Share> {
    let mut shares: BTreeMap<&str, f64> = BTreeMap::new();
    for pair in pairs {
        for outcome in pair.before.outcomes.keys() {
            *shares.entry(outcome).or_default() += pair.before.share(outcome) / pairs.len() as f64;
        }
    }
    let mut mix: Vec<Share> =
        shares.into_iter().map(|(name, share)| Share { name: name.into(), share }).collect();
    mix.sort_by(|a, b| b.share.total_cmp(&a.share));
    mix
}

pub fn accuracy(pairs: &[Pair]) -> Option<f64> {
    let right: Vec<f64> =
        pairs.iter().filter_map(|pair| Some(pair.before.share(pair.expected?))).collect();
    (!right.is_empty()).then(|| right.iter().sum::<f64>() / right.len() as f64)
}

/// Adds to `result` the summary of a golden's carrier record, and any warning about it.
pub fn summarize(
    role: &Role,
    carrier_record: &CarrierRecord,
    file: String,
    written: bool,
    result: &mut RoleResult,
) {
    let nothing = Tally::default();
    let pairs = pairs(&role.tasks, carrier_record, |_, _| Some(&nothing));
    let mix = mix(&pairs);
    let refused = refused_tasks(pairs.iter().map(|it| (it.task, &it.before.outcomes)));
    result.findings.extend(unreadable_replies(role, &mix, &refused));
    result.findings.extend(lost_in_golden(role, Lost::in_all(pairs.iter().map(|it| it.before))));
    let mut forecast =
        stats::forecast(&pairs, DecisionRule { settings: &role.settings, comparisons: 1 });
    // A sample of a pipeline, of a program or with a judge takes several calls.
    if role.definition.pipeline.is_some()
        || carrier_record.spent.calls > carrier_record.spent.samples
    {
        let in_calls = |samples: u64| {
            samples
                .saturating_mul(carrier_record.spent.calls)
                .div_ceil(carrier_record.spent.samples.max(1))
        };
        (forecast.calls, forecast.most_calls) =
            (in_calls(forecast.calls), in_calls(forecast.most_calls));
        if let Some(deep) = &mut forecast.deep {
            (deep.calls, deep.golden_calls) = (in_calls(deep.calls), in_calls(deep.golden_calls));
        }
    }
    super::outline(role, None, Some(carrier_record.spent), result);
    super::routing::describe(role, carrier_record, result);
    result.recorded = Some(Recorded {
        file,
        written,
        tasks: pairs.len(),
        samples: pairs.iter().map(|pair| u64::from(pair.before.samples())).sum(),
        mix,
        accuracy: accuracy(&pairs),
        margin: role.settings.margin,
        forecast,
    });
}

/// Where too few replies have a verdict for all of them to come to the margin, `same` says nothing.
pub fn withhold_blind_pass(role: &Role, result: &mut RoleResult) {
    let rates = result.evidence.iter().flat_map(|evidence| &evidence.rates);
    let mut mix: Vec<Share> =
        rates.map(|rate| Share { name: rate.name.clone(), share: rate.after }).collect();
    mix.sort_by(|a, b| b.share.total_cmp(&a.share));
    let unread =
        mix.iter().filter(|it| [UNREADABLE, TRUNCATED, OVERSIZED].contains(&it.name.as_str()));
    if result.behavior == Behavior::Same
        && unread.map(|it| it.share).sum::<f64>() > 1.0 - role.settings.margin
    {
        result.behavior = Behavior::Undecided;
    }
    let refused = refused_tasks(result.tasks.iter().map(|it| (it.task.as_str(), &it.after)));
    result.findings.extend(unreadable_replies(role, &mix, &refused));
    let lost = result.evidence.as_ref().and_then(|evidence| evidence.lost);
    result.findings.extend(lost.map(|lost| lost_attempts(role, lost)));
}

/// A golden with no verdicts in it would pass any edit.
fn unreadable_replies(role: &Role, mix: &[Share], refused: &str) -> Option<Finding> {
    const TOO_MANY: f64 = 0.2;
    let is_no_verdict =
        |it: &&Share| [UNREADABLE, TRUNCATED, REFUSED, OVERSIZED].contains(&it.name.as_str());
    let lost: f64 = mix.iter().filter(is_no_verdict).map(|it| it.share).sum();
    let fix = match mix.iter().find(is_no_verdict)?.name.as_str() {
        REFUSED => format!(
            "the provider or its filter refused tasks {refused}: reword or drop them, or use another carrier"
        ),
        TRUNCATED => "raise the carrier's max_tokens".to_owned(),
        OVERSIZED => "ask for a shorter digest, or raise its digest_limit".to_owned(),
        _ if role.definition.pipeline.is_some() => {
            "check each member alone, and what it passes".to_owned()
        }
        _ => format!("see that [verdict] in {} fits what the prompt asks for", role.suite_file),
    };
    let message = format!(
        "{} of the replies have no verdict, and the gate cannot see those move",
        stats::percent(lost)
    );
    let finding = UNREADABLE_REPLIES
        .finding(message)
        .next("look:", format!(".roledrift/samples/{}/", role.name), "has the replies")
        .next("fix:", fix, "");
    (lost >= TOO_MANY).then_some(finding)
}

pub fn served_model_changed(
    recorded: &BTreeSet<String>,
    served: &BTreeSet<String>,
) -> Option<Finding> {
    let message = format!(
        "the carrier served {}, and the golden was recorded on {}",
        listed(served),
        listed(recorded)
    );
    serves_another(recorded, served).then(|| SERVED_MODEL_CHANGED.finding(message))
}

pub fn edit_not_recorded(role: &Role) -> Finding {
    EVIDENCE_UNRECORDED
        .finding("the role was edited, and the golden keeps its own definition")
        .next("next:", command("check", &role.name), "tests the edit")
}

/// A name in one of the user's files that stands for nothing.
pub fn unknown_name(message: String, name: &str, known: &[String]) -> Finding {
    let hint = suggest(name, known.iter().map(String::as_str));
    UNKNOWN_NAME.finding(message).next("fix:", hint, "")
}
