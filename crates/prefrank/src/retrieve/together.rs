//! The items that are taken together with an item.

use super::{ItemMask, TopK};
use crate::data::interactions::{Interactions, LiveInteractions, Occurrence, SECOND};
use crate::math::Item;
use crate::score::SparseSum;

/// An item's latest occurrences that are read, and the events to either side of each.
const OCCURRENCES: usize = 2000;
const REACH: usize = 200;
/// Where the log names no order or session, a longer pause ends one, as in web analytics.
const PAUSE: u64 = 1800 * SECOND as u64;
/// Added to a cosine's denominator, so that one chance meeting of two rare items does not lead.
const SHRINK: f32 = 5.0;

/// The `k` items with the highest cosine between their users and those who took `item` in the same
/// order or session. A user counts once for a pair.
pub(crate) fn together(
    (interactions, live): (&Interactions, Option<&LiveInteractions>),
    item: Item,
    k: usize,
    mask: Option<&ItemMask>,
) -> Vec<(Item, f32)> {
    let mut occurrences = interactions.timeline().by_item.row(item.at()).to_vec();
    occurrences.retain(|it| live.is_none_or(|live| !live.is_erased(it.user)));
    let total = occurrences.len();
    occurrences.drain(..total.saturating_sub(OCCURRENCES));
    occurrences.sort_by_key(|occurrence| occurrence.user);
    let (mut sum, mut met) = (SparseSum::new(interactions.items), Vec::new());
    for own in occurrences.chunk_by(|a, b| a.user == b.user) {
        let (user, events) = (own[0].user, interactions.history(own[0].user).in_order());
        let session = |at: usize| {
            interactions
                .events
                .as_ref()
                .map_or(0, |all| all.detail(all.positives.span(user.at()).start + at).session)
        };
        for &Occurrence { at, .. } in own {
            let at = at as usize;
            let mut add = |side: &mut dyn Iterator<Item = usize>| {
                let mut last = events[at].time;
                for other in side.take(REACH) {
                    let pause = std::mem::replace(&mut last, events[other].time)
                        .abs_diff(events[other].time);
                    if session(at) == 0 && pause > PAUSE {
                        break;
                    } else if session(other) == session(at) {
                        met.push(events[other].item);
                    }
                }
            };
            add(&mut (0..at).rev());
            add(&mut (at + 1..events.len()));
        }
        met.sort_unstable();
        met.dedup();
        sum.add_all(
            met.drain(..).map(|other| (other, 1.0)),
            total as f32 / occurrences.len() as f32,
        );
    }
    let (users, mut top) = (|item| interactions.popularity().of(item) as f32, TopK::new(k));
    for (other, count) in sum.take() {
        if other != item && mask.is_none_or(|mask| mask.allows(other)) {
            top.offer(other.0, count / ((users(item) * users(other)).sqrt() + SHRINK));
        }
    }
    top.into_items()
}
