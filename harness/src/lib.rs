//! A behavioral regression gate for LLM roles.
//!
//! Most of roledrift is the `roledrift` command. This library lets a Rust program run the gate
//! from a test:
//!
//! ```
//! # fn main() -> Result<(), roledrift::Error> {
//! let project = roledrift::Project::open(env!("CARGO_MANIFEST_DIR"))?;
//! let options = roledrift::CheckOptions::default().role("triage").max_calls(0);
//! project.check_with(&options)?.assert_passed();
//! # Ok(()) }
//! ```
//!
//! And it lets one serve recorded versions, and stamp what they reply:
//!
//! ```
//! # fn main() -> Result<(), roledrift::Error> {
//! # let call_the_model = |_: Vec<roledrift::Message>| "billing";
//! let project = roledrift::Project::open(env!("CARGO_MANIFEST_DIR"))?;
//! let release = project.resolve("triage", "production", "ticket-42")?;
//! let reply = call_the_model(release.messages([("input", "I was charged twice.")])?);
//! let artifact = release.artifact("ticket-42", reply)?;
//! assert_eq!(artifact.produced_by.impl_version, release.version());
//! assert_eq!(artifact.verdict.as_deref(), Some("billing"));
//! # Ok(()) }
//! ```
//!
//! The hidden items are open only to this package's own binary, tests and benchmarks, and may change in any release.

mod carrier;
#[doc(hidden)]
pub mod cli;
mod command;
mod error;
mod features;
mod gate;
#[warn(missing_docs)]
mod library;
mod measure;
mod project;
mod replay;
mod report;
#[doc(hidden)]
pub mod role;
#[doc(hidden)]
pub mod stats;
mod store;

pub use library::{CheckOptions, Error, Message, Project, Release, Report};
#[doc(inline)]
pub use role::{Artifact, Stamp};
#[doc(hidden)]
pub mod benched {
    pub use crate::measure::{Reading, embedding_request, outcome, prose_of};
    pub use crate::store::goldens::{parse, to_text};
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/reference/library.md")]
struct ManualExamplesRun;
