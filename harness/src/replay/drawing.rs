//! Drawing the samples that one or more samplers lack, side by side.

use super::engine::Engine;
use super::runner::{Draw, TaskRunner, Trace};
use super::source::ReplySource;
use super::throttle::Halt;
use crate::error::{Error, Result};
use crate::role::{NamedCarrier, Observation, Tally, Task, hash};
use futures_util::stream::{FuturesUnordered, StreamExt};
use std::future::poll_fn;
use std::task::Poll;
use std::time::Instant;

/// What one sampler draws with, and into. All sides have the same tasks.
pub struct Side<'s> {
    pub runner: &'s dyn TaskRunner,
    pub source: &'s ReplySource<'s>,
    pub tasks: &'s [&'s Task],
    pub tallies: &'s mut [Tally],
    pub typical: &'s mut [Trace],
}

/// The places of `count` tasks in the order of a round. The first round jumps about, so that its first few
/// replies stand for a suite that is sorted by topic or length, and tell what the rest will cost.
pub fn in_order(count: usize, round: u32) -> impl Iterator<Item = usize> {
    let span = count.next_power_of_two().max(2);
    let spread = move |at: usize| at.reverse_bits() >> (usize::BITS - span.ilog2());
    (0..span).map(move |at| if round == 0 { spread(at) } else { at }).filter(move |&at| at < count)
}

/// Each sample still to draw, as a side, a task's place and a round: all of one round before the next, and a task's
/// sides one after the other. Which is first is a coin toss that every run repeats, so that no rhythm of the carrier favors one.
fn slots<'a>(
    had: &'a [Vec<u32>],
    wanted: &'a [u32],
) -> impl Iterator<Item = (usize, usize, u32)> + 'a {
    let first = had.iter().flatten().min().copied().unwrap_or(0);
    let places = (first..wanted.iter().max().copied().unwrap_or(0))
        .flat_map(move |round| in_order(wanted.len(), round).map(move |at| (at, round)))
        .filter(move |&(at, round)| round < wanted[at]);
    places.enumerate().flat_map(move |(number, (at, round))| {
        let is_tossed = had.len() > 1 && number > 0;
        let lead = if is_tossed { (hash::number(format!("{at}/{round}")) % 2) as usize } else { 0 };
        let sides = (0..had.len()).map(move |turn| (turn + lead) % had.len());
        sides.filter(move |&side| had[side][at] <= round).map(move |side| (side, at, round))
    })
}

/// Draws until each task has as many samples as `wanted` says, on each side. An error comes with its side.
pub async fn draw(
    what: &str,
    sides: &mut [Side<'_>],
    wanted: &[u32],
) -> Result<(), (usize, Error)> {
    let engine = sides[0].source.engine;
    let had: Vec<Vec<u32>> =
        sides.iter().map(|it| it.tallies.iter().map(Tally::samples).collect()).collect();
    let missing = had.iter().flat_map(|had| wanted.iter().zip(had));
    engine
        .progress
        .begin(what, missing.map(|(all, had)| u64::from(all.saturating_sub(*had))).sum());
    let mut carriers: Vec<&NamedCarrier> = Vec::new();
    for carrier in sides.iter().flat_map(|it| it.runner.carriers()) {
        if sides.len() == 1 || !carriers.contains(&carrier) {
            carriers.push(carrier);
        }
    }
    // Until the first side is known to run, no other is paid for.
    let mut is_untried = sides.len() > 1 && had[0].iter().all(|&it| it == 0);
    let (mut slots, started) = (slots(&had, wanted), Instant::now());
    let halts: Vec<Halt> = sides.iter().map(|_| Halt::default()).collect();
    let (mut drawing, mut failure) = (FuturesUnordered::new(), None);
    loop {
        let width = window(engine, &carriers);
        while drawing.len() < if is_untried { 1 } else { width }
            && halts.iter().all(|it| it.check().is_ok())
        {
            let Some((side, at, round)) = slots.next() else { break };
            let Side { runner, source, tasks, .. } = sides[side];
            let draw = Draw { source, task: tasks[at], round, halt: &halts[side] };
            drawing.push(async move { (side, at, round, observe(runner, draw).await) });
        }
        // The first call that the store cannot answer opens a throttle, which widens the window.
        let next = poll_fn(|context| match drawing.poll_next_unpin(context) {
            Poll::Pending if window(engine, &carriers) > width => Poll::Ready(None),
            polled => polled.map(Some),
        });
        match next.await {
            Some(Some((side, at, round, Ok((observation, trace))))) => {
                sides[side].count(at, round, observation, trace);
                is_untried = false;
            }
            Some(Some((side, _, _, Err(error)))) => {
                let cause = halts[side].check().err().unwrap_or(error);
                halts.iter().for_each(|it| it.set(cause.clone()));
                failure.get_or_insert((side, cause));
            }
            Some(None) => break,
            None => continue,
        }
        engine.progress.advance();
    }
    engine.progress.end();
    sides[0].source.ledger.borrow_mut().seconds += started.elapsed().as_secs_f64();
    let halted = halts.iter().enumerate().find_map(|(side, it)| Some((side, it.check().err()?)));
    failure.or(halted).map_or(Ok(()), Err)
}

impl Side<'_> {
    fn count(&mut self, at: usize, round: u32, observation: Observation, trace: Trace) {
        let (tally, outcome) = (&mut self.tallies[at], observation.outcome.clone());
        tally.lost += self.source.end_sample(&self.tasks[at].id, round, &outcome);
        tally.add(observation);
        if tally.commonest() == Some(&outcome) {
            self.typical[at] = trace;
        }
    }
}

/// How many samples to have under way: more than the carriers take at once, so that a call
/// which is waiting to retry leaves no slot idle.
fn window(engine: &Engine, carriers: &[&NamedCarrier]) -> usize {
    let throttles = carriers.iter().filter_map(|it| engine.opened_throttle(it));
    throttles.map(|it| 2 * it.concurrency).sum::<usize>().max(4)
}

async fn observe(runner: &dyn TaskRunner, draw: Draw<'_>) -> Result<(Observation, Trace)> {
    let sample = runner.sample(draw).await?;
    Ok((sample.observation?, sample.trace))
}
