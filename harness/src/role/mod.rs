//! The domain's types. No I/O.

mod artifact;
mod attachment;
mod call_totals;
mod carrier;
pub mod catalog;
mod consumer;
mod conversation;
mod definition;
mod edition;
mod example;
mod exchange;
mod fingerprint;
pub mod hash;
mod histograms;
mod lifecycle;
mod lines;
mod meaning;
mod message;
mod parts;
mod passing;
mod pipeline;
mod program;
mod record;
mod release;
mod relocation;
mod render;
mod schema_subset;
mod scorer;
mod sent;
mod served;
mod settings;
mod source;
mod suite;
mod tally;
mod task;
mod team;
mod tool;
mod values;
mod version;
mod wording;

pub use artifact::{Adaptation, Artifact, Details};
pub use attachment::Attachment;
pub use call_totals::CallTotals;
pub use carrier::{
    Api, CarrierSpec, Connection, DEFAULT_EMBEDDER, DEFAULT_MODEL, DEFAULT_REVISION,
    EMBEDDER_REVISION, NamedCarrier, Prices, Stdin,
};
pub use consumer::{Consumer, ConsumerKind, Need};
pub use conversation::{BadTurn, Conversation};
pub use definition::{
    Adapter, Contract, Definition, Judge, Merge, Part, Pipeline, Scorer, Step, ToolVerdict,
    Variable,
};
pub use edition::Edition;
pub use example::Example;
pub use exchange::{Finish, ModelCall, Reply, Request, SentPrompt, ToolCall, Usage};
pub use lifecycle::{Ending, Lifecycle, Retention, parse_span};
pub use meaning::{Embedding, MeaningCounts};
pub use message::{EarlierCall, Message, Speaker};
pub use parts::{
    ARGUMENTS, INPUT_TOKENS, JUDGE, LAYOUT, MEANING, MODEL_CALLS, PartCounts, STEPS, SampleParts,
    TOOL_ORDER, TOOLS, VALUES, WORDING, called, is_under, marker, measure_of, members, set_of,
    split_part, tool_of,
};
pub use passing::{Passed, shown};
pub use pipeline::{OVERSIZED, SKIPPED, is_answer};
pub use program::Program;
pub use record::{
    CarrierRecord, DecidedAt, Head, History, Patch, Record, Spent, Stage, TaskCounts,
};
pub use release::{Release, Stamp, draft};
pub use relocation::{Relocation, is_in_name};
pub use render::Renderer;
pub use sent::FirstPrompts;
pub use served::{ALIAS_OF, serves_another};
pub use settings::{MEASURE_NAMES, Settings, VERDICT};
pub use source::{Encoding, EntryPlace, SourceFile, Written};
pub use suite::{Edits, Role};
pub use tally::{
    ANSWERED, FIELDS, FORM, Lost, OUTPUT_CHARACTERS, OUTPUT_TOKENS, Observation, REFUSED, SCHEMA,
    TOOL_CALL, TRUNCATED, Tally, UNREADABLE,
};
pub use task::{Task, variable_name};
pub use team::{ROUNDS, Work, hearing};
pub use tool::Tool;
pub use version::{Bump, VERSION_PATTERN, parse_major, parse_version};
pub use wording::{Prose, ProseCounts, TermId, TermSet, WordKind};

/// For `skip_serializing_if`. Leaving defaults out of what is hashed lets a later
/// release add a field without changing any fingerprint.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
