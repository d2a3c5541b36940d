//! Which consumers can work with which versions of a role.

mod cells;
mod faults;
mod findings;
mod rollout;

use crate::gate::adapter::Adapters;
use crate::gate::adapter::Offer;
use crate::role::{Consumer, ConsumerKind};
pub use cells::{BreakDirection, Column, Compatibility, Incompatibility, Matrix, RolloutStep};
use faults::faults;

impl Matrix {
    pub fn new(adapters: Adapters, consumers: &[&Consumer]) -> Matrix {
        let Adapters { role, offers, .. } = adapters;
        let mut consumers: Vec<Column> = consumers.iter().map(|it| column(it, offers)).collect();
        consumers
            .iter_mut()
            .filter(|it| it.pipeline.is_none() || it.as_major.is_some())
            .for_each(|it| it.mend(adapters));
        let mut matrix = Matrix {
            role: role.into(),
            versions: offers.iter().map(|offer| offer.version.clone()).collect(),
            unrecorded: offers.last().filter(|it| !it.is_recorded).map(|it| it.version.clone()),
            consumers,
            canonical: (!adapters.mappings.of_major.is_empty())
                .then_some(adapters.mappings.canonical),
            adapted: adapters.mappings.of_major.keys().copied().collect(),
            rollout: Vec::new(),
        };
        matrix.rollout = rollout::steps(&matrix);
        matrix
    }
}

impl Column {
    fn mend(&mut self, adapters: Adapters) {
        let majors = self.cells.chunk_by(|a, b| a.version.major == b.version.major);
        let is_asked_for = |it: &Compatibility| {
            self.as_major.map_or(it.in_range, |major| it.version.major == major)
        };
        let readable =
            majors.filter_map(<[Compatibility]>::last).filter(|it| it.holds && is_asked_for(it));
        let readable: Vec<u64> = readable.map(|cell| cell.version.major).collect();
        let is_of_reading =
            |fault: &Incompatibility| fault.direction != BreakDirection::CommandNotUnderstood;
        for cell in
            self.cells.iter_mut().filter(|it| !it.holds && it.faults.iter().all(is_of_reading))
        {
            cell.mended_as =
                readable.iter().copied().rfind(|&to| adapters.leads(cell.version.major, to));
        }
        let Some(to) = self.as_major else { return };
        for cell in self
            .cells
            .iter_mut()
            .filter(|it| it.version.major != to && !adapters.leads(it.version.major, to))
        {
            let direction = match cell.version.major > to {
                true => BreakDirection::NewProducerOldReader,
                false => BreakDirection::OldProducerNewReader,
            };
            cell.faults.push(Incompatibility {
                direction,
                why: format!("no adapter leads to major {to}"),
            });
            cell.holds = false;
        }
    }

    /// Stored replies can be migrated. A live reader has to ask for its major.
    fn is_broken_by(&self, cell: &Compatibility) -> bool {
        let can_adapt = self.kind == ConsumerKind::Memory || self.as_major.is_some();
        !cell.holds && (cell.mended_as.is_none() || !can_adapt)
    }
}

impl Compatibility {
    /// The faults in one line.
    pub fn why(&self) -> String {
        crate::gate::listed(self.faults.iter().map(|fault| &fault.why))
    }
}

fn column(consumer: &Consumer, offers: &[Offer]) -> Column {
    let mut found: Vec<faults::FoundFaults> = Vec::new();
    for (at, offer) in offers.iter().enumerate() {
        // Most versions keep the contract of the one before.
        let twin = at.checked_sub(1).filter(|&before| {
            let before = &offers[before];
            (&before.definition.contract, before.verdict_field)
                == (&offer.definition.contract, offer.verdict_field)
                && (consumer.sends.is_none() || before.inputs() == offer.inputs())
        });
        found.push(twin.map_or_else(|| faults(consumer, offer, offers), |it| found[it].clone()));
    }
    let cell = |(at, offer): (usize, &Offer)| {
        let direction = |why: &String| {
            let is_free = |at: usize| !found[at].reading.contains(why);
            let was_free = (0..at).any(|at| consumer.covers(&offers[at].version) && is_free(at));
            match (!was_free && (at + 1..offers.len()).any(is_free), consumer.kind) {
                (false, _) => BreakDirection::NewProducerOldReader,
                (true, ConsumerKind::Memory) => BreakDirection::StoredReplyLaterReader,
                (true, _) => BreakDirection::OldProducerNewReader,
            }
        };
        let reading = found[at].reading.iter().map(|why| (direction(why), why));
        let sending =
            found[at].sending.iter().map(|why| (BreakDirection::CommandNotUnderstood, why));
        let faults: Vec<Incompatibility> = reading
            .chain(sending)
            .map(|(direction, why)| Incompatibility { direction, why: why.clone() })
            .collect();
        Compatibility {
            version: offer.version.clone(),
            in_range: consumer.covers(&offer.version),
            holds: faults.is_empty(),
            faults,
            mended_as: None,
            unchecked: found[at].unchecked.clone(),
        }
    };
    Column {
        name: consumer.name.clone(),
        kind: consumer.kind,
        range: consumer.range(),
        as_major: consumer.as_major,
        pipeline: consumer.pipeline.clone(),
        declared_at: consumer.declared_at.clone(),
        cells: offers.iter().enumerate().map(cell).collect(),
    }
}

/// Ascending versions, as in `1.0.0 to 1.2.0`.
pub fn span(cells: &[Compatibility]) -> String {
    match cells {
        [] => String::new(),
        [only] => only.version.to_string(),
        [first, .., last] => format!("{} to {}", first.version, last.version),
    }
}
