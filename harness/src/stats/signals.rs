//! The outcomes and every gated measure, seen alike: did each move, how far, and how clearly?

use super::numbers::Scale;
use super::series::{Kind, PartInfo, Series};
use super::sizes::Sizes;
use super::table::{Tables, TaskTable};
use super::wording::{ProseTests, prose_tests};
use super::{Estimate, Look, Pair};
use crate::role::Settings;
use std::collections::BTreeSet;

/// The outcomes' name among the measures.
pub const OUTCOMES: &str = "(outcomes)";

pub struct Signals<'a> {
    all: Vec<Series<'a>>,
    prose: ProseTests<'a>,
    settings: &'a Settings,
}

impl<'a> Signals<'a> {
    pub fn of(pairs: &[Pair<'a>], settings: &'a Settings) -> Self {
        let (measure, tables) = (OUTCOMES, Tables::of(pairs.iter().copied()));
        let outcomes = Series {
            measure,
            kind: Kind::Facet,
            tables,
            is_gated: true,
            takes_budget: true,
            part: PartInfo::default(),
        };
        let mut all = vec![outcomes];
        all.extend(Series::all(pairs, settings));
        all.retain(|it| it.takes_budget && !it.tables.tasks.is_empty());
        Signals { all, prose: prose_tests(pairs, settings), settings }
    }

    pub fn only(mut self, names: &BTreeSet<String>) -> Self {
        self.all.retain(|it| names.contains(it.measure));
        self.prose.retain(|it| names.contains(it.name()));
        self
    }

    /// Adds to `proven` those that moved at all. Where none did, that has a chance of at most `level`.
    pub fn prove(&self, level: f64, proven: &mut BTreeSet<String>) {
        let measures =
            self.all.iter().filter(|it| it.measure != OUTCOMES).count() + self.prose.len();
        for test in &self.prose {
            if !proven.contains(test.name()) && test.rejects(level / (2 * measures) as f64) {
                proven.insert(test.name().into());
            }
        }
        for series in self.all.iter().filter(|it| it.is_gated) {
            let shares = match (measures, series.measure) {
                (0, _) => 1,
                (_, OUTCOMES) => 2,
                _ => 2 * measures,
            };
            if !proven.contains(series.measure)
                && series.rejects(level / shares as f64, Look::After(1))
            {
                proven.insert(series.measure.into());
            }
        }
    }

    /// The largest size. A number's is scaled so that its own margin is the outcomes'.
    pub fn size(&self) -> Estimate {
        let Settings { margin, numeric_margin, .. } = *self.settings;
        let mut size = Estimate::default();
        let mut take = |change: f64, bound: f64| {
            size.change = size.change.max(change.min(1.0));
            size.low = size.low.max((2.0 * change - bound).min(1.0));
            size.high = size.high.max(bound.min(1.0));
        };
        for (change, bound) in self.prose.iter().map(|it| it.size()) {
            take(change, bound);
        }
        for Series { kind, tables, part, .. } in self.all.iter().filter(|it| it.is_gated) {
            let mut take = |change: f64, bound: f64| {
                take(change / (1.0 + part.widening), bound / (1.0 + part.widening))
            };
            if let Kind::NumberChurn(scale) = kind {
                let churn = scale.churn(tables, Scale::reach(numeric_margin), 0);
                take(churn.change, churn.change + churn.noise.at_churn(churn.change).radius());
            } else if let Kind::Number(scale) = kind {
                let (change, unit) = (scale.change(tables).abs(), margin / numeric_margin.ln_1p());
                take(change * unit, (change + scale.radius(tables, 0)) * unit);
            } else {
                let gauges = Sizes::of(tables, margin).gauges;
                gauges.iter().for_each(|it| take(it.change.abs(), it.bound.max(it.change.abs())));
            }
        }
        size
    }

    /// Twice the log of how much likelier the counts are if the sides differ. It ranks, and proves nothing.
    pub fn contrast(&self) -> f64 {
        let contrast = |Series { kind, tables, .. }: &Series| match kind {
            Kind::Number(scale) => (2.0 * scale.change(tables) / scale.radius(tables, 0)).powi(2),
            Kind::NumberChurn(scale) => scale.halves(tables).tasks.iter().map(g_statistic).sum(),
            _ => tables.tasks.iter().map(g_statistic).sum(),
        };
        self.all.iter().map(contrast).chain(self.prose.iter().map(|it| it.contrast())).sum()
    }
}

fn g_statistic(table: &TaskTable) -> f64 {
    let mut sum = 0.0;
    for cell in &table.cells {
        for (count, side) in [(cell.before, table.before), (cell.after, table.after)] {
            if count > 0 {
                let count = f64::from(count);
                sum += 2.0 * count * (count / (f64::from(side) * table.share(cell))).ln();
            }
        }
    }
    sum
}
