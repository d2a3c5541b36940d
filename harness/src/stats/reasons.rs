//! Why a look is `shifted` or `undecided`, in a few plain words.

use super::loss::AtRisk;
use super::parts::ABSENT;
use super::series::{Kind, Series};
use super::sizes::{Gauge, SizeMeasure, Sizes};
use super::table::TaskTable;
use super::{Decision, Rate, Rounded, critical};

/// The largest first.
pub fn of_sizes(sizes: &Sizes, margin: f64, decision: Decision) -> Vec<String> {
    // A field's absence only mirrors its presence.
    let gauges = sizes.gauges.iter().filter(|it| !matches!(it.measure, SizeMeasure::Rate(ABSENT)));
    let mut gauges: Vec<&Gauge> = gauges.collect();
    if decision == Decision::Shifted {
        gauges.retain(|gauge| gauge.is_large(margin));
        gauges.sort_by_key(|gauge| falling(gauge.change.abs()));
        gauges.into_iter().map(|gauge| moved(gauge, sizes)).collect()
    } else {
        gauges.retain(|gauge| !gauge.is_within(margin) || gauge.is_large(margin));
        gauges.sort_by_key(|gauge| falling(gauge.bound));
        gauges.into_iter().map(may_have_moved).collect()
    }
}

fn moved(gauge: &Gauge, sizes: &Sizes) -> String {
    let rate = match gauge.measure {
        SizeMeasure::Churn => return format!("churn is {}%", percent(gauge.change)),
        SizeMeasure::Rate(outcome) => sizes.rates.iter().find(|rate| rate.name == outcome),
        // As the report shows it: over the tasks that have `expected`.
        SizeMeasure::Accuracy => sizes.accuracy.as_ref(),
        SizeMeasure::Agreement => None,
    };
    let points = rate
        .map(Rounded::of)
        .filter(|it| it.change != 0.0)
        .map_or_else(|| percent(gauge.change), |it| format!("{:.*}", it.decimals, it.change.abs()));
    let unit = if points == "1" { "point" } else { "points" };
    format!("{} {} {points} {unit}", name(gauge.measure), way(gauge.change))
}

fn may_have_moved(gauge: &Gauge) -> String {
    match gauge.measure {
        SizeMeasure::Churn => format!("churn may be up to {}%", percent(gauge.bound)),
        other => format!("{} may have moved by up to {} points", name(other), percent(gauge.bound)),
    }
}

pub fn of_series(series: &Series, margin: f64, decision: Decision) -> String {
    of_named(series, series.measure, margin, decision)
}

/// `measure` is the name to give it.
pub fn of_named(series: &Series, measure: &str, margin: f64, decision: Decision) -> String {
    if matches!(series.kind, Kind::NumberChurn(_)) {
        let has = if decision == Decision::Shifted { "has" } else { "may have" };
        return format!("`{measure}` {has} moved task by task");
    }
    if let Kind::Number(scale) = &series.kind {
        let Rate { before, estimate: it, .. } = scale.rate(measure, &series.tables);
        let is_shifted = decision == Decision::Shifted;
        return match if it.change > 0.0 { ("risen", it.high) } else { ("fallen", it.low) } {
            _ if is_shifted && before == 0.0 => format!("`{measure}` {} from 0", way(it.change)),
            (way, _) if before == 0.0 => format!("`{measure}` may have {way} from 0"),
            _ if is_shifted => format!("`{measure}` {} {}%", way(it.change), percent(it.change)),
            (way, most) => format!("`{measure}` may have {way} by up to {}%", percent(most)),
        };
    }
    let reasons = of_sizes(&Sizes::of(&series.tables, margin), margin, decision);
    let reason = reasons.first().map_or("it may have moved", String::as_str);
    match series.kind {
        Kind::Field(field) if !reason.starts_with('`') => {
            format!("in `{measure}`, {reason} for `{field}`")
        }
        _ => format!("in `{measure}`, {reason}"),
    }
}

pub fn of_critical(table: &TaskTable, outcomes: &[&str], decision: Decision) -> String {
    let (task, usual) = (table.task, outcomes[critical::usual(table).outcome]);
    match decision {
        Decision::Shifted => format!("the critical task `{task}` flipped from `{usual}`"),
        _ => format!("the critical task `{task}` may have flipped from `{usual}`"),
    }
}

pub fn of_loss(AtRisk { label, share, .. }: &AtRisk, decision: Decision) -> String {
    let has = if decision == Decision::Shifted { "has" } else { "may have" };
    format!("`{label}` {has} vanished, from {} of the samples", super::percent(*share))
}

pub fn of_unsampled(tasks: usize) -> String {
    match tasks {
        1 => "1 task lacks samples on a side".to_owned(),
        tasks => format!("{tasks} tasks lack samples on a side"),
    }
}

fn way(change: f64) -> &'static str {
    if change > 0.0 { "rose" } else { "fell" }
}

/// A sort key under which sizes that differ only by rounding keep their order.
fn falling(size: f64) -> i64 {
    -(size * 1e9).round() as i64
}

fn name(measure: SizeMeasure) -> String {
    match measure {
        SizeMeasure::Rate(outcome) => format!("`{outcome}`"),
        SizeMeasure::Accuracy => "accuracy".to_owned(),
        SizeMeasure::Churn => "churn".to_owned(),
        SizeMeasure::Agreement => "agreement with the old answers".to_owned(),
    }
}

fn percent(share: f64) -> String {
    let percent = share.abs() * 100.0;
    if percent < 1.5 { format!("{percent:.1}") } else { super::magnitude(share) }
}
