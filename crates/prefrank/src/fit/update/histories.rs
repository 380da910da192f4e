use super::numbering::Numbering;
use crate::data::interactions::{History, Interaction, Interactions};
use crate::data::log::Log;
use crate::math::{Csr, Item, User};

/// What an update does to the users' histories, in the new numbers.
pub(super) struct UpdatedHistories {
    /// The old events that stay.
    pub before: Interactions,
    /// Each user's new positives.
    pub added: Csr<Interaction>,
    pub after: Interactions,
}

impl UpdatedHistories {
    pub fn new(
        old: &Interactions,
        log: Option<&Log>,
        users: &Numbering,
        items: &Numbering,
    ) -> Self {
        let held = |user: usize| {
            users.old(user).map(|old_user| old.history(User(old_user as u32))).unwrap_or_default()
        };
        let moved = |item: Item| items.moved[item.at()].map(Item);
        let count = users.ids.len();
        let build = |liked: Csr<Interaction>, rejected| {
            Interactions::from_positives(&liked, rejected, items.ids.len(), old)
        };
        let before = build(
            Csr::build(
                count,
                || (),
                |(), user, out| {
                    out.extend(held(user).events().filter_map(|event| {
                        Some(Interaction { item: moved(event.item)?, ..event })
                    }));
                },
            ),
            (0..count)
                .map(|user| held(user).rejected.iter().filter_map(|&item| moved(item)))
                .collect(),
        );

        let new = log.map(|log| arriving(log, users, items));
        let history = |user: usize| {
            new.as_ref().map_or(History::default(), |new| new.history(User(user as u32)))
        };
        // Events without times are newer than all that the model holds.
        let now = old.times.iter().flatten().max().map_or(0, |latest| latest.saturating_add(1));
        let unit = new.as_ref().map_or(1.0, |new| new.unit / old.unit);
        let added = (0..count).map(|user| {
            let history = history(user);
            let events = history.events().map(|event| Interaction {
                time: history.times.map_or(now, |_| event.time),
                weight: event.weight * unit,
                ..event
            });
            events.collect::<Vec<_>>()
        });
        let added: Csr<Interaction> = added.collect();

        let earlier = |user: usize| before.history(User(user as u32));
        let liked = Csr::build(
            count,
            || (),
            |(), user, out| out.extend(earlier(user).joined(added.row(user))),
        );
        let rejected = (0..count).map(|user| {
            let mut rejected = [earlier(user).rejected, history(user).rejected].concat();
            rejected.retain(|item| {
                liked.row(user).binary_search_by_key(item, |event| event.item).is_err()
            });
            rejected.sort_unstable();
            rejected.dedup();
            rejected
        });
        let rejected = rejected.collect();
        Self { after: build(liked, rejected), before, added }
    }
}

/// The interactions of `log`, less its removed users and items.
fn arriving(log: &Log, users: &Numbering, items: &Numbering) -> Interactions {
    let [user_codes, item_codes] =
        [(&log.users, users), (&log.items, items)].map(|(labels, numbering)| {
            let numbers = labels.ids().codes_in(&numbering.ids);
            labels
                .codes()
                .iter()
                .map(|&code| numbers[code as usize].unwrap_or(u32::MAX))
                .collect::<Vec<u32>>()
        });
    let stays = |row: usize| user_codes[row] != u32::MAX && item_codes[row] != u32::MAX;
    Interactions::new(log, (&user_codes, users.ids.len()), (&item_codes, items.ids.len()), stays)
}
