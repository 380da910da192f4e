//! The shown lists of a log, and what became of their items.

use foldhash::HashMap;
use rayon::prelude::*;

use crate::data::log::{Labels, Log};
use crate::data::session::{self, ItemGrade, Timelines, code, reached};

/// One result page. In a log with no list column, each session is one.
pub(crate) struct ShownList {
    pub user: u32,
    /// Counted within the user.
    pub session: u32,
    /// The time of its first row.
    pub time: i64,
    /// As shown where position is an input; otherwise by code, so that it cannot matter.
    pub items: Vec<ItemGrade>,
}

impl ShownList {
    /// The rows that describe the items as they were shown.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = u32> + Clone {
        self.items.iter().map(|item| item.first_row)
    }

    /// The id of the list, or of whatever stands in for it.
    pub fn name<'a>(&self, log: &'a Log) -> &'a str {
        let named = |labels: &'a Labels| self.rows().find_map(|row| labels.get(row as usize));
        let name = log.lists.iter().chain(&log.sessions).find_map(named);
        name.unwrap_or_else(|| log.users.ids().text(self.user))
    }

    /// The list's code in a column of the request.
    pub fn context(&self, column: &Labels) -> u32 {
        session::first_filled(column, self.rows())
    }
}

/// All that a log holds of one user.
pub(super) struct UserLog<'a> {
    /// In order of time.
    pub rows: &'a [u32],
    /// The session of each of `rows`.
    pub sessions: Vec<u32>,
    /// In order of time.
    pub lists: Vec<ShownList>,
}

impl UserLog<'_> {
    pub fn session_count(&self) -> usize {
        self.sessions.iter().max().map_or(0, |&last| last as usize + 1)
    }
}

/// Every list, by user and then by time.
pub(super) fn all_lists<'a>(user_logs: &'a [UserLog]) -> impl Iterator<Item = &'a ShownList> {
    user_logs.iter().flat_map(|user_log| &user_log.lists)
}

/// Every user of the log, in the order of their codes.
pub(super) fn user_logs<'a>(
    log: &Log,
    timelines: &'a Timelines,
    as_shown: bool,
) -> Vec<UserLog<'a>> {
    let user_log = |user| {
        let rows = timelines.rows(user);
        let sessions = session::assign(log, rows);
        let mut lists = lists(log, rows, &sessions);
        let place = |item: &ItemGrade| position(log, item.first_row).min(f32::MAX);
        if as_shown {
            for list in &mut lists {
                list.items.sort_by(|a, b| place(a).total_cmp(&place(b)));
            }
        }
        UserLog { rows, sessions, lists }
    };
    (0..timelines.len()).into_par_iter().map(user_log).collect()
}

/// A row's position; NaN if it has none.
pub(crate) fn position(log: &Log, row: u32) -> f32 {
    log.positions.as_ref().map_or(f32::NAN, |positions| positions[row as usize])
}

/// The top position, as the log counts.
pub(super) fn first_position(log: &Log) -> Option<f32> {
    log.positions.iter().flatten().copied().filter(|at| at.is_finite()).reduce(f32::min)
}

/// Whether a row names no list, in a log that has a list column.
pub(crate) fn is_unlisted(log: &Log, row: u32) -> bool {
    log.lists.is_some() && code(&log.lists, row) == Labels::MISSING
}

struct Gathered {
    session: u32,
    own: Vec<u32>,
    /// Actions that name no list, on items that this list was the latest to show.
    credited: Vec<u32>,
}

fn lists(log: &Log, rows: &[u32], sessions: &[u32]) -> Vec<ShownList> {
    let some_unlisted = rows.iter().any(|&row| is_unlisted(log, row));
    let mut gathered: Vec<Gathered> = Vec::new();
    let (mut numbers, mut last_shown) = (HashMap::default(), HashMap::<_, usize>::default());
    for (&row, &session) in rows.iter().zip(sessions) {
        let item = (session, log.items.codes()[row as usize]);
        if is_unlisted(log, row) {
            if let Some(&list) = last_shown.get(&item) {
                gathered[list].credited.push(row);
            }
            continue;
        }
        let mark = log.lists.as_ref().map(|_| (code(&log.sessions, row), code(&log.lists, row)));
        let list = *numbers.entry((session, mark)).or_insert(gathered.len());
        if list == gathered.len() {
            gathered.push(Gathered { session, own: Vec::new(), credited: Vec::new() });
        }
        gathered[list].own.push(row);
        if some_unlisted {
            last_shown.insert(item, list);
        }
    }
    gathered.into_iter().map(|gathered| gathered.into_list(log)).collect()
}

impl Gathered {
    fn into_list(mut self, log: &Log) -> ShownList {
        let mut items = reached(log, &self.own);
        if !self.credited.is_empty() {
            // A list that records its own clicks is believed: other actions only take those
            // further.
            if items.iter().any(|item| item.grade > 0.0) {
                self.credited.retain(|&row| {
                    let item = log.items.codes()[row as usize];
                    items[items.partition_point(|other| other.item < item)].grade > 0.0
                });
            }
            self.own.append(&mut self.credited);
            items = reached(log, &self.own);
        }
        let first = self.own[0] as usize;
        ShownList {
            user: log.users.codes()[first],
            session: self.session,
            time: log.time(first),
            items,
        }
    }
}
