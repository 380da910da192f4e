//! What each user made of each item that they acted on.

use crate::data::log::Log;
use crate::data::session::reached;
use crate::math::hash;
use crate::rank::hashed::{HashedValues, key};
use crate::rank::lists::UserLog;

/// The highest grade that a user gave an item, and when.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(in crate::rank) struct PastGrade {
    pub user: u64,
    pub item: u64,
    pub time: i64,
    pub grade: f64,
}

/// Under the key of a user and an item.
pub(in crate::rank) type PastGrades = HashedValues<PastGrade>;

pub(super) fn absorb(grades: &mut PastGrades, log: &Log, user_logs: &[UserLog]) {
    let new = log.users.ids().iter().map(hash).zip(user_logs).flat_map(|(user, user_log)| {
        let acted = reached(log, user_log.rows).into_iter().filter(|item| item.grade != 0.0);
        acted.map(move |acted| {
            let (item, time) =
                (hash(log.items.ids().text(acted.item)), log.time(acted.row as usize));
            (key(user, item), PastGrade { user, item, time, grade: acted.grade.into() })
        })
    });
    grades.merge(new.collect(), |old, new| if new.grade > old.grade { new } else { old });
}
