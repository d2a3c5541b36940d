//! One look: same, shifted, or not yet known.

use super::Decision::{Same, Shifted, Undecided};
use super::bounds::{depth_for, samples_to_settle};
use super::lengths;
use super::loss::{self, AtRisk};
use super::moved::moved;
use super::series::{Kind, MarginPosition, Series};
use super::sizes::Sizes;
use super::table::{Tables, TaskTable};
use super::wording::{ProseTests, prose_tests};
use super::{Comparison, Decision, DecisionRule, Evidence, Look, LostAttempts, Measured, Pair};
use super::{Coverage, PartShift, part_shifts};
use super::{breakdown, critical, permutation, plan, reasons, steps};
use crate::role::Settings;

/// Decides on the samples in hand. The same counts always give the same answer, in any order.
pub fn compare(pairs: &[Pair], rule: DecisionRule, look: Look) -> Comparison {
    let tables = Tables::of(pairs.iter().copied());
    if tables.tasks.is_empty() {
        let reasons = vec!["no task has samples on both sides".to_owned()];
        let evidence = Evidence { bound: 1.0, reasons, ..Evidence::default() };
        return Comparison { decision: Undecided, evidence, moved: Vec::new() };
    }
    let settings = rule.settings;
    let sizes = Sizes::at(&tables, settings.margin, look);
    let (labels, series) = (loss::at_risk(&tables, settings.margin), Series::all(pairs, settings));

    let prose = prose_tests(pairs, settings);

    // Which families can vary depends on the pooled counts alone, so the tests stay exact.
    let families: [bool; plan::FAMILIES] = [
        critical::tasks(&tables).any(|table| !table.is_unanimous()),
        tables.varies(),
        !labels.is_empty(),
        series.iter().any(|series| series.takes_budget) || !prose.is_empty(),
    ];
    let level = plan::level(rule, look);
    let mut families = TestFamilies {
        settings,
        look,
        is_last: plan::is_last(rule, look),
        level: level / families.into_iter().filter(|&varies| varies).count().max(1) as f64,
        least_level: level / plan::FAMILIES as f64,
        objections: Vec::new(),
    };
    if pairs.len() > tables.tasks.len() {
        families.object(
            Undecided,
            vec![reasons::of_unsampled(pairs.len() - tables.tasks.len())],
            || None,
        );
    }
    if lengths::are_incomparable(pairs, settings) {
        let reason = "the golden's lengths are in a unit that these replies lack; `record --force` measures it anew";
        families.object(Undecided, vec![reason.to_owned()], || None);
    }
    families.critical_tasks(&tables);
    families.outcomes(&tables, &sizes);
    families.lost_labels(&tables, &labels);
    let verdicts = gravest(families.objections.iter().map(|it| it.decision));
    let measures = families.measures(&series, &prose, pairs);

    let mut objections = families.objections;
    let decision = gravest(objections.iter().map(|it| it.decision));
    objections.retain(|it| it.decision == decision);
    let evidence = Evidence {
        tasks: tables.tasks.len(),
        arms: None,
        lost: LostAttempts::of(pairs),
        size: sizes.size(),
        bound: sizes.bound(),
        rates: sizes.rates,
        accuracy: sizes.accuracy,
        churn: sizes.churn,
        agreement: sizes.agreement,
        tags: breakdown::by_tag(pairs, settings, &measures),
        coverage: Coverage::of(pairs, settings, verdicts, &measures),
        measures,
        steps: steps::by_step(pairs, rule, &|pairs, rule| compare(pairs, rule, look)),
        samples_to_settle: objections.iter().filter_map(|it| it.samples_to_settle).max(),
        reasons: objections.into_iter().flat_map(|it| it.reasons).collect(),
    };
    Comparison { decision, evidence, moved: moved(&tables, level, decision) }
}

fn decided(is_shifted: bool, is_same: bool) -> Decision {
    match (is_shifted, is_same) {
        (true, _) => Shifted,
        (false, true) => Same,
        (false, false) => Undecided,
    }
}

/// How many parts of one measure a result names.
const MOST_PARTS: usize = 12;

fn gravest(mut decisions: impl Iterator<Item = Decision> + Clone) -> Decision {
    decided(decisions.clone().any(|it| it == Shifted), decisions.all(|it| it == Same))
}

/// Something that stands in the way of `same`.
struct Objection {
    decision: Decision,
    reasons: Vec<String>,
    samples_to_settle: Option<u32>,
}

/// Hears each family of tests in turn.
struct TestFamilies<'a> {
    settings: &'a Settings,
    look: Look,
    is_last: bool,
    /// What one family may spend.
    level: f64,
    /// What it may spend once more samples have made every family vary.
    least_level: f64,
    objections: Vec<Objection>,
}

impl TestFamilies<'_> {
    fn object(
        &mut self,
        decision: Decision,
        reasons: Vec<String>,
        depth: impl Fn() -> Option<u32>,
    ) {
        if decision != Same {
            let samples_to_settle = (decision == Undecided && self.is_last).then(depth).flatten();
            self.objections.push(Objection { decision, reasons, samples_to_settle });
        }
    }

    fn outcomes(&mut self, tables: &Tables, sizes: &Sizes) {
        let margin = self.settings.margin;
        let is_shifted =
            sizes.is_surely_large(margin) && permutation::rejects(tables, self.level, self.look);
        let decision = decided(is_shifted, sizes.is_same(margin, self.is_last));
        let reasons = reasons::of_sizes(sizes, margin, decision);
        // What lost attempts may hide does not shrink with depth.
        let room = margin - sizes.unseen.share;
        self.object(decision, reasons, || {
            samples_to_settle(tables, margin).filter(|_| room >= margin / 2.0)
        });
    }

    fn critical_tasks(&mut self, tables: &Tables) {
        let mut tasks: Vec<&TaskTable> = critical::tasks(tables).collect();
        tasks.sort_by_key(|table| table.task);
        let level = self.level / tasks.iter().filter(|it| !it.is_unanimous()).count().max(1) as f64;
        let least_level = self.least_level / tasks.len() as f64;
        for table in tasks {
            let decision = decided(critical::has_flipped(table, level), critical::is_stable(table));
            let reason = reasons::of_critical(table, &tables.outcomes, decision);
            self.object(decision, vec![reason], || {
                let more = table.smaller_side().saturating_mul(2);
                (more..u32::MAX).find(|&depth| critical::is_provable(depth, depth, least_level))
            });
        }
    }

    fn lost_labels(&mut self, tables: &Tables, labels: &[AtRisk]) {
        let level = self.level / labels.len() as f64;
        for label in labels {
            let decision = decided(label.is_lost(level), !label.is_missing);
            let needed =
                label.samples_to_prove(tables.tasks.len(), self.least_level / labels.len() as f64);
            let reason = reasons::of_loss(label, decision);
            self.object(decision, vec![reason], || depth_for(tables, |depth| depth >= needed));
        }
    }

    fn measures(&mut self, series: &[Series], prose: &ProseTests, pairs: &[Pair]) -> Vec<Measured> {
        let measures: Vec<&[Series]> = breakdown::measures(series).collect();
        let takes_budget = |it: &&&[Series]| it.iter().any(|part| part.takes_budget);
        let level =
            self.level / (measures.iter().filter(takes_budget).count() + prose.len()) as f64;
        let mut all = Vec::new();
        for test in prose {
            let found = test.decide(level, self.level, self.is_last);
            let decision = found.measured.behavior.unwrap_or(Same);
            self.object(decision, Vec::from_iter(found.reason), || found.samples_to_settle);
            all.push(found.measured);
        }
        let mut of_wholes = Vec::new();
        for parts in measures {
            let heard = self.objections.len();
            let measured = self.measure(parts, level, pairs);
            // A skipped tool is a better reason than the length and the counts that follow from it.
            if measured.parts.is_empty() {
                of_wholes.extend(self.objections.drain(heard..));
            }
            all.push(measured);
        }
        self.objections.append(&mut of_wholes);
        all
    }

    fn measure(&mut self, all: &[Series], level: f64, pairs: &[Pair]) -> Measured {
        let settings = self.settings;
        let level = level / all.iter().filter(|it| it.takes_budget).count() as f64;
        let mut positions: Vec<_> = all
            .iter()
            .map(|it| (it, it.margin_position(settings, self.look, self.is_last)))
            .collect();
        positions.sort_by(|a, b| b.1.bound.total_cmp(&a.1.bound));
        let (gated, ungated): (Vec<_>, Vec<_>) = positions.iter().partition(|(it, _)| it.is_gated);
        let shifted = gated.iter().filter(|(it, at)| at.is_large && it.rejects(level, self.look));
        let shifted: Vec<&Series> = shifted.map(|(it, _)| *it).take(MOST_PARTS).collect();
        let open: Vec<&Series> =
            gated.iter().filter(|(_, at)| !at.is_same).map(|(it, _)| *it).collect();
        let decision = decided(!shifted.is_empty(), open.is_empty());
        let mut causes = if decision == Shifted { shifted } else { open.clone() };
        // One part says more than each task's own, and a value or a mean more than churn.
        causes.sort_by_key(|it| (!it.part.by_task.is_empty(), it.kind.rank()));
        causes.truncate(MOST_PARTS);

        let mut parts: Vec<PartShift> = Vec::new();
        let mut name = |series: &Series, behavior| {
            for shift in part_shifts::of(series, pairs, settings, behavior) {
                let is_told = |it: &PartShift| {
                    it.name == shift.name && (it.member == shift.member || shift.is_number)
                };
                if !parts.iter().any(is_told) {
                    parts.push(shift);
                }
            }
        };
        let whole = causes.iter().find(|it| !it.part.is_named());
        for series in causes.iter().filter(|_| whole.is_none()) {
            name(series, Some(decision));
        }
        let has_moved = |(it, at): &&&(&Series, MarginPosition)| {
            at.is_large
                && at.bound >= settings.margin
                && it.rejects(settings.false_alarms, Look::After(1))
        };
        for (series, _) in
            ungated.iter().filter(|it| it.0.part.is_named()).filter(has_moved).take(MOST_PARTS)
        {
            name(series, None);
        }
        // Too few tasks to reach the margin may still have changed outright, and a pass says so.
        let has_flipped = |it: &Series| {
            matches!(it.kind, Kind::Facet)
                && it.part.is_named()
                && it.tables.tasks.iter().any(TaskTable::is_disjoint)
                && it.rejects(settings.false_alarms, Look::After(1))
        };
        if decision == Same {
            for (series, _) in gated.iter().filter(|it| has_flipped(it.0)).take(MOST_PARTS) {
                name(series, Some(Same));
            }
        }
        parts.truncate(MOST_PARTS);

        let reason = match (whole, parts.first()) {
            (None, Some(_)) => part_shifts::reason(all[0].measure, &parts, pairs.len()),
            _ => {
                whole.or(causes.first()).map(|it| reasons::of_series(it, settings.margin, decision))
            }
        };
        let depth = || open.iter().filter_map(|it| it.samples_to_settle(settings)).max();
        self.object(decision, Vec::from_iter(reason), depth);
        Measured {
            behavior: (!gated.is_empty()).then_some(decision),
            parts,
            ..breakdown::measured(all, settings)
        }
    }
}
