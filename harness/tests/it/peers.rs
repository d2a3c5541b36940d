//! `diff` on what promptfoo and Inspect write.

use crate::project::{Project, findings, moved, steady_model};
use serde_json::{Value, json};
use std::io::{Cursor, Write};

const LABELS: &str = "--labels approve,reject,escalate";

/// Twenty tasks, ten times each, with the reply to each. `flipped` tasks escalate.
fn replies(flipped: &[usize]) -> Vec<(usize, usize, String)> {
    let reply = |task| match flipped.contains(&task) {
        true => json!({"decision": "escalate"}),
        false => json!({"decision": wanted(task)}),
    };
    (0..200).map(|at| (at % 20, at / 20, reply(at % 20).to_string())).collect()
}

fn wanted(task: usize) -> &'static str {
    ["approve", "reject"][task % 2]
}

fn promptfoo(prompt: &str, flipped: &[usize]) -> Vec<Value> {
    let row = |(task, repeat, reply): (usize, usize, String)| {
        let passed = !flipped.contains(&task);
        json!({
            "testIdx": task * 10 + repeat, "repeatIndex": repeat, "promptIdx": 0, "promptId": prompt,
            "prompt": {"label": format!("{prompt}: Review {{{{diff}}}}")},
            "provider": {"id": "openai:chat:small", "label": ""},
            "testCase": {"description": format!("t{task:03}"), "vars": {"diff": task},
                "assert": [{"type": "contains", "value": wanted(task)}]},
            "response": {"output": reply, "cached": false},
            "success": passed, "failureReason": u8::from(!passed),
            "error": (!passed).then_some("an assertion failed"),
        })
    };
    replies(flipped).into_iter().map(row).collect()
}

fn whole(rows: &[Value]) -> String {
    json!({"results": {"version": 3, "results": rows}, "config": {}}).to_string()
}

fn inspect(flipped: &[usize]) -> Value {
    let sample = |(task, repeat, reply): (usize, usize, String)| {
        let score = if flipped.contains(&task) { "I" } else { "C" };
        json!({"id": format!("t{task:03}"), "epoch": repeat + 1, "target": wanted(task),
            "output": {"choices": [{"message": {"content": reply}, "stop_reason": "stop"}]},
            "scores": {"match": {"value": score}}})
    };
    let samples: Vec<Value> = replies(flipped).into_iter().map(sample).collect();
    json!({"version": 2, "status": "success", "eval": {"task": "review", "model": "small"}, "samples": samples})
}

/// A log as an `.eval` archive, whose parts are two Zstandard frames each.
fn archive(mut log: Value) -> Vec<u8> {
    use ruzstd::encoding::{CompressionLevel, compress_to_vec};
    let samples = log["samples"].take();
    let samples = samples.as_array().unwrap().iter().enumerate();
    let parts = samples.map(|(at, sample)| (format!("samples/{at}.json"), sample));
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, part) in parts.chain([("header.json".into(), &log)]) {
        let options = zip::write::SimpleFileOptions::default();
        zip.start_file(name, options.compression_method(zip::CompressionMethod::Stored)).unwrap();
        let text = part.to_string();
        for frame in <[&[u8]; 2]>::from(text.as_bytes().split_at(20)) {
            zip.write_all(&compress_to_vec(frame, CompressionLevel::Uncompressed)).unwrap();
        }
    }
    // The writer has no Zstandard, so each header's method is set afterwards.
    let mut bytes = zip.finish().unwrap().into_inner();
    for at in 0..bytes.len() - 4 {
        match &bytes[at..at + 4] {
            b"PK\x03\x04" => bytes[at + 8] = 93,
            b"PK\x01\x02" => bytes[at + 10] = 93,
            _ => {}
        }
    }
    bytes
}

#[test]
fn every_log_gives_the_same_shift_by_field_by_pattern_and_by_score() {
    let project = Project::empty();
    for (side, flipped) in [("a", &[][..]), ("b", &[2, 5, 11])] {
        let rows = promptfoo("v.txt", flipped);
        let lines: String = rows.iter().map(|row| format!("{row}\n")).collect();
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packed.write_all(whole(&rows).as_bytes()).unwrap();
        project.write(&format!("{side}.json"), whole(&rows));
        project.write(&format!("{side}.jsonl"), lines);
        project.write(&format!("{side}.json.gz"), packed.finish().unwrap());
        project.write(&format!("{side}.log.json"), inspect(flipped).to_string());
        project.write(&format!("{side}.eval"), archive(inspect(flipped)));
    }
    for kind in ["json", "jsonl", "json.gz", "log.json", "eval"] {
        for flags in [&format!("{LABELS} --field decision"), r#"--pattern :"(\w+)""#, ""] {
            let result = project.result(&format!("diff a.{kind} b.{kind} {flags}"), 1);
            assert_eq!(moved(&result), ["t002", "t005", "t011"], "{kind} {flags}");
            let is_by_score = findings(&result).contains(&"notice[scores-compared]".into());
            assert_eq!(is_by_score, flags.is_empty());
            if !is_by_score {
                assert_eq!(result["moved"][0]["after"], json!({"escalate": 10}));
            }
        }
        let same = project.result(&format!("diff b.json b.{kind} {LABELS} --field decision"), 0);
        assert_eq!(same["behavior"], "same");
    }
}

#[test]
fn a_failed_or_cached_call_is_no_sample() {
    let project = Project::empty();
    project.write("a.json", whole(&promptfoo("v.txt", &[])));
    for (response, finding) in [
        (json!({"error": "503"}), "warning[failed-calls]"),
        (json!({"output": "escalate", "cached": true}), "warning[cached-samples]"),
    ] {
        let mut rows = promptfoo("v.txt", &[]);
        rows.iter_mut().step_by(20).for_each(|row| row["response"] = response.clone());
        project.write("b.json", whole(&rows));
        let result = project.result(&format!("diff a.json b.json {LABELS} --field decision"), 3);
        assert!(findings(&result).contains(&finding.into()), "{result}");
        assert!(moved(&result).is_empty());
    }
}

#[test]
fn two_prompts_in_one_file_are_split_and_never_pooled() {
    let project = Project::empty();
    let rows = [promptfoo("v1.txt", &[]), promptfoo("v2.txt", &[3, 4, 9])].concat();
    project.write("a.json", whole(&rows));
    project.run("diff a.json a.json").exits(2).says("--by prompt").says("v1.txt, v2.txt");
    let result = project.result("diff a.json --by prompt --before v1.txt --after v2.txt", 1);
    assert_eq!(moved(&result), ["t003", "t004", "t009"]);
}

#[test]
fn a_log_is_compared_with_a_golden_by_its_verdicts_alone() {
    let project = Project::recorded(&steady_model(), 20);
    project.write("b.eval", archive(inspect(&[1, 2, 3])));
    project.run("diff reviewer@1.0.0 b.eval").exits(2).says("--labels");
    let line = format!("diff reviewer@1.0.0 b.eval {LABELS} --field decision");
    assert_eq!(moved(&project.result(&line, 1)), ["t001", "t002", "t003"]);
}

#[test]
fn a_log_that_was_cut_short_exits_2() {
    let project = Project::empty();
    project.write("a.json", &whole(&promptfoo("v.txt", &[]))[..900]);
    project.write("a.eval", &archive(inspect(&[]))[..900]);
    project.run("diff a.json a.json").exits(2).says("a.json:1: invalid JSON");
    project.run("diff a.eval a.eval").exits(2).says("not a readable Inspect log");
}

#[test]
fn a_verdict_is_read_past_reasoning_and_in_each_providers_tool_call() {
    let project = Project::empty();
    let anthropic = r#"{"type":"tool_use","id":"u1","name":"vote","input":{"verdict":"@"}}"#;
    let responses = r#"{"type":"function_call","name":"vote","arguments":"{\"verdict\":\"@\"}"}"#;
    let gemini = json!([{"functionCall": {"name": "vote", "args": {"verdict": "@"}}}]);
    for output in [
        json!("Thinking: Looks fine. Verdict: approve. Or not.\n\n@"),
        json!(format!("Thinking: Verdict: approve\nSignature: Zz\n\nI vote.\n\n{anthropic}")),
        json!(anthropic),
        json!([serde_json::from_str::<Value>(anthropic).unwrap()]),
        json!(responses),
        json!(gemini.to_string()),
        gemini,
        json!({"content": null, "tool_calls": [{"function": {"name": "vote", "arguments": r#"{"verdict":"@"}"#}}]}),
    ] {
        for (file, verdict) in [("a.json", "approve"), ("b.json", "reject")] {
            let mut rows = promptfoo("v.txt", &[]);
            rows.iter_mut().for_each(|row| row["response"]["output"] = output.clone());
            project.write(file, whole(&rows).replace('@', verdict));
        }
        let result = project.result(&format!("diff a.json b.json {LABELS}"), 1);
        let task = &result["moved"][0];
        let wanted = json!([{"approve": 10}, {"reject": 10}]);
        assert_eq!(json!([task["before"], task["after"]]), wanted, "{output}");
    }
}

#[test]
fn earlier_versions_and_loose_json_are_read_alike() {
    let early = |flipped: &[usize]| -> Vec<Value> {
        let row = |it: &Value| {
            json!({"prompt": {"display": "Review {{diff}}"}, "vars": it["testCase"]["vars"],
                "response": it["response"], "success": it["success"],
                "gradingResult": {"componentResults": [{"assertion": it["testCase"]["assert"][0]}]}})
        };
        promptfoo("v.txt", flipped).iter().map(row).collect()
    };
    let project = Project::empty();
    for (side, flipped) in [("a", &[][..]), ("b", &[2, 5, 11])] {
        let write = |kind: &str, text: String| project.write(&format!("{side}.{kind}"), text);
        write("1.json", json!({"version": 1, "results": early(flipped), "stats": {}}).to_string());
        write("2.json", whole(&early(flipped)));
        let rows = json!(promptfoo("v.txt", flipped));
        write("yaml", format!("evalId: null\nresults:\n  results: {rows}\n"));
        write("cut.json", whole(&promptfoo("v.txt", flipped)).replace("Review", "\\ud83d"));
        let metric =
            r#""stats":{},"results":{"scores":[{"value":NaN},{"value":-Infinity}]},"samples""#;
        write("nan.json", inspect(flipped).to_string().replace("\"samples\"", metric));
    }
    for kind in ["1.json", "2.json", "yaml", "cut.json", "nan.json"] {
        for flags in [&format!("{LABELS} --field decision"), ""] {
            assert_eq!(
                moved(&project.result(&format!("diff a.{kind} b.{kind} {flags}"), 1)).len(),
                3
            );
        }
    }
    project.write("c.json", inspect(&[]).to_string().replace("\"C\"", "NaN"));
    project.run("diff c.json c.json").exits(2).says("has no score");
}

#[test]
fn a_csv_without_tasks_is_told_so_before_any_other_mistake() {
    let project = Project::empty();
    let columns = "\"[small] Review\n{{diff}}\",Status,Grader Reason";
    project.write("a.csv", format!("diff,{columns},{columns}\nx,yes,PASS,,no,FAIL,\n"));
    project.run("diff a.csv a.csv").exits(2).says("CSV export").says("-o results.json");
    project.write("b.csv", "id,,level,answer\n0,0,easy,yes\n1,1,hard,no\n");
    project.run("diff b.csv b.csv").exits(2).says("no column `task`").says("id,,level,answer");
}
