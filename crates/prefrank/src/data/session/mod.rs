//! Sessions: the rows within which a higher grade beats a lower one.

mod assign;
mod funnel;
mod grades;
mod timeline;

use rayon::prelude::*;

pub(crate) use assign::sessions as assign;
pub use funnel::{Funnel, Stage};
pub(crate) use grades::{ItemGrade, reached};
pub(crate) use timeline::Timelines;

use crate::data::log::{Labels, Log};
use crate::{Error, Result, message};

/// A log's sessions, by user and then by start. Nothing here depends on the order of its rows.
pub(crate) struct Sessions<'a> {
    log: &'a Log,
    rows: Vec<u32>,
    starts: Vec<u32>,
}

/// One user's rows with one intent.
#[derive(Clone, Copy)]
pub(crate) struct Session<'a> {
    log: &'a Log,
    /// In order of time; never empty.
    pub rows: &'a [u32],
}

impl<'a> Sessions<'a> {
    /// Whether anything in `log` marks sessions. If not, each user is one session.
    pub fn are_marked(log: &Log) -> bool {
        let built = log.roles.session_gap.is_some() || !log.intent.is_empty();
        built || log.sessions.is_some() || log.lists.is_some()
    }

    pub fn of(log: &'a Log) -> Result<Self> {
        check_gap(log)?;
        let timelines = Timelines::of(log);
        let mut keyed: Vec<(u32, u32)> = (0..timelines.len())
            .into_par_iter()
            .flat_map_iter(|user| {
                let rows = timelines.rows(user);
                assign::sessions(log, rows).into_iter().zip(rows.iter().copied())
            })
            .collect();
        let (mut starts, mut start) = (vec![0], 0);
        for user in 0..timelines.len() {
            let own = &mut keyed[start..start + timelines.rows(user).len()];
            own.sort_by_key(|&(session, _)| session);
            for session in own.chunk_by(|a, b| a.0 == b.0) {
                start += session.len();
                starts.push(start as u32);
            }
        }
        Ok(Self { log, rows: keyed.into_iter().map(|(_, row)| row).collect(), starts })
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn get(&self, session: usize) -> Session<'_> {
        let rows = &self.rows[self.starts[session] as usize..self.starts[session + 1] as usize];
        Session { log: self.log, rows }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Session<'_>> {
        (0..self.len()).map(|session| self.get(session))
    }
}

impl Session<'_> {
    /// The user's code in the log.
    pub fn user(&self) -> u32 {
        self.log.users.codes()[self.rows[0] as usize]
    }

    /// Each item once, the highest grade first.
    pub fn graded_items(&self) -> Vec<ItemGrade> {
        let mut items = reached(self.log, self.rows);
        items.sort_by(|a, b| b.grade.total_cmp(&a.grade));
        items
    }
}

impl Log {
    /// Whether it has lists or sessions, and rows that were shown and passed over.
    pub(crate) fn shows_lists(&self) -> bool {
        Sessions::are_marked(self)
            && !self.rated
            && self.grades.iter().flatten().any(|&grade| grade == 0.0)
    }
}

/// The code of the first of `rows` whose cell is not empty, or [`Labels::MISSING`].
pub(crate) fn first_filled(column: &Labels, rows: impl Iterator<Item = u32>) -> u32 {
    let mut codes = rows.map(|row| column.codes()[row as usize]);
    codes.find(|&code| code != Labels::MISSING).unwrap_or(Labels::MISSING)
}

/// A row's code in a column that the log may lack.
pub(crate) fn code(column: &Option<Labels>, row: u32) -> u32 {
    column.as_ref().map_or(Labels::MISSING, |labels| labels.codes()[row as usize])
}

/// Sessions cannot be learnt from by a gap without times. Ranking needs no such check: it then has
/// no earlier events to look at.
pub(crate) fn check_gap(log: &Log) -> Result<()> {
    if log.roles.session_gap.is_some() && log.times.is_none() {
        let cure = message!(
            "name the time column with ",
            [time_col],
            ", or leave ",
            [session_gap],
            " out"
        );
        return Err(Error::Input(message!([session_gap], " needs times; ", cure)));
    }
    Ok(())
}

#[cfg(test)]
mod tests;
