//! Images and PDFs in tasks: what each API is sent, and what counts as a changed task.

use crate::project::{CONFIG, PROMPT, Project, SUITE};
use crate::providers::{answer, project_on};
use crate::server::Server;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

/// Each is its format's signature, which is all that roledrift reads of it.
pub const PNG: &[u8] = b"\x89PNG\r\n\x1a\n first";
pub const PDF: &[u8] = b"%PDF-1.7\n\xff";
const JPEG: &[u8] = b"\xff\xd8\xff\xe0";
const BOTH: &str = "id,input,input_file\na,What is owed?,\"scan.png, bill.PDF\"\n";

fn model() -> Server {
    Server::start(|call| answer(call, "Done."))
}

fn project(api: &str, server: &Server, (file, tasks): (&str, &str)) -> Project {
    let project = project_on(api, server, 1, 2);
    project.write(&format!("suites/{file}"), tasks);
    project.write("suites/scan.png", PNG);
    project.write("suites/bill.PDF", PDF);
    let tasks = file.split('/').next().unwrap();
    let suite = format!("version = \"1.0.0\"\ntasks = \"{tasks}\"\ncarrier = \"local\"\n");
    project.write(SUITE, format!("{suite}prompt = \"../{PROMPT}\"\n"));
    project
}

fn sent(api: &str, tasks: (&str, &str)) -> Value {
    let server = model();
    project(api, &server, tasks).run("record").exits(0);
    server.take().remove(0).body
}

#[test]
fn each_api_gets_them_before_the_text_in_its_own_shape() {
    let [png, pdf] = [PNG, PDF].map(|it| BASE64_STANDARD.encode(it));
    let png_url = format!("data:image/png;base64,{png}");
    let pdf_url = format!("data:application/pdf;base64,{pdf}");
    let text = json!({"type": "text", "text": "What is owed?"});
    let shapes = [
        (
            "openai",
            "/messages/1/content",
            json!([{"type": "image_url", "image_url": {"url": png_url}},
                {"type": "file", "file": {"filename": "document.pdf", "file_data": pdf_url}}, text]),
        ),
        (
            "openai-responses",
            "/input/0/content",
            json!([{"type": "input_image", "image_url": png_url, "detail": "auto"},
                {"type": "input_file", "filename": "document.pdf", "file_data": pdf_url},
                {"type": "input_text", "text": "What is owed?"}]),
        ),
        (
            "anthropic",
            "/messages/0/content",
            json!([{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": png}},
                {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": pdf}},
                text]),
        ),
        (
            "gemini",
            "/contents/0/parts",
            json!([{"inlineData": {"mimeType": "image/png", "data": png}},
                {"inlineData": {"mimeType": "application/pdf", "data": pdf}}, {"text": "What is owed?"}]),
        ),
    ];
    for (api, place, parts) in &shapes {
        assert_eq!(sent(api, ("t.csv", BOTH)).pointer(place), Some(parts), "{api}");
        // A turn that is pasted in this shape runs on another API.
        let pasted = json!({"messages": [{"role": "user", "content": parts}]}).to_string();
        assert_eq!(sent("openai", ("t.jsonl", &pasted))["messages"][1]["content"], shapes[0].2);
    }
}

#[test]
fn the_bytes_count_in_the_tasks_hash_and_the_name_does_not() {
    let server = model();
    let project = project("openai", &server, ("t.csv", BOTH));
    project.run("record").exits(0);
    let golden = project.read("golden/reviewer/1.0.0.json");
    assert!(!golden.contains(&BASE64_STANDARD.encode(PNG)));
    project.write("suites/renamed.jpg", PNG);
    project.write("suites/t.csv", BOTH.replace("scan.png,", "renamed.jpg;"));
    server.take();
    project.run("record").exits(0);
    assert_eq!((server.calls(), project.read("golden/reviewer/1.0.0.json")), (0, golden));

    project.write("suites/renamed.jpg", JPEG);
    project.run("record").exits(0);
    let url = &server.take()[0].body["messages"][1]["content"][0]["image_url"]["url"];
    assert_eq!(url, "data:image/jpeg;base64,/9j/4A==");
}

#[test]
fn in_a_folder_an_image_is_a_task_unless_another_names_it() {
    let server = model();
    let project =
        project("openai", &server, ("in/ask.yaml", "input: Whose?\ninput_file: [b.png]\n"));
    project.write("suites/in/a.jpg", JPEG);
    project.write("suites/in/b.png", PNG);
    project.run("record").exits(0);
    let parts = |body: &Value| body["messages"][1]["content"].as_array().unwrap().len();
    let mut parts: Vec<usize> = server.take().iter().map(|it| parts(&it.body)).collect();
    parts.sort();
    assert_eq!(parts, [1, 1, 2, 2]);
}

#[test]
fn what_cannot_be_sent_is_refused_before_any_call() {
    let server = model();
    let pointer = format!(
        "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n",
        "a".repeat(64)
    );
    for (bytes, message) in [
        (b"<html>".to_vec(), "holds no PNG"),
        (Vec::new(), "holds no PNG"),
        (pointer.into_bytes(), "LFS"),
        ([PNG, &vec![0; 20 << 20]].concat(), "limit of 20 MiB"),
    ] {
        let project = project("openai", &server, ("t.csv", BOTH));
        project.write("suites/scan.png", bytes);
        project.run("record").exits(2).says("t.csv:2").says(message);
    }
    let project = project("openai", &server, ("t.csv", BOTH));
    for carrier in
        ["api = \"embedded\"", "api = \"command\"\ncommand = [\"cat\"]\nstdin = \"text\""]
    {
        project.write(CONFIG, format!("[carriers.local]\n{carrier}\n"));
        project.run("record").exits(2).says("reads only text");
    }
    assert_eq!(server.calls(), 0);
}

#[test]
fn an_estimate_allows_for_them() {
    let server = model();
    let most = |tasks| {
        let project = project("openai", &server, ("t.csv", tasks));
        project.append(CONFIG, "prices = { input = 1000, output = 0 }\n");
        project.result("record --dry-run", 0)["expected"]["most_cost"].as_f64().unwrap()
    };
    assert!(most(BOTH) > most("id,input\na,What is owed?\n") + 10.0);
}
