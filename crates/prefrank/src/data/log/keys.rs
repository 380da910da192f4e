//! Telling an event that is given twice from one that happened twice.

use std::borrow::Cow;

use rayon::prelude::*;

use super::{Labels, Log};
use crate::math::{Csr, hash, random};

/// Says which event a row is, and then which of that event's rows. Saved models hold the first.
pub(crate) type RowKey = [u64; 2];

impl Log {
    /// Whether it takes keys to tell a repeated row: rows have ids, or times and more than a user
    /// and an item.
    pub(crate) fn needs_keys(&self) -> bool {
        self.event_ids.is_some()
            || (self.times.is_some()
                && (self.key_numbers().count() > 0 || self.key_labels().count() > 2))
    }

    fn key_numbers(&self) -> impl Iterator<Item = &Vec<f32>> {
        [&self.grades, &self.weights, &self.quantities, &self.positions, &self.propensities]
            .into_iter()
            .flatten()
    }

    fn key_labels(&self) -> impl Iterator<Item = &Labels> {
        let attributes = [&self.context, &self.features, &self.intent]
            .into_iter()
            .flatten()
            .map(|column| &column.values);
        [&self.users, &self.items]
            .into_iter()
            .chain(&self.sessions)
            .chain(&self.lists)
            .chain(attributes)
    }

    /// Each row's key: of its id, or else of its time and all other cells; zeros where it has
    /// neither.
    pub(crate) fn row_keys(&self) -> Vec<RowKey> {
        let (numbers, labels) =
            (Vec::from_iter(self.key_numbers()), Vec::from_iter(self.key_labels()));
        let hashes: Vec<Vec<u64>> =
            labels.iter().map(|labels| labels.ids().iter().map(hash).collect()).collect();
        let key = |words: &mut Vec<u64>, row: usize| {
            words.clear();
            words.push(self.time(row) as u64);
            words.extend(numbers.iter().map(|column| u64::from(column[row].to_bits())));
            let text = |(labels, hashes): (&&Labels, &Vec<u64>)| {
                hashes.get(labels.codes()[row] as usize).copied()
            };
            words.extend(labels.iter().zip(&hashes).map(text).map(Option::unwrap_or_default));
            let cells = random::word(0, "", words);
            match self.event_ids.as_ref().map_or(0, |ids| ids[row]) {
                0 if self.times.is_none() => [0; 2],
                0 => [cells; 2],
                // With the user, so that ids need only be unique within one's events.
                id => [random::word(id, "", &words[1 + numbers.len()..][..1]), cells],
            }
        };
        (0..self.len()).into_par_iter().map_init(Vec::new, key).collect()
    }

    /// The log with each event once, less those that `is_held` knows by their user's code and key;
    /// and the key of each row that is left.
    pub(crate) fn distinct(
        &self,
        is_held: impl Fn(u32, u64) -> bool + Sync,
    ) -> (Cow<'_, Self>, Vec<u64>) {
        let (keys, users) = (self.row_keys(), self.users.codes());
        let counted = counted_rows(users, self.users.ids().len(), &keys);
        let is_new = |&row: &u32| {
            counted[row as usize] && !is_held(users[row as usize], keys[row as usize][0])
        };
        let rows: Vec<u32> = (0..self.len() as u32).into_par_iter().filter(is_new).collect();
        let log = if rows.len() == self.len() {
            Cow::Borrowed(self)
        } else {
            Cow::Owned(self.select(&rows))
        };
        (log, rows.iter().map(|&row| keys[row as usize][0]).collect())
    }
}

/// For each row, whether it is the one that counts for its event. `codes` are the rows' users.
pub(crate) fn counted_rows(codes: &[u32], users: usize, keys: &[RowKey]) -> Vec<bool> {
    let mut by_user = Csr::group(
        users,
        codes.iter().zip(keys).zip(0..).map(|((&user, &key), row)| (user as usize, (key, row))),
    );
    by_user.rows_mut().into_par_iter().for_each(|rows: &mut [(RowKey, u32)]| rows.sort_unstable());
    let mut counted = vec![true; keys.len()];
    for &[([earlier, _], _), ([event, _], row)] in by_user.values().array_windows() {
        if event == earlier && event != 0 {
            counted[row as usize] = false;
        }
    }
    counted
}

/// Each user's keys, in order.
pub(crate) fn keys_by_user(
    keys: impl Iterator<Item = (u32, u64)> + Clone,
    users: usize,
) -> Csr<u64> {
    Csr::group(users, keys.filter(|row| row.1 != 0).map(|(user, key)| (user as usize, key)))
        .into_sets()
        .0
}
