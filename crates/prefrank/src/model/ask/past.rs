//! What a model, and any live events, hold of one user.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::Ask;
use crate::data::interactions::Interaction;
use crate::math::Item;

/// An item that a user has acted on.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PastItem<'m> {
    /// The item.
    pub id: &'m str,
    /// How often they liked it; 0 if they disliked it, rated it low or returned it.
    pub times: u32,
    /// When they last did, in microseconds since 1970, if the model has such times.
    pub last: Option<i64>,
}

impl<'m> Ask<'m> {
    /// The user's items, the request's history included: the latest first, and then the disliked.
    pub fn past(&self, user: &str) -> Vec<PastItem<'m>> {
        let changes = self.changes(&[user]);
        let subject = self.subject(user, changes.first());
        let mut items: HashMap<Item, (u32, i64)> = HashMap::default();
        let mut tally = |event: &Interaction, count: u32| {
            let (times, last) = items.entry(event.item).or_insert((0, event.time));
            (*times, *last) = (*times + count, event.time.max(*last));
        };
        subject.with_history(|history| match history.events {
            Some(events) => events.iter().for_each(|event| tally(event, 1)),
            None => history.pairs().enumerate().for_each(|(at, pair)| {
                tally(&pair, history.counts.map_or(1, |counts| counts[at]));
            }),
        });
        subject.added_new.iter().for_each(|event| tally(event, 1));
        let mut seen = Vec::from_iter(
            subject.seen().into_iter().map(|item| (items.get(&item).copied(), item)),
        );
        seen.sort_by_key(|(liked, _)| Reverse(liked.map(|liked| liked.1)));
        let interactions = &self.model.blend().interactions;
        let has_clock = interactions.horizon.is_some() && !interactions.times_are_an_order();
        let past = |(liked, item): (Option<(u32, i64)>, Item)| PastItem {
            id: self.view.id(item),
            times: liked.map_or(0, |liked| liked.0),
            last: liked.map(|liked| liked.1).filter(|_| has_clock),
        };
        seen.into_iter().map(past).collect()
    }
}
