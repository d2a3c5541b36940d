//! The rules of `diff`.

crate::gate::declare_rules! {
    FAILED_CALLS = "failed-calls", Warning, "importing.md",
        "`diff` left out rows that are failed calls. If a task then has no answer, the result cannot be `same`.",
        "Run those tasks again.";
    CACHED_SAMPLES = "cached-samples", Warning, "importing.md",
        "`diff` left out replies that another tool served from its cache. If a task then has no sample, the result cannot be `same`.",
        "Run that tool with its cache off.";
    SCORES_COMPARED = "scores-compared", Notice, "importing.md#reading-verdicts-from-replies",
        "`diff` compared another tool's scores, which miss a move between two wrong answers.",
        "Read the replies with `--labels` or `--pattern`.";
    RATES_ONLY = "rates-only", Notice, "rollout.md#judging-a-canary",
        "`diff --unpaired` compared rates alone, and cannot see flips that cancel.",
        "Where both sides have the same tasks, leave out `--unpaired`.";
    RUNS_MOVE_TOGETHER = "runs-move-together", Warning, "statistics.md#dependent-samples",
        "In `diff`, a side's runs differ more than independent samples would.",
        "Draw each sample in a call of its own.";
    INDEPENDENCE_ASSUMED = "independence-assumed", Notice, "statistics.md#dependent-samples",
        "`diff` found a shift in a recording that has too few runs or groups to test them as wholes.",
        "If one call labelled many tasks, record more runs, or add a `group` column.";
    SCORERS_DIFFER = "scorers-differ", Warning, "versions.md",
        "`diff` compared versions that were scored differently.",
        "Read a move with care: it may be the scorer's.";
}
