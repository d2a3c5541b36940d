//! What the three searches share.

use super::budget::CallBudget;
use super::result::Probe;
use super::side::Side;
use super::writer::Writer;
use crate::error::Result;
use crate::gate::RoleResult;
use crate::replay::Engine;
use crate::replay::sampler::Subject;
use crate::role::{CarrierRecord, NamedCarrier, Record, Role, Task};

/// One probe of one of a role's carriers.
pub struct Probing<'a> {
    pub engine: &'a Engine<'a>,
    pub role: &'a Role,
    pub carrier: &'a NamedCarrier,
    pub golden: Option<(&'a Record, &'a CarrierRecord)>,
    pub writer: &'a Writer<'a>,
    pub budget: &'a CallBudget,
    pub calls_per_sample: u64,
    /// Names the streams of samples. It has both definitions, so that no side's samples are older than the other's.
    pub purpose: &'a str,
}

/// What a search has come to so far. It stands even where the search then fails.
#[derive(Default)]
pub struct Yield {
    pub probe: Probe,
    pub kept: Vec<Task>,
    pub result: RoleResult,
}

impl<'a> Probing<'a> {
    pub fn side<'s>(&'s self, subject: Subject<'s>) -> Result<Side<'s>> {
        Side::new(self.engine, subject, self.purpose, (self.budget, self.calls_per_sample))
    }

    /// The role as it stands.
    pub fn subject(&self) -> Subject<'a> {
        Subject::of_role(self.role, self.carrier)
    }
}
