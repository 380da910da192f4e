//! Items' counts as they move on with the rows that a ranker lacks.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};

use super::faded::{Counts, FadedCounts};
use super::timelines::{ItemTimelines, Lately};
use crate::data::log::Log;
use crate::math::hash;
use crate::rank::Ranker;
use crate::rank::inputs::EncodedLog;
use crate::rank::lists::{UserLog, all_lists};

#[derive(Clone, Debug, Default)]
pub(crate) struct LiveTraffic {
    /// By the hash of the item's id. They include what the ranker holds.
    items: HashMap<u64, FadedCounts>,
    /// The hashes of the lists. A list's rows come together, and a later click only names it.
    lists: HashSet<u64>,
    /// The latest list, and its items so far.
    last_list: (u64, HashSet<u64>),
}

impl LiveTraffic {
    /// Counts the rows of `log` in their order.
    pub fn add(&mut self, ranker: &Ranker, log: &Log) {
        let (schema, held) = (&ranker.header.schema, &ranker.memory.items);
        let Some(traffic) = schema.traffic else { return };
        for row in (0..log.len()).filter(|&row| !log.is_action(row) || log.is_positive(row)) {
            let (liked, item) =
                (log.is_positive(row), hash(log.items.ids().text(log.items.codes()[row])));
            let [list, session] = [&log.lists, &log.sessions].map(|ids| ids.as_ref()?.get(row));
            let key = FixedState::default().hash_one((log.users.get(row), list.or(session)));
            let is_listed = list.is_some() || !liked;
            if is_listed && self.lists.insert(key) {
                self.last_list = (key, HashSet::default());
            }
            let is_first = is_listed && self.last_list.0 == key && self.last_list.1.insert(item);
            let counts = self.items.entry(item).or_insert_with(|| held.counts(item, traffic.pace));
            counts.fade(held.lists() + self.lists.len() as u64, traffic.pace);
            let top_grades = u32::from(liked && log.grade(row) >= schema.top_grade);
            counts.add(Counts {
                shown: u32::from(is_first || !liked),
                liked: u32::from(liked),
                top_grades,
            });
        }
    }

    /// An item's counts as they are now.
    pub(in crate::rank) fn counts(
        &self,
        item: u64,
        held: &ItemTimelines,
        pace: f32,
    ) -> FadedCounts {
        let mut counts = self.items.get(&item).copied().unwrap_or_else(|| held.counts(item, pace));
        counts.fade(held.lists() + self.lists.len() as u64, pace);
        counts
    }

    /// Gives the present counts to the lists that follow all that is `held`.
    pub(in crate::rank) fn replace(
        &self,
        lately: &mut Lately,
        held: &ItemTimelines,
        encoded: &EncodedLog,
        user_logs: &[UserLog],
    ) {
        let Some(traffic) = encoded.schema.traffic.filter(|_| !self.items.is_empty()) else {
            return;
        };
        let lists = all_lists(user_logs);
        for shown in lists.filter(|list| list.time > held.end()).flat_map(|list| &list.items) {
            let item = encoded.item_keys[shown.item as usize];
            lately.set(shown.first_row, self.counts(item, held, traffic.pace));
        }
    }
}
