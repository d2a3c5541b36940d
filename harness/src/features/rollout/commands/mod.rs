//! One file a command: its arguments, and its steps.
pub mod choice;
pub mod deprecate;
pub mod export;
pub mod promote;
pub mod resolve;
pub mod retire;
pub mod run;
pub mod verify;
