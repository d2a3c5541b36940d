//! What a hosted model takes, by its name. From the providers' guides, December 2026.

/// The first two numbers in a name: (5, 6) in `gpt-5.6`, (4, 0) in `claude-opus-4-20250514`.
fn generation(model: &str) -> (u32, u32) {
    // A year ends the name, as in `gpt-4o-2024-08-06`.
    let is_year = |part: &str| part.len() == 4 && part.parse::<u32>().is_ok();
    let short = model.split(['-', '.']).take_while(|it| !is_year(it)).filter(|it| it.len() <= 2);
    let mut numbers = short.filter_map(|part| part.parse().ok());
    let major = numbers.next().unwrap_or(0);
    // After `gpt-5`, a hyphen begins a date.
    let has_minor = !model.starts_with("gpt-") || model.contains('.');
    (major, numbers.next().filter(|_| has_minor).unwrap_or(0))
}

fn is_gpt_from(model: &str, first: (u32, u32)) -> bool {
    // `gpt-35-turbo` is 3.5.
    model.starts_with("gpt-") && (first..(30, 0)).contains(&generation(model))
}

/// Whether Chat Completions refuses this model tools while it reasons.
pub fn needs_responses_for_tools(model: &str) -> bool {
    is_gpt_from(model, (5, 6))
}

/// The API for one of OpenAI's models. `wants_chat` is for fields that only Chat Completions takes.
pub fn openai_api(model: &str, wants_chat: bool) -> &'static str {
    let has_no_chat =
        is_gpt_from(model, (5, 0)) && model.split('-').any(|part| matches!(part, "pro" | "codex"));
    match has_no_chat || (needs_responses_for_tools(model) && !wants_chat) {
        true => "openai-responses",
        false => "openai",
    }
}

/// Whether a temperature or a top-p makes a call to this model fail.
pub fn refuses_sampling(model: &str, reasoning_effort: Option<&str>) -> bool {
    let is_o_series = ["o1", "o3", "o4"].contains(&model.split('-').next().unwrap_or(model));
    let reasons = is_o_series || (is_gpt_from(model, (5, 0)) && !model.contains("-chat"));
    (reasons && reasoning_effort != Some("none"))
        || (model.starts_with("claude-") && generation(model) >= (4, 7))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_newer_models_are_treated_apart() {
        for model in ["claude-opus-4-7", "claude-fable-5-2", "gpt-5-mini", "gpt-6", "o3-mini"] {
            assert!(refuses_sampling(model, None), "{model}");
        }
        for model in ["claude-opus-4-20250514", "claude-3-7-sonnet", "gpt-4o-2024-08-06", "gpt-35"]
        {
            assert!(!refuses_sampling(model, None), "{model}");
        }
        assert!(!refuses_sampling("gpt-5.2", Some("none")));
        let apis = ["gpt-5-2025-08-07", "gpt-5.5", "gpt-5.6", "gpt-6-astra", "gpt-5-pro"];
        let is_chat = apis.map(|model| openai_api(model, false) == "openai");
        assert_eq!(is_chat, [true, true, false, false, false]);
    }
}
