//! The rules of `check`.

crate::gate::declare_rules! {
    BASE_UNREADABLE = "base-unreadable", Warning, "rules.md#against-a-base",
        "Under `--base`, the base's own files are broken, so the role is checked against its own suite alone.",
        "None: the change may be what mends them.";
}
