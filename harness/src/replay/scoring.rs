//! A reply to an observation, through a command or a judge where the scorer has one.

use super::engine::Engine;
use super::source::{Call, Caller, ReplySource};
use super::throttle::Halt;
use crate::carrier::process::Process;
use crate::carrier::{Secrets, scrub_environment};
use crate::error::{Error, Reason, Result};
use crate::measure::Reading;
use crate::role::{
    ANSWERED, Contract, Finish, JUDGE, Judge, NamedCarrier, Observation, Program, Renderer, Reply,
    Request, Scorer, Task, WORDING, marker,
};
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::sync::Semaphore;

const COMMAND_TIMEOUT: Duration = Duration::from_secs(300);

pub struct Scoring<'a> {
    reading: Reading<'a>,
    command: Option<(&'a Program, PathBuf, Semaphore)>,
    /// The one that gives the outcome.
    judge: Option<JudgeCaller<'a>>,
    /// Those that are each a measure beside it.
    judges: Vec<JudgeCaller<'a>>,
    has_own_labels: bool,
}

/// A judge, ready to be called.
struct JudgeCaller<'a> {
    judge: &'a Judge,
    carrier: NamedCarrier,
    fingerprint: String,
    renderer: Renderer<'a>,
    reading: Reading<'a>,
}

impl<'a> Scoring<'a> {
    pub fn new(engine: &Engine, scorer: &'a Scorer, contract: &'a Contract) -> Result<Self> {
        let caller = |judge: &'a Judge| -> Result<JudgeCaller<'a>> {
            Ok(JudgeCaller {
                judge,
                carrier: engine.project.reach(&judge.carrier_name, &judge.carrier, None),
                fingerprint: judge.fingerprint(),
                renderer: Renderer::new(&judge.definition)?,
                reading: Reading::new(&judge.scorer, &judge.definition.contract)?,
            })
        };
        let mut own_words = engine.own_words.borrow_mut();
        let judge = scorer.all_judges().map(|it| (&it.scorer, &it.definition.contract));
        for (scorer, contract) in judge.chain([(scorer, contract)]) {
            let words = serde_json::json!([contract, scorer.field(), scorer.pattern, scorer.tool]);
            let words = words.to_string().to_lowercase();
            if !own_words.contains(&words) {
                own_words.push_str(&words);
            }
        }
        let cores = || Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from));
        Ok(Scoring {
            reading: Reading::new(scorer, contract)?,
            command: scorer
                .command
                .as_ref()
                .map(|program| (program, engine.root_of(program).join("suites"), cores())),
            judge: scorer.judge.as_deref().map(caller).transpose()?,
            judges: scorer.judges.iter().map(caller).collect::<Result<_>>()?,
            has_own_labels: !contract.labels.is_empty(),
        })
    }

    pub fn judge_carriers(&self) -> Vec<&NamedCarrier> {
        self.judge.iter().chain(&self.judges).map(|judge| &judge.carrier).collect()
    }

    /// A refused, truncated or empty reply reaches no judge.
    fn is_judged(&self, reply: &Reply) -> bool {
        reply.finish == Finish::Complete && !self.reading.substance(reply).is_empty()
    }

    /// How many calls it would take to label a stored reply.
    pub fn calls_needed(
        &self,
        source: &ReplySource,
        task: &Task,
        round: u32,
        reply: &Reply,
    ) -> usize {
        let needs_call = |judge: &&JudgeCaller| {
            let is_stored = |request| source.stored(judge.call(task, &request, round)).is_some();
            self.is_judged(reply) && !judge.request(task, reply).is_ok_and(is_stored)
        };
        self.judge.iter().chain(&self.judges).filter(needs_call).count()
    }

    pub async fn observe(
        &self,
        source: &ReplySource<'_>,
        task: &Task,
        round: u32,
        reply: &Reply,
        halt: &Halt,
    ) -> Result<Observation> {
        let mut observation = self.reading.observe(reply);
        let rule = async |judge: &JudgeCaller| -> Result<String> {
            let request = judge.request(task, reply)?;
            Ok(judge.reading.outcome(&source.reply(judge.call(task, &request, round), halt).await?))
        };
        let values = &mut observation.parts.get_or_insert_default().values;
        for judge in self.judges.iter().filter(|_| self.is_judged(reply)) {
            values.insert(format!("{JUDGE}.{}", judge.judge.role), rule(judge).await?);
        }
        if observation.outcome != ANSWERED {
            return Ok(observation);
        }
        if let Some(judge) = &self.judge {
            observation.outcome = rule(judge).await?;
            if let Some(prose) = values.get_mut(WORDING).filter(|_| !self.has_own_labels) {
                *prose = marker::JUDGED_TEXT.into();
            }
        } else if let Some((program, folder, cores)) = &self.command {
            let _core = cores.acquire().await;
            halt.check()?;
            let printed = run(folder, program, task, &self.reading.substance(reply)).await?;
            let outcome = self.reading.printed(&printed);
            let secrets = Secrets::of_environment().not_in(&source.engine.own_words.borrow());
            observation.outcome = secrets.scrub_message(&outcome);
        }
        Ok(observation)
    }
}

impl JudgeCaller<'_> {
    fn request(&self, task: &Task, reply: &Reply) -> Result<Request> {
        self.renderer
            .request(&self.judge.task(task, &self.reading.substance(reply)), &self.carrier.spec)
    }

    fn call<'c>(&'c self, task: &'c Task, request: &'c Request, round: u32) -> Call<'c> {
        Call {
            carrier: &self.carrier,
            caller: Caller::Judge(&self.fingerprint),
            task: &task.id,
            request,
            round,
            unreplayable: None,
        }
    }
}

/// What the program prints for a reply. One that fails has given no verdict.
async fn run(folder: &Path, program: &Program, task: &Task, reply: &str) -> Result<String> {
    let process = Process {
        arguments: &program.arguments,
        folder,
        environment: &[("ROLEDRIFT_TASK", &task.id)],
        timeout: COMMAND_TIMEOUT,
    };
    let why = match process.run(reply.as_bytes()).await {
        Ok(done) if done.status.success() => {
            return Ok(String::from_utf8_lossy(&done.stdout).into_owned());
        }
        Ok(done) => done.complaint(),
        Err(unfinished) => unfinished.to_string(),
    };
    let message = format!(
        "the scorer `{}`, on task `{}`, {}",
        program.arguments.join(" "),
        task.id,
        scrub_environment(&why)
    );
    Err(Error::unfinished(message).because(Reason::ScorerFailed).remedy(
        "it must print a label and exit 0. The replies are kept: run again once it is mended",
    ))
}
