//! The nights of `drift`, in a few lines.

use super::result::{Drift, Night};
use crate::gate::{listed, plural};
use crate::stats::percent;

/// Each row's label and text.
pub fn rows(drift: &Drift) -> Vec<(&'static str, String)> {
    const CHARTED: usize = 30;
    const SERVED_CHANGES: usize = 3;
    let Some(first) = drift.nights.first() else { return Vec::new() };
    let recent = &drift.nights[drift.nights.len().saturating_sub(CHARTED)..];
    let chart: String = recent.iter().map(|night| bar(night, drift.margin)).collect();
    let gaps = match drift.nights.iter().filter(|night| night.gap.is_some()).count() {
        0 => String::new(),
        gaps => format!(" ({})", plural(gaps, "gap")),
    };
    let nights = plural(drift.nights.len(), "night");
    let mut rows = vec![(
        "history",
        format!("{chart}  {nights}{gaps} since {}, in {}", first.date, drift.file),
    )];
    rows.extend(drift.shift.iter().map(|shift| {
        let [size, low, high] = [shift.size.change, shift.size.low, shift.size.high].map(percent);
        let over = if shift.nights == 1 { "night".into() } else { plural(shift.nights, "night") };
        let began = drift.onset().map_or(shift.began.clone(), |at| drift.names().swap_remove(at));
        ("began", format!("{began}; about {size} ({low} to {high}) over the last {over}"))
    }));
    let made = |count| format!("{} stored since then", plural(count, "artifact"));
    rows.extend(drift.artifacts.map(|count| ("made", made(count))));
    let changes = &drift.served_changes;
    rows.extend(changes[changes.len().saturating_sub(SERVED_CHANGES)..].iter().map(|it| {
        ("served", format!("{} → {} on {}", listed(&it.before), listed(&it.after), it.date))
    }));
    rows
}

/// Full at the margin.
fn bar(night: &Night, margin: f64) -> char {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    night.size.map_or('·', |size| BARS[((size.change / margin * 7.0).round() as usize).min(7)])
}
