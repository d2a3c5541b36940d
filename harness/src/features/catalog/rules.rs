//! The rules of catalogs.

crate::gate::declare_rules! {
    UNGATED_DESCRIPTION = "ungated-description", Notice, "catalogs.md",
        "The `description` of a skill or an agent changed, and no catalog has it. It decides when the role is used, and nothing tested that.",
        "Run `roledrift init` on its folder, which writes a routing suite.";
}
