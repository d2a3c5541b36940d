//! The search for inputs on which two definitions differ: write, screen, refine, confirm.

use super::briefs;
use super::contrast::{self, Contrast, Tested};
use super::mark::Lead;
use super::result::Difference;
use super::writer::Writer;
use crate::error::Result;
use crate::role::Task;

/// The tasks that the writer is asked for at a time.
const AT_A_TIME: u64 = 6;
/// Of those that differ at first, how many get more samples.
const MOST_FOLLOWED: usize = 4;
/// A weaker lead waits until the search has found no better.
const STRONG: f64 = 0.55;
/// How many replies in a row may bring no new task.
const PATIENCE: u64 = 3;
/// A larger budget allows one such reply for so many pairs, or it would only reread the stored ones.
const PAIRS_A_REPLY: u64 = 25;

pub struct Search<'a> {
    pub contrast: Contrast<'a>,
    pub writer: &'a Writer<'a>,
    /// What the writer is told of the difference.
    pub change: String,
    /// The chance of confirming any input, where the definitions behave alike.
    pub false_alarms: f64,
    /// How many inputs may be tested. They share `false_alarms`.
    pub tests: usize,
}

#[derive(Default)]
pub struct Found {
    pub confirmed: Vec<(Task, Difference)>,
    /// How many inputs differed in all of the screen.
    pub suspected: usize,
    tested: usize,
    /// Those of them that await a test, the strongest last.
    waiting: Vec<(Task, Lead)>,
}

impl Search<'_> {
    fn level(&self) -> f64 {
        self.false_alarms / self.tests as f64
    }

    /// What is in `found` stands even where this fails.
    pub async fn run(&self, found: &mut Found) -> Result<()> {
        let budget = self.contrast.sides[0].budget;
        let one_look = u64::from(contrast::depth(self.level())) * self.contrast.pair_cost();
        let for_a_test = (2 * one_look).min(budget.left() / 4).max(one_look);
        let patience = PATIENCE.max(budget.left() / self.contrast.pair_cost() / PAIRS_A_REPLY);
        let (mut tried, mut fruitless) = (Vec::new(), 0);
        while fruitless < patience && found.confirmed.is_empty() && found.tested < self.tests {
            let is_refining = found.waiting.iter().any(|it| it.1.strength >= STRONG);
            let count = tried.len();
            if !budget.setting_aside(for_a_test, self.screen_more(&mut tried, found)).await? {
                break;
            }
            fruitless = if tried.len() > count { 0 } else { fruitless + 1 };
            if is_refining {
                self.test(found, STRONG).await?;
            }
        }
        match found.confirmed.is_empty() {
            true => self.test(found, 0.0).await,
            false => Ok(()),
        }
    }

    /// False where the budget has no room for another task.
    async fn screen_more(&self, tried: &mut Vec<Task>, found: &mut Found) -> Result<bool> {
        let Search { contrast, writer, .. } = self;
        // The writer's call, and two more samples a side of one task.
        let left = contrast.sides[0].budget.left().saturating_sub(1);
        let room = (left / contrast.pair_cost()).saturating_sub(2);
        if room == 0 {
            return Ok(false);
        }
        let near: Vec<&Task> = found.waiting.iter().rev().map(|it| &it.0).collect();
        let shown =
            |tasks: &[&Task]| Vec::from_iter(tasks.iter().take(4).map(|it| writer.shown(it)));
        let alike: Vec<&Task> = tried.iter().rev().filter(|it| !near.contains(it)).collect();
        let mut brief = briefs::differing(
            &self.change,
            &shown(&near),
            &shown(&alike),
            room.min(AT_A_TIME) as usize,
        );
        brief.most = brief.most.min(room as usize);
        let tasks = writer.write(&[brief]).await?.concat();
        let differing = contrast.differing(&Vec::from_iter(&tasks)).await?.unwrap_or_default();
        for task in differing.into_iter().take(MOST_FOLLOWED) {
            if let Tested::Differs(lead) = contrast.follow(task).await? {
                found.suspected += 1;
                found.waiting.push((task.clone(), lead));
            }
        }
        found.waiting.sort_by(|a, b| a.1.strength.total_cmp(&b.1.strength));
        tried.extend(tasks);
        Ok(true)
    }

    async fn test(&self, found: &mut Found, least: f64) -> Result<()> {
        while found.tested < self.tests
            && let Some((task, lead)) = found.waiting.pop_if(|it| it.1.strength >= least)
        {
            found.tested += 1;
            if let Tested::Differs(difference) =
                self.contrast.confirm(&task, &lead, self.level()).await?
            {
                found.confirmed.push((task, difference));
            }
        }
        Ok(())
    }
}
