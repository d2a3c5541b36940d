//! The result as SARIF 2.1.0, for code scanning and editors.

use super::places::{self, Span};
use super::view::Views;
use super::{figures, says, text};
use crate::error::Exit;
use crate::gate::{Failure, Finding, Level, RoleResult, Run};
use crate::project::paths::{CONFIG, from_root};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::io::{self, Write};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// GitHub keeps no more for one result.
const MOST_PLACES: usize = 100;
const ESCAPED_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// What fails a run though it breaks no rule. An empty list of results would read as a pass.
const UNFINISHED: (&str, &str) =
    ("unfinished", "The command could not start, or could not finish.");
const UNDECIDED: (&str, &str) = ("undecided", "There was too little evidence, which is no pass.");
const SHIFTED: (&str, &str) = ("shifted", "Behavior shifted.");

struct Alert {
    rule: String,
    level: Level,
    lines: Vec<String>,
    /// Viewers show the first.
    places: Vec<Span>,
}

/// `folder` is the project's, from the repository's root.
pub fn write(run: &Run, views: Views, folder: &str, out: &mut dyn Write) -> io::Result<()> {
    // GitHub refuses a whole file for one result with no place.
    let config = || Span { file: CONFIG.into(), lines: None };
    let mut alerts: Vec<Alert> = run.error.iter().map(|it| failed(it, vec![config()])).collect();
    for it in &run.findings {
        let place = it
            .place
            .as_ref()
            .map(|it| Span { file: it.file.clone(), lines: Some(it.line..=it.line) });
        alerts.push(found(it, vec![place.unwrap_or_else(config)]));
    }
    alerts.extend(says::worst_first(run).into_iter().flat_map(|it| alerts_of(run, it, views)));

    let rules: BTreeSet<&str> = alerts.iter().map(|it| it.rule.as_str()).collect();
    let driver = json!({
        "name": "roledrift",
        "semanticVersion": env!("CARGO_PKG_VERSION"),
        "rules": rules.iter().map(|it| rule(it)).collect::<Value>(),
    });
    let invocation = json!({
        "executionSuccessful": !rules.contains(UNFINISHED.0),
        "exitCode": run.exit() as u8,
    });
    let results: Value = alerts.iter().map(|it| result(it, folder)).collect();
    let only = json!({"tool": {"driver": driver}, "invocations": [invocation], "results": results});
    let log = json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [only]});
    serde_json::to_writer_pretty(&mut *out, &log)?;
    writeln!(out)
}

fn alerts_of(run: &Run, result: &RoleResult, views: Views) -> Vec<Alert> {
    let mut alerts: Vec<Alert> =
        result.findings.iter().map(|it| found(it, places::of_finding(result, it))).collect();
    alerts.extend(result.error.iter().map(|it| failed(it, places::of_result(result))));
    if run.exit_of(result) != Exit::Passed && !result.breaks_a_rule() && result.error.is_none() {
        let (rule, _) = if run.exit_of(result) == Exit::RuleBroken { SHIFTED } else { UNDECIDED };
        let (lines, places) =
            (vec![figures::state(result, views).into()], places::of_result(result));
        alerts.push(Alert { rule: rule.into(), level: Level::Error, lines, places });
    }
    let rows = text::rows(result, views);
    for alert in &mut alerts {
        alert.lines[0] = format!("{}: {}", figures::subject(result), alert.lines[0]);
        alert.lines.extend(rows.iter().map(|it| format!("{}: {}", it.label, it.text)));
    }
    alerts
}

fn found(finding: &Finding, places: Vec<Span>) -> Alert {
    Alert {
        rule: finding.rule.clone(),
        level: finding.level,
        lines: says::finding(finding),
        places,
    }
}

fn failed(failure: &Failure, places: Vec<Span>) -> Alert {
    Alert { rule: UNFINISHED.0.into(), level: Level::Error, lines: says::failure(failure), places }
}

fn rule(id: &str) -> Value {
    let own = [UNFINISHED, UNDECIDED, SHIFTED].into_iter().find(|it| it.0 == id);
    let explain = || format!("`roledrift --explain {id}` says what this means, and what to do.");
    let help = json!({"text": own.map_or_else(explain, |it| it.1.into())});
    json!({"id": id, "shortDescription": {"text": id}, "fullDescription": help, "help": help})
}

fn result(alert: &Alert, folder: &str) -> Value {
    let level = if alert.level == Level::Notice { "note".into() } else { alert.level.to_string() };
    let lines: Vec<String> = alert.lines.iter().map(|it| text::line(it)).collect();
    // In a message, braces hold an argument, and `[a](b)` is a link.
    let text = lines.join("\n").replace('{', "{{").replace('}', "}}").replace("](", "] (");
    let places = alert.places.iter().take(MOST_PLACES).enumerate();
    let mut places =
        places.map(|(id, it)| json!({"id": id, "physicalLocation": place(it, folder)}));
    let first: Value = places.next().into_iter().collect();
    let others: Value = places.collect();
    json!({
        "ruleId": alert.rule,
        "level": level,
        "message": {"text": text},
        "locations": first,
        "relatedLocations": others,
    })
}

fn place(span: &Span, folder: &str) -> Value {
    let path = from_root(folder, &span.file);
    let uri = utf8_percent_encode(&path, ESCAPED_IN_PATH).to_string();
    let file = match std::path::Path::new(&path).is_absolute() {
        true => json!({"uri": format!("file:///{}", uri.trim_start_matches('/'))}),
        false => json!({"uri": uri, "uriBaseId": "%SRCROOT%"}),
    };
    let (start, end) = span.lines.clone().unwrap_or(1..=1).into_inner();
    json!({"artifactLocation": file, "region": {"startLine": start, "endLine": end}})
}
