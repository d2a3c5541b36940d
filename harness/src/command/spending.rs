//! What the commands that call a model share: their limits, and a run that can be interrupted.

use super::progress::Bar;
use crate::error::{Error, Result};
use crate::project::Project;
use crate::replay::{Engine, Limits};

#[derive(clap::Args)]
#[command(next_help_heading = "Spending")]
pub struct Spending {
    /// Stop with exit 4 after this many calls. What was paid for is kept
    #[arg(long, value_name = "N")]
    max_calls: Option<u64>,
    /// Stop with exit 4 before this much is spent. Needs the carrier's `prices`
    #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
    max_cost: Option<f64>,
    /// Print the calls and cost to expect. Call nothing and write nothing
    #[arg(long)]
    dry_run: bool,
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.trim_start_matches('$').parse().ok();
    amount.filter(|it: &f64| it.is_finite() && *it >= 0.0).ok_or("write an amount, as in 2.50")
}

impl Spending {
    pub const UNLIMITED: Spending = Spending { max_calls: None, max_cost: None, dry_run: false };
    pub const NOTHING: Spending = Spending { max_calls: Some(0), max_cost: None, dry_run: false };

    pub fn run<T>(
        &self,
        project: &Project,
        work: impl AsyncFnOnce(&Engine) -> Result<T>,
    ) -> Result<T> {
        let bar = Bar::default();
        let limits =
            Limits { max_calls: self.max_calls, max_cost: self.max_cost, dry_run: self.dry_run };
        let interruptible = async |engine: &Engine<'_>| {
            tokio::select! {
                biased;
                Ok(()) = interrupted() => Err(Error::unfinished("interrupted").resumable("to go on from here")),
                done = work(engine) => done,
            }
        };
        Engine::block_on(project, &bar, limits, interruptible)
    }
}

#[cfg(unix)]
async fn interrupted() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminated = signal(SignalKind::terminate())?;
    tokio::select! {
        pressed = tokio::signal::ctrl_c() => pressed,
        _ = terminated.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
async fn interrupted() -> std::io::Result<()> {
    tokio::signal::ctrl_c().await
}
