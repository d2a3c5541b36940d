//! Reading users' files.

mod carrier_table;
pub mod columns;
mod config;
mod consumer_table;
pub mod editions;
pub mod embedded_json;
mod gate_table;
pub mod git;
pub mod limits;
pub mod live_prompt;
pub mod old_code;
pub mod overwrite;
pub mod paths;
pub mod pipeline;
pub mod placeholders;
pub mod prompt;
mod prompt_command;
pub mod role_keys;
mod roles;
pub mod staged;
pub mod stray_suites;
pub mod suite;
pub mod table;
pub mod tasks;
pub mod text;
pub mod toml_file;
pub mod verdict_table;
pub mod versions;
mod watch;
pub mod wiring;

pub use config::{ConfigFile, Project};
pub use paths::CONFIG;
pub use prompt::same_but_for_prose;
pub use staged::Staged;
pub use suite::definition_on;
pub use watch::{changed_code, first_changed};
