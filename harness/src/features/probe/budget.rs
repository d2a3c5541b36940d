//! The calls that one search may take.

use std::cell::Cell;

/// Replies from the store count too, so that a resumed search takes the same steps.
pub struct CallBudget {
    left: Cell<u64>,
    set_aside: Cell<u64>,
}

impl CallBudget {
    pub fn of(calls: u64) -> Self {
        CallBudget { left: calls.into(), set_aside: Cell::new(0) }
    }

    pub fn left(&self) -> u64 {
        self.left.get().saturating_sub(self.set_aside.get())
    }

    pub fn spend(&self, calls: u64) {
        self.left.update(|left| left.saturating_sub(calls));
    }

    /// Does `work` with `calls` fewer, which are there again afterwards.
    pub async fn setting_aside<T>(&self, calls: u64, work: impl Future<Output = T>) -> T {
        self.set_aside.update(|all| all + calls);
        let done = work.await;
        self.set_aside.update(|all| all - calls);
        done
    }
}
