//! The ids of the models that a carrier says it served.

use std::collections::BTreeSet;

/// Stands between a gateway's alias and the model behind it.
pub const ALIAS_OF: &str = " as ";

/// Whether `served` has a model that `recorded` lacks. An alias that was recorded alone may be of any model.
pub fn serves_another(recorded: &BTreeSet<String>, served: &BTreeSet<String>) -> bool {
    let is_known = |id: &String| {
        recorded.contains(id) || id.split_once(ALIAS_OF).is_some_and(|it| recorded.contains(it.0))
    };
    !recorded.is_empty() && !served.iter().all(is_known)
}
