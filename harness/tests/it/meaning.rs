//! `meaning`: the distance between replies by a sentence embedding.

use crate::project::*;
use crate::server::{Answer, Call, Server};
use crate::values::not_compared;
use crate::wording::{EDITED, GOLDEN, usual, writer};
use serde_json::{Value, json};

const PARAPHRASE: &str = "A new light and cable will be sent within a month of your purchase.";
const DECLINE: &str = "That is nothing I am able to do.";

/// It knows three subjects: what is declined, what is about a lamp in any words, and all else.
fn embeddings() -> Server {
    Server::start(|call| {
        assert_eq!(call.path, "/v1/embeddings");
        let item = |(index, text): (usize, &Value)| {
            let has = |word| text.as_str().unwrap().contains(word);
            let subject =
                if has("nothing") { 0 } else { 1 + usize::from(has("lamp") || has("light")) };
            json!({"index": index, "embedding": ([0, 1, 2].map(|it| f64::from(it == subject)))})
        };
        let data =
            Vec::from_iter(call.body["input"].as_array().unwrap().iter().enumerate().map(item));
        Answer::json(200, json!({"data": data, "usage": {"prompt_tokens": 300}}))
    })
}

fn gate_meaning(project: &Project, embedder: Option<&Server>) {
    project.edit(SUITE, "'output_tokens']", "'output_tokens', 'wording']\nalso = ['meaning']");
    if let Some(server) = embedder {
        project.append(SUITE, "embedder = 'vectors'\n");
        project.append(CONFIG, &carrier("vectors", "small", server));
    }
}

/// Other words in every task, and another answer in a fifth.
fn reworded_or_declined(task: usize, _: String) -> String {
    if task.is_multiple_of(5) { DECLINE } else { PARAPHRASE }.into()
}

#[test]
fn other_words_pass_and_another_answer_shifts_in_every_command() {
    let vectors = embeddings();
    let (_server, project) = writer(usual, |_, _| PARAPHRASE.into());
    gate_meaning(&project, Some(&vectors));
    // A text is embedded once, however many samples have it.
    assert_eq!((project.result("record", 0)["calls"].clone(), vectors.calls()), (json!(180), 30));
    project.append(PROMPT, EDITED);
    assert!(project.result("check", 0)["compared"].as_array().unwrap().contains(&json!("meaning")));

    let (_server, project) = writer(usual, reworded_or_declined);
    gate_meaning(&project, Some(&vectors));
    project.run("record").exits(0);
    project.run("drift").exits(0);
    let other =
        Server::start(|call| Answer::text(reworded_or_declined(task_number(call), usual(call))));
    project.append(CONFIG, &carrier("other", "other", &other));
    project
        .run("compare reviewer --carrier local --carrier other --format json")
        .says("about something else");
    project.append(PROMPT, EDITED);
    project.forget_samples();
    project.run("check").exits(1).says("as if 20% of the replies").says(DECLINE).says("the lamp0");
    let explained = project.run("explain reviewer --format json").json();
    assert_eq!(explained["results"][0]["explanation"]["tasks"].as_array().unwrap().len(), 6);
    project.run("accept").exits(0);
    let diff = project.result("diff reviewer@1.0.0 reviewer@1.1.0", 1);
    assert_eq!(diff["shifted_measures"], json!(["meaning"]));

    project.edit(
        CONFIG,
        "[gate]",
        "[gate]\nalso = ['meaning']\nignore = ['wording', 'output_tokens']\nembedder = 'vectors'",
    );
    for (file, output) in [("a.jsonl", "A lamp."), ("b.jsonl", PARAPHRASE), ("c.jsonl", DECLINE)] {
        let row = |at: usize| format!("{}\n", json!({"task": at % 30, "output": output}));
        project.write(file, String::from_iter((0..90).map(row)));
    }
    project.run("diff a.jsonl b.jsonl").exits(0);
    assert_eq!(project.result("diff a.jsonl c.jsonl", 1)["shifted_measures"], json!(["meaning"]));
}

#[test]
fn the_end_of_a_long_reply_counts() {
    let long =
        |call: &Call| format!("{}{}", "We checked the lamp with care. ".repeat(100), usual(call));
    let (vectors, (_server, project)) = (embeddings(), writer(long, |_, it| it + DECLINE));
    gate_meaning(&project, Some(&vectors));
    project.run("record").exits(0);
    project.append(PROMPT, EDITED);
    assert_eq!(project.result("check", 1)["shifted_measures"], json!(["meaning"]));
}

#[test]
fn a_golden_gains_it_from_stored_replies_and_anew_for_another_model() {
    let (vectors, (server, project)) = (embeddings(), writer(usual, reworded_or_declined));
    project.run("record").exits(0);
    gate_meaning(&project, Some(&vectors));
    server.take();
    let result = project.result("check", 0);
    assert!(result["behavior"] == "untouched" && not_compared(&result) == ["meaning"], "{result}");
    project.run("record").exits(0);
    assert_eq!((server.calls(), vectors.take().len()), (0, 30));

    project.edit(CONFIG, "\"small\"", "\"large\"");
    project.append(PROMPT, EDITED);
    assert!(not_compared(&project.result("check", 0)).contains(&"meaning"));
    let before = project.read(GOLDEN);
    project.run("record");
    assert_ne!(project.read(GOLDEN), before);
    project.run("check").exits(1);
}

#[test]
fn an_embedder_that_fails_is_no_verdict() {
    let broken = Server::start(|_| Answer::json(200, json!({"data": [{"embedding": [1, "x"]}]})));
    let (_server, project) = writer(usual, reworded_or_declined);
    gate_meaning(&project, Some(&broken));
    project.append(CONFIG, "retries = 0\n");
    project.run("record").exits(4).says("an embedding of each text");
    project.edit(SUITE, "'vectors'", "'vector'");
    project.run("record").exits(2).says("did you mean `vectors`");
}

#[test]
#[cfg(feature = "embedded")]
#[ignore = "downloads a model of 91 MB"]
fn the_default_model_tells_other_words_from_another_answer() {
    let usual = |_: &Call| "Sure, we can replace the lamp and its cord within 30 days.".to_owned();
    let reworded = "Within a month, we will send you a replacement for your lamp and cable.";
    for (reply, exit) in [(reworded, 0), (DECLINE, 1)] {
        let (_server, project) = writer(usual, move |_, _| reply.into());
        gate_meaning(&project, None);
        assert_eq!(project.result("record", 0)["calls"], 150);
        project.append(PROMPT, EDITED);
        project.run("check").exits(exit);
    }
}
