//! Rounds, concurrency, retries, budget and resume: all that spends calls.

mod budget;
mod control;
pub mod cores;
mod drawing;
pub mod edit;
mod engine;
pub mod estimate;
pub mod meaning;
mod old_code;
pub mod pipeline;
pub mod rounds;
mod run_meter;
pub mod runner;
pub mod sampler;
mod scoring;
mod single_call;
pub mod source;
mod team;
pub mod throttle;

pub use budget::Limits;
pub use engine::{Engine, Loaded, Progress};
