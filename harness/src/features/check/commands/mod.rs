//! One file a command: its arguments, and its steps.
pub mod accept;
pub mod check;
pub mod record;
pub mod status;
