//! The provenance graph's rules: what may enter it, and what stands where observations disagree.

pub mod aliases;
mod answer;
mod canonical;
mod entity;
mod exact;
mod line;
pub mod migration;
pub mod policy;
pub mod similarity;
pub mod time;
pub mod vocabulary;

pub use answer::{
    Aliased, Choice, Direction, Fact, Freshness, GraphAnswer, Health, Ingested, Link, Matter,
    Origin, Reached, Reject, Resolution, Review, Said, Shown, State, Trail, TypeUse, more,
};
pub use entity::Entity;
pub use exact::Exact;
pub use line::{Observed, Payload, ProducerStamp};
