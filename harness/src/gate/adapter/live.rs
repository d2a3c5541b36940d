//! Reading a reply as another major, as soon as it comes.

use super::route::Route;
use crate::error::{Error, Result};
use crate::measure::{Reading, payload};
use crate::role::{
    Adaptation, Adapter, Contract, Edition, FORM, JUDGE, Observation, Reply, UNREADABLE, is_answer,
    is_under, shown,
};
use serde::Deserialize;
use serde_json::Value;

pub struct LiveAdapter<'a> {
    route: Route,
    /// How the producer's replies are read.
    source: (&'a Contract, Edition),
    target: Reading<'a>,
}

impl<'a> LiveAdapter<'a> {
    pub fn new(adapter: &'a Adapter, source: (&'a Contract, Edition)) -> Result<Self> {
        let conversions = Vec::deserialize(&adapter.conversions)
            .map_err(|cause| Error::input(format!("a recorded adapter is damaged: {cause}")))?;
        Ok(LiveAdapter {
            route: Route::new(conversions, &adapter.version, adapter.contract.schema.as_ref())?,
            source,
            target: Reading::new(&adapter.scorer, &adapter.contract)?,
        })
    }

    /// Makes a reply, and what was observed of it, those of the other major. One that does not fit
    /// stays as it is, and is unreadable. One that had no verdict is left alone.
    pub fn apply(&self, reply: &mut Reply, observation: &mut Observation) -> Option<Adaptation> {
        if !is_answer(&observation.outcome) {
            return None;
        }
        let (original, _) = payload(reply, self.source.0, self.source.1);
        let adapted = self.route.apply(&original.to_string()).and_then(|text| {
            serde_json::from_str::<Value>(&text).map_err(|cause| cause.to_string())
        });
        let adapted = match adapted {
            Ok(adapted) => adapted,
            Err(why) => {
                observation.outcome = UNREADABLE.into();
                return Some(Adaptation::Failed(why));
            }
        };
        match reply.tool_calls.iter_mut().find(|call| call.arguments == original) {
            Some(call) => call.arguments = adapted,
            None if adapted != original => reply.text = shown(&adapted),
            None => {}
        }
        // The verdict is the producer's, and so are its judges' rulings and how it wrapped its JSON.
        let Observation { mut facets, numbers, mut parts, .. } = self.target.observe(reply);
        let read = observation.parts.take().unwrap_or_default().values.into_iter();
        let judged = read.filter(|it| is_under(&it.0, JUDGE));
        parts.get_or_insert_default().values.extend(judged);
        facets.extend(observation.facets.remove_entry(FORM));
        let verdict = std::mem::take(&mut observation.outcome);
        let (outcome, steps) =
            (self.route.label(&verdict).into(), std::mem::take(&mut observation.steps));
        *observation = Observation { outcome, facets, numbers, parts, steps };
        Some(Adaptation::Done { payload: original, verdict })
    }
}
