//! The rules of `probe`.

crate::gate::declare_rules! {
    PROBED_SHIFT = "probed-shift", Error, "probing.md",
        "`probe` found an input on which the edit and the golden's definition behave differently, and fresh samples confirmed it.",
        "Undo the edit, or accept it with `--bump minor`.";
    NO_TASKS_WRITTEN = "no-tasks-written", Warning, "probing.md",
        "The writer gave `probe` no task that it could use, so nothing was tried.",
        "Name a stronger model with `--writer`, or raise its `max_tokens`.";
}
