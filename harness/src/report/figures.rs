//! Numbers and short phrases, worded alike in every format.

use super::view::Views;
use crate::gate::{Behavior, Expected, Recorded, RoleResult, listed, plural};
use crate::role::FIELDS;
pub use crate::stats::percent;
use crate::stats::{Decision, Measured, Rate, Rounded, Tagged, magnitude};

/// The label of the row that has accuracy.
pub const CORRECT: &str = "correct";
/// What a number's two sides are. A reader who takes them for plain means gets other figures.
const AVERAGE: &str = "roughly geometric means";

fn signed(value: f64, decimals: usize) -> String {
    with_sign_of(value, &format!("{:.decimals$}", value.abs()))
}

fn with_sign_of(value: f64, digits: &str) -> String {
    match digits.trim_matches(['0', '.']) {
        "" => "0".into(),
        _ => format!("{}{digits}", if value < 0.0 { '−' } else { '+' }),
    }
}

/// As in `−18`, `points` and `(−27 to −9)`.
fn points_apart(it: &Rounded) -> [String; 3] {
    let [change, low, high] = [it.change, it.low, it.high].map(|value| signed(value, it.decimals));
    let unit = if matches!(change.as_str(), "+1" | "−1") { "point" } else { "points" };
    [change, unit.into(), format!("({low} to {high})")]
}

/// As in `−18 points (−27 to −9)`.
pub fn points(rate: &Rate) -> String {
    points_apart(&Rounded::of(rate)).join(" ")
}

/// As in `62% → 44%`.
pub fn step(rate: &Rate) -> String {
    Rounded::of(rate).step()
}

/// A line for each of `rates` and then one for `accuracy`, in columns.
pub fn rate_lines(rates: &[&Rate], accuracy: Option<&Rate>) -> Vec<String> {
    let cells = |rate: &Rate, has_points: bool| {
        let rounded = Rounded::of(rate);
        let points = if has_points { points_apart(&rounded) } else { Default::default() };
        let ([before, after], [change, unit, interval]) = (rounded.sides(), points);
        [before, after, change, unit, interval]
    };
    let rows = rates.iter().map(|rate| cells(rate, true));
    let rows: Vec<_> = rows.chain(accuracy.map(|rate| cells(rate, false))).collect();
    let width = |at: usize| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0);
    let (b, a, c, u) = (width(0).max(4), width(1).max(4), width(2), width(3));
    let line = |[before, after, change, unit, interval]: &[String; 5]| {
        format!("{before:>b$} → {after:<a$}  {change:>c$} {unit:<u$} {interval}").trim_end().into()
    };
    rows.iter().map(line).collect()
}

/// A typical value, to about three digits.
fn number(value: f64) -> String {
    let text = match value.abs() {
        0.0 => "0".into(),
        size if !(1e-3..1e12).contains(&size) => format!("{value:.2e}"),
        size => format!("{value:.*}", (2.0 - (size * 1.0005).log10().floor()).max(0.0) as usize),
    };
    text.replace('-', "−")
}

fn is_clear(rate: &Rate) -> bool {
    rate.estimate.low > 0.0 || rate.estimate.high < 0.0
}

/// The rate that rose most.
fn riser(rates: &[Rate]) -> Option<&Rate> {
    let risen = rates.iter().filter(|rate| rate.estimate.change >= 0.005);
    risen.max_by(|a, b| a.estimate.change.total_cmp(&b.estimate.change))
}

/// As in `bare JSON → fenced JSON`, `+steps[].name −steps[].title` or `120 → 240  +100% (…)`.
fn movement(measured: &Measured) -> Option<String> {
    if let Some(Rate { before, after, estimate: it, .. }) = &measured.number {
        let step = format!("{} → {}", number(*before), number(*after));
        let [change, low, high] =
            [it.change, it.low, it.high].map(|it| with_sign_of(it, &magnitude(it)));
        // Nothing is a percentage of zero.
        return Some(if *before == 0.0 {
            format!("{step}, {AVERAGE}")
        } else {
            format!("{step}  {change}% ({low}% to {high}%), {AVERAGE}")
        });
    }
    let mut rates: Vec<&Rate> = measured.rates.iter().collect();
    rates.sort_by(|a, b| b.estimate.change.total_cmp(&a.estimate.change));
    if measured.name == FIELDS {
        // Beside a field that clearly moved, one that wavers is noise.
        let any_is_clear = rates.iter().any(|rate| is_clear(rate));
        rates.retain(|it| it.estimate.change.abs() >= 0.005 && is_clear(it) == any_is_clear);
        let field = |it: &&Rate| {
            let sign = if it.estimate.change > 0.0 { '+' } else { '−' };
            match it.estimate.change.abs() > 0.995 {
                true => format!("{sign}{}", it.name),
                false => {
                    format!("{sign}{} ({})", it.name, step(it))
                }
            }
        };
        return (!rates.is_empty()).then(|| listed(rates.iter().map(field)).replace(", ", " "));
    }
    let (to, from) = (riser(&measured.rates)?, rates.last()?);
    Some(format!("{} → {}  {}", from.name, to.name, points(to)))
}

/// How a measure moved, where it bears on `behavior` or clearly moved without being gated.
pub fn measure(measured: &Measured, behavior: Behavior) -> Option<String> {
    let has_moved = measured.rates.iter().chain(&measured.number).any(is_clear);
    match measured.behavior {
        None => movement(measured).filter(|_| has_moved).map(|text| text + ", not gated"),
        Some(Decision::Shifted) => movement(measured),
        Some(Decision::Undecided) if behavior == Behavior::Undecided => movement(measured),
        Some(_) => movement(measured).filter(|_| has_moved),
    }
}

/// As in `security, 8 tasks: reject 50% → 100%`, for the tags that moved most.
pub fn tags(tags: &[Tagged]) -> Vec<String> {
    const MOST: usize = 8;
    let rise = |tag: &Tagged| riser(&tag.rates).map_or(0.0, |rate| rate.estimate.change);
    let mut tags: Vec<&Tagged> = tags.iter().collect();
    tags.sort_by(|a, b| rise(b).total_cmp(&rise(a)).then(b.measures.len().cmp(&a.measures.len())));
    let line = |tag: &&Tagged| {
        let accuracy = tag.accuracy.iter().filter(|rate| rate.estimate.change.abs() >= 0.005);
        let named = |it: &Rate| format!("{} {}", it.name, step(it));
        let mut parts: Vec<String> =
            riser(&tag.rates).into_iter().chain(accuracy).map(named).collect();
        parts.extend(
            tag.measures.iter().filter_map(|it| Some(format!("{} {}", it.name, movement(it)?))),
        );
        let parts = if parts.is_empty() { "no net change".into() } else { parts.join("; ") };
        format!("{}, {}: {parts}", tag.tag, plural(tag.tasks, "task"))
    };
    let mut lines: Vec<String> = tags.iter().take(MOST).map(line).collect();
    lines.extend(
        (tags.len() > MOST).then(|| format!("{} more in --format json", tags.len() - MOST)),
    );
    lines
}

/// As in `62% (55 to 69)`.
pub fn interval(it: &crate::stats::Interval) -> String {
    let share = percent(it.share);
    let decimals = usize::from(share.contains('.'));
    format!("{share} ({:.decimals$} to {:.decimals$})", 100.0 * it.low, 100.0 * it.high)
}

pub fn dollars(cost: f64) -> String {
    format!("${cost:.*}", if cost < 0.995 { 4 } else { 2 })
}

/// The start of a task or a reply, on one line.
pub fn glimpse(text: &str) -> String {
    const MOST_CHARACTERS: usize = 100;
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// Whom a result is about, as in `reviewer 1.2.0 on local`.
pub fn subject(result: &RoleResult) -> String {
    let carrier = if result.carrier.is_empty() { "" } else { "on" };
    let words = [&result.role, &result.version, carrier, &result.carrier];
    words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// What came of it, as in `behavior shifted`.
pub fn state(result: &RoleResult, views: Views) -> &'static str {
    let own = views.iter().find_map(|it| it.state(result));
    match (&result.recorded, result.behavior) {
        _ if result.error.is_some() => "could not finish",
        _ if result.expected.is_some() => "dry run",
        (Some(golden), _) if result.evidence.is_none() => match golden.written {
            true => "recorded",
            false => "nothing to record",
        },
        _ if let Some(state) = own => state,
        (_, Behavior::Untouched) if result.spent.samples > 0 => "drawn",
        (_, Behavior::Untouched) => "untouched",
        (_, Behavior::Same) => "behavior is the same",
        (_, Behavior::Shifted) => "behavior shifted",

        _ if result.evidence.is_some() => "undecided",
        _ if result.needs_replay => "needs a replay",
        _ => "not replayed",
    }
}

/// What it took, as in `50 calls, 4.1 s`. Empty where nothing was drawn.
pub fn bill(result: &RoleResult) -> String {
    let attempts = result.calls + result.turned_away;
    let parts = [
        (attempts + result.reused > 0).then(|| plural(attempts, "call")),
        (result.turned_away > 0).then(|| format!("{} turned away", result.turned_away)),
        (result.reused > 0).then(|| format!("{} reused", result.reused)),
        result.cost.map(dollars),
        (result.calls > 0).then(|| format!("{:.1} s", result.seconds)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// As in `about 110 calls ($0.0120), and at most 1000 ($0.1091)`.
pub fn expected(expected: &Expected) -> String {
    let priced =
        |cost: Option<f64>| cost.map(|it| format!(" (about {})", dollars(it))).unwrap_or_default();
    let range = expected.cost_range.map(|[low, high]| {
        format!(" ({} to {}, until some replies are stored)", dollars(low), dollars(high))
    });
    let likely =
        format!("{}{}", plural(expected.calls, "call"), range.unwrap_or(priced(expected.cost)));
    if expected.calls == expected.most_calls {
        return likely;
    }
    format!(
        "{likely} if behavior is the same, and at most {}{}",
        expected.most_calls,
        priced(expected.most_cost)
    )
}

/// As in `9 of 50 tasks: rename-local, add-test, …`.
pub fn moved(result: &RoleResult) -> Option<String> {
    let tasks = result.evidence.as_ref().filter(|_| !result.moved.is_empty())?.tasks;
    let names = listed(result.moved.iter().map(|moved| &moved.task));
    Some(format!("{} of {}: {names}", result.moved.len(), plural(tasks, "task")))
}

/// When a deep golden pays for itself.
pub fn deep_golden(role: &str, deep: crate::stats::DeepGolden) -> String {
    format!(
        "after {}, with a deep golden: {} --samples {} takes {} more calls, and a check then about {}",
        plural(deep.checks, "check"),
        crate::gate::command("record", role),
        deep.samples,
        deep.golden_calls,
        deep.calls
    )
}

/// What a golden lets a check detect, and for how many calls.
pub fn forecast(golden: &Recorded) -> String {
    let (forecast, margin) = (&golden.forecast, percent(golden.margin));
    let calls = format!("about {} calls a check, {} at most", forecast.calls, forecast.most_calls);
    if forecast.detectable <= golden.margin {
        return format!("a shift of {margin} or more, for {calls}");
    }
    format!(
        "only a shift of {} or more, for {calls}. Checks at a margin of {margin} will often be \
         undecided: add tasks, or raise samples",
        percent(forecast.detectable.min(1.0))
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::Estimate;

    fn rate(before: f64, after: f64) -> Rate {
        let change = after - before;
        let estimate = Estimate { change, low: change - 0.03, high: change + 0.03 };
        Rate { name: "a".into(), before, after, estimate }
    }

    #[test]
    fn a_rare_outcome_is_not_rounded_away() {
        let shown = [0.0, 0.0001, 0.002, 0.62, 0.998, 0.9999, 1.0].map(percent);
        assert_eq!(shown, ["0%", "0.1%", "0.2%", "62%", "99.8%", "99.9%", "100%"]);
    }

    #[test]
    fn a_change_is_the_true_one_rounded_and_fits_the_printed_sides() {
        let read = |text: &str| {
            let digits = text.split([' ', '%']).next().unwrap();
            digits.replace('−', "-").parse::<f64>().unwrap()
        };
        let shares = || (0..=240).map(|count| f64::from(count) / 240.0);
        for rate in shares().flat_map(|before| shares().map(move |after| rate(before, after))) {
            let ([before, after], points) = (Rounded::of(&rate).sides(), points(&rate));
            let error = read(&after) - read(&before) - read(&points);
            let has_decimals = Rounded::of(&rate).decimals > 0;
            let (of_sides, of_truth) = if has_decimals { (0.1, 0.05) } else { (0.0, 0.5) };
            assert!(error.abs() < of_sides + 1e-9, "{before} → {after}  {points}");
            let error = 100.0 * rate.estimate.change - read(&points);
            assert!(error.abs() < of_truth + 1e-6, "{before} → {after}  {points}");
        }
        assert_eq!(points(&rate(0.836, 0.352)), "−48.4 points (−51.4 to −45.4)");
    }

    #[test]
    fn a_number_names_its_average_and_loses_all_only_at_zero() {
        let shown = |after: f64| {
            let change = after / 2102.0 - 1.0;
            let estimate = Estimate { change, low: change, high: change };
            let number = Some(Rate { estimate, ..rate(2102.0, after) });
            movement(&Measured { number, ..Measured::default() }).unwrap()
        };
        assert_eq!(shown(10.0), "2102 → 10.0  −99.5% (−99.5% to −99.5%), roughly geometric means");
        assert!(shown(0.1).contains("  −99.9% (") && shown(0.0).contains("  −100% ("));
    }

    #[test]
    fn rows_have_one_precision_each_and_stand_in_columns() {
        let rates = [rate(0.384, 0.376), rate(0.375, 1.0), rate(0.004, 0.0), rate(0.5, 0.51)];
        let lines = [
            "38.4% → 37.6%  −0.8 points (−3.8 to +2.2)",
            "  38% → 100%    +62 points (+60 to +66)",
            " 0.4% → 0%     −0.4 points (−3.4 to +2.6)",
            "  50% → 51%      +1 point  (−2 to +4)",
            "99.2% → 99.0%",
        ];
        assert_eq!(rate_lines(&rates.each_ref(), Some(&rate(0.992, 0.99))), lines);
    }
}
