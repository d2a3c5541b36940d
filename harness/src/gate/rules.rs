//! The rules of the gate.

super::finding::declare_rules! {
    UNBUMPED_SHIFT = "unbumped-shift", Error, "rules.md#check",
        "Behavior shifted under no bump or a patch bump.",
        "Run `accept`, or find the cause with `explain` and undo it.";
    UNBUMPED_EDIT = "unbumped-edit", Warning, "rules.md#accept",
        "The role was edited, behavior is the same, and the version is unchanged. It is an error under `edits = \"require-patch\"`.",
        "Run `accept`.";
    UNEXERCISED_EDIT = "unexercised-edit", Error, "configuration.md#the-fingerprint",
        "The fingerprint changed, yet every request is the same, as after an edit to front matter or a watched file. No replay can test that.",
        "Run `accept --bump patch`, or `--bump minor`.";
    PARTLY_EXERCISED = "partly-exercised", Warning, "configuration.md#the-fingerprint",
        "The replay tested an edit, but not its change to front matter or watched files.",
        "Judge that part yourself.";
    CONTRACT_BREAK = "contract-break", Error, "contracts.md#what-a-change-requires",
        "The contract broke under less than a major bump.",
        "Run `accept`.";
    CONTRACT_ADDITION = "contract-addition", Error, "contracts.md#what-a-change-requires",
        "The contract grew under less than a minor bump.",
        "Run `accept`.";
    GOLDEN_MISSING = "golden-missing", Error, "rules.md#record-and-upkeep",
        "A role or a new `major.minor` has no golden. Or the golden lacks a task, has too few samples of a `critical` one, or was read by another scorer.",
        "Run `record`, or `accept` for a new `major.minor`.";
    VERSION_REGRESSED = "version-regressed", Error, "rules.md#what-a-version-promises",
        "The version is below the highest recorded.",
        "Raise it.";
    CARRIER_DRIFTED = "carrier-drifted", Error, "drift.md",
        "The golden's own definition no longer answers as it did, and fresh pairs do not blame the edit (it is a warning if they do); or `drift` found a shift. A smaller move that `drift` proves is a notice.",
        "Run `accept --bump minor`, or pin a dated model.";
    GOLDEN_REWRITTEN = "golden-rewritten", Error, "rules.md#against-a-base",
        "Under `--base`, one of the base's goldens was deleted while its role remains, or was replaced other than by upkeep.",
        "Restore it, then run `accept`.";
    SUITE_WEAKENED = "suite-weakened", Error, "rules.md#against-a-base",
        "Under `--base`, an edited role passes its own suite or is undecided there, and shifts under the base's.",
        "Run `accept --bump minor`.";
    UNDECIDED = "undecided", Warning, "statistics.md",
        "The sample limit came before a decision. The command exits 3.",
        "Go on with `check --samples N`, add tasks, or run `accept --bump minor`.";
    GOLDEN_ALONE = "golden-alone", Warning, "statistics.md#pairs",
        "A check needed fresh pairs, and the golden's own definition could not be run, so it went by the golden alone.",
        "Run `record --samples 20` before a model retires.";
    SERVED_MODEL_CHANGED = "served-model-changed", Warning, "carriers.md",
        "Under the same `model`, the server named a model that the golden was not recorded on.",
        "Pin a dated model.";
    WORDING_MOVED = "wording-moved", Warning, "wording.md#single-terms",
        "A word or phrase is in clearly more or fewer replies than it was. Under `also = [\"wording\"]` that is a shift.",
        "Read the replies. Gate it with `also`, or name the term in `ignore`.";
    UNREADABLE_REPLIES = "unreadable-replies", Warning, "configuration.md",
        "A fifth or more of the replies have no verdict. If readable replies come to less than the margin, `same` becomes `undecided`.",
        "Fit `[verdict]` to the prompt, or raise `max_tokens`.";
    TASKS_LEFT_OUT = "tasks-left-out", Warning, "rules.md#what-a-pass-leaves-out",
        "An edited role's suite lacks some of its golden's tasks; or in `diff`, the tasks that only one side has come to the margin. Where they are most of the tasks, `diff` does not say `same`.",
        "Check with `--base`, or give both sides the same tasks.";
    SUITE_UNCHECKED = "suite-unchecked", Warning, "rules.md#what-a-pass-leaves-out",
        "A suite lies under `suites/` and is not `suites/<role>.toml`, so it is no role. Under `--base`, it is an error if the change moved a role there.",
        "Move it to `suites/<role>.toml`, or out of `suites/`.";
    LOST_ATTEMPTS = "lost-attempts", Warning, "carriers.md#lost-attempts",
        "Attempts failed in a way that may depend on the reply, such as a timeout. `same` is said only if the worst case for them allows it.",
        "Raise the carrier's `timeout`, or lower its `concurrency`.";
    EMPTY_REPLIES = "empty-replies", Warning, "carriers.md#outages",
        "More replies were empty than the golden explains. They are not reused, and `accept` records nothing.",
        "Run `check` again, or `accept --force` if that is intended.";
    EVIDENCE_UNRECORDED = "evidence-unrecorded", Notice, "rules.md#accept",
        "Behavior is the same, but the version has no current evidence on record; or `record` left an edit untested.",
        "Run `accept` for the first, and `check` for the second.";
    UNKNOWN_NAME = "unknown-name", Warning, "configuration.md",
        "An adapter's file, an entry of `lifecycle.toml` or a `handoff_` column names nothing that exists.",
        "Correct the name.";
}
