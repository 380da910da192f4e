//! Where an item is on the page, and how far up or down from where the session last was.
//!
//! These are inputs only where position is one. Where it is a bias they would let it back in.

use super::session::seconds;
use super::{ListState, NamedInputs, damped, flag};
use crate::rank::lists::position;

pub(super) fn describe(state: &ListState, dense: &mut NamedInputs) {
    let ListState { encoded, list, session, seen, recent_places } = state;
    let items = list.items.len();
    dense.each("place", |place| damped(place as f32));
    dense.each("is_first", |place| flag(place == 0));
    dense.each("is_last", |place| flag(place + 1 == items));
    dense.each("share_down_the_list", |place| place as f32 / items as f32);

    let mut here = recent_places.iter().flatten().copied();
    let (last, before_last) = (here.next(), here.next());
    let listed = session.last_listed.and_then(|action| state.place_of(action.item));
    let deepest = seen.iter().rposition(|seen| seen.visits > 0);
    for (from, anchor) in
        [("last_visited", last), ("last_list_action", listed), ("deepest_visited", deepest)]
    {
        let offset = |place: usize| anchor.map_or(0.0, |anchor| place as f32 - anchor as f32);
        dense.each(format_args!("places_from_{from}"), |place| damped(offset(place)));
        dense.each(format_args!("just_below_{from}"), |place| {
            if offset(place) > 0.0 { 1.0 / offset(place) } else { 0.0 }
        });
        dense.each(format_args!("just_above_{from}"), |place| {
            if offset(place) < 0.0 { -1.0 / offset(place) } else { 0.0 }
        });
    }
    dense.all("last_visited_place", last.map_or(0.0, |last| damped(last as f32)));
    dense.all(
        "last_move",
        last.zip(before_last).map_or(0.0, |(to, from)| damped(to as f32 - from as f32)),
    );
    let listed_at =
        session.last_listed.map(|action| action.position - encoded.schema.first_position);
    dense.all(
        "last_list_action_depth",
        listed_at.filter(|depth| depth.is_finite()).map_or(0.0, damped),
    );

    dense.all("session_mean_depth", session.depth / session.listed.max(1) as f32);
    // How fast someone would have had to scroll, in places every ten seconds.
    let elapsed = session.recent.first().map_or(0.0, |action| seconds(action.time, list.time));
    dense.each("scroll_speed", |place| {
        last.map_or(0.0, |last| damped(10.0 * (place as f32 - last as f32) / (1.0 + elapsed)))
    });

    // The first item that is new, or not yet tried, is where the eye goes on from.
    type IsUntried = fn(&super::ItemActivity) -> bool;
    let untried: [(_, IsUntried); 2] =
        [("unseen", |seen| seen.shown == 0), ("unvisited", |seen| seen.visits == 0)];
    for (kind, untried) in untried {
        let mut count = 0.0;
        dense.each(format_args!("first_{kind}"), |place| {
            count += flag(untried(&seen[place]));
            flag(untried(&seen[place])) / count.max(1.0)
        });
    }
    let moved = |place: usize| {
        let now = position(encoded.log, list.items[place].first_row);
        let moved =
            (seen[place].shown > 0).then(|| now - position(encoded.log, seen[place].last_row));
        moved.filter(|moved| moved.is_finite())
    };
    dense.each("places_moved", |place| moved(place).map_or(0.0, damped));
    dense.all(
        "share_of_list_unmoved",
        super::mean((0..items).map(|place| flag(moved(place) == Some(0.0)))),
    );
}
