//! How a catalog's routing is shown, and the notice of a description that no catalog gates. The kernel reads and runs it.

mod descriptions;
pub mod rules;
mod view;

use crate::command::{Feature, SchemaPart};
use crate::gate::routing::Routing;

pub const FEATURE: Feature = Feature {
    rules: rules::RULES,
    hook: Some(&descriptions::Descriptions),
    view: Some(&view::RoutingRows),
    schemas: SCHEMAS,
    ..Feature::EMPTY
};

const SCHEMAS: &[SchemaPart] = &[SchemaPart::detail::<Routing>()];
