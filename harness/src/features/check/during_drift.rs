//! No golden is recorded while its carrier is known to have drifted.

use super::record::{Draft, RecordOptions, draft};
use super::soundness::drifted;
use crate::command::Hooks;
use crate::error::Result;
use crate::gate::Plan;
use crate::replay::{Engine, Loaded};

/// Refuses upkeep that needs a call while `drift` has reported a shift.
pub fn refuse_during_drift(
    engine: &Engine,
    hooks: &Hooks,
    loaded: &Loaded,
    draft: &Draft,
) -> Result<()> {
    if draft.is_upkeep()
        && let Some(drift) = hooks.first(|it| it.standing_drift(engine.project, loaded))?
        && draft.expected(None)?.iter().any(|it| it.expected.is_some_and(|it| it.most_calls > 0))
    {
        return Err(drifted(
            &loaded.role,
            format!("the carrier has drifted since {}", drift.began),
        ));
    }
    Ok(())
}

/// The same for all that `record` is about to do.
pub fn refuse_record_during_drift(
    engine: &Engine<'_>,
    hooks: &Hooks,
    roles: &[Loaded],
    options: RecordOptions,
) -> Result<()> {
    for loaded in roles {
        if hooks.first(|it| it.standing_drift(engine.project, loaded))?.is_some()
            && let Some(draft) = draft(engine, &Plan::new(&loaded.role, &loaded.history)?, options)?
        {
            refuse_during_drift(engine, hooks, loaded, &draft)?;
        }
    }
    Ok(())
}
