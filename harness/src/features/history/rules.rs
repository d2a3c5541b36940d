//! The rules of `history`.

crate::gate::declare_rules! {
    CODE_NOT_RESTORED = "code-not-restored", Warning, "versions.md#rollback",
        "`rollback` left watched files or a program that differ from the old version's.",
        "Restore them from version control.";
}
