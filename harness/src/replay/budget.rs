//! What one run may spend.

use crate::error::{Error, Result};
use crate::gate::plural;
use crate::role::{Prices, Reply};
use std::cell::{Cell, OnceCell};

#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub max_calls: Option<u64>,
    /// Dollars.
    pub max_cost: Option<f64>,
    /// Call nothing and write nothing, and say what to expect instead.
    pub dry_run: bool,
}

#[derive(Default)]
pub struct Budget {
    pub limits: Limits,
    /// Retries count, since a call that timed out may still be billed.
    attempts: Cell<u64>,
    in_flight: Cell<u32>,
    /// Calls that the programs under way are expected to make yet.
    reserved: Cell<u64>,
    cost: Cell<f64>,
    dearest_call: Cell<f64>,
    /// A carrier with prices that answered without counting its tokens.
    uncounted: OnceCell<String>,
    has_run_out: Cell<bool>,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Budget { limits, ..Budget::default() }
    }

    /// Claims one attempt. Each claim is followed by [`Budget::settle`].
    pub fn claim(&self) -> Result<()> {
        self.check_room(1).inspect_err(|_| self.has_run_out.set(true))?;
        self.attempts.update(|attempts| attempts + 1);
        self.in_flight.update(|calls| calls + 1);
        Ok(())
    }

    /// Sets calls aside for a program's run, if they fit beside those of the other runs.
    pub fn reserve(&self, calls: u64) -> Result<()> {
        let wanted = self.reserved.get() + calls.max(1);
        self.check_room(wanted).inspect_err(|_| self.has_run_out.set(true))?;
        self.reserved.update(|reserved| reserved + calls);
        Ok(())
    }

    pub fn release(&self, calls: u64) {
        self.reserved.update(|reserved| reserved - calls);
    }

    /// Whether a claim has been refused.
    pub fn has_run_out(&self) -> bool {
        self.has_run_out.get()
    }

    fn check_room(&self, calls: u64) -> Result<()> {
        let spent = |limit: String| {
            Error::unfinished(format!("stopped at {limit}")).resumable("to go on from here")
        };
        if let Some(most) = self.limits.max_calls.filter(|&most| self.attempts.get() + calls > most)
        {
            return Err(spent(match calls {
                1 => format!("--max-calls, after {}", plural(most, "call")),
                _ => format!("--max-calls {most}, which leaves too few for another run"),
            }));
        }
        if let (Some(_), Some(carrier)) = (self.limits.max_cost, self.uncounted.get()) {
            let message =
                format!("cannot keep to --max-cost: carrier `{carrier}` reports no tokens");
            return Err(Error::unfinished(message).remedy("use --max-calls instead"));
        }
        // A call's cost is known only afterwards, so each is expected to be as dear as any so far.
        let expected = (f64::from(self.in_flight.get()) + calls as f64) * self.dearest_call.get();
        if let Some(most) =
            self.limits.max_cost.filter(|&most| most == 0.0 || self.cost.get() + expected > most)
        {
            return Err(spent(format!("--max-cost {most}")));
        }
        Ok(())
    }

    /// Ends a claim, with the reply if one came.
    pub fn settle(&self, carrier: &str, prices: Option<Prices>, reply: Option<&Reply>) {
        let cost = prices.zip(reply).map(|(prices, reply)| Some(prices.cost(&reply.tokens()?)));
        if cost == Some(None) {
            self.uncounted.get_or_init(|| carrier.into());
        }
        let cost = cost.flatten().unwrap_or(0.0);
        self.in_flight.update(|calls| calls - 1);
        self.cost.update(|total| total + cost);
        self.dearest_call.update(|dearest| dearest.max(cost));
    }
}
