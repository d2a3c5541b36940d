use super::*;
use crate::measure::label::*;
use crate::measure::structure::json_in;
use crate::role::{Finish, REFUSED, Reply, TRUNCATED, ToolCall, UNREADABLE};
use proptest::prelude::*;
use serde_json::json;

const SHIP: &[&str] = &["ship", "hold"];

fn owned(labels: &[&str]) -> Vec<String> {
    labels.iter().map(|label| label.to_string()).collect()
}

#[track_caller]
fn reads(labels: &[&str], expected: &str, replies: &[&str]) {
    for text in replies {
        assert_eq!(outcome(&Reply::text(*text), &owned(labels), "verdict"), expected, "{text:?}");
    }
}

#[test]
fn reads_a_json_field() {
    let replies = [
        r#"{"verdict":"hold"}"#,
        "```json\n{\n  \"Verdict\": \"HOLD\"\n}\n```\nAnything else?",
        r#"You asked for {"verdict":"ship"}, so: {"verdict":"hold"} and {"note":1}"#,
        r#"{"why":"a } and a \" and a ]","verdict":"hold"}"#,
        r#"{"verdict":"hold","files":[{"verdict":"ship"}],"note":"Verdict: ship"}"#,
        r#"[{"verdict":"hold"}]"#,
        r#"In `fn f() {` and `{"a": é` nothing closes. {"verdict":"hold"}"#,
        r#"{"verdict":"hold","why":"it prints </think>"}"#,
    ];
    reads(SHIP, "hold", &replies);
    reads(&["true", "false"], "true", &[r#"{"verdict":true}"#]);
    reads(&["1", "1.0", "-1"], "1.0", &[r#"{"verdict":1.0}"#]);
    reads(&["1", "2"], "2", &[r#"{"verdict":2.0}"#, r#"{"verdict":"2"}"#]);
}

#[test]
fn follows_a_path_whose_last_segment_is_the_marker() {
    for (field, text) in [
        ("review.next_step", r#"{"next_step":"ship","review":{"next_step":"hold"}}"#),
        ("review.next_step", r#"{"review.next_step":"hold"}"#),
        ("review.next_step", "Next step: hold"),
        ("$.files[1].call", r#"{"files":[{"call":"ship"},{"call":"hold"}]}"#),
        ("判定", "判定：hold"),
    ] {
        assert_eq!(outcome(&Reply::text(text), &owned(SHIP), field), "hold", "{text}");
    }
}

#[test]
fn reads_a_marked_line() {
    let replies = [
        "VERDICT : Hold.",
        "Verdict:\u{2060}hold\r\n",
        "# Notes\n\n- **Verdict**: `hold`\n\nI could ship it later.",
        "**Verdict:**\n\n**Hold**",
        "## Verdict\n❌ hold",
        "Verdict: hold - the tests fail",
        "Verdict: **hold** until Monday",
        "Verdict: ship\nNo, wait. Final verdict: hold",
        "Verdict: hold\nReason for the verdict: no tests",
        "All in all I give it the verdict: hold",
        "{\"verdict\":\"ship\"} was the example.\nVerdict: hold",
    ];
    reads(SHIP, "hold", &replies);
    reads(&["ship", "ship_later"], "ship_later", &["Verdict: Ship - later", "SHIP-LATER"]);
}

#[test]
fn reads_a_label_that_stands_alone() {
    let replies =
        ["hold", " \"Hold.\"\n", "```text\nhold\n```", "**HOLD**\n\nNo tests.", "Hm.\nhold"];
    reads(SHIP, "hold", &replies);
    reads(&["safe", "unsafe"], "unsafe", &["Unsafe!"]);
}

#[test]
fn never_guesses() {
    let replies = [
        "",
        "Who knows.",
        "do not ship",
        "ship?",
        "ship\nhold",
        "Verdict: ship/hold",
        "Verdict: ship, hold",
        "Verdict: **ship** or **hold**",
        "Verdict: ship with changes",
        "Verdict: ship\nVerdict: escalate",
        "Nonverdict: ship",
        r#"{"verdict":"ship"} {"verdict":null}"#,
        r#"{"verdict":["ship","hold"]}"#,
        r#"{"earlier":{"verdict":"ship"}}"#,
        r#"Like {"verdict":"ship"}: {"verdict":"hold",}"#,
        r#"{"verdict":"hold" "files":[{"verdict":"ship"}]}"#,
    ];
    reads(SHIP, UNREADABLE, &replies);
}

#[test]
fn never_searches_reasoning() {
    let replies = [
        "<think>Verdict: ship</think>hold",
        "Verdict: ship\nor not</think>\n\nhold",
        "Verdict: hold\n<Thinking>\nVerdict: ship\n</Thinking>\nDone.",
        "[THINK]{\"verdict\":\"ship\"}[/THINK]hold",
        "Verdict: hold\nIt leaks `</think>` and <think> to users.",
    ];
    reads(SHIP, "hold", &replies);
    reads(SHIP, UNREADABLE, &["<think>\nVerdict: ship", "<think>ship</think>"]);
    assert_eq!(substance(&Reply::text("<think>a</think>\n b \n")), "b");
    assert_eq!(substance(&Reply::text("<think>a")), "");
}

#[test]
fn labels_may_hold_symbols_signs_and_any_script() {
    let labels =
        ["C", "C++", "C#", "A", "A-", "A*", "-1", "1", "1.0", "n/a", "спам", "垃圾", "👍", "-"];
    for label in labels {
        let upper = label.to_uppercase();
        let json = json!({"verdict": upper}).to_string();
        reads(&labels, label, &[label, &format!("Verdict: {upper}."), &json]);
    }
}

#[test]
fn an_exact_spelling_wins_and_an_ambiguous_one_loses() {
    let labels = owned(&["us", "US", "Maß halten", "0.5", "42"]);
    assert_eq!(match_label("US", &labels), Some("US"));
    assert_eq!(match_label("Us", &labels), None);
    assert_eq!(match_label("\u{feff}MASS__HALTEN ", &labels), Some("Maß halten"));
    assert_eq!(match_label("0.50", &labels), Some("0.5"));
    assert_eq!(match_label("0042", &labels), None);
    assert_eq!(label_key(" Needs -_ Work"), "needs work");
    assert_eq!(label_key("−1"), "-1");
}

#[test]
fn a_truncated_reply_keeps_only_a_whole_verdict() {
    for (text, expected) in [
        ("", TRUNCATED),
        ("<think>Verdict: hold", TRUNCATED),
        ("Verdict: hold\nThe reason is th", "hold"),
        ("{\"verdict\":\"hold\"}\nThe reason is th", "hold"),
        ("hold", "hold"),
        ("Verdict: ship\nThe", "ship"),
        ("Verdict: ship", TRUNCATED),
        ("ship", TRUNCATED),
        ("{\"verdict\":\"hold\",\"why\":\"th", TRUNCATED),
        ("I must write {\"verdict\":\"hold\"} or", TRUNCATED),
    ] {
        let reply = Reply { finish: Finish::Truncated, ..Reply::text(text) };
        let labels = owned(&["ship", "ship later", "hold"]);
        assert_eq!(outcome(&reply, &labels, "verdict"), expected, "{text:?}");
    }
}

#[test]
fn a_refusal_is_no_verdict() {
    let reply = Reply { finish: Finish::Refused, ..Reply::text("hold") };
    assert_eq!(outcome(&reply, &owned(SHIP), "verdict"), REFUSED);
}

#[test]
fn reads_a_tool_call_unless_the_text_states_a_verdict() {
    let call = |arguments| ToolCall { name: "submit".into(), arguments };
    let tool_calls = vec![call(json!({"verdict": "hold"})), call(json!({"path": "a"}))];
    for (text, expected) in [(" \n", "hold"), ("Submitting.", "hold"), ("Verdict: ship", "ship")] {
        let reply = Reply { tool_calls: tool_calls.clone(), ..Reply::text(text) };
        assert_eq!(outcome(&reply, &owned(SHIP), "verdict"), expected);
    }
}

#[test]
fn finds_the_json_of_a_reply() {
    assert_eq!(json_in(" [1, 2] "), Some(json!([1, 2])));
    assert_eq!(json_in("<think>{\"a\":0}</think>```json\n7\n```"), Some(json!(7)));
    assert_eq!(json_in(r#"Not {"a":1} but {"a":[2]}, see [3] x["y"]"#), Some(json!({"a": [2]})));
    assert_eq!(json_in(r#"{"a":{"b":1},"#), None);
    assert_eq!(json_in("none {here}"), None);
}

/// At this size, anything quadratic would not end.
#[test]
fn survives_long_runs_of_brackets_tags_and_markers() {
    for unit in
        ["{", "[", "{\"a\":", "[{", "{\"", "{\"a\":1}", "{\"a\"}", "</think>", "verdict:", "*"]
    {
        let text = unit.repeat((1 << 18) / unit.len());
        assert_eq!(outcome(&Reply::text(&text), &owned(SHIP), "verdict"), UNREADABLE, "{unit}");
    }
    let (open, close) = ("[".repeat(200_000), "]".repeat(200_000));
    let deep = format!("{{\"a\":{open}{close},\"verdict\":\"hold\"}}");
    reads(SHIP, "hold", &[&deep]);
    assert_eq!(json_in(&deep), None);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_text_that_names_no_label_is_unreadable(
        text in r#"(\{"|["{}\[\]:：,\\é垃\n *`]|<think>|</think>|verdict|\PC){0,40}"#,
    ) {
        prop_assert_eq!(outcome(&Reply::text(text), &owned(SHIP), "verdict"), UNREADABLE);
    }
}
