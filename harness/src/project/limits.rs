//! The sizes past which a user's file is refused. The manual states each.

/// The most text in one prompt or one task.
pub const TEXT_BYTES: u64 = 4 << 20;
/// The largest image or PDF. No API takes a request much larger.
pub const ATTACHMENT_BYTES: u64 = 20 << 20;
/// The most tasks in a suite or a recording.
pub const TASKS: usize = 1_000_000;
/// How deep lists, objects, folders and includes may nest.
pub const DEPTH: usize = 64;
/// The largest JSON file, YAML file or unpacked workbook: those are held in memory whole.
pub const FILE_BYTES: u64 = 1 << 30;

/// How far YAML aliases or a workbook may expand a file of `size` bytes.
pub fn expansion(size: u64) -> u64 {
    size.saturating_mul(200).saturating_add(32 << 20).min(FILE_BYTES)
}

/// A limit as the manual writes it.
pub fn in_words(bytes: u64) -> String {
    if bytes >= 1 << 20 { format!("{} MiB", bytes >> 20) } else { format!("{bytes} bytes") }
}

/// The most steps of a pipeline, with those of the pipelines among them.
pub const STEPS: usize = 100;
/// How deep pipelines may be within one another.
pub const NESTING: usize = 8;
