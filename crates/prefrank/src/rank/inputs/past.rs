//! What a user was shown and did in any session.

use foldhash::HashMap;

use super::session::seconds;
use super::{ListState, NamedInputs, damped, flag};
use crate::data::log::Log;
use crate::rank::hashed::key;
use crate::rank::lists::ShownList;
use crate::rank::memory::Memory;

/// From the rows of a log so far.
#[derive(Default)]
pub(super) struct UserPast {
    /// By item.
    best_grades: HashMap<u32, f32>,
    /// The row of the latest action.
    latest: Option<usize>,
    /// By item: how many lists showed it, and the times of the first and the last.
    shown: HashMap<u32, (u32, i64, i64)>,
}

impl UserPast {
    pub fn follow(&mut self, log: &Log, row: usize) {
        if log.is_action(row) {
            let best = self.best_grades.entry(log.items.codes()[row]).or_insert(log.grade(row));
            (*best, self.latest) = (best.max(log.grade(row)), Some(row));
        }
    }

    pub fn show(&mut self, list: &ShownList) {
        for item in &list.items {
            let (count, _, last) = self.shown.entry(item.item).or_insert((0, list.time, list.time));
            (*count, *last) = (*count + 1, list.time);
        }
    }

    pub fn describe_actions(
        &self,
        &ListState { encoded, list, .. }: &ListState,
        memory: &Memory,
        dense: &mut NamedInputs,
    ) {
        let (log, user, now) = (encoded.log, encoded.user_key(list), encoded.moment(list));
        dense.each("user_best_grade", |place| {
            let item = list.items[place].item;
            let held = memory.grades.get(key(user, encoded.item_keys[item as usize]));
            let held = held.filter(|past| past.time < now).map(|past| past.grade as f32);
            held.into_iter()
                .chain(self.best_grades.get(&item).copied())
                .reduce(f32::max)
                .unwrap_or(0.0)
                / encoded.schema.top_grade
        });
        let item = self.latest.map(|row| log.items.codes()[row]);
        dense.each("user_acted_on_it_last", |place| flag(Some(list.items[place].item) == item));
        dense.all(
            "user_time_since_action",
            self.latest.map_or(0.0, |row| damped(seconds(log.time(row), list.time))),
        );
    }

    pub fn describe_impressions(
        &self,
        &ListState { encoded, list, .. }: &ListState,
        memory: &Memory,
        dense: &mut NamedInputs,
    ) {
        let (held, now) = (memory.impressions.of(encoded.user_key(list)), encoded.moment(list));
        let shown = |item: u32| {
            let held = held.find(encoded.item_keys[item as usize]).filter(|held| held.time < now);
            match (held, self.shown.get(&item)) {
                (Some(held), Some(&(count, first, last))) if first > held.time => {
                    Some((held.count + count, last))
                }
                // The log has some of the lists that the model holds.
                (Some(held), Some(&(count, _, last))) => {
                    Some((held.count.max(count), held.time.max(last)))
                }
                (held, own) => held
                    .map(|held| (held.count, held.time))
                    .or(own.map(|&(count, _, last)| (count, last))),
            }
        };
        let shown: Vec<_> = list.items.iter().map(|item| shown(item.item)).collect();
        dense.each("user_times_shown", |place| {
            shown[place].map_or(0.0, |(count, _)| damped(count as f32))
        });
        dense.each("user_was_shown", |place| flag(shown[place].is_some()));
        dense.each("user_time_since_shown", |place| {
            shown[place].map_or(0.0, |(_, last)| damped(seconds(last, now)))
        });
        dense.all(
            "user_share_of_list_shown_before",
            shown.iter().flatten().count() as f32 / shown.len() as f32,
        );
    }
}
