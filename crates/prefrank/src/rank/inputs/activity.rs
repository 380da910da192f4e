//! What the session has done so far, and with each item.

use super::session::seconds;
use super::{DenseInputs, ListState, damped, flag, mean};

pub(super) fn describe(state: &ListState, dense: &mut DenseInputs) {
    session(state, dense);
    items(state, dense);
}

fn session(state: &ListState, dense: &mut DenseInputs) {
    let ListState { encoded, list, session, seen, recent_places } = state;
    let since = |time: Option<i64>| time.map_or(0.0, |time| damped(seconds(time, list.time)));
    let last = session.recent.first();
    dense.all(damped(list.items.len() as f32));
    dense.all(damped(session.lists() as f32));
    dense.all(damped(session.visits as f32));
    dense.all(since(session.start));
    dense.all(damped(session.visit_actions as f32));
    dense.all(damped(session.last_pause));
    dense.all(session.repeats as f32 / (1 + session.listed) as f32);
    dense.all(flag(last.is_some()));
    dense.all(since(last.map(|last| last.time)));
    dense.all(since(last.map(|_| session.visit_start)));
    dense.all(since(session.last_listed.map(|last| last.time)));
    dense.all(last.map_or(0.0, |last| last.grade / encoded.schema.top_grade));
    dense.all(flag(last.is_some_and(|last| last.listed)));
    dense.all(flag(recent_places.first().is_some_and(Option::is_some)));
    dense.all(mean(
        seen.iter().map(|seen| flag(seen.shown > 0 && seen.last_list == session.lists())),
    ));
    dense.all(damped(seen.iter().map(|seen| flag(seen.visits > 0)).sum()));
}

fn items(ListState { encoded, list, session, seen, .. }: &ListState, dense: &mut DenseInputs) {
    let last_listed = session.last_listed.map(|action| action.item);
    let acted = |place: usize, value: &dyn Fn(&super::ItemActivity) -> f32| match seen[place].visits
    {
        0 => 0.0,
        _ => value(&seen[place]),
    };
    let latest_here = seen.iter().map(|seen| seen.last_visit).max().unwrap_or(0);
    dense.each(|place| damped(seen[place].shown as f32));
    dense.each(|place| flag(seen[place].shown > 0 && seen[place].last_list == session.lists()));
    dense.each(|place| flag(seen[place].visits > 0));
    dense.each(|place| damped(seen[place].visits as f32));
    dense.each(|place| damped(seen[place].listed as f32));
    dense.each(|place| damped(seen[place].unlisted as f32));
    dense.each(|place| seen[place].grade.unwrap_or(0.0) / encoded.schema.top_grade);
    dense.each(|place| damped(seen[place].dwell));
    dense.each(|place| flag(Some(list.items[place].item) == last_listed));
    dense.each(|place| acted(place, &|seen| flag(seen.last_visit == session.visits)));
    dense.each(|place| acted(place, &|seen| flag(seen.last_visit == latest_here)));
    dense.each(|place| acted(place, &|seen| 1.0 / (1 + session.visits - seen.last_visit) as f32));
    dense.each(|place| acted(place, &|seen| damped(seconds(seen.last_time, list.time))));
    for half_life in [10.0, 100.0] {
        let fading = |seen: &super::ItemActivity| {
            1.0 / (1.0 + seconds(seen.last_time, list.time) / half_life)
        };
        dense.each(|place| acted(place, &fading));
    }
}
