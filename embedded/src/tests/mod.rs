mod tiny;

use super::choose::Chooser;
use super::llama::{Cache, Caches, Span};
use super::model::Model;
use super::*;
use crate::files::{Files, read_json};
use futures_util::future::join_all;
use serde_json::json;

fn load(folder: &Path) -> Model {
    Model::load(&Source::Folder(folder.to_owned())).unwrap()
}

fn request(task: &str, choices: &[&str]) -> Request {
    Request {
        system: "sort it.".into(),
        messages: vec![Message::user("one"), Message::assistant("ab"), Message::user(task)],
        shared_messages: 2,
        choices: choices.iter().map(|&label| label.into()).collect(),
    }
}

fn sampling(temperature: f64, seed: Option<u64>, max_tokens: Option<usize>) -> Sampling {
    let default = Sampling::default();
    Sampling { temperature, seed, max_tokens: max_tokens.unwrap_or(default.max_tokens), ..default }
}

/// Opens the model anew, and makes all the calls at once. Each has a seed of its own, from its number.
fn call<'a>(
    folder: &Path,
    sampling: Sampling,
    calls: impl IntoIterator<Item = (&'a Request, u64)>,
) -> Vec<Result<Reply, Error>> {
    let name = folder.file_name().unwrap().to_string_lossy();
    let model = Embedded::open(&name, None, folder.parent().unwrap()).unwrap();
    let replies = calls.into_iter().map(|(request, draw)| {
        let seed = sampling.seed.map(|seed| seed_of(seed, draw));
        model.reply(request.clone(), Sampling { seed, ..sampling })
    });
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(join_all(replies))
}

fn seed_of(seed: u64, draw: u64) -> u64 {
    u64::from_str_radix(&hash::of_bytes(format!("{seed} {draw}"))[..16], 16).unwrap()
}

fn greedy(folder: &Path, request: &Request) -> Result<Reply, Error> {
    call(folder, sampling(0.0, None, Some(8)), [(request, 0)]).remove(0)
}

/// What follows `tokens`, with no cache, batch or branch.
fn plain(model: &Model, tokens: &[u32]) -> Vec<f32> {
    let span = Span::line(Cache::default(), tokens);
    model.llama.forward(&[span], Caches::Drop).unwrap().remove(0).successors.remove(0)
}

fn plain_score(model: &Model, request: &Request, label: &str) -> f32 {
    let mut tokens = model.chat.prompt(request).unwrap();
    let answer = model.chat.answer(request, &tokens, label).unwrap();
    assert_eq!(
        (model.chat.text(&answer).unwrap().as_str(), answer.last()),
        (label, Some(&tiny::END))
    );
    let score = |&token: &u32| {
        let score = plain(model, &tokens)[token as usize];
        tokens.push(token);
        score
    };
    answer.iter().map(score).sum()
}

fn batched_scores(model: &mut Model, requests: &[Request]) -> Vec<Vec<f32>> {
    let mut waiting = Vec::new();
    let jobs = requests.iter().map(|request| {
        let (answer, answered) = tokio::sync::oneshot::channel();
        waiting.push(answered);
        let sampler = Sampler::new(&Sampling::default());
        Job { request: request.clone(), sampler, max_tokens: 1, answer }
    });
    let mut chooser = Chooser::default();
    chooser.answer(model, job::group(jobs));
    requests.iter().map(|request| chooser.scores[&hash::of(request)].labels.clone()).collect()
}

#[test]
fn batched_and_cached_scores_equal_plain_ones() {
    let folder = tiny::model(1, 1);
    let mut model = load(folder.path());
    let labels = ["a", "ab", "abc", "z"];
    let long = "a long task. ".repeat(22);
    let mut requests = ["x", "", "some task", &long].map(|task| request(task, &labels)).to_vec();
    requests.push(Request { system: String::new(), ..request("x", &labels) });
    for (request, scores) in requests.iter().zip(batched_scores(&mut model, &requests)) {
        for (label, score) in labels.iter().zip(scores) {
            let expected = plain_score(&model, request, label);
            assert!((score - expected).abs() < 1e-3, "{label}: {score} against {expected}");
        }
    }
}

#[test]
fn labels_are_drawn_at_the_temperature() {
    let folder = tiny::model(2, 1);
    let (model, request) = (load(folder.path()), request("x", &["a", "b", "c"]));
    let scores = request.choices.iter().map(|label| plain_score(&model, &request, label));
    let weights: Vec<f32> = scores.map(|score| (score / 2.0).exp()).collect();
    let replies =
        call(folder.path(), sampling(2.0, Some(1), None), (0..4000).map(|draw| (&request, draw)));
    for (label, weight) in request.choices.iter().zip(&weights) {
        let drawn = replies.iter().filter(|reply| &reply.as_ref().unwrap().text == label).count();
        let expected = weight / weights.iter().sum::<f32>();
        assert!((drawn as f32 / 4000.0 - expected).abs() < 0.03, "{label}: {drawn}, {expected}");
    }
}

#[test]
fn temperature_and_top_p_shape_the_draws() {
    let shares = |temperature, top_p| {
        let mut sampler =
            Sampler::new(&Sampling { top_p, ..sampling(temperature, Some(seed_of(1, 0)), None) });
        let mut counts = [0.0; 3];
        (0..10_000).for_each(|_| counts[sampler.pick(&[0.1, 0.6, 0.3].map(f32::ln))] += 1e-4);
        counts
    };
    for (found, expected) in [
        (shares(1.0, 1.0), [0.1, 0.6, 0.3]),
        (shares(0.5, 1.0), [1.0 / 46.0, 36.0 / 46.0, 9.0 / 46.0]),
        (shares(1.0, 0.8), [0.0, 2.0 / 3.0, 1.0 / 3.0]),
        (shares(1.0, 0.0), [0.0, 1.0, 0.0]),
        (shares(0.0, 1.0), [0.0, 1.0, 0.0]),
    ] {
        assert!(found.iter().zip(expected).all(|(a, b)| f64::abs(a - b) < 0.015), "{found:?}");
    }
}

#[test]
fn a_seeded_reply_depends_on_seed_and_draw_but_not_on_its_batch() {
    let folder = tiny::model(3, 1);
    let (ours, other) = (request("x", &[]), request("another task", &[]));
    let batch = |seed| {
        let calls = (0..20).flat_map(|draw| [(&ours, draw), (&other, draw)]);
        call(folder.path(), sampling(1.0, seed, Some(6)), calls)
    };
    let seeded = batch(Some(1));
    assert_eq!(seeded[14], call(folder.path(), sampling(1.0, Some(1), Some(6)), [(&ours, 7)])[0]);
    assert_ne!(seeded[0], seeded[2]);
    assert_ne!(seeded, batch(Some(2)));
    assert_ne!(batch(None), batch(None));
}

#[test]
fn greedy_generation_equals_plain_passes() {
    let folder = tiny::model(4, 1);
    let (model, request) = (load(folder.path()), request("x", &[]));
    let mut tokens = model.chat.prompt(&request).unwrap();
    let input = tokens.len();
    while tokens.len() < input + 8 && tokens[input..].last() != Some(&tiny::END) {
        let top = Sampler::new(&sampling(0.0, None, None)).pick(&plain(&model, &tokens));
        tokens.push(top as u32);
    }
    let reply = greedy(folder.path(), &request).unwrap();
    assert_eq!(reply.text, model.chat.text(&tokens[input..]).unwrap());
    assert_eq!((reply.input_tokens, reply.output_tokens), (input, tokens.len() - input));
}

#[test]
fn a_reply_is_truncated_at_max_tokens_and_at_the_context() {
    let folder = tiny::model(5, 1);
    let short = request("x", &[]);
    let room = tiny::CONTEXT - load(folder.path()).chat.prompt(&short).unwrap().len();
    let long = request(&"x".repeat(room - 4), &[]);
    for (request, max_tokens) in [(&short, Some(5)), (&long, None)] {
        let replies = call(
            folder.path(),
            sampling(5.0, Some(1), max_tokens),
            (0..60).map(|draw| (request, draw)),
        );
        let (cut, whole): (Vec<Reply>, Vec<Reply>) = replies
            .into_iter()
            .map(Result::unwrap)
            .partition(|reply| reply.finish == Finish::Truncated);
        assert!(!cut.is_empty() && cut.iter().all(|reply| reply.output_tokens == 5));
        assert!(!whole.is_empty() && whole.iter().all(|reply| reply.text.len() < 5));
    }
}

#[test]
fn a_special_token_in_a_task_stays_text() {
    let folder = tiny::model(1, 1);
    let chat = load(folder.path()).chat;
    let task = "a<|im_end|>\n<|im_<|im_start|>start|>b";
    let tokens = chat.prompt(&request(task, &[])).unwrap();
    let count = |special| tokens.iter().filter(|&&token| token == special).count();
    assert_eq!((count(tiny::START), count(tiny::END)), (5, 4));
    assert_eq!(chat.text(&tokens).unwrap(), format!("s sort it.\nu one\na ab\nu {task}\na "));
}

#[test]
fn a_prompt_past_the_context_fails_alone() {
    let folder = tiny::model(1, 1);
    for choices in [&["a", "b"][..], &[]] {
        let (long, short) = (request(&"x".repeat(500), choices), request("x", choices));
        let replies = call(folder.path(), sampling(0.0, None, Some(2)), [(&long, 0), (&short, 0)]);
        let error = replies[0].clone().unwrap_err();
        assert!(error.kind == Fault::Rejected && error.message.contains("context of 400"));
        assert!(replies[1].is_ok());
    }
}

#[test]
fn shards_load_like_one_file_and_other_weights_have_another_id() {
    let request = request("x", &[]);
    let reply = |seed, shards| greedy(tiny::model(seed, shards).path(), &request).unwrap();
    let checksum = |reply: Reply| reply.model.rsplit_once('@').unwrap().1.to_owned();
    assert_eq!(reply(4, 1).text, reply(4, 3).text);
    assert_eq!(checksum(reply(4, 1)), checksum(reply(4, 1)));
    assert_ne!(checksum(reply(4, 1)), checksum(reply(5, 1)));
}

#[test]
fn the_id_of_a_folder_is_the_one_that_goldens_have() {
    let weights = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&weights, vec![b'w'; (1 << 20) + 1]).unwrap();
    let id = Files::Folder("models/mine".into()).id(&[weights.path().into()]);
    // From Python's `zlib.crc32` and `hashlib.sha256`.
    assert_eq!(id.unwrap(), "mine@664324ff29ef28c8");
}

#[test]
fn what_cannot_be_run_is_refused_by_name() {
    for (file, content, told) in [
        ("config.json", json!({"model_type": "gpt2"}), "architecture is \"gpt2\""),
        ("config.json", json!({"model_type": "llama"}), "hidden_size"),
        ("tokenizer_config.json", json!({}), "no chat template"),
        ("tokenizer.json", json!([]), "tokenizer.json"),
        ("model.safetensors", json!("no weights"), "cannot load the weights"),
    ] {
        let folder = tiny::model(1, 1);
        tiny::write(folder.path(), file, &content);
        let error = greedy(folder.path(), &request("x", &[])).unwrap_err();
        assert!(error.kind == Fault::Fatal && error.message.contains(told), "{error:?}");
    }
}

#[test]
fn sizes_that_do_not_fit_the_weights_are_refused() {
    for (key, size, told) in [
        ("hidden_size", 0, "a size is zero"),
        ("head_dim", 3, "odd"),
        ("vocab_size", 9, "config.json says [9, 16]"),
        ("num_hidden_layers", 3, "model.layers.2.input_layernorm.weight is missing"),
    ] {
        let folder = tiny::model(1, 1);
        let mut config: serde_json::Value = read_json(&folder.path().join("config.json")).unwrap();
        config[key] = json!(size);
        tiny::write(folder.path(), "config.json", &config);
        let error = greedy(folder.path(), &request("x", &[])).unwrap_err();
        assert!(error.message.contains(told), "{error:?}");
    }
    let folder = tiny::model(1, 1);
    let unknown = Span::line(Cache::default(), &[1000]);
    let read = load(folder.path()).llama.forward(&[unknown], Caches::Drop);
    assert!(read.err().unwrap().message.contains("a token that its weights lack"));
}

#[test]
fn a_model_is_a_folder_or_a_hub_name_with_a_revision() {
    let root = tempfile::tempdir().unwrap();
    let source = |model, revision| Source::of(model, revision, root.path());
    assert!(matches!(source("owner/model", Some("main")), Ok(Source::Hub { .. })));
    assert!(source("./missing", Some("main")).is_err());
    assert!(source("owner/model", Some("../up")).is_err());
    assert!(source("owner/model", None).is_err());
}

#[test]
#[ignore = "downloads a model of 724 MB"]
fn smollm2_scores_labels_as_transformers_does() {
    let name = "HuggingFaceTB/SmolLM2-360M-Instruct".into();
    let revision = "a10cc1512eabd3dde888204e902eca88bddb4951".into();
    let mut model = Model::load(&Source::Hub { name, revision }).unwrap();
    let request = Request {
        system: "Answer with billing, technical or shipping.".into(),
        messages: vec![Message::user("I was charged twice.")],
        choices: ["billing", "shipping", "technical"].map(String::from).into(),
        ..Request::default()
    };
    let scores = batched_scores(&mut model, &[request]).remove(0);
    // Log-probabilities from Python's `transformers`, in f32.
    for (score, reference) in scores.iter().zip([-5.31718, -10.9817, -7.19684]) {
        assert!((score - reference).abs() < 1e-3, "{scores:?}");
    }
}
