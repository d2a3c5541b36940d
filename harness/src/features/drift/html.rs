//! Drift over time: each night's shift and verdict mix, and what happened when.

use super::result::{Drift, Night};
use crate::gate::{Behavior, listed, plural};
use crate::report::figures::percent;
use crate::report::html::blocks;
use crate::report::html::chart::{self, height, length};
use crate::report::html::mix::{Palette, stacked};
use maud::{Markup, html};
use std::collections::BTreeSet;

/// The charts show the latest of a long history. The table has it all.
const MOST_CHARTED: usize = 120;
const MOST_UNCROWDED: usize = 35;

/// The charted nights, each in a column of its own.
struct Columns<'a> {
    nights: &'a [Night],
    names: &'a [String],
    /// How many earlier nights are left out.
    skipped: usize,
}

impl Columns<'_> {
    fn width(&self) -> f64 {
        1.0 / self.nights.len() as f64
    }

    fn left(&self, at: usize) -> f64 {
        at as f64 * self.width()
    }

    fn middle(&self, at: usize) -> f64 {
        self.left(at) + self.width() / 2.0
    }

    fn gaps(&self) -> Markup {
        html! { @for (at, _) in self.nights.iter().enumerate().filter(|(_, it)| it.size.is_none()) {
            rect.gap x=(length(self.left(at))) width=(length(self.width())) height="100%" {
                title { (self.said(at)) }
            }
        } }
    }

    fn said(&self, at: usize) -> String {
        let night = &self.nights[at];
        format!("{}: {} {}", self.names[at], reported(night), size(night))
    }

    /// A time stands below its date, to the second at most.
    fn dates(&self) -> Markup {
        let last = self.nights.len() - 1;
        let middle = if last >= 6 { last / 2 } else { 0 };
        html! { @for at in BTreeSet::from([0, middle, last]) {
            @for (line, part) in (0..).zip(self.names[at].split([' ', '.']).take(2)) {
                (chart::tick_on_line(self.middle(at), line, part))
            }
        } }
    }
}

pub fn section(drift: &Drift, palette: &Palette) -> Markup {
    let all = &drift.nights;
    if all.is_empty() {
        return html! {};
    }
    let (names, skipped) = (drift.names(), all.len().saturating_sub(MOST_CHARTED));
    let columns = Columns { nights: &all[skipped..], names: &names[skipped..], skipped };
    let outcomes: BTreeSet<&String> =
        columns.nights.iter().flat_map(|it| &it.rates).map(|it| &it.name).collect();
    html! {
        section {
            h3 { "Drift over time" }
            p.dim {
                "Each night's own shift from its baseline, with its interval"
                @if columns.nights.len() < all.len() { ", for the last " (MOST_CHARTED) " nights" }
                ". Its mark is what was reported, which rests on the nights before it too. "
                "A night is one run, and dates and times are in UTC."
            }
            (sizes(drift, &columns))
            ul.legend {
                (chart::key(chart::mark(Behavior::Same), "the same"))
                (chart::key(notice(), "a small move"))
                (chart::key(chart::mark(Behavior::Shifted), "shifted"))
                (chart::key(chart::mark(Behavior::Undecided), "undecided"))
                (chart::key(html! { rect.gap x="-6" y="-6" width="12" height="12" {} }, "a gap"))
                (chart::key(html! { line.limit x1="-7" x2="7" {} }, "half the margin"))
            }
            (mixes(&columns, palette))
            ul.legend { @for outcome in outcomes { li { (palette.swatch(outcome)) } } }
            details.panel {
                summary { (plural(all.len(), "night")) " as a table" }
                section.side { (table(all, &names)) }
            }
        }
    }
}

fn notice() -> Markup {
    html! { rect.mark.solid.unsure x="-3.5" y="-3.5" width="7" height="7" {} }
}

fn is_a_notice(night: &Night) -> bool {
    night.notice && night.behavior != Behavior::Shifted
}

fn reported(night: &Night) -> String {
    match (&night.gap, night.behavior) {
        (Some(why), _) => format!("a gap: {why}"),
        _ if is_a_notice(night) => "a small move".into(),
        (_, Behavior::Shifted) => "shifted".into(),
        (_, Behavior::Undecided) => "undecided".into(),
        (_, Behavior::Same | Behavior::Untouched) => "the same".into(),
    }
}

/// As in `3% (0% to 7%)`. Empty for a gap.
fn size(night: &Night) -> String {
    let Some(size) = &night.size else { return String::new() };
    let [size, low, high] =
        [size.change, size.low, size.high].map(|it| percent(it.clamp(0.0, 1.0)));
    format!("{size} ({low} to {high})")
}

/// What happened on a night, in a few words each.
fn events(drift: &Drift, at: usize) -> Vec<String> {
    let nights = &drift.nights;
    let night = &nights[at];
    let before = nights[..at].last();
    let mut events = Vec::new();
    if before.is_some_and(|it| it.baseline != night.baseline) {
        events.push(format!("baseline {}", night.baseline));
    }
    events.extend((drift.onset() == Some(at)).then(|| "began".into()));
    let is_served = drift.served_changes.iter().any(|it| drift.place(&it.date, &it.at) == Some(at));
    events.extend(is_served.then(|| "new model id".into()));
    events
}

fn sizes(drift: &Drift, columns: &Columns) -> Markup {
    let nights = columns.nights;
    let highs = nights.iter().filter_map(|it| it.size.as_ref()).map(|it| it.high);
    let top = chart::top(highs.fold(drift.margin, f64::max));
    let (x, y) = (|at: usize| length(columns.middle(at)), |share: f64| height(share / top));
    let events: Vec<(usize, Vec<String>)> = (0..nights.len())
        .map(|at| (at, events(drift, columns.skipped + at)))
        .filter(|(_, events)| !events.is_empty())
        .collect();
    html! {
        div.chart.crowded[nights.len() > MOST_UNCROWDED] {
            svg role="img" aria-label="Each night's shift. The table below has the figures." {
                (chart::shares_axis(0.0, top, 4))
                (columns.gaps())
                (columns.dates())
                line.limit x2="100%" y1=(y(drift.margin / 2.0)) y2=(y(drift.margin / 2.0)) {}
                @for (order, (at, events)) in events.iter().enumerate() {
                    @let (anchor, gap) = chart::beside(columns.left(*at));
                    @let edge = length(columns.left(*at));
                    line.event x1=(edge) x2=(edge) y1="-18" y2="100%" {}
                    text.label x=(edge) dx=(gap / 2) y=(14 * (order % 3) as i32 - 7) text-anchor=(anchor) {
                        (events.join(", "))
                    }
                }
                @for (at, pair) in nights.windows(2).enumerate() {
                    @if let (Some(from), Some(to)) = (&pair[0].size, &pair[1].size) {
                        @if pair[0].baseline == pair[1].baseline {
                            line.trend x1=(x(at)) y1=(y(from.change)) x2=(x(at + 1)) y2=(y(to.change)) {}
                        }
                    }
                }
                @for (at, night) in nights.iter().enumerate() {
                    @if let Some(size) = &night.size {
                        line.interval x1=(x(at)) x2=(x(at)) y1=(y(size.low)) y2=(y(size.high)) {}
                        svg x=(x(at)) y=(y(size.change)) { g.night {
                            title { (columns.said(at)) }
                            (if is_a_notice(night) { notice() } else { chart::mark(night.behavior) })
                        } }
                    }
                }
            }
        }
    }
}

fn mixes(columns: &Columns, palette: &Palette) -> Markup {
    html! {
        div.chart.low {
            svg role="img" aria-label="Each night's verdict mix. The table below has the figures." {
                (chart::shares_axis(0.0, 1.0, 2))
                (columns.gaps())
                (columns.dates())
                @for (at, night) in columns.nights.iter().enumerate() {
                    @for (name, start, share) in stacked(night.rates.iter().map(|it| (&*it.name, it.after))) {
                        rect.share.(palette.paint(name)) x=(length(columns.left(at))) y=(length(start))
                            width=(length(columns.width())) height=(length(share)) {
                            title { (columns.names[at]) ": " (name) " " (percent(share)) }
                        }
                    }
                }
            }
        }
    }
}

fn table(nights: &[Night], names: &[String]) -> Markup {
    let header = ["Night", "Reported", "Shift", "Verdicts", "Baseline", "Served"].map(String::from);
    let row = |(night, name): (&Night, &String)| {
        let mix = listed(night.rates.iter().map(|it| format!("{} {}", it.name, percent(it.after))));
        let (name, baseline) = (name.clone(), night.baseline.clone());
        vec![name, reported(night), size(night), mix, baseline, listed(&night.served)]
    };
    blocks::table(&header, &nights.iter().zip(names).rev().map(row).collect::<Vec<_>>())
}
