//! `through`: a program's own model calls pass through a loopback server to an HTTP carrier.

mod api;
mod outgoing;
mod program;
mod relay;
mod sent;
mod server;
mod stream;
mod traffic;
mod upstream;
mod variables;

pub use api::ModelApi;
pub use program::{RelayedProgram, why_no_call};
pub use relay::Relay;
pub use sent::{sent_prompt, text_of};
pub use server::LoopbackServer;
pub use traffic::{AnsweredCall, Meter};
