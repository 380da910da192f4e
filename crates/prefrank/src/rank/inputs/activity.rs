//! What the session has done so far, and with each item.

use super::session::seconds;
use super::{ListState, NamedInputs, damped, flag, mean};

pub(super) fn describe(state: &ListState, dense: &mut NamedInputs) {
    session(state, dense);
    items(state, dense);
}

fn session(state: &ListState, dense: &mut NamedInputs) {
    let ListState { encoded, list, session, seen, recent_places } = state;
    let since = |time: Option<i64>| time.map_or(0.0, |time| damped(seconds(time, list.time)));
    let last = session.recent.first();
    dense.all("list_length", damped(list.items.len() as f32));
    dense.all("session_lists", damped(session.lists() as f32));
    dense.all("session_visits", damped(session.visits as f32));
    dense.all("session_time_since_start", since(session.start));
    dense.all("session_actions_in_visit", damped(session.visit_actions as f32));
    dense.all("session_last_pause", damped(session.last_pause));
    dense.all("session_repeat_rate", session.repeats as f32 / (1 + session.listed) as f32);
    dense.all("session_has_acted", flag(last.is_some()));
    dense.all("session_time_since_action", since(last.map(|last| last.time)));
    dense.all("session_time_since_visit_began", since(last.map(|_| session.visit_start)));
    dense.all("session_time_since_list_action", since(session.last_listed.map(|last| last.time)));
    dense.all("session_last_grade", last.map_or(0.0, |last| last.grade / encoded.schema.top_grade));
    dense.all("session_last_action_was_in_a_list", flag(last.is_some_and(|last| last.listed)));
    dense.all(
        "session_last_item_is_in_list",
        flag(recent_places.first().is_some_and(Option::is_some)),
    );
    dense.all(
        "session_share_of_list_in_last_list",
        mean(seen.iter().map(|seen| flag(seen.shown > 0 && seen.last_list == session.lists()))),
    );
    dense.all(
        "session_items_of_list_visited",
        damped(seen.iter().map(|seen| flag(seen.visits > 0)).sum()),
    );
}

fn items(ListState { encoded, list, session, seen, .. }: &ListState, dense: &mut NamedInputs) {
    let last_listed = session.last_listed.map(|action| action.item);
    let acted = |place: usize, value: &dyn Fn(&super::ItemActivity) -> f32| match seen[place].visits
    {
        0 => 0.0,
        _ => value(&seen[place]),
    };
    let latest_here = seen.iter().map(|seen| seen.last_visit).max().unwrap_or(0);
    dense.each("session_times_shown", |place| damped(seen[place].shown as f32));
    dense.each("session_shown_in_last_list", |place| {
        flag(seen[place].shown > 0 && seen[place].last_list == session.lists())
    });
    dense.each("session_visited", |place| flag(seen[place].visits > 0));
    dense.each("session_item_visits", |place| damped(seen[place].visits as f32));
    dense.each("session_actions_in_lists", |place| damped(seen[place].listed as f32));
    dense.each("session_actions_outside_lists", |place| damped(seen[place].unlisted as f32));
    dense.each("session_best_grade", |place| {
        seen[place].grade.unwrap_or(0.0) / encoded.schema.top_grade
    });
    dense.each("session_dwell", |place| damped(seen[place].dwell));
    dense.each("session_last_list_action", |place| {
        flag(Some(list.items[place].item) == last_listed)
    });
    dense.each("session_last_visited", |place| {
        acted(place, &|seen| flag(seen.last_visit == session.visits))
    });
    dense.each("session_last_visited_of_list", |place| {
        acted(place, &|seen| flag(seen.last_visit == latest_here))
    });
    dense.each("session_visits_since", |place| {
        acted(place, &|seen| 1.0 / (1 + session.visits - seen.last_visit) as f32)
    });
    dense.each("session_time_since_visited", |place| {
        acted(place, &|seen| damped(seconds(seen.last_time, list.time)))
    });
    for half_life in [10.0, 100.0] {
        let fading = |seen: &super::ItemActivity| {
            1.0 / (1.0 + seconds(seen.last_time, list.time) / half_life)
        };
        dense.each(format_args!("session_visited_within_{half_life}_seconds"), |place| {
            acted(place, &fading)
        });
    }
}
