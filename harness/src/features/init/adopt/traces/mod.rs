//! Roles from traces: a system prompt with its tools is a role, and each model call a task.

mod otlp;
mod records;
mod role_files;
mod selection;
mod traced;

use super::carriers::{Additions, hosted};
use super::{Adoption, locate, models, refuse_repeat};
use crate::error::{Error, Result};
use crate::gate::plural;
use crate::project::prompt::search;
use crate::project::{CONFIG, Project, text};
use records::RecordKind;
use selection::{Selection, TracedRole};
use serde_json::json;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use traced::{Traced, TracedModel, Unusable};

const MOST_ROLES: usize = 10;
const TURN_CONTENT_ON: &str = "record content, and trace again. OpenTelemetry: \
    OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true, or =span_only with \
    OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental. OpenLLMetry: TRACELOOP_TRACE_CONTENT=true. \
    OpenInference: unset OPENINFERENCE_HIDE_*. If the messages were exported as log events, \
    name both files: roledrift init --from SPANS LOGS";

/// Whether a file or folder holds traces, and not another tool's config.
pub fn are_traces(path: &Path) -> bool {
    let mut start = Vec::new();
    // A file that cannot be read is reported by whichever reader gets it.
    let _ = text::open(path).map(|file| file.take(1 << 20).read_to_end(&mut start));
    let start = String::from_utf8_lossy(&start);
    let has = |key: &str| start.contains(&format!("\"{key}\""));
    match text::extension(path).as_deref() {
        _ if path.is_dir() => true,
        Some("jsonl" | "ndjson" | "pb" | "binpb") => true,
        Some("yaml" | "yml") => false,
        kind => {
            (kind == Some("json") || start.trim_start().starts_with(['{', '[']))
                && (has("resourceSpans")
                    || has("resourceLogs")
                    || has("scopeSpans")
                    || has("messages") && !has("prompts"))
        }
    }
}

/// Plans the roles in the traces at `paths`. `root` need not be a project yet.
pub fn plan(root: &Path, paths: &[PathBuf], tasks: usize) -> Result<Adoption> {
    let files = files_in(paths)?;
    let project = root.join(CONFIG).exists().then(|| Project::open(root)).transpose()?;
    let (relative, absolute) = locate(root, &files[0])?;
    let origin = format!("# Imported from {}\n", json!(relative));
    if let Some(project) = &project {
        refuse_repeat(project, &origin, &files[0])?;
    }
    let mut adoption = Adoption::default();
    let selection = read(&files, tasks, &mut adoption.notes)?;
    let mut roles: Vec<&TracedRole> = selection.roles.values().filter(|it| it.calls > 0).collect();
    if roles.is_empty() {
        return Err(nothing_in(&paths[0], &selection));
    }
    roles.sort_by_key(|role| (Reverse(role.calls), role.first));
    let mut additions = Additions::to(project.as_ref());
    let mut carriers = BTreeMap::new();
    adoption.notes.push(summary(&selection));
    let stem = search::role_name(&absolute.with_extension(""));
    for role in roles.iter().take(MOST_ROLES) {
        let name = adoption.free_name(root, &stem);
        let models = selection.models_of(role);
        let carrier = carriers
            .entry(models.first().copied())
            .or_insert_with_key(|model| carrier(*model, project.as_ref(), &mut additions));
        adoption.files.extend(role_files::of(role, &name, carrier, &origin));
        adoption.notes.extend(role_notes(role, &name, &models));
        adoption.roles.push(name);
    }
    let written: usize = roles.iter().take(MOST_ROLES).map(|role| role.calls).sum();
    let others = selection.calls - selection.duplicates - written;
    if others > 0 {
        adoption.notes.push(format!(
            "left out {} under other system prompts or tools, past the {MOST_ROLES} commonest. \
             A date or a name in a prompt makes a role of each value: see docs/reference/importing.md",
            plural(others, "call")
        ));
    }
    adoption.finish(root, additions)?;
    adoption.notes.extend(left_out(&selection).map(|it| format!("left out {it}")));
    adoption.notes.push(
        "warning: traces may hold personal data and keys. Read the tasks and prompts before you commit them, \
         or send them to a model"
            .into(),
    );
    Ok(adoption)
}

/// There is at least one. A folder stands for the JSON files in it.
fn files_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let entries = path.read_dir().and_then(|it| it.map(|entry| Ok(entry?.path())).collect());
        let mut found: Vec<PathBuf> = entries.map_err(|cause| text::unreadable(path, &cause))?;
        found.retain(|it| {
            let is_hidden =
                it.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
            !is_hidden
                && matches!(text::extension(it).as_deref(), Some("json" | "jsonl" | "ndjson"))
        });
        if found.is_empty() {
            return Err(Error::in_file(path, "holds no .json or .jsonl file")
                .remedy("name a file of traces, or a promptfoo config"));
        }
        found.sort();
        files.extend(found);
    }
    Ok(files)
}

fn read(files: &[PathBuf], tasks: usize, notes: &mut Vec<String>) -> Result<Selection> {
    let (mut selection, mut events) = (Selection::new(tasks), otlp::LogEvents::default());
    for file in files {
        let broken_off = records::read(file, &mut |kind, record| {
            let traced = match kind {
                RecordKind::Span => otlp::span(record),
                RecordKind::Log => events.add(record),
                RecordKind::Row => Traced::of_row(record),
            };
            match traced {
                Some(traced) => selection.add(traced),
                None if kind == RecordKind::Row => {
                    let why = Unusable::Has("no list of `messages`".into());
                    *selection.unusable.entry(why).or_default() += 1;
                }
                None => {}
            }
        })?;
        notes.extend(broken_off.map(|line| {
            format!("{} breaks off at line {line}, and was read as far as that", file.display())
        }));
    }
    Ok(selection)
}

fn summary(selection: &Selection) -> String {
    let counts = [
        (selection.conversations, "conversation"),
        (selection.calls, "model call"),
        (selection.tool_calls, "tool call"),
    ];
    let counts = counts.into_iter().filter(|(number, _)| *number > 0);
    let counts: Vec<String> = counts.map(|(number, noun)| plural(number, noun)).collect();
    match selection.duplicates {
        0 => format!("read {}", counts.join(", ")),
        some => format!("read {}, and dropped {}", counts.join(", "), plural(some, "duplicate")),
    }
}

fn left_out(selection: &Selection) -> impl Iterator<Item = String> {
    selection.unusable.iter().filter_map(|(why, number)| match why {
        Unusable::Has(what) => Some(format!("{} with {what}", plural(*number, "record"))),
        Unusable::NoContent => Some(selection.without_content())
            .filter(|number| *number > 0)
            .map(|number| format!("{} whose content was not recorded", plural(number, "call"))),
    })
}

fn nothing_in(path: &Path, selection: &Selection) -> Error {
    if selection.unusable.contains_key(&Unusable::NoContent) {
        return Error::in_file(path, "has model calls, but not the content of their messages")
            .remedy(TURN_CONTENT_ON);
    }
    let reasons: String = left_out(selection).map(|it| format!("; it has {it}")).collect();
    Error::in_file(path, format!("has no model call that can be replayed{reasons}")).remedy(
        "traces are OTLP/JSON by OpenTelemetry's GenAI conventions or OpenInference, or JSONL with `messages`; see docs/reference/importing.md",
    )
}

fn role_notes(role: &TracedRole, name: &str, models: &[&TracedModel]) -> Vec<String> {
    let tasks = role.tasks().len();
    let mut notes = vec![match tasks < role.calls {
        true => format!(
            "role `{name}` has {}, picked from {} calls to cover each kind of decision; --max-tasks sets how many",
            plural(tasks, "task"),
            role.calls
        ),
        false => format!("role `{name}` has {}, one for each model call", plural(tasks, "task")),
    }];
    if !role.called.is_empty() {
        notes.push(format!(
            "warning: the traces define no tools, so suites/{name}/tools.json is made from the calls. Put the real definitions there"
        ));
    }
    if role.forces_tool {
        notes.push(format!("calls of `{name}` set `tool_choice`: add it to the carrier's `extra`"));
    }
    if let [first, _, ..] = models {
        notes.push(format!(
            "`{name}` ran on {} models or settings; its carrier is the commonest, {}",
            models.len(),
            json!(first.name)
        ));
    }
    notes
}

/// A server's address is never taken from a trace, since the user's key would be sent there.
fn carrier(
    model: Option<&TracedModel>,
    project: Option<&Project>,
    additions: &mut Additions,
) -> String {
    let Some(TracedModel { name: model, provider, parameters }) = model else {
        let name = additions.stand_in();
        additions.notes.push(format!("the traces name no model, so carrier `{name}` stands in"));
        return name;
    };
    let mut own = project.iter().flat_map(|project| &project.carriers);
    if let Some((name, _)) = own.find(|(_, it)| it.spec.model == *model) {
        additions
            .notes
            .push(format!("model {} runs on carrier `{name}`, with its settings", json!(model)));
        return name.clone();
    }
    let known = hosted(model).filter(|(_, id)| id == model).map(|(api, _)| api);
    let api = match (provider.to_lowercase().as_str(), known) {
        ("openai-responses", _) => "openai-responses",
        (_, Some("openai")) => models::openai_api(model, false),
        (_, Some(api)) => api,
        ("anthropic", _) => "anthropic",
        ("gemini" | "gcp.gemini" | "gcp.gen_ai" | "google", _) => "gemini",
        _ => "openai",
    };
    let name = additions.add(
        &search::role_name(Path::new(&model.replace(['.', '/', ':'], "-"))),
        api,
        model,
    );
    parameters.iter().for_each(|(key, number)| additions.add_lines(&format!("{key} = {number}\n")));
    if known.is_none() {
        additions.notes.push(format!(
            "carrier `{name}` calls the provider of the `{api}` API: if another server runs {}, set its `base_url`",
            json!(model)
        ));
    }
    name
}
