//! The ranker's inputs. Training and ranking both get them from [`walk`], which shows a list only
//! what happened strictly before it.

mod activity;
mod fitted;
mod movement;
mod schema;
mod session;
mod sparse;
mod standing;

use foldhash::HashMap;

pub(super) use fitted::{Fitted, ItemCounts};
pub(super) use schema::{EncodedLog, Schema};
use session::{ItemActivity, SessionState};
pub(super) use sparse::{
    COMPONENTS, Component, Cross, FeatureValue, SparseFeatures, personal_keys, position_terms,
};

use super::hashed::{HashedValues, key};
use super::lists::{ShownList, UserLog};

/// The highest grade that a user gave an item in training, and when.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct PastGrade {
    pub user: u64,
    pub item: u64,
    pub time: i64,
    pub grade: f64,
}

/// Past grades under the key of a user and an item.
pub(super) type PastGrades = HashedValues<PastGrade>;

/// Numbers about a list's items, one column after another.
#[derive(Clone)]
pub(super) struct DenseInputs {
    pub items: usize,
    pub values: Vec<f32>,
}

impl DenseInputs {
    pub fn width(&self) -> usize {
        self.values.len() / self.items
    }

    /// Adds a column, given its value at each place in the list.
    fn each(&mut self, value: impl FnMut(usize) -> f32) {
        self.values.extend((0..self.items).map(value));
    }

    /// Adds a column that describes the whole list.
    fn all(&mut self, value: f32) {
        self.each(|_| value);
    }
}

/// What is derived from the log for one list.
pub(super) struct Inputs {
    pub dense: DenseInputs,
    pub terms: SparseFeatures,
}

/// A list at the moment that it is shown.
struct ListState<'a> {
    encoded: &'a EncodedLog<'a>,
    list: &'a ShownList,
    session: &'a SessionState,
    /// What the session did with the item at each place.
    seen: Vec<ItemActivity>,
    /// Where each of the session's recent items is in this list.
    recent_places: Vec<Option<usize>>,
}

impl ListState<'_> {
    fn place_of(&self, item: u32) -> Option<usize> {
        self.list.items.iter().position(|shown| shown.item == item)
    }
}

/// The inputs of each of a user's lists in turn.
pub(super) fn walk<'a>(
    encoded: &EncodedLog,
    past_grades: &PastGrades,
    user_log: &'a UserLog,
) -> impl Iterator<Item = (&'a ShownList, Inputs)> {
    let log = encoded.log;
    let sessions = user_log.sessions.iter().max().map_or(0, |&last| last as usize + 1);
    let mut sessions: Vec<SessionState> = (0..sessions).map(|_| SessionState::default()).collect();
    let mut ever = HashMap::<u32, f32>::default();
    let mut latest = None;
    let mut rows = user_log.rows.iter().zip(&user_log.sessions).peekable();
    user_log.lists.iter().map(move |list| {
        while let Some((&row, &session)) =
            rows.next_if(|(row, _)| log.time(**row as usize) < list.time)
        {
            sessions[session as usize].follow(log, row);
            if log.is_action(row as usize) {
                let grade = log.grade(row as usize);
                let best = ever.entry(log.items.codes()[row as usize]).or_insert(grade);
                *best = best.max(grade);
                latest = Some(row as usize);
            }
        }
        let session = &sessions[list.session as usize];
        let seen = list.items.iter().map(|item| session.seen(item.item)).collect();
        let mut state = ListState { encoded, list, session, seen, recent_places: Vec::new() };
        state.recent_places =
            session.recent.iter().map(|action| state.place_of(action.item)).collect();

        let mut dense = DenseInputs { items: list.items.len(), values: Vec::new() };
        let user = encoded.user_key(list);
        dense.each(|place| {
            let item = list.items[place].item;
            let trained = past_grades.get(key(user, encoded.item_keys[item as usize]));
            let trained = trained
                .filter(|past| past.time < list.time || log.times.is_none())
                .map(|past| past.grade as f32);
            let best = trained.into_iter().chain(ever.get(&item).copied()).reduce(f32::max);
            best.unwrap_or(0.0) / encoded.schema.top_grade
        });
        // The user's latest action, in whichever session.
        let item = latest.map(|row| log.items.codes()[row]);
        dense.each(|place| flag(Some(list.items[place].item) == item));
        dense.all(latest.map_or(0.0, |row| damped(session::seconds(log.time(row), list.time))));
        activity::describe(&state, &mut dense);
        standing::describe(&state, &mut dense);
        if encoded.schema.position_column.is_some() {
            movement::describe(&state, &mut dense);
        }
        (list, Inputs { dense, terms: SparseFeatures::of(encoded, list) })
    })
}

fn flag(on: bool) -> f32 {
    f32::from(u8::from(on))
}

/// Grows as the logarithm, on both sides of 0.
fn damped(value: f32) -> f32 {
    if value == 0.0 { 0.0 } else { (1.0 + value.abs()).ln().copysign(value) }
}

/// The mean of the values, or 0 if there is none.
fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let (sum, count) = values.fold((0.0, 0.0f32), |(sum, count), value| (sum + value, count + 1.0));
    sum / count.max(1.0)
}
