//! A log's sessions, for people to look at.

use std::collections::BTreeMap;

use super::{Session, Sessions};
use crate::Result;
use crate::data::log::Log;

/// How far a log's sessions got.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Funnel {
    /// The number of sessions.
    pub sessions: usize,
    /// Each grade that was reached, the lowest first.
    pub stages: Vec<Stage>,
}

/// One grade of a [`Funnel`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stage {
    /// The grade.
    pub grade: f32,
    /// How often an item ended a session at this grade.
    pub items: usize,
    /// How many sessions got this far and no further.
    pub sessions: usize,
}

impl Log {
    /// The counts of the funnel, unless nothing in the log marks sessions.
    pub fn funnel(&self) -> Result<Option<Funnel>> {
        if !Sessions::are_marked(self) {
            return Ok(None);
        }
        let (sessions, mut stages) = (Sessions::of(self)?, BTreeMap::new());
        for session in sessions.iter() {
            for (place, item) in session.graded_items().into_iter().enumerate() {
                // Adding 0 makes one stage of 0 and -0.
                let grade = item.grade + 0.0;
                let stage =
                    stages.entry(grade.to_bits()).or_insert(Stage { grade, items: 0, sessions: 0 });
                stage.items += 1;
                stage.sessions += usize::from(place == 0);
            }
        }
        let mut stages: Vec<Stage> = stages.into_values().collect();
        stages.sort_by(|a, b| a.grade.total_cmp(&b.grade));
        Ok(Some(Funnel { sessions: sessions.len(), stages }))
    }

    /// The items and grades, the highest first, of each session that `id` names: as a session, or
    /// failing that as a list, or as a user.
    pub fn preference_lists(&self, id: &str) -> Result<Vec<Vec<(&str, f32)>>> {
        let mut columns = self.sessions.iter().chain(&self.lists).chain([&self.users]);
        let Some((codes, code)) =
            columns.find_map(|column| Some((column.codes(), column.ids().code(id)?)))
        else {
            return Ok(Vec::new());
        };
        let named = |session: &Session| session.rows.iter().any(|&row| codes[row as usize] == code);
        let list = |session: Session| {
            let items = session.graded_items().into_iter();
            items.map(|item| (self.items.ids().text(item.item), item.grade)).collect()
        };
        Ok(Sessions::of(self)?.iter().filter(named).map(list).collect())
    }
}
