//! Which session each row of one user belongs to.

use std::collections::HashMap;

use super::code;
use crate::data::log::{Labels, Log};

/// The session of each of one user's `rows`, which are in order of time. Sessions are numbered
/// from 0 as they start, so a row's number does not depend on later rows.
pub(crate) fn sessions(log: &Log, rows: &[u32]) -> Vec<u32> {
    if log.roles.session_gap.is_some() || !log.intent.is_empty() {
        by_intent(log, rows)
    } else {
        by_column(log, rows)
    }
}

/// The session column decides, or the list where that is empty. A row with neither follows the
/// latest row of its item, as a booking follows the list that showed the hotel.
fn by_column(log: &Log, rows: &[u32]) -> Vec<u32> {
    const UNMARKED: (u32, u32) = (Labels::MISSING, Labels::MISSING);
    if log.sessions.is_none() && log.lists.is_none() {
        return vec![0; rows.len()];
    }
    let mark = |row| match code(&log.sessions, row) {
        Labels::MISSING => (Labels::MISSING, code(&log.lists, row)),
        session => (session, Labels::MISSING),
    };
    let some_unmarked = rows.iter().any(|&row| mark(row) == UNMARKED);
    let (mut numbers, mut of_item) = (HashMap::new(), HashMap::new());
    let mut previous = None;
    let assign = |&row: &u32| {
        let (mut mark, item) = (mark(row), log.items.codes()[row as usize]);
        if mark == UNMARKED {
            mark = of_item.get(&item).copied().unwrap_or(UNMARKED);
        } else if some_unmarked {
            of_item.insert(item, mark);
        }
        let next = numbers.len() as u32;
        let session = match previous {
            Some((same, session)) if same == mark => session,
            _ => *numbers.entry(mark).or_insert(next),
        };
        previous = Some((mark, session));
        session
    };
    rows.iter().map(assign).collect()
}

/// A row continues the latest session of its intent, unless that has paused for longer than the
/// gap. A list is never cut in two. A row that states no intent follows the latest row of its
/// item, or else the latest row of all.
fn by_intent(log: &Log, rows: &[u32]) -> Vec<u32> {
    let gap = log.roles.session_gap.map_or(u64::MAX, |seconds| seconds.saturating_mul(1_000_000));
    let mut last_times: Vec<i64> = Vec::new();
    let mut of_intent: HashMap<Vec<u32>, u32> = HashMap::new();
    let (mut of_list, mut of_item) = (HashMap::new(), HashMap::new());
    let (mut intent, mut latest) = (Vec::new(), None);
    let assign = |&row: &u32| {
        let (time, item) = (log.time(row as usize), log.items.codes()[row as usize]);
        let list = (code(&log.sessions, row), code(&log.lists, row));
        intent.clear();
        intent.extend(log.intent.iter().map(|column| column.values.codes()[row as usize]));
        let stated = intent.iter().any(|&cell| cell != Labels::MISSING);
        let open = |session: &u32| time.abs_diff(last_times[*session as usize]) <= gap;
        let continued = of_list.get(&list).copied().or_else(|| match stated {
            true => of_intent.get(&intent).copied().filter(open),
            false => of_item.get(&item).copied().filter(open).or(latest.filter(open)),
        });
        let session = continued.unwrap_or_else(|| {
            let session = last_times.len() as u32;
            last_times.push(time);
            of_intent.insert(intent.clone(), session);
            session
        });
        if list.1 != Labels::MISSING {
            of_list.insert(list, session);
        }
        of_item.insert(item, session);
        (last_times[session as usize], latest) = (time, Some(session));
        session
    };
    rows.iter().map(assign).collect()
}
