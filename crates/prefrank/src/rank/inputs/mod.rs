//! The ranker's inputs. Training and ranking both get them from [`InputSource::walk`], which shows
//! a list only what happened strictly before it.

mod activity;
mod dense;
mod encoded;
mod fitted;
mod lately;
mod movement;
mod past;
mod schema;
mod search;
mod session;
mod sparse;
mod standing;
mod vectors;

pub(super) use dense::{DenseInputs, InputName, NamedInputs};
pub(super) use encoded::EncodedLog;
pub(super) use fitted::{Fitted, ItemCounts};
use past::UserPast;
pub(super) use schema::{Schema, Traffic};
use session::{ItemActivity, SessionState};
pub(super) use sparse::{
    COMPONENTS, Component, Cross, CrossFamily, FeatureValue, SparseFeatures, personal_keys,
    position_band, position_terms,
};

use super::lists::{ShownList, UserLog};
use super::memory::{Lately, LiveTraffic, Memory};

/// What is derived from the log for one list.
pub(super) struct Inputs {
    pub dense: NamedInputs,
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

    /// The items lately liked that the session was shown, the latest first. Each has its row in
    /// this list, or else in the last that showed it.
    fn liked(&self) -> impl Iterator<Item = (u32, u32)> {
        let recent = self
            .session
            .recent
            .iter()
            .zip(&self.recent_places)
            .filter(|(action, _)| action.grade > 0.0);
        recent.filter_map(|(action, place)| {
            let earlier = || {
                Some(self.session.seen(action.item))
                    .filter(|seen| seen.shown > 0)
                    .map(|seen| seen.last_row)
            };
            Some((
                action.item,
                place.map(|place| self.list.items[place].first_row).or_else(earlier)?,
            ))
        })
    }
}

/// A log, and what a ranker remembers from before it.
pub(super) struct InputSource<'a> {
    pub encoded: &'a EncodedLog<'a>,
    memory: &'a Memory,
    lately: Option<Lately>,
}

impl<'a> InputSource<'a> {
    /// `user_logs` are all of the log's.
    pub fn new(encoded: &'a EncodedLog, memory: &'a Memory, user_logs: &[UserLog]) -> Self {
        let lately = encoded
            .schema
            .traffic
            .map(|traffic| memory.items.lately(encoded, traffic.pace, user_logs));
        Self { encoded, memory, lately }
    }

    /// With what has happened since the ranker was made.
    pub fn under(mut self, live: Option<&LiveTraffic>, user_logs: &[UserLog]) -> Self {
        if let Some((live, lately)) = live.zip(self.lately.as_mut()) {
            live.replace(lately, &self.memory.items, self.encoded, user_logs);
        }
        self
    }

    /// The inputs of each of a user's lists in turn, `named` or not.
    pub fn walk<'u>(
        &self,
        user_log: &'u UserLog,
        named: bool,
    ) -> impl Iterator<Item = (&'u ShownList, Inputs)> {
        let (encoded, log) = (self.encoded, self.encoded.log);
        let mut sessions: Vec<SessionState> =
            (0..user_log.session_count()).map(|_| SessionState::default()).collect();
        let mut past = UserPast::default();
        let mut rows = user_log.rows.iter().zip(&user_log.sessions).peekable();
        let mut earlier_lists = user_log.lists.iter().filter(|_| self.lately.is_some()).peekable();
        user_log.lists.iter().map(move |list| {
            while let Some((&row, &session)) =
                rows.next_if(|(row, _)| log.time(**row as usize) < list.time)
            {
                sessions[session as usize].follow(log, row);
                past.follow(log, row as usize);
            }
            while let Some(earlier) = earlier_lists.next_if(|earlier| earlier.time < list.time) {
                past.show(earlier);
            }
            let session = &sessions[list.session as usize];
            let seen = list.items.iter().map(|item| session.seen(item.item)).collect();
            let mut state = ListState { encoded, list, session, seen, recent_places: Vec::new() };
            state.recent_places =
                session.recent.iter().map(|action| state.place_of(action.item)).collect();

            let items = list.items.len();
            let mut dense = NamedInputs {
                dense: DenseInputs { items, values: Vec::with_capacity(96 * items) },
                names: named.then(Vec::new),
            };
            let mut terms = SparseFeatures::of(encoded, list);
            past.describe_actions(&state, self.memory, &mut dense);
            activity::describe(&state, &mut dense);
            standing::describe(&state, &mut dense);
            if encoded.schema.reads_positions() {
                movement::describe(&state, &mut dense);
            }
            if let Some((lately, traffic)) = self.lately.as_ref().zip(encoded.schema.traffic) {
                past.describe_impressions(&state, self.memory, &mut dense);
                lately::describe(list, lately, traffic, &mut dense);
            }
            search::describe(&state, &mut dense, &mut terms);
            vectors::describe(&state, &mut dense, &mut terms);
            (list, Inputs { dense, terms })
        })
    }
}

pub(super) fn flag(on: bool) -> f32 {
    f32::from(on)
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
