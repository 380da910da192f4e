//! What a request says has happened since the model's last event.

use super::first_few;
use crate::data::interactions::{Detail, Interaction};
use crate::data::log::Log;
use crate::math::Item;
use crate::model::Model;
use crate::{Message, message};

#[derive(Default)]
pub(super) struct LiveSession {
    /// The oldest first.
    pub added: Vec<Interaction>,
    pub disliked: Vec<Item>,
}

impl LiveSession {
    /// The items of `history` in their order, and `events` in order of time. What has no time follows all that
    /// has one, the model's events included.
    pub fn new(
        model: &Model,
        history: &[String],
        events: Option<&Log>,
        notices: &mut Vec<Message>,
    ) -> Self {
        let interactions = &model.blend().interactions;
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
        let unknown = first_few(
            actions.iter().map(|action| action.0).filter(|id| model.items().code(id).is_none()),
        );
        notices.extend(unknown.map(|ids| {
            message!("not in the model's catalogue, so left out of the history: {ids}")
        }));

        let held = interactions
            .trends()
            .map_or(i64::MAX - 1 - actions.len() as i64, |trends| trends.latest);
        let (mut session, mut latest) = (Self::default(), held);
        for (id, time, detail) in actions {
            let Some(item) = model.items().code(id).map(Item) else { continue };
            let time = time.unwrap_or(latest.saturating_add(1));
            latest = latest.max(time);
            match detail {
                Some(Detail { grade, .. }) if grade <= 0.0 => {
                    // A lower stage of a funnel is seen, and undoes nothing.
                    if grade < 0.0 || session.added.iter().all(|event| event.item != item) {
                        session.added.retain(|event| event.item != item);
                        session.disliked.push(item);
                    }
                }
                _ => {
                    let weight = detail.map_or(1.0, |detail| {
                        (detail.confidence * detail.weight / interactions.unit)
                            .min(interactions.most_weight)
                    });
                    session.added.push(Interaction { time, item, weight });
                }
            }
        }
        session.added.sort_by_key(|event| event.time);
        session
    }

    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.disliked.is_empty()
    }
}
