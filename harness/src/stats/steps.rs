//! How each step of a pipeline moved. It explains a result, and never decides one.

use super::{Comparison, DecisionRule, Pair, StepShift};
use std::collections::BTreeMap;

/// Sorted by id. The steps share the comparison's false-alarm budget among them.
pub fn by_step(
    pairs: &[Pair],
    rule: DecisionRule,
    compare: &dyn Fn(&[Pair], DecisionRule) -> Comparison,
) -> Vec<StepShift> {
    let mut steps: BTreeMap<&str, Vec<Pair>> = BTreeMap::new();
    for pair in pairs {
        for (id, after) in &pair.after.steps {
            let Some(before) = pair.before.steps.get(id) else { continue };
            // `expected` and `critical` are about the pipeline's verdict.
            let pair =
                Pair { task: pair.task, before, after, expected: None, critical: false, tags: &[] };
            steps.entry(id).or_default().push(pair);
        }
    }
    let rule = DecisionRule { comparisons: rule.comparisons.max(1) * steps.len(), ..rule };
    let shift = |(id, pairs): (&str, Vec<Pair>)| {
        let comparison = compare(&pairs, rule);
        StepShift {
            step: id.into(),
            behavior: comparison.decision,
            size: comparison.evidence.size,
            bound: comparison.evidence.bound,
            rates: comparison.evidence.rates,
            measures: comparison.evidence.measures,
        }
    };
    steps.into_iter().map(shift).collect()
}
