//! Telling that test events were also learnt from.

use crate::Observer;
use crate::data::Entities;
use crate::data::interactions::Interactions;
use crate::data::log::Log;
use crate::math::{Item, User};

/// A warning takes this many hundredths of the test positives: where times tell an event from a
/// repeat, and where nothing does.
const ALARMING: [usize; 2] = [1, 90];

pub(super) fn warn(
    entities: &Entities,
    trained: &Interactions,
    test: &Log,
    observer: &dyn Observer,
) {
    let (users, items) =
        (test.users.ids().codes_in(&entities.users), test.items.ids().codes_in(&entities.items));
    let is_timed = test.times.is_some() && trained.times.is_some();
    let is_held = |row: usize| {
        let history = trained.history(User(users[test.users.codes()[row] as usize]?));
        let (item, time) = (Item(items[test.items.codes()[row] as usize]?), test.time(row));
        let pair = history.liked.binary_search(&item).ok()?;
        Some(
            !is_timed
                || match history.events {
                    Some(events) => events
                        .binary_search_by_key(&(time, item), |event| (event.time, event.item))
                        .is_ok(),
                    None => history.times?[pair] >= time,
                },
        )
    };
    let positives = || (0..test.len()).filter(|&row| test.is_positive(row));
    let (held, all) =
        (positives().filter(|&row| is_held(row) == Some(true)).count(), positives().count());
    if 100 * held > ALARMING[usize::from(!is_timed)] * all {
        observer.notice(&format!(
            "{held} of the {all} test positives are already in the model, so these figures say \
             little about new events; test on a later period, or use `split`"
        ));
    }
}
