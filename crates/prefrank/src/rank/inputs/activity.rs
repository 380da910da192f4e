//! What the session has done so far, and with each item.

use super::trail::seconds;
use super::{Dense, Moment, damped, flag, mean};

pub(super) fn describe(moment: &Moment, dense: &mut Dense) {
    session(moment, dense);
    items(moment, dense);
}

fn session(moment: &Moment, dense: &mut Dense) {
    let Moment { sheet, list, trail, seen, recent_places } = moment;
    let since = |time: Option<i64>| time.map_or(0.0, |time| damped(seconds(time, list.time)));
    let last = trail.recent.first();
    dense.all(damped(list.items.len() as f32));
    dense.all(damped(trail.lists() as f32));
    dense.all(damped(trail.visits as f32));
    dense.all(since(trail.start));
    dense.all(damped(trail.visit_actions as f32));
    dense.all(damped(trail.last_pause));
    dense.all(trail.repeats as f32 / (1 + trail.listed) as f32);
    dense.all(flag(last.is_some()));
    dense.all(since(last.map(|last| last.time)));
    dense.all(since(last.map(|_| trail.visit_start)));
    dense.all(since(trail.last_listed.map(|last| last.time)));
    dense.all(last.map_or(0.0, |last| last.grade / sheet.schema.top_grade));
    dense.all(flag(last.is_some_and(|last| last.listed)));
    dense.all(flag(recent_places.first().is_some_and(Option::is_some)));
    dense
        .all(mean(seen.iter().map(|seen| flag(seen.shown > 0 && seen.last_list == trail.lists()))));
    dense.all(damped(seen.iter().map(|seen| flag(seen.visits > 0)).sum()));
}

fn items(Moment { sheet, list, trail, seen, .. }: &Moment, dense: &mut Dense) {
    let last_listed = trail.last_listed.map(|action| action.item);
    let acted = |place: usize, value: &dyn Fn(&super::Seen) -> f32| match seen[place].visits {
        0 => 0.0,
        _ => value(&seen[place]),
    };
    let latest_here = seen.iter().map(|seen| seen.last_visit).max().unwrap_or(0);
    dense.each(|place| damped(seen[place].shown as f32));
    dense.each(|place| flag(seen[place].shown > 0 && seen[place].last_list == trail.lists()));
    dense.each(|place| flag(seen[place].visits > 0));
    dense.each(|place| damped(seen[place].visits as f32));
    dense.each(|place| damped(seen[place].listed as f32));
    dense.each(|place| damped(seen[place].unlisted as f32));
    dense.each(|place| seen[place].grade.unwrap_or(0.0) / sheet.schema.top_grade);
    dense.each(|place| damped(seen[place].dwell));
    dense.each(|place| flag(Some(list.items[place].item) == last_listed));
    dense.each(|place| acted(place, &|seen| flag(seen.last_visit == trail.visits)));
    dense.each(|place| acted(place, &|seen| flag(seen.last_visit == latest_here)));
    dense.each(|place| acted(place, &|seen| 1.0 / (1 + trail.visits - seen.last_visit) as f32));
    dense.each(|place| acted(place, &|seen| damped(seconds(seen.last_time, list.time))));
    for half_life in [10.0, 100.0] {
        let fading =
            |seen: &super::Seen| 1.0 / (1.0 + seconds(seen.last_time, list.time) / half_life);
        dense.each(|place| acted(place, &fading));
    }
}
