//! What `compare` found: the versions × carriers grid, cost against accuracy, and where cells part.

use super::cell::{CellFigures, CellResult, cell_name, parting_tasks};
use super::grid;
use crate::gate::{Behavior, Block, TaskOutcomes, plural};
use crate::report::figures::{CORRECT, dollars, percent};
use crate::report::html::card::{ACCURACY, badge};
use crate::report::html::chart::{self, height, length};
use crate::report::html::mix::Palette;
use crate::report::html::words::{natural, prose};
use crate::report::html::{anchor, blocks, panels};
use crate::report::{Views, palette};
use crate::stats::Interval;
use maud::{Markup, html};
use std::collections::{BTreeMap, HashMap};

pub fn card(all: &[CellResult], views: Views) -> Markup {
    let palette = palette(all.iter().map(|it| &it.gate), views);
    html! {
        div.card.stack {
            div.finding.plain { @for line in grid::conclusion(all) { p { (prose(&line)) } } }
            section {
                h2 { "Versions × carriers" }
                (blocks::scrolling("Versions by carriers", table(all, views, &palette)))
            }
            (cost_against_accuracy(all))
            (parted(all, &palette))
        }
    }
}

fn table(all: &[CellResult], views: Views, palette: &Palette) -> Markup {
    let distinct = |name: fn(&CellResult) -> &String| {
        let mut names: Vec<&String> = Vec::new();
        for it in all.iter().map(name) {
            names.extend((!names.contains(&it)).then_some(it));
        }
        names
    };
    let carriers = distinct(|it| &it.carrier);
    let find = |version: &String, carrier: &String| {
        all.iter().position(|it| it.version == *version && it.carrier == *carrier)
    };
    html! {
        table.grid {
            thead { tr { td {} @for carrier in &carriers { th scope="col" { (carrier) } } } }
            tbody { @for version in distinct(|it| &it.version) { tr {
                th scope="row" { (version) }
                @for carrier in &carriers {
                    td data-carrier=(carrier) {
                        @if let Some(at) = find(version, carrier) { (cell(all, at, views, palette)) }
                    }
                }
            } } }
        }
    }
}

fn cell(all: &[CellResult], at: usize, views: Views, palette: &Palette) -> Markup {
    let result = &all[at];
    html! {
        a href={ "#" (anchor(at)) } { (badge(result, views)) }
        @if let Some(cell) = &result.cell {
            @if cell.cheapest { " " span.badge.plain { "cheapest" } }
            (palette.bar(cell.mix.iter().map(|it| (&*it.name, it.interval.share))))
            @if let Block::Table { rows, .. } = grid::grid(&all[at..=at], all) {
                dl.facts { @for row in rows {
                    @let is_outcome = cell.mix.iter().any(|it| it.name == row[0]);
                    dt { @if row[0] == CORRECT && !is_outcome { (ACCURACY) } @else { (row[0]) } }
                    dd { (row[1]) }
                } }
            }
        }
    }
}

struct Point {
    name: String,
    behavior: Behavior,
    cost: f64,
    accuracy: Interval,
}

/// Dollars across the plot. Prices that lie far apart get a logarithmic scale.
struct CostAxis {
    low: f64,
    high: f64,
    is_logarithmic: bool,
}

impl CostAxis {
    fn over(points: &[Point]) -> CostAxis {
        let costs = || points.iter().map(|it| it.cost);
        let (least, most) = (costs().fold(f64::MAX, f64::min), costs().fold(0.0, f64::max));
        let decade = |cost: f64| 10f64.powf(cost.log10().floor());
        if least > 0.0 && most > 20.0 * least {
            return CostAxis {
                low: decade(least),
                high: 10.0 * decade(most),
                is_logarithmic: true,
            };
        }
        let high =
            if most > 0.0 { decade(most) * (most / decade(most) + 1.0).floor() } else { 1.0 };
        CostAxis { low: 0.0, high, is_logarithmic: false }
    }

    fn place(&self, cost: f64) -> f64 {
        match self.is_logarithmic {
            true => (cost / self.low).ln() / (self.high / self.low).ln(),
            false => cost / self.high,
        }
    }

    fn ticks(&self) -> Vec<f64> {
        if !self.is_logarithmic {
            return vec![0.0, self.high / 2.0, self.high];
        }
        let decades = (self.high / self.low).log10().round() as i32;
        (0..=decades)
            .step_by(1 + decades as usize / 5)
            .map(|it| self.low * 10f64.powi(it))
            .collect()
    }
}

fn cost_against_accuracy(all: &[CellResult]) -> Markup {
    let point = |result: &CellResult| {
        let CellFigures { cost_per_1000, accuracy, .. } = *result.cell.as_ref()?;
        let (name, behavior) = (cell_name(result, all), result.behavior);
        Some(Point { name, behavior, cost: cost_per_1000?, accuracy: accuracy? })
    };
    let points: Vec<Point> = all.iter().filter_map(point).collect();
    if points.len() < 2 {
        return html! { p.dim {
            "With " code { "prices" } " on the carriers and " code { "expected" }
            " on the tasks, cost is charted against accuracy here."
        } };
    }
    let costs = CostAxis::over(&points);
    let span = chart::top(points.iter().map(|it| 1.0 - it.accuracy.low).fold(0.0, f64::max));
    let y = |share: f64| 1.0 - (1.0 - share) / span;
    let places: Vec<_> =
        points.iter().map(|it| (costs.place(it.cost), y(it.accuracy.share))).collect();
    let said = |it: &Point| {
        format!("{}: accuracy {}, at {}", it.name, percent(it.accuracy.share), dollars(it.cost))
    };
    html! {
        section {
            h2 { "Cost against accuracy" }
            figure {
                div.chart {
                    svg role="img" aria-label=(points.iter().map(said).collect::<Vec<_>>().join("; ")) {
                        (chart::shares_axis(1.0 - span, 1.0, 4))
                        @for cost in costs.ticks() {
                            (chart::tick(costs.place(cost), &round_dollars(cost)))
                        }
                        @for (it, (x, _)) in points.iter().zip(&places) {
                            line.interval x1=(length(*x)) x2=(length(*x))
                                y1=(height(y(it.accuracy.low))) y2=(height(y(it.accuracy.high))) {}
                        }
                        @for ((it, (x, y)), line) in points.iter().zip(&places).zip(label_lines(&places)) {
                            @let (anchor, gap) = chart::beside(*x);
                            svg x=(length(*x)) y=(height(*y)) { g {
                                title { (said(it)) }
                                (chart::mark(it.behavior))
                                text.label x=(gap) y=(4 + 15 * line) text-anchor=(anchor) { (it.name) }
                            } }
                        }
                    }
                }
                figcaption {
                    "Accuracy, with its interval, against dollars for 1,000 tasks"
                    @if costs.is_logarithmic { " on a logarithmic scale" } "."
                }
            }
            ul.legend {
                (chart::key(chart::mark(Behavior::Untouched), "the first cell"))
                (chart::key(chart::mark(Behavior::Same), "the same"))
                (chart::key(chart::mark(Behavior::Shifted), "shifted"))
                (chart::key(chart::mark(Behavior::Undecided), "undecided"))
            }
        }
    }
}

fn round_dollars(cost: f64) -> String {
    format!("${}", format!("{cost:.8}").trim_end_matches('0').trim_end_matches('.'))
}

/// How many lines below its point each label stands, to be clear of the labels before it.
fn label_lines(places: &[(f64, f64)]) -> Vec<u32> {
    // Of the plot, about: a line's height and a label's width.
    const LINE: f64 = 0.072;
    const LABEL: f64 = 0.25;
    let mut taken: Vec<(f64, f64)> = Vec::new();
    let settle = |&(x, y): &(f64, f64)| {
        let lowered = |line: u32| y - LINE * f64::from(line);
        let is_clear = |line: &u32| {
            taken
                .iter()
                .all(|it| (it.0 - x).abs() > LABEL || (it.1 - lowered(*line)).abs() > 0.9 * LINE)
        };
        let line = (0..8).find(is_clear).unwrap_or(0);
        taken.push((x, lowered(line)));
        line
    };
    places.iter().map(settle).collect()
}

fn parted(all: &[CellResult], palette: &Palette) -> Markup {
    let shown = all.iter().find_map(|it| it.cell.as_ref()).map_or(&[][..], |it| &it.parted);
    let side = |result: &CellResult, at: usize| {
        let side = result.cell.as_ref()?.parted.get(at)?;
        let counts = counts(&side.outcomes, palette);
        Some(panels::side(&cell_name(result, all), counts, side.reply.as_ref()))
    };
    let mut order: Vec<usize> = (0..shown.len()).collect();
    order.sort_by_cached_key(|at| natural(&shown[*at].task));
    let mut tasks = parting_tasks(all);
    tasks.sort_by_cached_key(|it| natural(it));
    html! {
        @if !shown.is_empty() {
            section {
                h2 { "They differ on " (plural(tasks.len(), "task")) }
                details.panel id="differing" {
                    summary { "Each one's answers to " @if tasks.len() > 1 { "all " } (plural(tasks.len(), "task")) }
                    section.side { (blocks::scrolling("Answers", answers(all, &tasks, palette))) }
                }
                @if tasks.len() > shown.len() {
                    p.dim { "Replies to " (shown.len()) " of the " (tasks.len()) ", those with the strongest evidence:" }
                }
                @for &at in &order {
                    @let sides = html! { @for one in all.iter().filter_map(|it| side(it, at)) { (one) } };
                    (panels::task(&format!("differing-{at}"), at == order[0], &shown[at].task, &shown[at].input, sides))
                }
            }
        }
    }
}

fn counts(outcomes: &BTreeMap<String, u32>, palette: &Palette) -> Markup {
    html! { @for (name, count) in outcomes { span { (palette.swatch(name)) "\u{a0}×" (count) } " " } }
}

/// A row for each of `tasks`, and a column for each cell.
fn answers(all: &[CellResult], tasks: &[&str], palette: &Palette) -> Markup {
    let compared: Vec<HashMap<&str, &TaskOutcomes>> =
        all.iter().map(|it| it.tasks.iter().map(|task| (&*task.task, task)).collect()).collect();
    // The first cell is the earlier side of every other, which saw more or fewer of its samples.
    let deepest = |task: &str| {
        let sides = compared.iter().filter_map(|it| it.get(task).copied());
        sides.max_by_key(|it| it.before.values().sum::<u32>())
    };
    let outcomes = |at: usize, task: &str| match at {
        0 => deepest(task).map(|it| &it.before),
        _ => compared[at].get(task).map(|it| &it.after),
    };
    let expected = |task: &str| deepest(task).and_then(|it| it.expected.as_deref());
    let has_expected = tasks.iter().any(|task| expected(task).is_some());
    html! {
        table.sortable.answers {
            thead { tr {
                th scope="col" { "Task" }
                @if has_expected { th scope="col" { "Expected" } }
                @for result in all { th.name scope="col" { (cell_name(result, all)) } }
            } }
            tbody { @for task in tasks { tr {
                th.name scope="row" { (task) }
                @if has_expected { td data-label="expected" { (expected(task).unwrap_or_default()) } }
                @for (at, result) in all.iter().enumerate() {
                    td data-label=(cell_name(result, all)) {
                        @if let Some(outcomes) = outcomes(at, task) { (counts(outcomes, palette)) }
                    }
                }
            } } }
        }
    }
}
