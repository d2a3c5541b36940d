//! The fewest parts of a change that bring its shift about.
//!
//! It halves the parts as QuickXplain does (Junker, 2004), which also finds parts that act only
//! together. Replies are noisy, so each step draws until its answer is clear, and what the steps come to
//! is then proven on samples that had no say in them.

use super::parts::Subset;
use crate::error::{Error, Result};
use crate::stats::{Hits, chance_of_lead, hit_rate, lead};
use std::collections::BTreeMap;

/// Standard errors at which a step is taken without more samples.
const CLEAR: f64 = 2.5;
/// The lead of all parts over none at which most steps are clear at once.
const AMPLE: f64 = 4.5;
/// A half with this share of the shift holds a cause of its own.
const CARRIES: f64 = 1.0 / 3.0;
/// A set with this share of the shift brings it about.
const COVERS: f64 = 0.8;
/// About how many subsets a search replays. It sizes the first draws.
pub const USUAL_SUBSETS: u64 = 16;
/// So many hits in a row come by chance once in 150 times at a rate of 90%.
const ALWAYS: u64 = 48;
const PROOF_LOOKS: usize = 5;
const MOST_ROUNDS: u32 = 1000;

/// Samples for different uses are independent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    Search,
    Proof,
}

pub trait SubsetSampler {
    /// For each task, how many of its first `rounds` samples under `subset` moved. `None` if those
    /// parts cannot be replayed without the others, which is never so for none or all of them.
    async fn draw(&mut self, used: Use, subset: &Subset, rounds: u32) -> Result<Option<Vec<Hits>>>;
}

#[derive(Clone, Copy)]
pub struct Terms {
    pub parts: usize,
    /// At least one.
    pub tasks: u64,
    /// The most samples to draw.
    pub budget: u64,
    /// How often a part that does nothing may be named.
    pub false_alarms: f64,
}

#[derive(Debug, PartialEq)]
pub enum SearchResult {
    /// With the samples that prove it.
    Cause(Subset, Use),
    /// The budget ran out on these.
    Suspects(Subset),
    /// Fresh samples under all parts moved no more often than under none.
    NoShift,
}

enum Stop {
    Spent,
    Failed(Error),
}

pub struct Search<'b, B> {
    sampler: &'b mut B,
    terms: Terms,
    all: Subset,
    drawn: BTreeMap<(Use, Subset), Option<Vec<Hits>>>,
    spent: u64,
    /// What may be spent before the next stage's reserve.
    limit: u64,
    /// The rounds at which each step begins.
    depth: u32,
    /// The parts that earlier passes found.
    found: Subset,
    /// The least set that has seemed enough.
    suspects: Subset,
}

fn deeper(rounds: u32) -> u32 {
    rounds + rounds.div_ceil(2)
}

/// Depths that grow from `first`, and end on `last`.
fn ladder(first: u32, last: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(first.min(last)), move |&it| {
        (it < last).then(|| deeper(it).min(last))
    })
}

/// How far `some` lies on the way from `low` to `high`.
fn share(low: &[Hits], some: &[Hits], high: &[Hits]) -> f64 {
    (hit_rate(some) - hit_rate(low)) / (hit_rate(high) - hit_rate(low)).max(1e-9) + 1e-9
}

pub fn without(subset: &Subset, part: usize) -> Subset {
    subset.iter().copied().filter(|it| *it != part).collect()
}

impl<'b, B: SubsetSampler> Search<'b, B> {
    pub fn new(sampler: &'b mut B, terms: Terms) -> Self {
        let all: Subset = (0..terms.parts).collect();
        Search {
            sampler,
            terms,
            suspects: all.clone(),
            all,
            drawn: BTreeMap::new(),
            spent: 0,
            limit: terms.budget,
            depth: 1,
            found: Subset::new(),
        }
    }

    pub fn hits(&self, used: Use, subset: &Subset) -> Option<&[Hits]> {
        self.drawn.get(&(used, subset.clone()))?.as_deref()
    }

    pub async fn run(&mut self) -> Result<SearchResult> {
        match self.stages().await {
            Ok(found) => Ok(found),
            Err(Stop::Spent) => Ok(SearchResult::Suspects(self.suspects.clone())),
            Err(Stop::Failed(error)) => Err(error),
        }
    }

    async fn stages(&mut self) -> Result<SearchResult, Stop> {
        if !self.shifts_again().await? {
            return Ok(SearchResult::NoShift);
        }
        if self.terms.parts == 1 {
            return Ok(SearchResult::Cause(self.all.clone(), Use::Search));
        }
        self.limit = self.terms.budget * 3 / 4;
        self.found = self.narrow(Subset::new(), self.all.clone()).await?;
        // What was found stands, even if the budget leaves no room to look for more or for less.
        self.limit = self.terms.budget * 3 / 5;
        if let Err(Stop::Failed(error)) = self.add_causes().await {
            return Err(Stop::Failed(error));
        }
        self.limit = self.terms.budget * 4 / 5;
        if let Err(Stop::Failed(error)) = self.drop_bystanders().await {
            return Err(Stop::Failed(error));
        }
        (self.limit, self.suspects) = (self.terms.budget, self.found.clone());
        self.prove().await?;
        Ok(SearchResult::Cause(self.found.clone(), Use::Proof))
    }

    /// The rounds of one subset that `samples` pay for.
    fn rounds_for(&self, samples: u64) -> u32 {
        (samples / self.terms.tasks).clamp(1, MOST_ROUNDS.into()) as u32
    }

    fn cost(&self, used: Use, subset: &Subset, rounds: u32) -> u64 {
        let had = match self.drawn.get(&(used, subset.clone())) {
            Some(Some(hits)) => hits[0].samples,
            Some(None) => rounds,
            None => 0,
        };
        u64::from(rounds.saturating_sub(had)) * self.terms.tasks
    }

    /// At least `rounds` of a subset. One that cannot be replayed counts as no change at all.
    async fn draw(&mut self, used: Use, subset: &Subset, rounds: u32) -> Result<Vec<Hits>, Stop> {
        let cost = self.cost(used, subset, rounds);
        if cost > 0 {
            if self.spent + cost > self.limit {
                return Err(Stop::Spent);
            }
            let hits = self.sampler.draw(used, subset, rounds).await.map_err(Stop::Failed)?;
            self.spent += if hits.is_some() { cost } else { 0 };
            self.drawn.insert((used, subset.clone()), hits);
        }
        match self.hits(used, subset).map(<[Hits]>::to_vec) {
            Some(hits) => Ok(hits),
            None => Box::pin(self.draw(used, &Subset::new(), rounds)).await,
        }
    }

    /// Draws `subsets` deeper until `step` calls its answer clear, or no more can be spared for it.
    async fn settle<T>(
        &mut self,
        subsets: &[Subset],
        step: impl Fn(&[Vec<Hits>]) -> (T, bool),
    ) -> Result<T, Stop> {
        let mut rounds = self.depth;
        loop {
            let mut sides = Vec::new();
            for subset in subsets {
                sides.push(self.draw(Use::Search, subset, rounds).await?);
            }
            let (answer, is_clear) = step(&sides);
            rounds = deeper(rounds);
            let more: u64 = subsets.iter().map(|it| self.cost(Use::Search, it, rounds)).sum();
            if is_clear || rounds > MOST_ROUNDS || 2 * more > self.limit.saturating_sub(self.spent)
            {
                return Ok(answer);
            }
        }
    }

    /// Whether the tasks, which were picked for looking moved, move on fresh samples too.
    async fn shifts_again(&mut self) -> Result<bool, Stop> {
        let Terms { parts, budget, false_alarms, .. } = self.terms;
        let looks: Vec<u32> =
            ladder(1, self.rounds_for(budget / if parts == 1 { 2 } else { 5 })).collect();
        let (usual, mut is_proven) = (self.rounds_for(budget / USUAL_SUBSETS), false);
        for &rounds in &looks {
            let none = self.draw(Use::Search, &Subset::new(), rounds).await?;
            let all = self.draw(Use::Search, &self.all.clone(), rounds).await?;
            is_proven |= chance_of_lead(&all, &none) <= false_alarms / looks.len() as f64;
            self.depth = rounds.min(usual);
            // Where every sample moves with no part of the change, no part can add to that.
            if hit_rate(&none) == 1.0 && u64::from(rounds) * self.terms.tasks >= ALWAYS {
                break;
            }
            if is_proven && (parts == 1 || lead(&all, &none) >= AMPLE || deeper(rounds) > usual) {
                break;
            }
        }
        Ok(is_proven)
    }

    /// Those of `among` that move the tasks on top of `given`.
    async fn narrow(&mut self, given: Subset, among: Subset) -> Result<Subset, Stop> {
        self.suspects = &given | &among;
        if among.len() <= 1 {
            return Ok(among);
        }
        let left: Subset = among.iter().copied().take(among.len() / 2).collect();
        let right = &among - &left;
        let sides = [self.found.clone(), self.all.clone(), &given | &left, &given | &right];
        let is_plain = |it: &[Vec<Hits>]| {
            (share(&it[0], &it[2], &it[1]) >= COVERS && lead(&it[2], &it[0]) >= CLEAR, true)
        };
        let better = |it: &[Vec<Hits>]| {
            let is_left = hit_rate(&it[2]) >= hit_rate(&it[3]);
            let (low, high, best) = (&it[0], &it[1], &it[if is_left { 2 } else { 3 }]);
            match share(low, best, high) >= CARRIES {
                true => (Some(is_left), lead(best, low) >= CLEAR),
                false => (None, lead(high, best) >= CLEAR),
            }
        };
        let is_left = match self.settle(&sides[..3], is_plain).await? {
            true => Some(true),
            false => self.settle(&sides, better).await?,
        };
        if let Some(is_left) = is_left {
            return Box::pin(self.narrow(given, if is_left { left } else { right })).await;
        }
        let of_left = Box::pin(self.narrow(&given | &right, left)).await?;
        let of_right = Box::pin(self.narrow(&given | &of_left, right)).await?;
        Ok(&of_left | &of_right)
    }

    /// Searches the other parts for as long as those found leave much of the shift over.
    async fn add_causes(&mut self) -> Result<(), Stop> {
        let falls_short = |it: &[Vec<Hits>]| {
            let (is_enough, is_clear) =
                (share(&it[0], &it[1], &it[2]) >= COVERS, lead(&it[2], &it[1]) >= CLEAR);
            (!is_enough && is_clear, is_enough || is_clear)
        };
        while self
            .settle(&[Subset::new(), self.found.clone(), self.all.clone()], falls_short)
            .await?
        {
            let more = self.narrow(self.found.clone(), &self.all - &self.found).await?;
            self.found.extend(more);
        }
        Ok(())
    }

    async fn drop_bystanders(&mut self) -> Result<(), Stop> {
        let is_needed = |it: &[Vec<Hits>]| {
            let (none, rest, found, all) = (&it[0], &it[1], &it[2], &it[3]);
            match share(none, rest, all) >= COVERS {
                true => (false, lead(rest, none) >= CLEAR),
                false => (lead(found, rest) >= CLEAR / 2.0, lead(found, rest) >= CLEAR),
            }
        };
        for part in self.found.clone() {
            let sides =
                [Subset::new(), without(&self.found, part), self.found.clone(), self.all.clone()];
            if self.found.len() > 1 && !self.settle(&sides, is_needed).await? {
                self.found.remove(&part);
            }
        }
        Ok(())
    }

    /// Shows that the tasks move less often without any one of the parts. All must pass for any to
    /// be named, so the parts need not share the level.
    async fn prove(&mut self) -> Result<(), Stop> {
        let found = self.found.clone();
        let most = self.rounds_for((self.limit - self.spent) / (found.len() as u64 + 1));
        let looks: Vec<u32> = ladder(self.depth, most).take(PROOF_LOOKS).collect();
        let level = self.terms.false_alarms / looks.len() as f64;
        let mut open = found.clone();
        for rounds in looks {
            let with = self.draw(Use::Proof, &found, rounds).await?;
            for part in open.clone() {
                let rest = self.draw(Use::Proof, &without(&found, part), rounds).await?;
                if chance_of_lead(&with, &rest) <= level {
                    open.remove(&part);
                }
            }
            if open.is_empty() {
                return Ok(());
            }
        }
        Err(Stop::Spent)
    }
}
