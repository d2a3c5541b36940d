//! Replays the moved tasks under subsets of a change.

use super::parts::{Blend, Parts, Subset};
use super::search::{SubsetSampler, Use};
use crate::error::{Exit, Result};
use crate::gate::{RoleResult, listed};
use crate::replay::Engine;
use crate::replay::sampler::{Sampler, Subject};
use crate::role::{NamedCarrier, Tally, Task};
use crate::stats::{Followed, Hits, Leaning};
use std::collections::BTreeMap;

pub struct SubsetReplays<'a> {
    pub engine: &'a Engine<'a>,
    /// The role as it stands.
    pub subject: Subject<'a>,
    pub old_carrier: NamedCarrier,
    pub parts: &'a Parts<'a>,
    pub followed: Followed,
    /// Sorted by id, with one of `leanings` each.
    pub tasks: Vec<&'a Task>,
    pub leanings: Vec<Leaning<'a>>,
    /// Names the change and its golden, so that a rerun is free and another edit draws anew.
    pub change: String,
    pub tallies: BTreeMap<(Use, Subset), Vec<Tally>>,
    pub paid: RoleResult,
}

impl SubsetReplays<'_> {
    pub fn sampler<'s>(&'s self, used: Use, blend: &'s Blend) -> Result<Sampler<'s>> {
        // A key goes where its model does.
        let reached = if blend.has_new_model { &self.subject.carrier } else { &self.old_carrier };
        let carrier = NamedCarrier { spec: blend.carrier.clone(), ..reached.clone() };
        let subject = Subject { definition: &blend.definition, carrier, ..self.subject.clone() };
        let purpose =
            format!("{}-{}", if used == Use::Proof { "proof" } else { "explain" }, self.change);
        let sampler = Sampler::new(self.engine, subject, self.tasks.clone(), &purpose)?;
        // Half of an edit to a template may not render, which is found before any call.
        sampler.lacking(&vec![0; self.tasks.len()])?;
        Ok(sampler)
    }

    /// The samples that were drawn for `subset`, read back with their replies.
    pub async fn recall<'s>(
        &'s self,
        used: Use,
        subset: &Subset,
        blend: &'s Blend,
    ) -> Result<Sampler<'s>> {
        let mut sampler = self.sampler(used, blend)?;
        if let Some(tallies) = self.tallies.get(&(used, subset.clone())) {
            sampler.draw_to(&tallies.iter().map(Tally::samples).collect::<Vec<_>>()).await?;
        }
        Ok(sampler)
    }

    fn skip(&self, subset: &Subset, why: &str) -> Result<Option<Vec<Hits>>> {
        let names = listed(subset.iter().map(|&at| self.parts.describe(at).part));
        self.engine
            .progress
            .warn(&format!("cannot replay {names} without the rest of the change: {why}"));
        Ok(None)
    }
}

impl SubsetSampler for SubsetReplays<'_> {
    async fn draw(&mut self, used: Use, subset: &Subset, rounds: u32) -> Result<Option<Vec<Hits>>> {
        let (blend, key) = (self.parts.blend(subset), (used, subset.clone()));
        let is_partial = (1..self.parts.count()).contains(&subset.len());
        let (drawn, tallies, paid) = {
            let mut sampler = match self.sampler(used, &blend) {
                Err(error) if is_partial && error.exit == Exit::BadInput => {
                    return self.skip(subset, &error.message);
                }
                sampler => sampler?,
            };
            if let Some(had) = self.tallies.get(&key) {
                sampler.tallies = had.clone();
            }
            let drawn = sampler.draw_to(&vec![rounds; self.tasks.len()]).await;
            (drawn, std::mem::take(&mut sampler.tallies), sampler.result())
        };
        self.paid.add_cost_of(&paid);
        if let Err(error) = drawn {
            // A new model may refuse an old parameter. Any other failure is the run's.
            let is_hybrid = ![&self.old_carrier, &self.subject.carrier]
                .iter()
                .any(|it| it.spec == blend.carrier);
            let is_unanswered = tallies.iter().all(|it| it.samples() == 0);
            let is_stopped = self.engine.is_dry_run() || self.engine.budget.has_run_out();
            return match is_partial && is_hybrid && is_unanswered && !is_stopped {
                true => self.skip(subset, &error.message),
                false => Err(error),
            };
        }
        let hits =
            self.leanings.iter().zip(&tallies).map(|(it, tally)| self.followed.hits(it, tally));
        let hits = hits.collect();
        self.tallies.insert(key, tallies);
        Ok(Some(hits))
    }
}
