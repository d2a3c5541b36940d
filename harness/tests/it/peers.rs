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
