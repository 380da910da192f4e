//! What a session has done so far, kept up in constant time an event.

use foldhash::HashMap;

use super::damped;
use crate::data::interactions::SECOND;
use crate::data::log::{Labels, Log};
use crate::data::session::code;
use crate::rank::lists::position;

/// How many of the items last acted on are remembered in order.
const RECENT: usize = 8;

/// What a session has done with one item.
#[derive(Clone, Copy, Default)]
pub(super) struct ItemActivity {
    /// How many lists showed it.
    pub shown: u32,
    /// The latest of those, counted from 1 within the session, and its row there.
    pub last_list: u32,
    pub last_row: u32,
    /// Actions that belong to a list, and those that do not.
    pub listed: u32,
    pub unlisted: u32,
    /// Runs of actions with no other item between.
    pub visits: u32,
    /// The session's count of visits at this item's latest.
    pub last_visit: u32,
    pub last_time: i64,
    /// The highest grade of an action.
    pub grade: Option<f32>,
    /// Seconds from each of its actions to the session's next.
    pub dwell: f32,
}

#[derive(Clone, Copy)]
pub(super) struct SessionAction {
    pub item: u32,
    pub time: i64,
    pub grade: f32,
    pub listed: bool,
    pub position: f32,
}

#[derive(Default)]
pub(super) struct SessionState {
    seen: HashMap<u32, ItemActivity>,
    /// Each list's number, counted from 1.
    lists: HashMap<u32, u32>,
    pub start: Option<i64>,
    pub visits: u32,
    /// When the latest visit began.
    pub visit_start: i64,
    pub visit_actions: u32,
    /// Seconds between the last two actions.
    pub last_pause: f32,
    /// How many actions belong to a list, how many of those repeat an item, and the sum of their
    /// damped positions.
    pub listed: u32,
    pub repeats: u32,
    pub depth: f32,
    /// The latest action on each of the items last acted on, the latest first.
    pub recent: Vec<SessionAction>,
    /// The latest action that belongs to a list.
    pub last_listed: Option<SessionAction>,
}

impl SessionState {
    pub fn seen(&self, item: u32) -> ItemActivity {
        self.seen.get(&item).copied().unwrap_or_default()
    }

    pub fn lists(&self) -> u32 {
        self.lists.len() as u32
    }

    /// Takes in the session's next row.
    pub fn follow(&mut self, log: &Log, row: u32) {
        let (item, time) = (log.items.codes()[row as usize], log.time(row as usize));
        let list = code(&log.lists, row);
        let listed = list != Labels::MISSING;
        self.start.get_or_insert(time);
        if listed {
            let next = self.lists() + 1;
            let list = *self.lists.entry(list).or_insert(next);
            let seen = self.seen.entry(item).or_default();
            if list > seen.last_list {
                (seen.shown, seen.last_list, seen.last_row) = (seen.shown + 1, list, row);
            }
        }
        if log.is_action(row as usize) {
            let (grade, position) = (log.grade(row as usize), position(log, row));
            self.act(SessionAction { item, time, grade, listed, position });
        }
    }

    fn act(&mut self, action: SessionAction) {
        let last = self.recent.first().copied();
        if let Some(last) = last {
            self.last_pause = seconds(last.time, action.time);
            self.seen.entry(last.item).or_default().dwell += self.last_pause;
        }
        let seen = self.seen.entry(action.item).or_default();
        if last.is_none_or(|last| last.item != action.item) {
            (self.visits, self.visit_start, self.visit_actions) = (self.visits + 1, action.time, 0);
            (seen.visits, seen.last_visit) = (seen.visits + 1, self.visits);
        }
        if action.listed {
            self.listed += 1;
            self.repeats += u32::from(seen.listed > 0);
            self.depth += damped(action.position.clamp(0.0, 1e6).max(0.0));
            (seen.listed, self.last_listed) = (seen.listed + 1, Some(action));
        } else {
            seen.unlisted += 1;
        }
        seen.last_time = action.time;
        seen.grade = Some(seen.grade.map_or(action.grade, |grade| grade.max(action.grade)));
        self.visit_actions += 1;
        self.recent.retain(|earlier| earlier.item != action.item);
        self.recent.truncate(RECENT - 1);
        self.recent.insert(0, action);
    }
}

pub(super) fn seconds(from: i64, to: i64) -> f32 {
    to.abs_diff(from) as f32 / SECOND as f32
}
