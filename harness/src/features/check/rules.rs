//! The rules of `check`.

crate::gate::declare_rules! {
    KEY_IN_GOLDEN = "key-in-golden", Warning, "carriers.md#keys",
        "A recorded role has a credential in `extra` or `command`, so its golden has it too. No new version is recorded with one.",
        "Revoke the key, and pass the new one in a variable.";
    BASE_UNREADABLE = "base-unreadable", Warning, "rules.md#against-a-base",
        "Under `--base`, the base's own files are broken, so the tasks of its golden stand in for its suite. If an edited role lacks some of those, the command exits 2.",
        "None: the change may be what mends them.";
    BASE_UNACCEPTED = "base-unaccepted", Warning, "rules.md#against-a-base",
        "Under `--base`, a role differs from its recorded version in the base too, so this change does not replay it.",
        "Run `check` with no `--base`, then `accept`.";
    ROLE_REMOVED = "role-removed", Notice, "rules.md#what-a-pass-leaves-out",
        "A golden has no suite, or under `--base` a role is gone. It is a warning where a later role has that golden's tasks and another fingerprint.",
        "After a rename, compare the two with `diff`. Delete a golden that nothing needs.";
    CODE_UNWATCHED = "code-unwatched", Notice, "carriers.md#your-own-program",
        "No file of a `command` carrier's program is in the fingerprint. From `record` and `accept` it is a warning.",
        "List the code under `watch`.";
    REPLIES_KEPT = "replies-kept", Notice, "wording.md#what-a-golden-keeps",
        "The text of typical replies was written beside a golden for the first time. It may hold personal data.",
        "Read the file before you commit it, or set `keep_replies = false` and delete it.";
    EARLIER_RULES = "earlier-rules", Warning, "versions.md#upgrading-roledrift",
        "The role was recorded under an earlier edition of roledrift's rules, and keeps them. The latest would send it, fingerprint it or refuse it otherwise.",
        "Mend what the message names, if anything. Then run `accept --bump minor`.";
    UNFILLED_PLACEHOLDER = "unfilled-placeholder", Warning, "tasks.md#values-in-a-template",
        "A prompt or `input` has a placeholder, such as `{question}`, that names a column and is sent as written.",
        "Write `{{ question }}`, with `template = true` for a prompt.";
}
