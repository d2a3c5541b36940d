//! A few of the prompts that a program sent, chosen so that two recordings can be compared.

use super::{Reply, SentPrompt};
use std::collections::BTreeMap;

/// A prompt that holds the date or the task differs in every call, and a golden must stay small.
const KEPT: usize = 8;

/// The distinct prompts that come first by round, task and step, in whatever order their samples came.
#[derive(Default)]
pub struct FirstPrompts(BTreeMap<(u32, String, usize), SentPrompt>);

impl FirstPrompts {
    pub fn note(&mut self, round: u32, task: &str, reply: &Reply) {
        for (step, call) in reply.model_calls.iter().enumerate() {
            call.sent.iter().for_each(|sent| self.add((round, task.into(), step), sent));
        }
    }

    /// Takes those that another machine kept, from tasks that begin at `task`.
    pub fn extend(&mut self, task: &str, prompts: &[SentPrompt]) {
        prompts.iter().enumerate().for_each(|(at, sent)| self.add((0, task.into(), at), sent));
    }

    fn add(&mut self, place: (u32, String, usize), sent: &SentPrompt) {
        if self.0.range(..=&place).all(|(_, earlier)| earlier != sent) {
            self.0.retain(|_, later| later != sent);
            self.0.insert(place, sent.clone());
        }
        if self.0.len() > KEPT {
            self.0.pop_last();
        }
    }

    pub fn to_vec(&self) -> Vec<SentPrompt> {
        self.0.values().cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::role::ModelCall;

    #[test]
    fn keeps_the_same_few_in_whatever_order_the_samples_come() {
        let kept = |tasks: Vec<usize>| {
            let mut first = FirstPrompts::default();
            for task in tasks {
                let call = |system: String| ModelCall {
                    sent: Some(SentPrompt { system, ..SentPrompt::default() }),
                    ..ModelCall::default()
                };
                let model_calls = vec![call("shared".into()), call(format!("own {task}"))];
                first.note(0, &format!("t{task:02}"), &Reply { model_calls, ..Reply::default() });
            }
            first.to_vec().into_iter().map(|sent| sent.system).collect::<Vec<_>>()
        };
        let expected: Vec<String> =
            ["shared".into()].into_iter().chain((0..7).map(|n| format!("own {n}"))).collect();
        assert_eq!(kept((0..20).collect()), expected);
        assert_eq!(kept((0..20).rev().collect()), expected);
    }
}
