//! Verdict mixes as bars, and each outcome's change with its interval.

use super::blocks::scrolling;
use super::chart::{self, length};
use crate::gate::RoleResult;
use crate::report::figures::{self, percent};
pub use crate::report::palette::Palette;
use crate::role::ANSWERED;
use crate::stats::{Evidence, Rate, Rounded};
use maud::{Markup, html};
use std::collections::BTreeMap;

impl Palette {
    /// An outcome's name, after a square of its paint.
    pub fn swatch(&self, outcome: &str) -> Markup {
        html! { span.swatch.(self.paint(outcome)) { (outcome) } }
    }

    /// Shares end to end, each with its name where that fits.
    pub fn bar<'b>(&self, shares: impl IntoIterator<Item = (&'b str, f64)>) -> Markup {
        self.bar_with(shares, |_, share| percent(share))
    }

    /// `figure` writes an outcome's share.
    fn bar_with<'b>(
        &self,
        shares: impl IntoIterator<Item = (&'b str, f64)>,
        figure: impl Fn(&str, f64) -> String,
    ) -> Markup {
        let segments = stacked(shares);
        let said = |(name, _, share): &(&str, f64, f64)| format!("{name} {}", figure(name, *share));
        html! {
            svg.mix role="img" aria-label=(segments.iter().map(said).collect::<Vec<_>>().join(", ")) {
                @for segment @ (name, start, share) in &segments {
                    foreignObject x=(length(*start)) width=(length(*share)) height="28" {
                        div.segment.(self.paint(name)) title=(said(segment)) {
                            b { (figure(name, *share)) } span { (name) }
                        }
                    }
                }
            }
        }
    }
}

/// Each share that is not nothing, after the sum of those before it.
pub fn stacked<'a>(shares: impl IntoIterator<Item = (&'a str, f64)>) -> Vec<(&'a str, f64, f64)> {
    let mut end = 0.0;
    let place = |(name, share): (&'a str, f64)| {
        end += share;
        (name, end - share, share)
    };
    shares.into_iter().filter(|(_, share)| *share > 0.0).map(place).collect()
}

pub fn section(result: &RoleResult, palette: &Palette) -> Markup {
    match (&result.evidence, &result.recorded) {
        // A role with no labels has no mix to show while it answers.
        (Some(evidence), _) if evidence.rates.iter().all(|it| it.name == ANSWERED) => html! {},
        (Some(evidence), _) => compared(evidence, palette),
        (None, Some(golden)) => palette.bar(golden.mix.iter().map(|it| (&*it.name, it.share))),
        (None, None) => html! {},
    }
}

fn compared(evidence: &Evidence, palette: &Palette) -> Markup {
    // A bar has the figures of the rows below it, to the digit.
    let sides: BTreeMap<&str, [String; 2]> =
        evidence.rates.iter().map(|rate| (&*rate.name, Rounded::of(rate).sides())).collect();
    let bar = |side: usize| {
        let shares = evidence.rates.iter().map(|it| (&*it.name, [it.before, it.after][side]));
        palette.bar_with(shares, |name, _| sides[name][side].clone())
    };
    let ends = evidence.rates.iter().chain(&evidence.accuracy).map(|it| &it.estimate);
    let reach = chart::top(ends.map(|it| it.high.max(-it.low)).fold(0.0, f64::max));
    let points = format!("{:.0}", 100.0 * reach);
    let table = html! {
        table.rates.sortable {
            thead { tr {
                th scope="col" { "Outcome" }
                th.number scope="col" { "Before" }
                th.number scope="col" { "After" }
                th.number scope="col" { "Change" }
                th.plot scope="col" { svg role="img" aria-label="The change, drawn" {
                    text x="0" y="18" { "−" (points) }
                    text x="50%" y="18" text-anchor="middle" { "0" }
                    text x="100%" y="18" text-anchor="end" { "+" (points) }
                } }
            } }
            tbody { @for rate in &evidence.rates { (row(palette.swatch(&rate.name), rate, reach)) } }
            @if let Some(rate) = &evidence.accuracy {
                tfoot { (row(html! { (rate.name) }, rate, reach)) }
            }
        }
    };
    html! {
        section {
            h3 { "Verdict mix" }
            dl.facts.mixes {
                dt { "before" } dd { (bar(0)) }
                dt { "after" } dd { (bar(1)) }
            }
            (scrolling("Outcomes before and after", table))
        }
    }
}

/// The plot runs from `-reach` to `reach`. Its mark is solid where the interval leaves out zero.
fn row(name: Markup, rate: &Rate, reach: f64) -> Markup {
    let [before, after] = Rounded::of(rate).sides();
    let it = &rate.estimate;
    let x = |change: f64| length(0.5 + change / reach / 2.0);
    html! {
        tr {
            th.name scope="row" { (name) }
            td.number { (before) }
            td.number { (after) }
            td.number.figure { (figures::points(rate)) }
            td.plot { svg aria-hidden="true" {
                line.axis x1="50%" x2="50%" y2="100%" {}
                line.interval x1=(x(it.low)) x2=(x(it.high)) y1="50%" y2="50%" {}
                circle.mark.solid[it.low > 0.0 || it.high < 0.0] cx=(x(it.change)) cy="50%" r="4" {}
            } }
        }
    }
}
