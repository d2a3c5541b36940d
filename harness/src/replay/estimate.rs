//! What a run would cost, for `--dry-run`.

use crate::gate::Expected;
use crate::role::{CarrierRecord, NamedCarrier, Prices, Request, Usage};

/// Near the truth for English and for code.
pub const BYTES_PER_TOKEN: u64 = 4;
/// What a reply is taken to be where no golden says, and `max_tokens` allows it.
const GUESSED_OUTPUT: u64 = 200;

/// Calls that the store cannot answer.
#[derive(Default)]
pub struct Lacking {
    samples: u64,
    input_tokens: u64,
    /// A judge's calls on replies that are stored.
    rulings: u64,
    judges: u64,
    /// Whether a sample is a program's run, of as many calls as it likes.
    is_run: bool,
    /// `None` unless all that is called has prices. A judge's calls are priced like the role's own, at its prices.
    prices: Option<(Prices, Vec<Prices>)>,
    guessed_output: u64,
    /// A pipeline's calls are all in these.
    steps: Vec<Lacking>,
}

impl Lacking {
    pub fn new(carrier: &NamedCarrier, judges: &[&NamedCarrier]) -> Self {
        let judge_prices = judges.iter().map(|judge| judge.connection.prices).collect();
        Lacking {
            samples: 0,
            input_tokens: 0,
            rulings: 0,
            judges: judges.len() as u64,
            is_run: carrier.spec.through.is_some(),
            prices: carrier.connection.prices.zip(judge_prices),
            guessed_output: carrier
                .spec
                .max_tokens
                .map_or(GUESSED_OUTPUT, |most| GUESSED_OUTPUT.min(most.into())),
            steps: Vec::new(),
        }
    }

    pub fn of_steps(steps: Vec<Lacking>) -> Self {
        Lacking { steps, ..Lacking::default() }
    }

    pub fn add_sample(&mut self, request: &Request) {
        self.samples += 1;
        self.input_tokens += request.bytes().div_ceil(BYTES_PER_TOKEN);
    }

    pub fn add_rulings(&mut self, rulings: usize) {
        self.rulings += rulings as u64;
    }

    /// The bill for `likely` of the lacking samples, and for all of them. `golden` tells how long replies are.
    pub fn expected(&self, likely: u64, golden: Option<&CarrierRecord>) -> Expected {
        let steps: Vec<Expected> =
            self.steps.iter().map(|it| it.expected(likely, golden)).collect();
        if let Some(sum) = steps.iter().copied().reduce(|sum, step| sum.and(step, true)) {
            let is_priced = steps.iter().all(|step| step.cost.is_some());
            return if is_priced { sum } else { Expected { cost: None, most_cost: None, ..sum } };
        }
        let measured = golden.and_then(|it| Some((it.spent.tokens()?.output, it.spent.calls)));
        let output =
            measured.map_or(self.guessed_output, |(tokens, calls)| tokens.div_ceil(calls.max(1)));
        let input = self.input_tokens.checked_div(self.samples).unwrap_or(output);
        let runs = golden.map(|it| it.spent).filter(|spent| self.is_run && spent.samples > 0);
        let (input, output) = runs
            .and_then(|it| it.tokens().map(|all| (all.input / it.samples, all.output / it.samples)))
            .unwrap_or((input, output));
        let usage = Usage { input, output, ..Usage::default() };
        let calls = |samples: u64| {
            runs.map_or(samples, |it| {
                let own = it.calls.saturating_sub(self.judges * it.samples);
                (samples * own).div_ceil(it.samples)
            })
        };
        let rulings = |samples: u64| self.rulings + self.judges * samples;
        let cost = |samples: u64| {
            let (own, judges) = self.prices.as_ref()?;
            let ruling = judges.iter().map(|it| it.cost(&usage) / judges.len() as f64).sum::<f64>();
            Some(samples as f64 * own.cost(&usage) + rulings(samples) as f64 * ruling)
        };
        let (likely, most) = (likely.min(self.samples), self.samples);
        Expected {
            calls: calls(likely) + rulings(likely),
            most_calls: calls(most) + rulings(most),
            cost: cost(likely),
            most_cost: cost(most),
        }
    }
}
