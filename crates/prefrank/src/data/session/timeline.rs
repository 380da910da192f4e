use std::cmp::Ordering;

use rayon::prelude::*;

use super::code;
use crate::data::log::Log;
use crate::math::Csr;

/// Each user's rows in order of time. Rows of one time are ordered by their cells.
pub(crate) struct Timelines(Csr<u32>);

impl Timelines {
    pub fn of(log: &Log) -> Self {
        let users = log.users.codes();
        let rows = users.iter().map(|&user| user as usize).zip(0..);
        let mut rows = Csr::group(log.users.ids().len(), rows);
        rows.values_mut()
            .par_chunk_by_mut(|&a, &b| users[a as usize] == users[b as usize])
            .for_each(|own| own.sort_unstable_by(|&a, &b| order(log, a, b)));
        Self(rows)
    }

    /// The number of users.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn rows(&self, user: usize) -> &[u32] {
        self.0.row(user)
    }
}

fn order(log: &Log, a: u32, b: u32) -> Ordering {
    let key = |row: u32| {
        let item = log.items.codes()[row as usize];
        let (time, acted) = (log.time(row as usize), log.is_action(row as usize));
        (time, code(&log.sessions, row), code(&log.lists, row), item, acted)
    };
    key(a).cmp(&key(b)).then_with(|| {
        let (a, b) = (a as usize, b as usize);
        let numbers =
            [&log.grades, &log.positions, &log.weights, &log.propensities, &log.slot_probabilities];
        let numbers = numbers.into_iter().flatten().map(|column| column[a].total_cmp(&column[b]));
        let attributes = [&log.intent, &log.context, &log.features].into_iter().flatten();
        let attributes = attributes.map(|column| column.values.codes());
        let mut cells = numbers.chain(attributes.map(|codes| codes[a].cmp(&codes[b])));
        cells.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    })
}
