//! From rows of the store to a log. The server, a fit and an update all read them here.

use std::collections::HashMap;

use prefrank::log::{Attribute, Columns, Labels, Roles, as_guest};
use prefrank::{Log, Result};
use prefrank_store::Event;

use super::grading::regraded;
use crate::cell::time::SECOND;
use crate::event::Cells;
use crate::log::event_ids;

/// A click may be stamped this long before its list, by another clock or a coarser one.
const SKEW: i64 = 60 * SECOND;

/// The log of `events`. It has the optional columns that some event fills, and those that `roles`
/// name.
pub fn log_of(events: &[Event], roles: &Roles) -> Result<Log> {
    let cells: Vec<Cells> = events.iter().map(cells_of).collect();
    let numbers = |role: &str| {
        let number = |cells: &Cells| cells.get(role)?.0.parse::<f32>().ok();
        let numbers: Vec<Option<f32>> = cells.iter().map(number).collect();
        numbers.iter().any(Option::is_some).then_some(numbers)
    };
    let or =
        |numbers: Vec<Option<f32>>, usual| numbers.iter().map(|it| it.unwrap_or(usual)).collect();
    let labels = |cell: fn(&Event) -> &Option<String>| {
        let texts = events.iter().map(|event| cell(event).as_deref().unwrap_or_default());
        events.iter().any(|event| cell(event).is_some()).then(|| texts.collect::<Labels>())
    };
    let attributes = |names: &[String]| {
        let values =
            |name| cells.iter().map(|it| it.get(name).map_or("", |cell| &cell.0)).collect();
        names.iter().map(|name| Attribute { name: name.clone(), values: values(name) }).collect()
    };
    let any = |is_filled: fn(&Event) -> bool| events.iter().any(is_filled);
    let reals = |cell: fn(&Event) -> Option<f32>| {
        let is_filled = events.iter().any(|event| cell(event).is_some());
        is_filled.then(|| or(events.iter().map(cell).collect(), f32::NAN))
    };
    let grades: Vec<f32> = events.iter().map(|event| regraded(roles, event)).collect();
    let weights: Option<Vec<f32>> = numbers("weight").map(|weights| or(weights, 1.0));
    // A row without units reads as in a log without that column, whatever rows are beside it.
    let units = |(row, units): (usize, Option<f32>)| {
        units.filter(|&units| units != 0.0).unwrap_or(weights.as_ref().map_or(1.0, |all| all[row]))
    };
    let id = |event: &Event| event.id.as_deref().map_or(0, event_ids::hash);
    Log::new(Columns {
        users: events.iter().map(|event| &event.user).collect(),
        items: events.iter().map(|event| &event.item).collect(),
        times: Some(events.iter().map(|event| event.time).collect()),
        grades: grades.iter().any(|&grade| grade != 1.0).then_some(grades),
        quantities: numbers("quantity").map(|all| all.into_iter().enumerate().map(units).collect()),
        event_ids: any(|it| it.id.is_some()).then(|| events.iter().map(id).collect()),
        weights,
        sessions: labels(|event| &event.session),
        lists: labels(|event| &event.list),
        positions: reals(|event| event.position),
        slot_probabilities: reals(|event| event.slot_probability),
        propensities: numbers("propensity").map(|chances| or(chances, f32::NAN)),
        context: attributes(&roles.context),
        features: attributes(&roles.features),
        intent: attributes(&roles.intent),
        roles: roles.clone(),
        ..Columns::default()
    })
}

/// The same with the variants as the context, and a weight of 0 where an event has none.
pub(crate) fn log_of_experiment(events: &[Event], roles: &Roles) -> Result<Log> {
    let mut columns = log_of(events, roles)?.into_columns();
    columns.context[0].values =
        events.iter().map(|it| it.variant.as_deref().unwrap_or_default()).collect();
    let weight =
        |event| cells_of(event).get("weight").and_then(|cell| cell.0.parse().ok()).unwrap_or(0.0);
    Log::new(Columns { weights: Some(events.iter().map(weight).collect()), ..columns })
}

pub(super) fn cells_of(event: &Event) -> Cells {
    event.cells.as_ref().and_then(|cells| serde_json::from_str(cells).ok()).unwrap_or_default()
}

/// The lists that have been shown, by their ids.
#[derive(Default)]
pub struct ShownLists(HashMap<String, Shown>);

struct Shown {
    user: String,
    session: Option<String>,
    time: i64,
}

impl ShownLists {
    /// Makes the actions that name an earlier list a part of it, as a log has it: its user's, in
    /// its session, and after the rows that say what was shown where.
    pub fn join(&mut self, events: &mut [Event]) {
        for Event { user, session, list, time, grade, .. } in events {
            let Some(list) = list else { continue };
            let shown = self.0.get(list);
            if *grade == 0.0 {
                // A site's own ids may be used again for another user.
                if shown.is_none_or(|shown| shown.user != *user) {
                    let shown = Shown { user: user.clone(), session: session.clone(), time: *time };
                    self.0.insert(list.clone(), shown);
                }
                continue;
            }
            let is_by = |role: &str, id: &str| as_guest(user) == Some((role, id));
            let is_own = |shown: &&Shown| {
                shown.user == *user
                    || is_by("list", list)
                    || shown.session.as_ref().is_some_and(|session| is_by("session", session))
            };
            if let Some(shown) = shown.filter(is_own) {
                (*user, *session) = (shown.user.clone(), shown.session.clone());
                if (shown.time.saturating_sub(SKEW)..=shown.time).contains(time) {
                    *time = shown.time + 1;
                }
            }
        }
    }
}
