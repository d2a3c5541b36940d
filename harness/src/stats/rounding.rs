//! Shares as they are printed, so that a row, its reason and the changelog agree to the digit.

use super::Rate;

/// A rate in percent. `change` is the true one rounded, and lies in its interval. A row has whole
/// numbers only where its sides then differ by `change` too.
pub struct Rounded {
    pub before: f64,
    pub after: f64,
    pub change: f64,
    pub low: f64,
    pub high: f64,
    /// Of all five.
    pub decimals: usize,
}

impl Rounded {
    pub fn of(rate: &Rate) -> Self {
        let exact = rate.after - rate.before;
        let whole = rounded(rate.after, 0) - rounded(rate.before, 0);
        let is_off = (whole - 100.0 * exact).abs() > 0.5 + 1e-6;
        let decimals = decimals(rate.before).max(decimals(rate.after)).max(is_off.into());
        let [before, after] = [rate.before, rate.after].map(|share| inside(share, decimals));
        let change = match decimals {
            0 => whole,
            _ if is_near_an_end(exact.abs()) && exact.abs() > 0.5 => {
                inside(exact.abs(), decimals).copysign(exact)
            }
            _ => rounded(exact, decimals),
        };
        let low = rounded(rate.estimate.low, decimals).min(change);
        let high = rounded(rate.estimate.high, decimals).max(change);
        Rounded { before, after, change, low, high, decimals }
    }

    /// Before and after, as in `99.2%` and `99.0%`.
    pub fn sides(&self) -> [String; 2] {
        [self.before, self.after].map(|percent| written(percent, self.decimals))
    }

    /// As in `62% → 44%`.
    pub fn step(&self) -> String {
        self.sides().join(" → ")
    }
}

/// A share as a percentage, which is never rounded to 0% or 100% from something else.
pub fn percent(share: f64) -> String {
    written(inside(share, decimals(share)), decimals(share))
}

/// The size of a change in percent, with no sign or unit. It is 100 only for a change of the whole.
pub fn magnitude(change: f64) -> String {
    let size = change.abs();
    match size < 1.0 && size > 0.5 && is_near_an_end(size) {
        true => format!("{:.1}", inside(size, 1)),
        false => format!("{:.0}", 100.0 * size),
    }
}

fn written(percent: f64, decimals: usize) -> String {
    format!("{percent:.*}%", if percent == 0.0 || percent == 100.0 { 0 } else { decimals })
}

fn is_near_an_end(share: f64) -> bool {
    (1e-9..0.0095).contains(&share.min(1.0 - share))
}

fn decimals(share: f64) -> usize {
    is_near_an_end(share).into()
}

fn inside(share: f64, decimals: usize) -> f64 {
    let percent = rounded(share, decimals);
    if is_near_an_end(share) { percent.clamp(0.1, 99.9) } else { percent }
}

/// Ties go to the even digit, whatever a sum's last bits, so that two shares still come to 100%.
fn rounded(share: f64, decimals: usize) -> f64 {
    let scale = 10f64.powi(decimals as i32);
    ((share * scale * 1e8).round() / 1e6).round_ties_even() / scale + 0.0
}
