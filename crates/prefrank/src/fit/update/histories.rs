use std::borrow::Cow;

use super::numbering::Numbering;
use crate::data::interactions::{Action, ActionRows, Interactions};
use crate::data::log::{Log, TimeSpan, keys_by_user, year};
use crate::math::{Csr, Ids, Item, User};
use crate::{Error, Observer, Result, message};

/// The events of an update that the model does not hold yet, with no stray time.
pub(super) struct Arrivals {
    pub log: Log,
    /// Each row's, if rows are told by keys.
    keys: Vec<u64>,
}

impl Arrivals {
    /// `users` are the model's. A server has held the times of `stored` events against its clock,
    /// so none of those lies too far ahead.
    pub fn new(
        log: &Log,
        (held, users): (&Interactions, &Ids),
        stored: bool,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let numbers = log.users.ids().codes_in(users);
        let is_held = |user: u32, key| {
            held.keys
                .as_ref()
                .zip(numbers[user as usize])
                .is_some_and(|(keys, user)| keys.row(user as usize).binary_search(&key).is_ok())
        };
        let (log, keys) = match held.keys.is_some() || log.needs_keys() {
            true => log.distinct(is_held),
            false => (Cow::Borrowed(log), Vec::new()),
        };
        let mut times = log.times.clone().unwrap_or_default();
        times.sort_unstable();
        // A model without events has no present that a far time could move.
        let mut span = held.events.as_ref().and_then(|_| TimeSpan::of(held.times.clone()?));
        if let Some((span, &first)) = span.as_mut().zip(times.first()) {
            if stored {
                span.last = span.last.max(times[times.len() - 1]);
            }
            if span.is_far_ahead(first) {
                let (first, last) = (year(first), year(span.last));
                return Err(Error::Input(message!(
                    "all of these events lie far after the model's, which end in {last}: the \
                     first is in {first}. Correct their times or their unit; if they are right, \
                     fit a new model"
                )));
            }
            span.reach(times.iter().copied());
            span.reach(times.iter().rev().copied());
        }
        Ok(Self { log: log.within(span, observer)?.into_owned(), keys })
    }
}

/// What an update does to the users' histories, in the new numbers.
pub(super) struct UpdatedHistories {
    /// The old events that stay.
    pub before: Interactions,
    pub after: Interactions,
    /// The users with new events.
    pub changed: Vec<User>,
}

impl UpdatedHistories {
    pub fn new(
        old: &Interactions,
        arrivals: Option<&Arrivals>,
        users: &Numbering,
        items: &Numbering,
    ) -> Self {
        let count = users.ids.len();
        let rows = arrivals.map(|Arrivals { log, .. }| {
            let [users, items] =
                [(&log.users, users), (&log.items, items)].map(|(labels, numbering)| {
                    let numbers = labels.ids().codes_in(&numbering.ids);
                    labels
                        .codes()
                        .iter()
                        .map(|&code| numbers[code as usize].unwrap_or(u32::MAX))
                        .collect()
                });
            ActionRows::of(log, users, items)
        });
        let stays = |rows: &ActionRows, row: usize| {
            rows.users[row] != u32::MAX && rows.items[row] != u32::MAX
        };
        // Events without times are newer than all that the model holds.
        let held_times = old.events.iter().flat_map(|events| {
            events
                .positives
                .rows()
                .filter_map(|row| Some(row.last()?.time))
                .chain(events.others.values().iter().map(|action| action.time))
        });
        let now = held_times
            .chain(old.times.iter().flatten().copied())
            .max()
            .unwrap_or(0)
            .saturating_add(1);
        let arriving: Csr<Action> = match &rows {
            Some(rows) => {
                let is_timed = rows.times.is_some() && old.times.is_some();
                let action = |&row: &u32| {
                    let action = rows.action(row as usize);
                    if is_timed { action } else { Action { time: now, ..action } }
                };
                rows.by_user(count, |row| stays(rows, row))
                    .rows()
                    .map(|own| own.iter().map(action))
                    .collect()
            }
            None => (0..count).map(|_| []).collect(),
        };

        let mut blank = Interactions { items: items.ids.len(), ..old.blank() };
        if rows.as_ref().is_some_and(|rows| rows.details.is_some()) {
            blank.weights.get_or_insert_default();
            if let Some(events) = &mut blank.events {
                events.details.get_or_insert_default();
            }
        }
        if blank.events.is_none() && blank.times.is_none() {
            blank.counts.get_or_insert_default();
        }
        // Only the users that something happened to are settled again.
        let is_renumbered = items.kept.len() < old.items;
        let rebuilt = |arriving: Option<&Csr<Action>>| {
            blank.blank().with_users(count, |user, actions, out| {
                let new = arriving.map_or(&[][..], |arriving| arriving.row(user));
                match users.old(user) {
                    Some(was) if new.is_empty() && !is_renumbered => {
                        return out.append(old, was..was + 1);
                    }
                    Some(was) => old.actions(was, actions),
                    None => {}
                }
                actions.retain_mut(|action| {
                    items.moved[action.item.at()].map(|item| action.item = Item(item)).is_some()
                });
                actions.extend(new);
                out.settle(actions);
            })
        };
        let (before, mut after) = (rebuilt(None), rebuilt(Some(&arriving)));
        after.counts.take_if(|counts| counts.iter().all(|&count| count == 1));
        after.weights.take_if(|weights| {
            old.weights.is_none() && weights.iter().all(|&weight| weight == 1.0)
        });
        after.keys = old.keys.as_ref().map(|keys| {
            let held = users.kept.iter().zip(0..).flat_map(|(&was, user)| {
                keys.row(was as usize).iter().map(move |&key| (user, key))
            });
            let new = rows.iter().zip(arrivals).flat_map(|(rows, arrivals)| {
                rows.users.iter().copied().zip(arrivals.keys.iter().copied())
            });
            keys_by_user(held.chain(new.filter(|row| row.0 != u32::MAX)), count)
        });
        let changed = (0..count as u32)
            .map(User)
            .filter(|user| !arriving.row(user.at()).is_empty())
            .collect();
        Self { before, after, changed }
    }
}
