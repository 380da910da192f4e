//! What a request says has happened since the model's last event.

use super::first_few;
use crate::data::interactions::{Action, Detail, HistoryChange, Interactions, LiveInteractions};
use crate::data::log::Log;
use crate::math::{Item, User};
use crate::model::ModelView;
use crate::{Message, message};

#[derive(Default)]
pub(super) struct LiveSession {
    /// Each with its time, if it has one.
    actions: Vec<(Item, Option<i64>, Detail)>,
}

impl LiveSession {
    /// The items of `history` in their order, and `events` in order of time. What has no time
    /// follows all that has one, the model's events included.
    pub fn new(
        view: ModelView,
        history: &[String],
        events: Option<&Log>,
        notices: &mut Vec<Message>,
    ) -> Self {
        let interactions = &view.model().blend().interactions;
        let mut actions: Vec<(&str, Option<i64>, Option<Detail>)> =
            history.iter().map(|id| (id.as_str(), None, None)).collect();
        if let Some(log) = events {
            let (details, mut rows) = (
                Detail::of_rows(log),
                Vec::from_iter((0..log.len()).filter(|&row| log.is_action(row))),
            );
            rows.sort_by_key(|&row| log.time(row));
            // A model without trends has no clock to set these times against.
            let time = |row: usize| {
                log.times
                    .as_ref()
                    .filter(|_| interactions.horizon.is_some())
                    .map(|times| times[row])
            };
            actions.extend(rows.into_iter().map(|row| {
                (
                    log.items.get(row).unwrap_or_default(),
                    time(row),
                    details.as_ref().map(|details| details[row]),
                )
            }));
        }
        if actions.is_empty() {
            return Self::default();
        }
        let unknown =
            first_few(actions.iter().map(|action| action.0).filter(|id| !view.has_item(id)));
        notices.extend(unknown.map(|ids| {
            message!("not in the model's catalogue, so left out of the history: {ids}")
        }));

        // An event with no more than an item counts as a typical one.
        let typical = Detail { confidence: interactions.unit, ..Detail::PLAIN };
        let known = |(id, time, detail): (&str, _, Option<Detail>)| {
            Some((view.item(id)?, time, detail.unwrap_or(typical)))
        };
        Self { actions: actions.into_iter().filter_map(known).collect() }
    }

    /// What a `user`'s stored `actions`, and then the session, change in their history.
    pub fn change(
        &self,
        (interactions, live): (&Interactions, Option<&LiveInteractions>),
        user: Option<User>,
        mut actions: Vec<Action>,
    ) -> HistoryChange {
        if self.is_empty() && actions.is_empty() {
            return HistoryChange::default();
        }
        let others = interactions
            .events
            .iter()
            .zip(user)
            .flat_map(|(events, user)| events.others.row(user.at()));
        let mut latest = match interactions.trends() {
            Some(trends) => others
                .map(|action| action.time)
                .chain(live.and_then(|live| live.latest))
                .fold(trends.latest, i64::max),
            None => i64::MAX - 1 - self.actions.len() as i64,
        };
        let timed = |&(item, time, detail): &(Item, Option<i64>, Detail)| {
            let time = time.unwrap_or(latest.saturating_add(1));
            latest = latest.max(time);
            Action { time, item, detail }
        };
        actions.extend(self.actions.iter().map(timed));
        interactions.change(user, &actions)
    }

    pub fn is_empty(&self) -> bool {
        self.actions.is_empty()
    }
}
