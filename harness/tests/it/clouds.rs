//! Amazon Bedrock and Vertex AI, by their specifications. Credentials come from the test's own
//! variables, files and servers, and each test closes the way to a cloud's metadata address.

use crate::attachments::{PDF, PNG};
use crate::project::{CONFIG, GOLDEN, PROMPT, Project, SUITE};
use crate::server::{Answer, Call, Server};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const SECRET: &str = "test/Secret+Key0123456789";
const SESSION: &str = "Session0123456789token/of+test";
const TOKEN: &str = "ya29.Test0123456789token";
const BEDROCK: &str =
    "api = \"bedrock\"\nmodel = \"us.amazon.nova-lite-v1:0\"\nregion = \"us-west-2\"\n";
const VERTEX: &str = "api = \"vertex\"\nproject = \"shop\"\nregion = \"europe-west4\"\n";
const KEYS: [(&str, &str); 3] = [
    ("AWS_ACCESS_KEY_ID", "AKIDTEST"),
    ("AWS_SECRET_ACCESS_KEY", SECRET),
    ("AWS_SESSION_TOKEN", SESSION),
];

fn project(server: &Server, carrier: &str, variables: &[(&str, &str)]) -> Project {
    let mut project = Project::reviewer(server, 1);
    let url = server.url();
    project.write(
        CONFIG,
        format!(
            "[gate]\nsamples = 2\n[carriers.local]\nbase_url = \"{url}\"\nretries = 1\n{carrier}"
        ),
    );
    let (home, host) = (project.path("home"), url.split('/').nth(2).unwrap());
    let closed = [
        ("HOME", home.to_str().unwrap()),
        ("AWS_EC2_METADATA_DISABLED", "true"),
        ("AWS_EC2_METADATA_SERVICE_ENDPOINT", &url),
        ("GCE_METADATA_HOST", host),
    ];
    project.env.extend(closed.iter().chain(variables).map(|it| (it.0.into(), it.1.into())));
    project
}

fn converse(content: Value, stop: &str) -> Answer {
    let usage =
        json!({"inputTokens": 10, "outputTokens": 3, "totalTokens": 20, "cacheReadInputTokens": 7});
    let message = json!({"role": "assistant", "content": content});
    Answer::json(200, json!({"output": {"message": message}, "stopReason": stop, "usage": usage}))
}

fn bedrock() -> Server {
    let thought = json!({"reasoningContent": {"reasoningText": {"text": "reject"}}});
    Server::start(move |_| converse(json!([thought, {"text": "approve"}]), "end_turn"))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn hmac(key: &[u8], text: &str) -> Vec<u8> {
    let padded = |with: u8| (0..64).map(|at| key.get(at).unwrap_or(&0) ^ with).collect::<Vec<_>>();
    let inner = Sha256::digest([&padded(0x36), text.as_bytes()].concat());
    Sha256::digest([padded(0x5c), inner.to_vec()].concat()).to_vec()
}

/// Signature Version 4 as AWS checks it, from what arrived.
fn assert_signed(call: &Call, key_id: &str) {
    let authorization = call.header("authorization").unwrap();
    let names = authorization.split("SignedHeaders=").nth(1).unwrap().split(',').next().unwrap();
    assert!(names.contains("host;") && names.contains("x-amz-date"), "{names}");
    let line = |name| format!("{name}:{}\n", call.header(name).unwrap());
    let headers: String = names.split(';').map(line).collect();
    let body = hex(&Sha256::digest(call.body.to_string()));
    let request = format!("POST\n{}\n\n{headers}\n{names}\n{body}", call.path.replace('%', "%25"));
    let time = call.header("x-amz-date").unwrap();
    let scope = format!("{}/us-west-2/bedrock/aws4_request", &time[..8]);
    let key = scope.split('/').fold(format!("AWS4{SECRET}").into_bytes(), |key, it| hmac(&key, it));
    let text = format!("AWS4-HMAC-SHA256\n{time}\n{scope}\n{}", hex(&Sha256::digest(request)));
    let signature = hex(&hmac(&key, &text));
    assert_eq!(
        authorization,
        format!(
            "AWS4-HMAC-SHA256 Credential={key_id}/{scope}, SignedHeaders={names}, Signature={signature}"
        )
    );
}

#[test]
fn bedrock_signs_with_keys_from_the_environment_or_a_profile() {
    let server = bedrock();
    let by_keys = project(&server, BEDROCK, &KEYS);
    by_keys.run("record").exits(0).says("approve");
    let call = server.take().remove(0);
    assert_eq!(call.path, "/v1/model/us.amazon.nova-lite-v1%3A0/converse");
    assert_eq!(call.header("x-amz-security-token"), Some(SESSION));
    assert_signed(&call, "AKIDTEST");
    let golden: Value = serde_json::from_str(&by_keys.read(GOLDEN)).unwrap();
    let tokens = &golden["carriers"][0]["spent"]["tokens"];
    assert_eq!(*tokens, json!({"input": 34, "output": 6, "cached": 14}), "{golden}");

    let no_region = BEDROCK.replace("region", "# region");
    let by_profile =
        project(&server, &no_region, &[("AWS_PROFILE", "ci"), ("AWS_REGION", "us-west-2")]);
    let profile = format!("[ci]\naws_access_key_id = AKIDFILE\naws_secret_access_key = {SECRET}\n");
    by_profile.write("home/.aws/credentials", profile);
    by_profile.run("record").exits(0);
    assert_signed(&server.take()[0], "AKIDFILE");
}

#[test]
fn another_region_is_another_carrier() {
    let server = bedrock();
    let project = project(&server, BEDROCK, &KEYS);
    project.run("record").exits(0);
    project.edit(CONFIG, "us-west-2", "eu-west-1");
    assert_eq!(project.result("status", 0)["needs_replay"], true);
}

#[test]
fn bedrock_prefers_its_own_key() {
    let server = bedrock();
    let variables = [&KEYS[..], &[("AWS_BEARER_TOKEN_BEDROCK", TOKEN)]].concat();
    project(&server, BEDROCK, &variables).run("record").exits(0);
    let call = server.take().remove(0);
    assert_eq!(call.header("authorization"), Some(&*format!("Bearer {TOKEN}")));
    assert_eq!(call.header("x-amz-security-token"), None);
}

#[test]
fn bedrock_gets_tools_results_and_attachments_in_turns_that_alternate() {
    let server = Server::start(|_| {
        let call = json!({"toolUseId": "t", "name": "refund", "input": {"amount": 4}});
        converse(json!([{"toolUse": call}]), "tool_use")
    });
    let project = project(&server, &format!("{BEDROCK}max_tokens = 9\n"), &KEYS);
    let task = json!({"input": "And these?", "input_file": ["a.png", "b.pdf"], "messages": [
        {"role": "user", "content": "Go"},
        {"role": "assistant", "tool_calls": [{"id": "c", "name": "find", "arguments": {"n": 1}}]},
        {"role": "tool", "content": "down", "is_error": true}]});
    project.write("suites/t.jsonl", task.to_string());
    project.write("suites/a.png", PNG);
    project.write("suites/b.pdf", PDF);
    project.write(PROMPT, "Help.");
    let suite = format!("version = \"1.0.0\"\nprompt = \"../{PROMPT}\"\ntasks = \"t.jsonl\"\n");
    project.write(SUITE, suite + "carrier = \"local\"\ntools = [{ name = \"refund\" }]\n");
    project.run("record").exits(0);
    let [png, pdf] = [PNG, PDF].map(|it| json!({"bytes": BASE64_STANDARD.encode(it)}));
    assert_eq!(
        server.take()[0].body,
        json!({
            "system": [{"text": "Help."}],
            "messages": [
                {"role": "user", "content": [{"text": "Go"}]},
                {"role": "assistant", "content": [{"toolUse": {"toolUseId": "c", "name": "find", "input": {"n": 1}}}]},
                {"role": "user", "content": [
                    {"toolResult": {"toolUseId": "c", "content": [{"text": "down"}], "status": "error"}},
                    {"image": {"format": "png", "source": png}},
                    {"document": {"format": "pdf", "name": "document 2", "source": pdf}},
                    {"text": "And these?"}]}],
            "inferenceConfig": {"maxTokens": 9},
            "toolConfig": {"tools": [{"toolSpec": {
                "name": "refund", "inputSchema": {"json": {"type": "object", "properties": {}}}}}]},
        })
    );
    assert!(project.read(GOLDEN).contains("arguments.refund.amount"));
}

#[test]
fn bedrocks_stop_reasons_are_outcomes() {
    for (stop, outcome) in [("guardrail_intervened", "(refused)"), ("max_tokens", "(truncated)")] {
        let server = Server::start(move |_| converse(json!([{"text": "Sorry"}]), stop));
        project(&server, BEDROCK, &KEYS).run("record --force").exits(0).says(outcome);
    }
}

#[test]
fn a_rejected_signature_shows_no_token() {
    let server = Server::start(|call| {
        let token = call.header("x-amz-security-token").unwrap();
        Answer::json(
            403,
            json!({"message": format!("No match for\nx-amz-security-token:{token}\n")}),
        )
    });
    let ran = project(&server, BEDROCK, &KEYS).run("record").exits(4);
    let ran = ran.says("[redacted]").says("credentials are current");
    assert!(!format!("{ran:?}").contains("Session0123"));
}

/// Also stands in for the machine's metadata server, and for the exchange of a workload's token.
fn vertex() -> Server {
    Server::start(|call| {
        let body = if call.path.contains("/token") {
            json!({"access_token": TOKEN, "expires_in": 3600, "token_type": "Bearer"})
        } else if call.path.ends_with(":rawPredict") {
            json!({"content": [{"type": "text", "text": "approve"}], "stop_reason": "end_turn"})
        } else {
            let content = json!({"parts": [{"text": "approve"}]});
            json!({"candidates": [{"content": content, "finishReason": "STOP"}]})
        };
        Answer::json(200, body)
    })
}

#[test]
fn vertex_serves_gemini_and_claude_with_one_token_for_a_run() {
    let server = vertex();
    let under = "/v1/projects/shop/locations/europe-west4/publishers";
    for (model, path, field) in [
        ("gemini-3.5-flash", "google/models/gemini-3.5-flash:generateContent", "contents"),
        (
            "claude-haiku-4-5@20251001",
            "anthropic/models/claude-haiku-4-5@20251001:rawPredict",
            "anthropic_version",
        ),
    ] {
        let carrier = format!("{VERTEX}model = \"{model}\"\n");
        project(&server, &carrier, &[]).run("record").exits(0).says("approve");
        let calls = server.take();
        assert!(calls.len() == 3 && calls[0].path.starts_with("/computeMetadata"), "{calls:?}");
        assert_eq!(calls[2].path, format!("{under}/{path}"));
        assert_eq!(calls[2].header("authorization"), Some(&*format!("Bearer {TOKEN}")));
        assert!(calls[2].body.get(field).is_some() && calls[2].body.get("model").is_none());
    }
}

#[test]
fn vertex_exchanges_the_token_of_a_job_in_ci() {
    let server = vertex();
    let mut project = project(&server, &format!("{VERTEX}model = \"gemini-3.5-flash\"\n"), &[]);
    project.write("job.jwt", "a.b.c");
    let credentials = json!({
        "type": "external_account",
        "audience": "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/p/providers/ci",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": format!("{}/token", server.url()),
        "credential_source": {"file": project.path("job.jwt"), "format": {"type": "text"}},
    });
    project.write("google.json", credentials.to_string());
    let file = project.path("google.json").display().to_string();
    project.env.push(("GOOGLE_APPLICATION_CREDENTIALS".into(), file));
    project.run("record").exits(0);
    let calls = server.take();
    assert_eq!(calls[0].path, "/v1/token");
    assert_eq!(calls[1].header("authorization"), Some(&*format!("Bearer {TOKEN}")));
}

#[test]
fn what_is_missing_is_named_and_no_model_is_called() {
    let server = Server::start(|_| Answer::raw(404, ""));
    let gemini = format!("{VERTEX}model = \"gemini-3.5-flash\"\n");
    let program = "[carriers.agent]\napi = \"command\"\ncommand = [\"cat\"]\nthrough = \"local\"\n";
    for (carrier, code, message) in [
        (BEDROCK.into(), 4, "AWS_PROFILE"),
        (BEDROCK.replace("region", "# region"), 4, "AWS_REGION"),
        (BEDROCK.replace("us-west-2", "a.example/"), 2, "is no `region`"),
        (format!("{BEDROCK}project = \"shop\"\n"), 2, "no meaning"),
        (format!("{BEDROCK}{program}"), 2, "cannot pass through"),
        (gemini.clone(), 4, "GOOGLE_APPLICATION_CREDENTIALS"),
        (gemini.replace("project", "# project"), 4, "GOOGLE_CLOUD_PROJECT"),
    ] {
        project(&server, &carrier, &[]).run("record").exits(code).says(message);
    }
    assert!(server.take().iter().all(|call| call.method == "GET"));
}
