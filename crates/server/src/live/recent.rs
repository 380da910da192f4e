//! Each user's latest rows, shown ones included, which `/rank` reads as their session.

use std::collections::{HashMap, VecDeque};

use prefrank_store::Event;

/// Ten result pages of 25, and the clicks on them.
const ROWS_A_USER: usize = 300;

#[derive(Default)]
pub struct RecentRows(HashMap<Box<str>, VecDeque<Row>>);

/// An event in a quarter of its memory.
struct Row {
    time: i64,
    grade: f32,
    position: Option<f32>,
    /// The item, session, list and cells, between NULs, which no stored text has.
    texts: Box<str>,
}

impl RecentRows {
    pub fn add(&mut self, events: Vec<Event>) {
        for Event { time, user, item, grade, session, list, position, cells, .. } in events {
            let [session, list, cells] = [session, list, cells].map(Option::unwrap_or_default);
            let rows = self.0.entry(user.into()).or_default();
            if rows.len() == ROWS_A_USER {
                rows.pop_front();
            }
            let texts = [item, session, list, cells].join("\0").into();
            rows.push_back(Row { time, grade, position, texts });
        }
    }

    /// Forgets the users that `is_erased` accepts.
    pub fn erase(&mut self, is_erased: impl Fn(&str) -> bool) {
        self.0.retain(|user, _| !is_erased(user));
    }

    /// In the order that they were stored.
    pub fn of(&self, user: &str) -> Vec<Event> {
        let event = |&Row { time, grade, position, ref texts }: &Row| {
            let mut texts = texts.split('\0').map(|text| (!text.is_empty()).then(|| text.into()));
            let [item, session, list, cells] = std::array::from_fn(|_| texts.next().flatten());
            let (user, item) = (user.into(), item.unwrap_or_default());
            Event { time, user, item, grade, session, list, position, cells, ..Event::default() }
        };
        self.0.get(user).into_iter().flatten().map(event).collect()
    }
}
