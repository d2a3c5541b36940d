//! The rules about who starts whom.

use super::actor::{Actor, warning};
use super::prose::{self, PAUSES, RELAYS, RETELLS, RETELLS_EACH, ROUTES};
use super::rules::{DEEP_TREE, ROLE_CALLS_ROLE, ROUTER_ROLE};
use crate::gate::{Finding, Place, listed};
use crate::role::variable_name;
use std::collections::{BTreeSet, HashMap};

/// Tools that start an agent, in Claude Code, Copilot and the usual SDKs, less case and punctuation.
const STARTERS: [&str; 9] = [
    "task",
    "agent",
    "runsubagent",
    "spawnagent",
    "startagent",
    "callagent",
    "runagent",
    "dispatchagent",
    "invokeagent",
];
/// Labels by which a router declines.
const NO_ROLE: [&str; 3] = ["none", "other", "unknown"];

fn starts_agents(tool: &str) -> bool {
    let name = tool.split('(').next().unwrap_or(tool).to_lowercase().replace(['_', '-', ' '], "");
    STARTERS.contains(&name.as_str()) || name == "agent/runsubagent"
}

struct Roster<'a> {
    actors: &'a [Actor],
    /// Each role's names, to its place among `actors`.
    roles: HashMap<String, usize>,
    /// For each actor, the roles that it starts.
    starts: Vec<Vec<(Place, usize)>>,
}

pub fn findings(actors: &[Actor]) -> Vec<Finding> {
    let roles = actors.iter().enumerate().filter(|(_, it)| !it.is_command);
    let roles =
        roles.flat_map(|(at, it)| it.names.iter().map(move |name| (variable_name(name), at)));
    let mut roster = Roster { actors, roles: roles.collect(), starts: Vec::new() };
    roster.starts = actors.iter().map(|actor| roster.started_by(actor)).collect();
    let of = |at| {
        [roster.router(at).or_else(|| roster.caller(at)), roster.sequence(at), roster.tree(at)]
    };
    (0..actors.len()).flat_map(of).flatten().collect()
}

impl Roster<'_> {
    /// The role of this name, unless it is `actor` itself.
    fn other(&self, actor: &Actor, name: &str) -> Option<usize> {
        let name = variable_name(name);
        let is_own = !actor.is_command && actor.names.iter().any(|it| variable_name(it) == name);
        self.roles.get(&name).copied().filter(|_| !is_own)
    }

    fn started_by(&self, actor: &Actor) -> Vec<(Place, usize)> {
        let steps = actor.pipeline.iter().flat_map(|pipeline| &pipeline.steps);
        let steps =
            steps.map(|it| (actor.place_of(&format!("role = \"{}", it.role)), it.role.clone()));
        let orders = actor.prompts.iter().flat_map(prose::orders).filter(|it| !it.is_command);
        let all = steps.chain(orders.map(|it| (it.place, it.name)));
        all.filter_map(|(place, name)| Some((place, self.other(actor, &name)?))).collect()
    }

    fn names(&self, at: usize) -> String {
        listed(self.starts[at].iter().map(|it| self.actors[it.1].name()).collect::<BTreeSet<_>>())
    }

    fn router(&self, at: usize) -> Option<Finding> {
        let actor = Some(&self.actors[at]).filter(|it| !it.is_command && it.pipeline.is_none())?;
        let is_role = |label: &&String| self.other(actor, label).is_some();
        let choices: Vec<&String> =
            actor.labels.iter().filter(|it| !NO_ROLE.contains(&it.as_str())).collect();
        let says = |pattern| prose::count(&actor.prompts, pattern) > 0;
        let only_starts = !actor.tools.is_empty() && actor.tools.iter().all(|it| starts_agents(it));
        let can_start = actor.tools.iter().any(|it| starts_agents(it)) || self.starts[at].len() > 1;
        let (key, how) = if choices.len() > 1 && choices.iter().all(is_role) {
            ("labels", format!("its labels are the roles {}", listed(choices)))
        } else if says(&ROUTES) && (only_starts || can_start && says(&RELAYS)) {
            ("tools", "it is told to route, and does no work of its own".into())
        } else {
            return None;
        };
        Some(warning(
            ROUTER_ROLE,
            actor.place_of(key),
            format!("`{}` only chooses another role: {how}", actor.name()),
            "one more call on every task, and an answer that is told twice",
            "let the caller or a command choose the role, and call that directly",
        ))
    }

    fn caller(&self, at: usize) -> Option<Finding> {
        let actor = Some(&self.actors[at]).filter(|it| !it.is_command && it.pipeline.is_none())?;
        let (place, how) = match actor.tools.iter().find(|tool| starts_agents(tool)) {
            Some(tool) => {
                (actor.place_of("tools"), format!("has the tool `{tool}`, which starts agents"))
            }
            None => (
                self.starts[at].first()?.0.clone(),
                format!("is told to invoke {}", self.names(at)),
            ),
        };
        Some(warning(
            ROLE_CALLS_ROLE,
            place,
            format!("`{}` {how}", actor.name()),
            "calls that no budget or gate sees, and behavior that moves with another role's version",
            "have it recommend the other role in its report, and wire both as steps of a pipeline or command",
        ))
    }

    /// In prose. A pipeline's is found from its steps.
    fn sequence(&self, at: usize) -> Option<Finding> {
        let (actor, starts) = (&self.actors[at], &self.starts[at]);
        let count = |pattern| prose::count(&actor.prompts, pattern);
        let mut commands = Vec::from_iter(actor.prompts.iter().flat_map(prose::orders));
        let mut known = BTreeSet::from_iter(actor.names.iter().map(|it| it.to_lowercase()));
        commands.retain(|it| it.is_command && known.insert(it.name.clone()));
        if starts.len().max(commands.len()) < 3 || count(&PAUSES) > 0 {
            return None;
        } else if commands.len() >= 3 {
            // Commands share one conversation, so each builds on the last without being told to.
            let chain = Vec::from_iter(commands.iter().map(|it| format!("/{}", it.name)));
            let message = format!("`{}` runs {}", actor.name(), chain.join(" → "));
            return Some(super::pipelines::unchecked(commands[0].place.clone(), message));
        }
        (count(&RETELLS) >= 2 || count(&RETELLS_EACH) > 0).then(|| {
            let message = format!("`{}` hands a result through {}", actor.name(), self.names(at));
            super::pipelines::unchecked(starts[0].0.clone(), message)
        })
    }

    fn tree(&self, at: usize) -> Option<Finding> {
        let deeper = |(place, middle): &(Place, usize)| {
            let actor = &self.actors[*middle];
            let leaf = self.starts[*middle].first().map(|it| self.actors[it.1].name());
            let any = actor.tools.iter().any(|it| starts_agents(it)).then_some("any agent");
            Some((place.clone(), actor.name(), leaf.or(any)?))
        };
        let (place, middle, leaf) = self.starts[at].iter().find_map(deeper)?;
        Some(warning(
            DEEP_TREE,
            place,
            format!(
                "orchestration is more than one level deep: {} → {middle} → {leaf}",
                self.actors[at].name()
            ),
            "each level adds calls and latency, and passes up only a summary of the one below",
            "start every role from the top, and merge there",
        ))
    }
}
