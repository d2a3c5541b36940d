//! One version on one carrier, as `compare` measured it, and which cells can stand in for the first.

use crate::gate::{Behavior, Detail, RoleResult, TypicalReply, withhold_blind_pass};
use crate::role::{Api, Bump, NamedCarrier, Role, Spent, Tally, UNREADABLE};
use crate::stats::{self, Hits, Interval};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The gate's result for one cell, with the cell's own figures where each task has a sample.
pub struct CellResult {
    pub gate: RoleResult,
    pub cell: Option<CellFigures>,
}

impl Detail for CellFigures {
    const KEY: &'static str = "cell";
}

impl CellResult {
    /// `None` for the results of another command.
    pub fn all(results: &[RoleResult]) -> Option<Vec<CellResult>> {
        let of = |it: &RoleResult| CellResult { gate: it.clone(), cell: it.details.get() };
        results
            .iter()
            .any(|it| it.details.has::<CellFigures>())
            .then(|| results.iter().map(of).collect())
    }

    pub fn into_result(mut self) -> RoleResult {
        self.cell.iter().for_each(|cell| self.gate.details.set(cell));
        self.gate
    }
}

impl std::ops::Deref for CellResult {
    type Target = RoleResult;

    fn deref(&self) -> &RoleResult {
        &self.gate
    }
}

/// A cell's own figures. Its shift from the first cell is the result's `evidence`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CellFigures {
    pub model: String,
    /// The day of the golden that gave the counts, where one did.
    pub golden: Option<String>,
    pub samples: u64,
    /// Sorted by name.
    pub mix: Vec<OutcomeShare>,
    pub accuracy: Option<Interval>,
    /// The chance that two samples of one task agree.
    pub steadiness: Option<f64>,
    pub unreadable: f64,
    /// Means over samples. A pipeline's are sums over its steps.
    pub input_tokens: Option<f64>,
    pub output_tokens: Option<f64>,
    pub latency_ms: Option<f64>,
    /// Dollars for 1,000 tasks.
    pub cost_per_1000: Option<f64>,
    /// Whether a shift from the first cell is ruled out, under a contract that its consumers can rely on.
    pub stands_in: bool,
    /// Whether no other cell that stands in is known to cost less.
    pub cheapest: bool,
    /// Its side of the tasks on which the cells part most. Every cell lists the same ones.
    pub parted: Vec<Parted>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OutcomeShare {
    pub name: String,
    #[serde(flatten)]
    pub interval: Interval,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Parted {
    pub task: String,
    pub input: String,
    pub outcomes: BTreeMap<String, u32>,
    pub reply: Option<TypicalReply>,
}

impl CellFigures {
    /// `tallies` has one for each of the role's tasks. `None` unless each has a sample.
    /// `spent` is of the role's own calls, less any judge's.
    pub fn measure(
        role: &Role,
        carrier: &NamedCarrier,
        tallies: &[Tally],
        spent: Spent,
    ) -> Option<CellFigures> {
        if tallies.iter().any(|tally| tally.samples() == 0) {
            return None;
        }
        let hits = |tally: &Tally, outcome: &str| Hits {
            hits: tally.outcomes.get(outcome).copied().unwrap_or(0),
            samples: tally.samples(),
        };
        let share = |outcome: &str| {
            stats::mean_share(tallies.iter().map(|it| hits(it, outcome))).unwrap_or_default()
        };
        let outcomes: BTreeSet<&String> =
            tallies.iter().flat_map(|tally| tally.outcomes.keys()).collect();
        let right = role.tasks.iter().zip(tallies);
        let right = right.filter_map(|(task, tally)| Some(hits(tally, task.expected.as_ref()?)));
        let each = |total: f64| (spent.samples > 0).then(|| total / spent.samples as f64);
        let tokens = spent.tokens();
        let cost = match carrier.connection.prices {
            Some(prices) => tokens.and_then(|it| each(1000.0 * prices.cost(&it))),
            None => (carrier.spec.api == Api::Embedded).then_some(0.0),
        };
        Some(CellFigures {
            model: carrier.spec.model.clone(),
            samples: tallies.iter().map(|tally| u64::from(tally.samples())).sum(),
            mix: outcomes
                .into_iter()
                .map(|name| OutcomeShare { name: name.clone(), interval: share(name) })
                .collect(),
            accuracy: stats::mean_share(right),
            steadiness: stats::steadiness(&tallies.iter().collect::<Vec<_>>()),
            unreadable: share(UNREADABLE).share,
            input_tokens: tokens.and_then(|it| each(it.input as f64)),
            output_tokens: tokens.and_then(|it| each(it.output as f64)),
            latency_ms: each(spent.milliseconds as f64),
            cost_per_1000: cost,
            ..CellFigures::default()
        })
    }
}

/// The tasks on which any cell parts from the first, those with the strongest evidence first.
pub fn parting_tasks(results: &[CellResult]) -> Vec<&str> {
    // Among tasks that waver, some look moved by chance, even in a cell that is the same.
    let parts = |result: &CellResult, proven| proven || result.behavior != Behavior::Same;
    let mut moved: Vec<&stats::Moved> = results
        .iter()
        .flat_map(|result| result.moved.iter().filter(move |it| parts(result, it.proven)))
        .collect();
    moved.sort_by(|a, b| a.p.total_cmp(&b.p));
    let mut seen = BTreeSet::new();
    moved.into_iter().map(|it| it.task.as_str()).filter(|task| seen.insert(*task)).collect()
}

/// Marks the cells that can stand in for the first, and the cheapest of them.
pub fn judge_cells(role: &Role, results: &mut [CellResult]) {
    for result in &mut results[1..] {
        withhold_blind_pass(role, &mut result.gate);
        let stands_in = result.behavior == Behavior::Same && result.required_bump < Bump::Major;
        result.cell.iter_mut().for_each(|cell| cell.stands_in = stands_in);
    }
    let cells = results.iter_mut().filter_map(|result| result.cell.as_mut());
    let priced =
        cells.filter_map(|cell| Some((cell.cost_per_1000.filter(|_| cell.stands_in)?, cell)));
    if let Some((_, cell)) = priced.min_by(|a, b| a.0.total_cmp(&b.0)) {
        cell.cheapest = true;
    }
}

/// A cell by what tells it from the others: its carrier, its version, or both.
pub fn cell_name(result: &CellResult, all: &[CellResult]) -> String {
    let RoleResult { version, carrier, .. } = &result.gate;
    if all.iter().all(|it| it.version == *version) {
        carrier.clone()
    } else if all.iter().all(|it| it.carrier == *carrier) {
        version.clone()
    } else {
        format!("{version} on {carrier}")
    }
}
