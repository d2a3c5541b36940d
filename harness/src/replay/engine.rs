//! What all the replays of one run share: the project, the carriers and the budget.

use super::budget::{Budget, Limits};
use super::old_code::OldCheckouts;
use super::throttle::Throttle;
use crate::carrier;
use crate::error::{Error, Result};
use crate::project::{Project, first_changed};
use crate::role::{
    Api, CarrierSpec, Definition, History, NamedCarrier, Program, Relocation, Renderer, Reply,
    Request, Role, hash,
};
use crate::store::{Commit, RunLocks, goldens};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

/// Where a run says how it is getting on. None of it is part of the result.
pub trait Progress {
    /// `samples` more samples of `what` are about to be drawn.
    fn begin(&self, what: &str, samples: u64);
    fn advance(&self);
    fn end(&self);
    fn warn(&self, message: &str);
}

pub struct Engine<'a> {
    pub project: &'a Project,
    pub progress: &'a dyn Progress,
    pub budget: Budget,
    throttles: RefCell<Vec<(NamedCarrier, Rc<Throttle>)>>,
    locks: RefCell<RunLocks>,
    /// Carriers that were seen to cut a prompt.
    cut_short: RefCell<BTreeSet<String>>,
    /// Carriers with prices that were seen to count no tokens.
    uncounted: RefCell<BTreeSet<String>>,
    /// What verdicts are read by, in lower case. Redaction leaves it alone.
    pub(super) own_words: RefCell<String>,
    /// The project's folder in a checkout of the base.
    base: RefCell<Option<PathBuf>>,
    /// After `throttles`, so that a program ends before its files go.
    old_checkouts: OldCheckouts,
}

/// A role with its recorded versions.
pub struct Loaded {
    pub role: Role,
    pub history: History,
}

impl Loaded {
    pub fn read(project: &Project, name: &str) -> Result<Loaded> {
        Ok(Loaded { role: project.role(name)?, history: goldens::history(&project.root, name)? })
    }

    /// The hash of all that a result about `roles` rests on.
    pub fn state(roles: &[Loaded]) -> Result<String> {
        let state = |Loaded { role, history }: &Loaded| {
            let prints: Vec<_> = role
                .carriers
                .iter()
                .map(|it| (&it.name, role.definition.fingerprint(&it.spec)))
                .collect();
            let records = [&history.latest, &history.patched]
                .map(|it| it.as_ref().map(|it| (it.identity(), it.counts_hash())));
            let suite = (
                role.tasks_hash(&Renderer::new(&role.definition)?),
                role.scorer.hash(),
                &role.settings,
            );
            Ok(hash::of(&(&role.name, &role.version, prints, suite, records)))
        };
        Ok(hash::of(&roles.iter().map(state).collect::<Result<Vec<_>>>()?))
    }

    /// Reads every role before any is replayed, so that a mistake costs no call.
    pub fn read_all(project: &Project, names: &[String]) -> Result<Vec<Loaded>> {
        super::cores::map(names, |name| Loaded::read(project, name))
    }
}

impl<'a> Engine<'a> {
    pub fn new(project: &'a Project, progress: &'a dyn Progress, limits: Limits) -> Self {
        let budget = Budget::new(limits);
        Engine {
            project,
            progress,
            budget,
            throttles: RefCell::default(),
            locks: RefCell::default(),
            cut_short: RefCell::default(),
            uncounted: RefCell::default(),
            own_words: RefCell::default(),
            base: RefCell::default(),
            old_checkouts: OldCheckouts::default(),
        }
    }

    /// Does `work` on a runtime of its own.
    pub fn block_on<T>(
        project: &Project,
        progress: &dyn Progress,
        limits: Limits,
        work: impl AsyncFnOnce(&Engine) -> Result<T>,
    ) -> Result<T> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|cause| Error::unfinished(cause.to_string()))?;
        let done = runtime.block_on(async { work(&Engine::new(project, progress, limits)).await });
        // A name lookup that hangs must not hold up the exit.
        runtime.shutdown_background();
        done
    }

    /// Takes the roles' locks for the rest of the run. `names` is sorted, so two runs cannot deadlock.
    pub async fn lock(&self, names: &[String]) -> Result<()> {
        self.wait_for(names).await?;
        // The run that had them may have been killed as it wrote.
        Commit::recover(&self.project.root)
    }

    /// As [`Engine::lock`], for a run that may only read. It also works in a read-only checkout,
    /// where no other run writes either, and a dry run leaves no lock file.
    pub async fn lock_to_read(&self, names: &[String]) -> Result<()> {
        match !self.is_dry_run() && self.wait_for(names).await.is_ok() {
            true => Commit::recover(&self.project.root),
            false => Ok(()),
        }
    }

    async fn wait_for(&self, names: &[String]) -> Result<()> {
        let mut told = None;
        loop {
            let busy = self.locks.borrow_mut().try_take(&self.project.root, names)?;
            let Some(name) = busy else { return Ok(()) };
            if told.replace(name) != busy {
                self.progress.warn(&format!("waiting for another run that is using {name}"));
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    pub fn set_base(&self, root: &Path) {
        self.base.replace(Some(root.into()));
    }

    /// Where a scoring program is as it was recorded: in the base, if the project has changed it.
    pub(super) fn root_of(&self, program: &Program) -> PathBuf {
        let is_changed = first_changed(&self.project.root, &program.files).is_some();
        self.base.borrow().clone().filter(|_| is_changed).unwrap_or(self.project.root.clone())
    }

    /// The checkout that a role's program is run from, where the project has changed its code since.
    pub fn relocation(
        &self,
        of: (&str, &Definition),
        carrier: &CarrierSpec,
    ) -> Result<Option<Relocation>> {
        self.old_checkouts.relocation(&self.project.root, of, carrier, &|it| self.progress.warn(it))
    }

    pub fn is_dry_run(&self) -> bool {
        self.budget.limits.dry_run
    }

    /// Warns, once for a carrier, where it read far fewer tokens than were sent, as Ollama does with a 200,
    /// and where it has prices and counts no tokens.
    pub(super) fn inspect(&self, carrier: &NamedCarrier, request: &Request, reply: &Reply) {
        // No tokenizer gets near this on real text, which has three to five bytes a token.
        const MOST_BYTES_PER_TOKEN: u64 = 8;
        if carrier.connection.prices.is_some()
            && reply.tokens().is_none()
            && self.uncounted.borrow_mut().insert(carrier.name.clone())
        {
            self.progress.warn(&format!(
                "carrier `{}` did not count a reply's input and output tokens, so its cost is unknown, and left out",
                carrier.name
            ));
        }
        let read = reply.usage.map_or(0, |usage| usage.input);
        if read > 0
            && request.bytes() > read.saturating_mul(MOST_BYTES_PER_TOKEN).max(4096)
            && self.cut_short.borrow_mut().insert(carrier.name.clone())
        {
            self.progress.warn(&format!(
                "carrier `{}` seems to have cut the prompt: it read {read} tokens of {} bytes. \
                 Give the model a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH), and record with --force",
                carrier.name,
                request.bytes()
            ));
        }
    }

    pub(super) fn opened_throttle(&self, named: &NamedCarrier) -> Option<Rc<Throttle>> {
        self.throttles
            .borrow()
            .iter()
            .find(|(open, _)| open == named)
            .map(|(_, throttle)| throttle.clone())
    }

    /// A carrier's throttle, opened at the first call that needs it.
    pub(super) fn throttle(&self, named: &NamedCarrier) -> Result<Rc<Throttle>> {
        if let Some(throttle) = self.opened_throttle(named) {
            return Ok(throttle);
        }
        if self.is_dry_run() {
            return Err(
                Error::unfinished("a dry run makes no call").because(crate::error::Reason::DryRun)
            );
        }
        let NamedCarrier { name, spec, connection } = named;
        let is_free = spec.api == Api::Embedded;
        if self.budget.limits.max_cost.is_some() && connection.prices.is_none() && !is_free {
            return Err(Error::input(format!("--max-cost needs the prices of carrier `{name}`"))
                .remedy(
                    "add prices = { input = …, output = … } to it, in dollars per million tokens",
                ));
        }
        carrier::ignored_variables(named).iter().for_each(|it| self.progress.warn(it));
        if spec.has_seed() && !is_free {
            self.progress.warn(&format!(
                "carrier `{name}` has a seed, so its samples repeat one draw. The statistics need \
                 independent samples, and will take any wavering task for a steady one: remove the seed"
            ));
        }
        let throttle = Rc::new(Throttle::new(named, carrier::open(named, &self.project.root)?));
        self.throttles.borrow_mut().push((named.clone(), throttle.clone()));
        Ok(throttle)
    }
}
