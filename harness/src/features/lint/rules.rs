//! The rules of `lint`.

crate::gate::declare_rules! {
    ROUTER_ROLE = "router-role", Warning, "lint.md",
        "A role does nothing but choose another role, which costs a call and adds a step that can go wrong.",
        "Let the person or the program choose.";
    ROLE_CALLS_ROLE = "role-calls-role", Warning, "lint.md",
        "A role starts another role, by a tool or by an outright order, so no one can gate either alone.",
        "Start both from a command or a pipeline.";
    UNCHECKED_SEQUENCE = "unchecked-sequence", Warning, "lint.md",
        "Three steps each take the last one's text, with no pause for a person, so an early mistake is built upon.",
        "Add a checkpoint.";
    DEEP_TREE = "deep-tree", Warning, "lint.md",
        "A pipeline, command or role starts one which starts another.",
        "Flatten it to one level.";
    REDUNDANT_FAN_OUT = "redundant-fan-out", Warning, "lint.md",
        "Side-by-side members all agree in 95% of a golden's runs, so the others add only cost.",
        "Keep one, or give each its own question.";
    NESTED_TEAM = "nested-team", Warning, "lint.md",
        "A member of a team is or holds a team, so their rounds multiply.",
        "Make one team of the members.";
    NEEDLESS_TEAM = "needless-team", Warning, "lint.md",
        "In every run of a team's golden, its members agree before they have heard one another.",
        "Keep one member, or add tasks on which they differ.";
    MERGE_NEAR_CONTEXT = "merge-near-context", Warning, "lint.md",
        "A step that merges others was sent 80% of its carrier's `context`.",
        "Pass it less, or set `digest_limit` on the members.";
    NOT_LINTED = "not-linted", Warning, "lint.md",
        "A prompt file in a folder cannot be read, so no other rule was tried on it.",
        "Mend the file, or allow this rule.";
}
