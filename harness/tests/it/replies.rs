//! Verdicts read from the sample replies in the folder that `ROLEDRIFT_CASES` names.

use crate::repository::{outside_file, read};
use roledrift::benched::outcome;
use roledrift::role::{Finish, Reply};
use serde_json::Value;

#[test]
#[ignore = "needs the sample replies in ROLEDRIFT_CASES"]
fn reads_the_reported_replies() {
    let file = outside_file("ROLEDRIFT_CASES", "replies.jsonl");
    let cases = read(&file);
    assert!(!cases.trim().is_empty());
    for line in cases.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let labels: Vec<String> = serde_json::from_value(case["labels"].clone())
            .unwrap_or_else(|_| vec!["approve".into(), "reject".into()]);
        let mut reply = Reply::text(case["reply"].as_str().unwrap_or_default());
        if case["finish_reason"] == "length" {
            reply.finish = Finish::Truncated;
        }
        assert_eq!(outcome(&reply, &labels, "verdict"), case["outcome"], "{}", case["kind"]);
    }
}
