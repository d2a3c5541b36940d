//! The rules of `rollout`.

crate::gate::declare_rules! {
    CANARY_OLD = "canary-old", Warning, "rollout.md#environments",
        "A canary has been open for more than `canary_days`.",
        "`promote` one of its two versions.";
    ENVIRONMENT_UNRECORDED = "environment-unrecorded", Warning, "rollout.md#environments",
        "An environment runs a version that is not recorded.",
        "Restore its golden, or `promote` another.";
    PROMPT_UNVERIFIED = "prompt-unverified", Error, "rollout.md",
        "In `verify`, the live prompt is no recorded version, or not the one asked for.",
        "`check` it with `--prompt`.";
    VERSION_DEPRECATED = "version-deprecated", Warning, "retiring.md#using-such-a-version",
        "A command, a step or an environment uses a deprecated version.",
        "Move to a live one.";
    VERSION_RETIRED = "version-retired", Error, "retiring.md#using-such-a-version",
        "A command, a step or an environment uses a retired version.",
        "Move to a live one.";
    VERSION_HELD = "version-held", Error, "retiring.md#what-blocks-retirement",
        "Something still needs a version that is to be retired. From `deprecate` it is a notice.",
        "Each finding names its own.";
    RETENTION_DOUBTFUL = "retention-doubtful", Warning, "retiring.md#retention",
        "The graph and the suite's `retention` are at odds.",
        "Ingest the artifacts, or correct `retention`.";
}
