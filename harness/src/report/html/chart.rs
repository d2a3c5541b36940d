//! What the charts share. Places are fractions of the plot, so it takes any width while its text
//! keeps its size.

use crate::gate::Behavior;
use crate::report::figures::percent;
use maud::{Markup, html};

/// A fraction of the plot's width, or of its height from the top.
pub fn length(fraction: f64) -> String {
    format!("{:.2}%", 100.0 * if fraction > 0.0 { fraction.min(1.0) } else { 0.0 })
}

/// A fraction of the plot's height, from the bottom.
pub fn height(fraction: f64) -> String {
    length(1.0 - fraction)
}

/// The least round share that is no less than `share`, and whose quarters are whole percents.
pub fn top(share: f64) -> f64 {
    [0.04, 0.08, 0.12, 0.2, 0.4, 0.6, 0.8].into_iter().find(|it| *it >= share).unwrap_or(1.0)
}

/// Rules across the plot, labelled from `low` at the bottom to `high` at the top.
pub fn shares_axis(low: f64, high: f64, steps: u8) -> Markup {
    html! {
        @for at in (0..=steps).map(|step| f64::from(step) / f64::from(steps)) {
            line.rule x2="100%" y1=(height(at)) y2=(height(at)) {}
            text x="-8" y=(height(at)) dy="4" text-anchor="end" { (percent(low + at * (high - low))) }
        }
    }
}

/// A label under the plot, which stays within it.
pub fn tick(x: f64, label: &str) -> Markup {
    tick_on_line(x, 0, label)
}

pub fn tick_on_line(x: f64, line: u8, label: &str) -> Markup {
    let anchor = match x {
        ..0.1 => "start",
        0.9.. => "end",
        _ => "middle",
    };
    html! { text x=(length(x)) y="100%" dy=(20 + 13 * line) text-anchor=(anchor) { (label) } }
}

/// Whether a label at `x` has more room before it or after it, as an anchor and a distance.
pub fn beside(x: f64) -> (&'static str, i8) {
    if x > 0.55 { ("end", -9) } else { ("start", 9) }
}

/// The sign of a behavior, around the origin. Its shape says as much as its color.
pub fn mark(behavior: Behavior) -> Markup {
    html! {
        @match behavior {
            Behavior::Untouched => { rect.mark.solid x="-4" y="-4" width="8" height="8" {} }
            Behavior::Same => { circle.mark.solid.good r="4" {} }
            Behavior::Shifted => { path.mark.solid.bad d="M0-5 5 4H-5Z" {} }
            Behavior::Undecided => { path.mark.unsure d="M0-5 5 0 0 5-5 0Z" {} }
        }
    }
}

/// An entry of a legend. `sign` is drawn around the origin.
pub fn key(sign: Markup, meaning: &str) -> Markup {
    html! { li { svg aria-hidden="true" viewBox="-7 -6 14 12" { (sign) } (meaning) } }
}

/// Once in a page.
pub fn definitions() -> Markup {
    html! {
        svg.definitions aria-hidden="true" {
            pattern id="hatch" width="6" height="6" patternUnits="userSpaceOnUse"
                patternTransform="rotate(45)" { line.axis x1="3" x2="3" y2="6" {} }
        }
    }
}
