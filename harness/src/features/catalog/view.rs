//! The lines under a catalog's result.

use crate::gate::routing::{Routing, Taken};
use crate::gate::{RoleResult, command, listed, plural};
use crate::report::View;
use crate::role::catalog::NONE;

const MOST_LINES: usize = 8;

pub struct RoutingRows;

impl View for RoutingRows {
    fn rows(&self, result: &RoleResult) -> Vec<(&'static str, String)> {
        let Some(Routing { taken, unreached }) = result.details.get() else { return Vec::new() };
        let mut rows =
            Vec::from_iter(taken.iter().take(MOST_LINES).map(|it| ("routing", says(it))));
        if taken.len() > MOST_LINES {
            rows.push(("routing", format!("… {} more in --format json", taken.len() - MOST_LINES)));
        }
        if !unreached.is_empty() {
            let (names, probe) = (listed(&unreached), command("probe", &result.role));
            rows.push(("unreached", format!("no task reaches {names}; {probe} writes some")));
        }
        rows
    }
}

fn says(Taken { by, from, tasks, .. }: &Taken) -> String {
    let requests = plural(tasks.len(), "request");
    let what = match (by.as_str(), from.as_str()) {
        (NONE, _) => format!("`{from}` lost {requests} that no entry takes now"),
        (_, NONE) => format!("`{by}` took {requests} that no entry had"),
        _ => format!("`{by}` took {requests} from `{from}`"),
    };
    format!("{what}: {}", listed(tasks))
}
