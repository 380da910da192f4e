//! The items that each user was last shown.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::keyed::KeyedRows;
use crate::Result;
use crate::data::log::Log;
use crate::math::hash;
use crate::rank::lists::UserLog;
use crate::store::{Reader, Writer};

/// Ten pages or so, which bounds the model's size.
const ITEMS_A_USER: usize = 256;

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(in crate::rank) struct Impression {
    /// The low half of its hash, which tells one user's items apart.
    item: u32,
    /// How many lists showed it, and the time of the last.
    pub count: u32,
    pub time: i64,
}

#[derive(Clone, Debug, Default)]
pub(in crate::rank) struct Impressions(KeyedRows<Impression>);

/// One user's, by item.
#[derive(Clone, Copy)]
pub(in crate::rank) struct UserImpressions<'a>(&'a [Impression]);

impl UserImpressions<'_> {
    pub fn find(self, item: u64) -> Option<Impression> {
        self.0.binary_search_by_key(&(item as u32), |shown| shown.item).ok().map(|at| self.0[at])
    }
}

impl Impressions {
    pub fn of(&self, user: u64) -> UserImpressions<'_> {
        UserImpressions(self.0.get(user))
    }

    /// Lists without a time get `now`.
    pub(super) fn absorb(&mut self, log: &Log, user_logs: &[UserLog], now: i64) {
        let items: Vec<u32> = log.items.ids().iter().map(|id| hash(id) as u32).collect();
        self.0.rebuild(log.users.ids().iter().map(hash).zip(user_logs), |_, held, user_log| {
            let mut all = held.to_vec();
            for list in user_log.iter().flat_map(|user_log| &user_log.lists) {
                let time = if log.times.is_some() { list.time } else { now };
                all.extend(list.items.iter().map(|item| Impression {
                    item: items[item.item as usize],
                    count: 1,
                    time,
                }));
            }
            all.sort_by_key(|shown| shown.item);
            all.dedup_by(|later, kept| {
                let is_same = later.item == kept.item;
                if is_same {
                    (kept.count, kept.time) =
                        (kept.count.saturating_add(later.count), kept.time.max(later.time));
                }
                is_same
            });
            if all.len() > ITEMS_A_USER {
                all.sort_by_key(|shown| Reverse(shown.time));
                all.truncate(ITEMS_A_USER);
                all.sort_by_key(|shown| shown.item);
            }
            all
        });
    }

    pub(super) fn forget(&mut self, users: &HashSet<u64>, items: &HashSet<u64>) {
        let items: HashSet<u32> = items.iter().map(|&item| item as u32).collect();
        self.0.retain(|user, shown| !users.contains(&user) && !items.contains(&shown.item));
    }

    pub(super) fn write<'a>(&'a self, out: &mut Writer<'a>) {
        self.0.write(out, "ranker.impressions");
    }

    pub(super) fn read(file: &mut Reader) -> Result<Self> {
        KeyedRows::read(file, "ranker.impressions").map(Self)
    }
}
