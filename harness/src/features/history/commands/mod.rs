//! One file a command: its arguments, and its steps.
pub mod log;
pub mod rollback;
pub mod show;
