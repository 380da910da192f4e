use rayon::prelude::*;

use crate::data::feature::{Features, Term};
use crate::data::log::Log;
use crate::math::Item;

/// One list to be judged: a user, in one context, and what they went on to like.
#[derive(Clone, Debug)]
pub(crate) struct Case {
    /// The user's code in the log.
    pub user: u32,
    pub context: Vec<Term>,
    /// Of the events, if each time is a case of its own.
    pub time: i64,
    /// The items' codes in the log, distinct and in order.
    pub items: Vec<Item>,
}

/// The cases among the rows that `keep` accepts, by user. Without `features`, a user is one case;
/// `by_time` makes one of each of their times, in order.
pub(crate) fn cases(
    log: &Log,
    keep: impl Fn(usize) -> bool,
    features: Option<&Features>,
    by_time: bool,
) -> Vec<Case> {
    let (users, items) = (log.users.codes(), log.items.codes());
    let columns = if features.is_some() { &log.context[..] } else { &[] };
    let request = |row: u32| columns.iter().map(move |column| column.values.codes()[row as usize]);
    let time = |row: u32| if by_time { log.time(row as usize) } else { 0 };
    let rows = (0..log.len()).filter(|&row| log.is_positive(row) && keep(row));
    let mut rows: Vec<(u32, Item, u32)> =
        rows.map(|row| (users[row], Item(items[row]), row as u32)).collect();
    rows.par_sort_unstable_by(|a, b| {
        a.0.cmp(&b.0)
            .then_with(|| time(a.2).cmp(&time(b.2)))
            .then_with(|| request(a.2).cmp(request(b.2)))
            .then(a.1.cmp(&b.1))
    });

    let reader = features.map(|features| features.context_of(log));
    let case = |rows: &[(u32, Item, u32)]| {
        let mut items: Vec<Item> = rows.iter().map(|row| row.1).collect();
        items.dedup();
        let context = reader.iter().flat_map(|reader| reader.terms(request(rows[0].2))).collect();
        Case { user: rows[0].0, time: time(rows[0].2), context, items }
    };
    rows.chunk_by(|a, b| a.0 == b.0 && time(a.2) == time(b.2) && request(a.2).eq(request(b.2)))
        .map(case)
        .collect()
}
