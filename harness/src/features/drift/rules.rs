//! The rules of `drift`.

crate::gate::declare_rules! {
    OWN_BASELINE = "own-baseline", Notice, "drift.md#what-is-replayed",
        "`drift` drew a baseline for a patch that the golden cannot stand for, or in place of a shallow golden.",
        "None.";
}
