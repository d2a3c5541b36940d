//! `probe`: a model writes tasks, and those that tell something are kept.
//!
//! `writer` asks for tasks. `side` draws one definition's samples of them, `mark` finds what sets two sides
//! apart, and `contrast` tests that on fresh samples. `edit`, `unedited` and `first_suite` are the three searches.

mod briefs;
mod budget;
mod command;
mod contrast;
mod deletions;
mod edit;
mod first_suite;
mod mark;
mod plan;
mod probing;
mod result;
mod rules;
mod search;
mod side;
mod task_file;
mod unedited;
mod untested;
mod view;
mod words;
mod writer;
mod written;

use crate::command::{Command, Feature, SchemaPart};
use crate::gate::ExitPolicy;

pub const FEATURE: Feature = Feature {
    commands,
    rules: rules::RULES,
    hook: Some(&untested::Suggestion),
    view: Some(&view::Probes),
    schemas: SCHEMAS,
};

const SCHEMAS: &[SchemaPart] = &[
    SchemaPart::detail::<result::Probe>(),
    SchemaPart::detail::<result::Untested>(),
    SchemaPart::answer::<result::KeptTasks>("tasks"),
];

const POLICY: ExitPolicy = ExitPolicy { of_result: result::exit, ..ExitPolicy::USUAL };

fn commands() -> Vec<Command> {
    let about = "Have a model write tasks that expose an edit, guard the prompt, or start a suite";
    vec![Command::new("probe", about, command::run).kept().writing_tasks().exits(POLICY)]
}
