//! Two definitions on the same tasks: a cheap screen, and an exact test on fresh samples.
//!
//! The screen picks a task, a mark and a direction. The test reads none of the screen's samples, so
//! its level holds however many tasks and marks were looked at.

use super::mark::{Lead, Marking};
use super::result::Difference;
use super::side::{Sample, Side};
use crate::error::Result;
use crate::role::{Observation, Task};
use crate::stats::{Hits, chance_of_lead};
use std::ops::Range;
use std::rc::Rc;

/// The screen's samples a side, of a task that keeps differing. Later rounds are the test's.
const SCREENED: u32 = 3;

pub struct Contrast<'a> {
    /// Before, and after.
    pub sides: [&'a Side<'a>; 2],
    pub marking: Marking<'a>,
}

pub enum Tested<T> {
    Differs(T),
    NotShown,
    OutOfBudget,
}

/// The fewest samples a side that can confirm a difference at the first of two looks, which share `level`.
pub fn depth(level: f64) -> u32 {
    let flip =
        |samples| chance_of_lead(&[Hits { hits: samples, samples }], &[Hits { hits: 0, samples }]);
    (1..64).find(|&samples| flip(samples) <= level / 2.0).unwrap_or(64)
}

impl Contrast<'_> {
    /// The calls that one sample of both sides takes.
    pub fn pair_cost(&self) -> u64 {
        self.sides.iter().map(|it| it.calls_per_sample).sum()
    }

    /// False, and nothing is drawn, where the budget does not allow it.
    async fn draw(&self, tasks: &[&Task], rounds: Range<u32>) -> Result<bool> {
        let cost: u64 = self.sides.iter().map(|it| it.cost(tasks, rounds.clone())).sum();
        if cost > self.sides[0].budget.left() {
            return Ok(false);
        }
        for side in self.sides {
            side.draw(tasks, rounds.clone()).await?;
        }
        Ok(true)
    }

    fn lead(&self, task: &Task, rounds: u32) -> Option<Lead> {
        fn observed(samples: &[Rc<Sample>]) -> Vec<&Observation> {
            samples.iter().map(|it| &it.observation).collect()
        }
        let [before, after] = self.sides.map(|it| it.samples(task, 0..rounds));
        self.marking.lead([&observed(&before), &observed(&after)])
    }

    /// The tasks whose first samples differ, the strongest first. `None` where the budget is too small.
    pub async fn differing<'t>(&self, tasks: &[&'t Task]) -> Result<Option<Vec<&'t Task>>> {
        if !self.draw(tasks, 0..1).await? {
            return Ok(None);
        }
        let mut leads =
            Vec::from_iter(tasks.iter().filter_map(|&it| Some((it, self.lead(it, 1)?))));
        leads.sort_by(|a, b| b.1.strength.total_cmp(&a.1.strength));
        Ok(Some(leads.into_iter().map(|(task, _)| task).collect()))
    }

    /// Draws a few more samples of such a task, for as long as they differ too.
    pub async fn follow(&self, task: &Task) -> Result<Tested<Lead>> {
        let mut lead = None;
        for rounds in 2..=SCREENED {
            if !self.draw(&[task], 0..rounds).await? {
                return Ok(Tested::OutOfBudget);
            }
            lead = self.lead(task, rounds);
            if lead.is_none() {
                break;
            }
        }
        Ok(lead.map_or(Tested::NotShown, Tested::Differs))
    }

    /// Fisher's exact test, one-sided. It errs with a chance of at most `level`.
    pub async fn confirm(
        &self,
        task: &Task,
        lead: &Lead,
        level: f64,
    ) -> Result<Tested<Difference>> {
        let depth = depth(level);
        // The first look can only give up, which spends none of the level.
        for (samples, is_test) in [(depth / 2, false), (depth, true), (2 * depth, true)] {
            let rounds = SCREENED..SCREENED + samples.max(1);
            if !self.draw(&[task], rounds.clone()).await? {
                return Ok(Tested::OutOfBudget);
            }
            let fresh = self.sides.map(|it| it.samples(task, rounds.clone()));
            let has = |it: &Sample| self.marking.has(&it.observation, &lead.mark);
            // A lost attempt may have been anything, so it counts against the lead.
            let [more, fewer] = [lead.side, 1 - lead.side].map(|side| {
                let is_hit =
                    |it: &&Rc<Sample>| if it.is_redrawn { side != lead.side } else { has(it) };
                Hits {
                    hits: fresh[side].iter().filter(is_hit).count() as u32,
                    samples: samples.max(1),
                }
            });
            let p = chance_of_lead(&[more], &[fewer]);
            if is_test && p <= level / 2.0 {
                let [before, after] = [0, 1].map(|side| {
                    let typical = fresh[side].iter().find(|it| has(it) == (side == lead.side));
                    typical.unwrap_or(&fresh[side][0]).shown()
                });
                return Ok(Tested::Differs(Difference {
                    task: task.id.clone(),
                    input: self.sides[0].input(task)?,
                    mark: lead.mark.to_string(),
                    samples,
                    marked: [0, 1]
                        .map(|side| fresh[side].iter().filter(|it| has(it)).count() as u32),
                    p,
                    before,
                    after,
                }));
            }
            if 3 * more.hits.saturating_sub(fewer.hits) < more.samples {
                break;
            }
        }
        Ok(Tested::NotShown)
    }
}
