//! A team: what its members hear of one another, and what is measured of a run.

use super::{
    INPUT_TOKENS, MODEL_CALLS, Message, OUTPUT_CHARACTERS, OUTPUT_TOKENS, Observation, Reply,
    Request, SampleParts, Speaker, Usage,
};

/// The measure: the round in which the members agreed, or `none`.
pub const ROUNDS: &str = "rounds";

/// What the member at `own` is told in a round after the first. Each of `said` is a member's id, outcome
/// and reply. Goldens rest on these words, so only a new edition may change them.
pub fn hearing(round: u32, own: usize, said: &[(&str, &str, String)]) -> String {
    let mut text = format!("Round {round}. Your team does not agree yet.\n\n");
    for (at, (id, outcome, reply)) in said.iter().enumerate() {
        let you = if at == own { " (you)" } else { "" };
        let reply = Some(reply.trim()).filter(|it| it != outcome).map(|it| format!("\n{it}"));
        text += &format!("{id}{you}: {outcome}{}\n\n", reply.unwrap_or_default());
    }
    text + "Challenge what you think is wrong, and change your answer only if you are persuaded. \
            Answer again, in the same form.\n\n"
}

impl Request {
    /// Puts what a member has heard before its task.
    pub fn hear(&mut self, heard: &str) {
        match self.messages.last_mut().filter(|last| last.role == Speaker::User) {
            _ if heard.is_empty() => {}
            Some(last) => last.content.insert_str(0, heard),
            None => self.messages.push(Message::user(heard)),
        }
    }
}

/// The sum of some calls.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    calls: usize,
    characters: usize,
    tokens: Usage,
    is_uncounted: bool,
}

impl std::ops::AddAssign for Work {
    fn add_assign(&mut self, other: Work) {
        self.calls += other.calls;
        self.characters += other.characters;
        self.tokens += other.tokens;
        self.is_uncounted |= other.is_uncounted;
    }
}

impl Work {
    pub fn of(reply: &Reply) -> Work {
        Work {
            calls: reply.steps().count(),
            characters: reply.text.chars().count(),
            tokens: reply.tokens().unwrap_or_default(),
            is_uncounted: reply.tokens().is_none(),
        }
    }

    /// A team's run that took this work.
    pub fn observed(self, outcome: &str, agreed_in: Option<u32>) -> Observation {
        let (mut observation, mut parts) = (Observation::of(outcome), SampleParts::default());
        parts.values.insert(ROUNDS.into(), agreed_in.map_or("none".into(), |it| it.to_string()));
        parts.numbers.insert(MODEL_CALLS.into(), self.calls as f64);
        observation.numbers.insert(OUTPUT_CHARACTERS.into(), self.characters as f64);
        if !self.is_uncounted {
            parts.numbers.insert(INPUT_TOKENS.into(), self.tokens.input as f64);
            observation.numbers.insert(OUTPUT_TOKENS.into(), self.tokens.output as f64);
        }
        Observation { parts: Some(parts), ..observation }
    }
}
