//! Counts each model call of a program's run against the budget.

use super::budget::Budget;
use crate::carrier::through::Meter;
use crate::carrier::{CallError, DependsOnReply};
use crate::error::{Error, Result};
use crate::role::{Prices, Reply};
use std::cell::{Cell, OnceCell, RefCell};

pub struct RunMeter<'a> {
    budget: &'a Budget,
    carrier: &'a str,
    prices: Option<Prices>,
    /// How many of the calls that were set aside for this run it has not made.
    reserved: Cell<u64>,
    refusal: OnceCell<Error>,
    /// For each attempt that was made again, whether it may have lost a reply.
    pub retried: RefCell<Vec<bool>>,
}

impl<'a> RunMeter<'a> {
    /// A run that is stopped halfway is paid for and gives no sample, so it begins only with room for `calls`.
    pub fn begin(
        budget: &'a Budget,
        carrier: &'a str,
        prices: Option<Prices>,
        calls: u64,
    ) -> Result<Self> {
        budget.reserve(calls)?;
        let (refusal, retried) = Default::default();
        Ok(RunMeter { budget, carrier, prices, reserved: calls.into(), refusal, retried })
    }

    /// An error where the budget stopped the run.
    pub fn check(&self) -> Result<()> {
        self.refusal.get().cloned().map_or(Ok(()), Err)
    }
}

impl Meter for RunMeter<'_> {
    fn claim(&self) -> bool {
        let own = self.reserved.get().min(1);
        self.reserved.update(|calls| calls - own);
        self.budget.release(own);
        // What is set aside for other runs does not stop one that has begun.
        self.budget.claim().map_err(|error| self.refusal.set(error)).is_ok()
    }

    fn settle(&self, reply: Option<&Reply>) {
        self.budget.settle(self.carrier, self.prices, reply);
    }

    fn retrying(&self, failure: &CallError) {
        self.retried.borrow_mut().push(failure.depends == DependsOnReply::Maybe);
    }
}

impl Drop for RunMeter<'_> {
    fn drop(&mut self) {
        self.budget.release(self.reserved.get());
    }
}
