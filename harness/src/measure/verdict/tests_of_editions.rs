use super::Reading;
use crate::role::{Contract, Edition, Finish, Reply, Scorer, TRUNCATED, UNREADABLE};

const REVIEW: &[&str] = &["approve", "reject"];
const OPTIONS: &[&str] = &["A", "B", "C", "D"];
const SCORES: &[&str] = &["1", "2", "3", "4", "5"];
const YES_NO: &[&str] = &["yes", "no"];

fn read(edition: Edition, (labels, field): (&[&str], &str), reply: &Reply) -> String {
    let scorer = Scorer { field: Some(field.into()), edition, ..Scorer::default() };
    let labels = labels.iter().map(|label| label.to_string()).collect();
    Reading::new(&scorer, &Contract { labels, schema: None }).unwrap().outcome(reply)
}

#[track_caller]
fn reads(role: (&[&str], &str), expected: &str, replies: &[&str]) {
    let read = |text: &str| read(Edition::SECOND, role, &Reply::text(text));
    let all = replies.iter().map(|text| (text, read(text)));
    let wrong: Vec<_> = all.filter(|(_, outcome)| outcome != expected).collect();
    assert!(wrong.is_empty(), "not {expected}: {wrong:#?}");
}

#[test]
fn reasoning_is_skipped_in_any_format() {
    let formats = [
        "<|channel|>analysis<|message|>@<|end|><|start|>assistant<|channel|>final<|message|>reject",
        "<|channel|>analysis<|message|>@<|end|>reject",
        "@<|end|><|start|>assistant<|channel|>final <|constrain|>json<|message|>reject<|return|>",
        "analysis@assistantfinalreject",
        "<seed:think>@</seed:think>\nreject",
        "@</mm:think>reject",
        "<think mode=\"deep\">@</think>reject<|im_end|>",
        "◁think▷@◁/think▷reject",
        "<|begin_of_thought|>@<|end_of_thought|><|begin_of_solution|>reject<|end_of_solution|>",
        "<|START_THINKING|>@<|END_THINKING|><|START_RESPONSE|>reject<|END_RESPONSE|>",
        "<|channel>thought\n@<channel|>reject",
        "@\n[BEGIN FINAL RESPONSE]\nreject\n[END FINAL RESPONSE]",
        "Here is my thought process:@Here is my response: reject",
        "Thinking...\n@\n...done thinking.\n\nreject",
        "<analysis>@</analysis>\nreject",
        "<think>@</think>\n<answer>\nreject\n</answer>",
    ];
    for format in formats {
        let reply = format.replace('@', "Hm.\nVerdict: approve\nBut the test is gone.");
        reads((REVIEW, "verdict"), "reject", &[&reply]);
    }
    for unfinished in ["<|channel|>analysis<|message|>", "<seed:think>", "analysisHm."] {
        let text = format!("{unfinished}\nVerdict: approve\nBut");
        let reply = Reply { finish: Finish::Truncated, ..Reply::text(text) };
        assert_eq!(read(Edition::SECOND, (REVIEW, "verdict"), &reply), TRUNCATED, "{unfinished}");
    }
    let mentions = [
        "Verdict: reject\nIt leaks `</seed:think>` and `<|channel|>final<|message|>`.",
        r#"{"verdict":"reject","why":"prints <|channel|>final<|message|>approve"}"#,
        "analysis shows a bug.\nVerdict: reject",
    ];
    reads((REVIEW, "verdict"), "reject", &mentions);
}

#[test]
fn an_answer_is_read_in_the_usual_notations() {
    let replies = [
        "Answer: (B) the second valve",
        "Answer: B) the second valve, a small one",
        "**Answer: B)** the second valve",
        "ANSWER: $B$",
        "Answer: \\boxed{B}",
        "\\boxed{B}",
        "It leaks, so the result is $\\boxed{\\text{B}}$.",
        "**Final Answer:**\n\\[\n\\boxed{B}\n\\]",
        "Answer: Option B",
        "It leaks. Therefore, the correct answer is (B).",
        "The answer is B, because A is shut.",
        "Answer: Ｂ",
        "Ａｎｓｗｅｒ：（Ｂ）",
        "Answer: B, not A",
        "Answer: B. Options A, C, and D are wrong.",
        "Answer: B\nA. is shut\nC. is dry",
        "Answer: B. Actually, a valve like this is common.",
    ];
    reads((OPTIONS, "answer"), "B", &replies);
    let replies =
        ["Score: 4/5", "Score: 4 out of 5", "Score: **4** / 5.", "Score: 4/5 - good", "4/5"];
    reads((SCORES, "score"), "4", &replies);
    let replies = [
        "<verdict>approve</verdict>",
        "The tests pass.\n<verdict>\napprove\n</verdict>",
        "<review><Verdict>**approve**</Verdict><why>fine</why></review>",
        "Verdict: reject\nOr so I thought.\n<verdict>approve</verdict>",
        "<verdict>approve</verdict>\nI would write <verdict>reject</verdict> for a bug.",
        "<verdict>approve",
    ];
    reads((REVIEW, "verdict"), "approve", &replies);
    reads(
        (YES_NO, "answer"),
        "yes",
        &["Answer: Yes, there is actually no problem", "Answer: yes, no issues"],
    );
}

#[test]
fn a_label_is_the_same_in_any_unicode_form() {
    let (composed, decomposed) = ("refusé", "refuse\u{301}");
    for (label, written) in [(composed, decomposed), (decomposed, composed), ("OK", "ＯＫ")] {
        let json = format!("{{\"de\u{301}cision\":\"{written}\"}}");
        let line = format!("Décision: {}", written.to_uppercase());
        reads((&["validé", label], "décision"), label, &[written, &json, &line]);
    }
    reads((&["2", "２"], "verdict"), "２", &["２"]);
}

#[test]
fn several_answers_or_a_correction_are_no_answer() {
    let replies = [
        "Answer: A, C and D",
        "Answer: A, C or D are all right",
        "Answer: A; C and D",
        "Answer: A (or maybe C)",
        "Answer: A. Or perhaps C.",
        "Answer: (A) the first valve and (C) the third",
        "Answer: (A) is wrong",
        "Answer: A\n\nWait, I think B fits better.",
        "Answer: A. Scratch that.",
        "Answer: A\nSo it is \\boxed{B}",
        "\\boxed{A} or \\boxed{B}",
        "\\boxed{A} or C",
        "\\boxed{A, C}",
        "It is not \\boxed{A}",
        "The answer is A or B.",
        "The answer is A, C and D.",
        "The answer is not A.",
        "If the answer is A, it leaks.",
    ];
    reads((OPTIONS, "answer"), UNREADABLE, &replies);
    let replies = [
        "Answer: No, wait. Yes.",
        "Answer: No. Actually, yes.",
        "Answer: No — I mean yes",
        "Answer: no\nOn second thought, yes it does.",
        "No\nCorrection: yes, it does.",
    ];
    reads((YES_NO, "answer"), UNREADABLE, &replies);
    reads(
        (SCORES, "score"),
        UNREADABLE,
        &["Score: 4/10", "Score: 3/4", "Score: 4.5/5", "Score: 3-4/5"],
    );
    let replies = [
        "<verdict>approve</verdict> or <verdict>reject</verdict>",
        "<verdict>\napprove\nreject\n</verdict>",
        "Verdict: approve\n<verdict>postpone</verdict>",
    ];
    reads((REVIEW, "verdict"), UNREADABLE, &replies);
}

/// Goldens have counts that were read so.
#[test]
fn the_first_edition_reads_as_it_did() {
    for (labels, text, outcome) in [
        (REVIEW, "<seed:think>\nAnswer: approve\n</seed:think>\nreject", "approve"),
        (REVIEW, "<answer>approve</answer>", UNREADABLE),
        (OPTIONS, "Answer: A, C and D", "A"),
        (OPTIONS, "Answer: Ｂ", UNREADABLE),
        (OPTIONS, "\\boxed{B}", UNREADABLE),
        (YES_NO, "Answer: No. Actually, yes.", "no"),
        (SCORES, "Answer: 4/5", UNREADABLE),
    ] {
        assert_eq!(read(Edition::FIRST, (labels, "answer"), &Reply::text(text)), outcome, "{text}");
    }
}

/// At this size, anything quadratic would not end.
#[test]
fn survives_long_runs_of_marks() {
    for unit in
        ["\\boxed{", "<verdict>", "<verdict>x</verdict>", "<|channel|>final", "The verdict is x. "]
    {
        reads((REVIEW, "verdict"), UNREADABLE, &[&unit.repeat((1 << 17) / unit.len())]);
    }
}
