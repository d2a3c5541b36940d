//! A pipeline's steps, in a few words each.

use crate::gate::{Behavior, Outline, RoleResult, StepOutline};
use crate::report::figures;
use crate::stats::{Decision, StepShift, percent};

/// Lines under the result's headline, each with its label.
pub fn lines(result: &RoleResult) -> Vec<(&'static str, String)> {
    let Some(outline) = &result.details.get::<Outline>() else { return Vec::new() };
    let mut lines = vec![("pattern", pattern(outline))];
    for step in &outline.steps {
        let mut shifts = result.evidence.iter().flat_map(|evidence| &evidence.steps);
        let Some(shift) = shifts.find(|it| it.step == step.id) else { continue };
        let first = if outline.first_moved.as_ref() == Some(&step.id) { " first" } else { "" };
        lines.push(("step", format!("{}: {}", step.id, movement(shift, first))));
    }
    lines
}

fn pattern(outline: &Outline) -> String {
    let member = |step: &StepOutline| match step.pinned {
        true => format!("{}@{}", step.id, step.version),
        false => step.id.clone(),
    };
    let steps = crate::gate::listed(outline.steps.iter().map(member));
    let calls =
        outline.calls_per_task.map(|it| format!("{:.*} calls", usize::from(it.fract() > 0.0), it));
    let calls = calls.map(|text| if text == "1 calls" { "1 call".into() } else { text });
    let tokens = outline.tokens_per_task.map(|it| format!("{it:.0} tokens"));
    let bill: Vec<String> = calls.into_iter().chain(tokens).collect();
    let bill =
        if bill.is_empty() { String::new() } else { format!("; {} a task", bill.join(" and ")) };
    format!("{} ({steps}){bill}", outline.pattern)
}

fn movement(shift: &StepShift, first: &str) -> String {
    let risen = shift.rates.iter().filter(|rate| rate.estimate.change >= 0.005);
    let riser = risen.max_by(|a, b| a.estimate.change.total_cmp(&b.estimate.change));
    let riser =
        riser.map(|it| format!("{} {}, {}", it.name, figures::step(it), figures::points(it)));
    let measures = shift.measures.iter().filter(|it| it.behavior == Some(Decision::Shifted));
    let measures = measures
        .filter_map(|it| Some(format!("{} {}", it.name, figures::measure(it, Behavior::Shifted)?)));
    let mut parts: Vec<String> = riser.into_iter().chain(measures).collect();
    if parts.is_empty() {
        parts.push(format!("a shift of about {}", percent(shift.size)));
    }
    match shift.behavior {
        Decision::Same => format!("same, within {}", percent(shift.bound)),
        Decision::Shifted => format!("moved{first}; {}", parts.join("; ")),
        Decision::Undecided if shift.size < 0.005 && shift.measures.is_empty() => {
            format!("no move seen, and at most {}", percent(shift.bound))
        }
        Decision::Undecided => {
            format!("not proven to be the same or to have moved; {}", parts.join("; "))
        }
    }
}
