//! A team's rounds: its members answer side by side, then hear one another, until they agree.

use super::runner::StepResult;
use crate::error::Result;
use crate::measure::{in_one_format, substance};
use crate::role::{OVERSIZED, Observation, Reply, Step, Work, hearing, is_answer};
use futures_util::future::join_all;

pub struct Debate {
    /// What each member came to in the last round that was held.
    pub last: Vec<StepResult>,
    /// In the first round no member has heard another, so a move there is the member's own.
    pub first: Vec<Observation>,
    pub agreed_in: Option<u32>,
    /// That of the rounds before the last.
    pub earlier_work: Work,
}

fn agree(results: &[StepResult]) -> bool {
    let first = &results[0].observation.outcome;
    is_answer(first) && results.iter().all(|it| it.observation.outcome == *first)
}

fn words(member: &Step, done: &StepResult) -> String {
    substance(&in_one_format(&done.reply, member.scorer.edition))
}

impl Debate {
    /// From the last round's replies, which an earlier `run` kept.
    pub fn recalled(last: Vec<StepResult>) -> Debate {
        let first = last.iter().map(|it| it.observation.clone()).collect();
        Debate { agreed_in: agree(&last).then_some(1), first, last, earlier_work: Work::default() }
    }

    /// `ask` runs the member at a place, on what it has heard. A failed call fails the debate, once
    /// the others of its round have stored their replies.
    pub async fn hold<Asked: Future<Output = Result<StepResult>>>(
        members: &[&Step],
        rounds: u32,
        ask: impl Fn(usize, String) -> Asked,
    ) -> Result<Debate> {
        let all = async |heard: Vec<String>| {
            let asked = heard.into_iter().enumerate().map(|(at, heard)| ask(at, heard));
            let mut results = join_all(asked).await.into_iter().collect::<Result<Vec<_>>>()?;
            for (member, done) in members.iter().zip(&mut results) {
                let is_long = |limit| limit < words(member, done).chars().count();
                if is_answer(&done.observation.outcome) && member.digest_limit.is_some_and(is_long)
                {
                    done.observation.outcome = OVERSIZED.into();
                }
            }
            Result::<_>::Ok(results)
        };
        let mut debate = Debate::recalled(all(vec![String::new(); members.len()]).await?);
        for round in 2..=rounds {
            if debate.agreed_in.is_some() {
                break;
            }
            // A reply with no verdict is passed to no one.
            let said = Vec::from_iter(members.iter().zip(&debate.last).map(|(member, done)| {
                let outcome = done.observation.outcome.as_str();
                (
                    &*member.id,
                    outcome,
                    if is_answer(outcome) { words(member, done) } else { outcome.into() },
                )
            }));
            let heard = (0..members.len()).map(|at| hearing(round, at, &said)).collect();
            debate.last.iter().for_each(|it| debate.earlier_work += it.work);
            debate.last = all(heard).await?;
            debate.agreed_in = agree(&debate.last).then_some(round);
        }
        Ok(debate)
    }

    /// The team's own result. `merged` is what the merge makes of the last round and of the lead.
    pub fn end(self, members: &[&Step], merged: StepResult) -> StepResult {
        let StepResult { observation: Observation { outcome, mut steps, .. }, mut work, .. } =
            merged;
        let outcome = self.agreed_in.map_or(&outcome, |_| &self.last[0].observation.outcome);
        work += self.earlier_work;
        steps.extend(members.iter().map(|it| it.id.clone()).zip(self.first));
        StepResult {
            reply: Reply::text(outcome),
            observation: Observation { steps, ..work.observed(outcome, self.agreed_in) },
            work,
            ..StepResult::default()
        }
    }
}
