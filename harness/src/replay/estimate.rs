//! What a run would cost, for `--dry-run`: by measured tokens where there are any, and else as a range.

use crate::gate::Expected;
use crate::role::{CallTotals, CarrierRecord, NamedCarrier, Prices, Request, Usage};
use std::collections::BTreeMap;

/// Near the truth for English and for code.
pub const BYTES_PER_TOKEN: u64 = 4;
/// The least, likely and most tokens of a reply that nothing has measured, as far as `max_tokens` allows. The most is a reasoning model's.
const GUESSED_OUTPUT: [u64; 3] = [1, 200, 4000];
/// The same for input, as multiples of what its bytes suggest.
const GUESSED_INPUT: [f64; 3] = [0.6, 1.0, 2.0];
/// The same for the model calls of a program's run, and the input tokens of each.
const GUESSED_RUN: [(u64, u64); 3] = [(1, 0), (1, 0), (10, 10_000)];
/// So many of a stream's own replies say more than a golden's.
const ENOUGH_REPLIES: u64 = 3;

/// The name under which the calls of the role itself, or of the step at this path, are totalled.
pub fn subject_key(step_path: &str) -> String {
    if step_path.is_empty() { "role".into() } else { format!("step {step_path}") }
}

pub fn judge_key(carrier: &NamedCarrier) -> String {
    format!("judge on {}", carrier.name)
}

/// Calls that the store cannot answer.
#[derive(Default)]
pub struct Lacking {
    samples: u64,
    bytes: u64,
    /// The least, likely and most tokens in their images and PDFs.
    attached: [u64; 3],
    /// Judges' calls on replies that are stored.
    rulings: u64,
    own: Payer,
    judges: Vec<Payer>,
    /// Whether a sample is a program's run, of as many calls as it likes.
    is_run: bool,
    /// Whether the requests are known in full. A later step's are not.
    is_sized: bool,
    /// A pipeline's calls are all in these.
    steps: Vec<Lacking>,
}

/// One kind of call.
#[derive(Default)]
struct Payer {
    key: String,
    model: String,
    prices: Option<Prices>,
    max_tokens: Option<u32>,
    /// What this stream's replies took.
    stored: Option<CallTotals>,
}

/// One reply's calls and tokens: the least, the likely and the most.
type Spread = [(f64, Usage); 3];

impl Payer {
    fn new(carrier: &NamedCarrier, key: String) -> Payer {
        let (model, max_tokens) = (carrier.spec.model.clone(), carrier.spec.max_tokens);
        Payer { key, model, prices: carrier.connection.prices, max_tokens, stored: None }
    }

    fn totals<'a>(&'a self, golden: Option<&'a CarrierRecord>) -> Option<&'a CallTotals> {
        let recorded = golden
            .and_then(|it| it.totals.get(&self.key))
            .filter(|it| it.replies > 0 && it.model == self.model);
        self.stored
            .as_ref()
            .filter(|it| it.replies >= ENOUGH_REPLIES || recorded.is_none())
            .or(recorded)
    }

    /// `bytes` is a request's mean size, where that tells its tokens.
    fn measured(totals: &CallTotals, bytes: Option<u64>) -> Spread {
        let mean = |sum: u64| (sum as f64 / totals.replies as f64).round() as u64;
        let Usage { input, output, cached, cache_write } = totals.tokens;
        let scaled =
            |bytes: u64| (input as f64 * bytes as f64 / totals.bytes as f64).round() as u64;
        let input = bytes.filter(|_| totals.bytes > 0).map_or(mean(input), scaled);
        let usage = Usage {
            input,
            output: mean(output),
            cached: mean(cached).min(input),
            cache_write: mean(cache_write).min(input),
        };
        [(totals.calls as f64 / totals.replies as f64, usage); 3]
    }

    /// `output` is that of another model, where there is one to go by.
    fn guessed(&self, bytes: u64, output: Option<u64>, is_run: bool) -> Spread {
        let [least, likely, most] = GUESSED_OUTPUT;
        let likely = output.unwrap_or(likely);
        let outputs = [least.min(likely), likely, most.max(likely)]
            .map(|it| it.min(self.max_tokens.map_or(it, u64::from)));
        std::array::from_fn(|at| {
            let (calls, more) = if is_run { GUESSED_RUN[at] } else { (1, 0) };
            let input = (GUESSED_INPUT[at] * bytes.div_ceil(BYTES_PER_TOKEN) as f64) as u64 + more;
            let cached = if at == 0 { input } else { 0 };
            (
                calls as f64,
                Usage { input: calls * input, output: calls * outputs[at], cached, cache_write: 0 },
            )
        })
    }

    fn bill(&self, spread: Spread, [likely, most]: [f64; 2]) -> Expected {
        let cost = |at: usize, replies: f64| Some(replies * self.prices?.cost(&spread[at].1));
        let range = cost(0, likely).zip(cost(2, likely)).filter(|(low, high)| low < high);
        Expected {
            calls: (likely * spread[1].0).ceil() as u64,
            most_calls: (most * spread[1].0).ceil() as u64,
            cost: cost(1, likely),
            most_cost: cost(2, most),
            cost_range: range.map(Into::into),
        }
    }
}

impl Lacking {
    pub fn new(carrier: &NamedCarrier, judges: &[&NamedCarrier]) -> Self {
        Lacking {
            own: Payer::new(carrier, judge_key(carrier)),
            judges: judges.iter().map(|it| Payer::new(it, judge_key(it))).collect(),
            is_run: carrier.spec.through.is_some(),
            ..Lacking::default()
        }
    }

    /// Makes the calls those of what is sampled, at this step of a pipeline if the path is not empty.
    pub fn of_subject(mut self, step_path: &str) -> Self {
        (self.own.key, self.is_sized) =
            (subject_key(step_path), step_path.is_empty() && !self.is_run);
        self
    }

    pub fn of_steps(steps: Vec<Lacking>) -> Self {
        Lacking { steps, ..Lacking::default() }
    }

    pub fn add_sample(&mut self, request: &Request) {
        self.samples += 1;
        self.bytes += CallTotals::bytes_of(request);
        for attachment in request.messages.iter().flat_map(|it| &it.attachments) {
            self.attached
                .iter_mut()
                .zip(attachment.guessed_tokens())
                .for_each(|(sum, it)| *sum += it);
        }
    }

    pub fn add_rulings(&mut self, rulings: usize) {
        self.rulings += rulings as u64;
    }

    /// Takes what the stream's replies have measured, by caller.
    pub fn measured_by(mut self, totals: &BTreeMap<String, CallTotals>) -> Self {
        for payer in self.judges.iter_mut().chain([&mut self.own]) {
            payer.stored = totals.get(&payer.key).cloned();
        }
        self.steps = self.steps.into_iter().map(|it| it.measured_by(totals)).collect();
        self
    }

    /// The bill for `likely` of the lacking samples, and for all of them. `golden` tells what replies take.
    pub fn expected(&self, likely: u64, golden: Option<&CarrierRecord>) -> Expected {
        let mut bills: Vec<Expected> =
            self.steps.iter().map(|it| it.expected(likely, golden)).collect();
        if self.steps.is_empty() {
            let samples = [likely.min(self.samples), self.samples].map(|it| it as f64);
            let own = self.own_spread(golden);
            bills.push(self.own.bill(own, samples));
            for judge in &self.judges {
                // A judge reads the task and the reply.
                let bytes = (own[1].1.input + own[1].1.output) * BYTES_PER_TOKEN;
                let spread = judge.totals(golden).map_or_else(
                    || judge.guessed(bytes, None, false),
                    |it| Payer::measured(it, None),
                );
                bills.push(judge.bill(
                    spread,
                    samples.map(|it| it + self.rulings as f64 / self.judges.len() as f64),
                ));
            }
        }
        let sum = bills.iter().fold(Expected::default(), |sum, it| sum.and(*it, true));
        match bills.iter().all(|it| it.cost.is_some()) {
            true => sum,
            false => Expected { cost: None, most_cost: None, cost_range: None, ..sum },
        }
    }

    fn own_spread(&self, golden: Option<&CarrierRecord>) -> Spread {
        let bytes = self.bytes.checked_div(self.samples).unwrap_or(0);
        if let Some(totals) = self.own.totals(golden) {
            let is_sized = self.is_sized && self.attached == [0; 3];
            return Payer::measured(totals, is_sized.then_some(bytes));
        }
        let guessed = |output, is_run| {
            let mut spread = self.own.guessed(bytes, output, is_run);
            for ((_, usage), tokens) in spread.iter_mut().zip(self.attached) {
                usage.input += tokens / self.samples.max(1);
            }
            spread
        };
        // A golden with no totals for this caller has those of all its calls together.
        let all = golden
            .and_then(|it| Some((it, it.spent.tokens()?)))
            .filter(|(it, _)| it.spent.samples > 0);
        let Some((CarrierRecord { spent, carrier, .. }, tokens)) = all else {
            return guessed(None, self.is_run);
        };
        let calls = spent.calls.saturating_sub(self.judges.len() as u64 * spent.samples);
        let (replies, calls) = if self.is_run {
            (spent.samples, calls)
        } else {
            (spent.calls.max(1), spent.calls.max(1))
        };
        if carrier.model != self.own.model && !self.is_run {
            return guessed(Some(tokens.output.div_ceil(replies)), false);
        }
        let input = tokens.input.max(replies.saturating_mul(bytes / BYTES_PER_TOKEN));
        Payer::measured(
            &CallTotals {
                replies,
                calls,
                tokens: Usage { input, ..tokens },
                ..CallTotals::default()
            },
            None,
        )
    }
}
