//! A golden keeps a carrier's `extra` and `command`, so a key in either must not be recorded.

use super::rules::KEY_IN_GOLDEN;
use crate::command::{FeatureFindings, Stage};
use crate::error::{Error, Result};
use crate::replay::Loaded;
use crate::role::{CarrierSpec, Definition, Program, Scorer};
use serde_json::Value;

const REMEDY: &str = "goldens keep it: put the key in a variable, and name that in api_key_env or \
    headers_env, or have the program read it";

pub fn review(stage: Stage, roles: &[Loaded], found: &mut FeatureFindings) -> Result<()> {
    for Loaded { role, history } in roles {
        let carriers = role.carriers.iter().map(|it| (it.name.as_str(), &it.spec));
        let Some(place) = in_role(carriers, &role.definition, &role.scorer) else { continue };
        let message = format!("{place} holds a credential");
        let recorded = history.latest.as_ref().filter(|latest| {
            let carriers = latest.carriers.iter().map(|it| (it.name.as_str(), &it.carrier));
            in_role(carriers, &latest.definition, &latest.scorer).is_some()
        });
        let is_untouched = recorded.is_some_and(|latest| {
            let prints = role.carriers.iter().map(|it| role.definition.fingerprint(&it.spec));
            latest.version == role.version
                && prints.eq(latest.carriers.iter().map(|it| it.fingerprint.clone()))
        });
        if recorded.is_none() || stage == Stage::Record && !is_untouched {
            return Err(Error::input(message).remedy(REMEDY));
        }
        let finding = KEY_IN_GOLDEN.finding(format!("{message}, and so does the golden"));
        found
            .of_roles
            .push((role.name.clone(), vec![finding.next("fix:", "revoke the key", REMEDY)]));
    }
    Ok(())
}

/// Where the first credential is, in words that do not repeat it.
fn in_role<'a>(
    carriers: impl IntoIterator<Item = (&'a str, &'a CarrierSpec)>,
    definition: &'a Definition,
    scorer: &'a Scorer,
) -> Option<String> {
    let judge = scorer.all_judges().map(|it| (it.carrier_name.as_str(), &it.carrier));
    let in_carrier = carriers.into_iter().chain(judge).find_map(|(name, spec)| {
        let in_extra = spec.extra.iter().any(|(name, value)| in_field(name, value));
        let key = in_extra.then_some("extra").or(spec
            .command
            .iter()
            .any(in_program)
            .then_some("command"))?;
        Some(format!("`{key}` of carrier `{name}`"))
    });
    let mut steps = definition.pipeline.iter().flat_map(|it| &it.steps);
    in_carrier
        .or_else(|| scorer.command.iter().any(in_program).then(|| "`command` of [verdict]".into()))
        .or_else(|| {
            steps.find_map(|it| {
                in_role([(it.carrier_name.as_str(), &it.carrier)], &it.definition, &it.scorer)
            })
        })
}

fn in_field(name: &str, value: &Value) -> bool {
    match value {
        Value::String(text) => is_credential(name, text),
        Value::Array(items) => items.iter().any(|it| in_field(name, it)),
        Value::Object(members) => members.iter().any(|(name, it)| in_field(name, it)),
        _ => false,
    }
}

/// As `--api-key KEY`, `--api-key=KEY` or `API_KEY=KEY`, also within a shell's one argument.
fn in_program(program: &Program) -> bool {
    let words = program.arguments.iter().flat_map(|it| it.split_whitespace());
    let words: Vec<&str> = words.map(|it| it.trim_matches(['"', '\''])).collect();
    let is_file = |word: &str| program.files.contains_key(word);
    words.iter().enumerate().any(|(at, word)| {
        let before = at.checked_sub(1).map(|at| words[at]);
        let flag =
            before.filter(|it| it.starts_with('-') && !it.contains('=') || it.ends_with(':'));
        let (name, value) = word.split_once('=').unwrap_or((flag.unwrap_or_default(), word));
        !is_file(value) && is_credential(name, value.trim_matches(['"', '\'']))
    })
}

/// Narrower than for a header, since `max_tokens`, `eos_token` and `prompt_cache_key` are no credentials.
fn is_credential(name: &str, value: &str) -> bool {
    const ENDINGS: &str = "apikey accesskey secretkey privatekey subscriptionkey masterkey secret password \
        authorization credential credentials apitoken accesstoken authtoken bearertoken sessiontoken hftoken";
    /// A shorter value is a placeholder, such as `EMPTY`.
    const SHORTEST: usize = 8;
    let name = name.to_lowercase().replace(['-', '_', ':'], "");
    let is_named = name == "token" || ENDINGS.split(' ').any(|it| name.ends_with(it));
    let is_reference = value.starts_with(['$', '%', '-']) || value.starts_with("os.environ/");
    let looks_like_one = ["sk-", "AIza", "hf_", "gsk_"].iter().any(|it| value.starts_with(it))
        && value.len() >= 20
        && value.contains(|it: char| it.is_ascii_digit())
        && !value.contains([' ', '.']);
    looks_like_one || is_named && value.len() >= SHORTEST && !is_reference
}
