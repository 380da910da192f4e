//! What happened, event by event.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::{Action, Detail};
use crate::Result;
use crate::math::{Csr, Item};
use crate::store::{Reader, Writer};

/// One positive event.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Interaction {
    pub time: i64,
    pub item: Item,
    /// How much it counts, against a mean of 1.
    pub weight: f32,
}

/// Each user's actions.
#[derive(Clone, Debug, Default)]
pub(crate) struct UserEvents {
    /// The positives that stand, by time and then item.
    pub positives: Csr<Interaction>,
    /// Beside them; absent where all are plain.
    pub details: Option<Vec<Detail>>,
    /// Dislikes, returns and what they undid, so that a late event is settled as a fit would.
    pub others: Csr<Action>,
    /// Whether the log had weights, which then add up over repeats.
    pub weighted: bool,
    /// Whether repeated rows were told by their keys. If not, equal timed actions are one.
    pub keyed: bool,
}

impl UserEvents {
    pub fn detail(&self, at: usize) -> Detail {
        self.details.as_ref().map_or(Detail::PLAIN, |details| details[at])
    }

    pub fn actions(&self, user: usize) -> impl Iterator<Item = Action> {
        let positives = self.positives.row(user).iter().zip(self.positives.span(user));
        let action =
            |(&Interaction { time, item, .. }, at)| Action { time, item, detail: self.detail(at) };
        positives.map(action).chain(self.others.row(user).iter().copied())
    }

    pub(super) fn append(&mut self, other: &Self, users: Range<usize>) {
        if let Some(details) = &mut self.details {
            details.extend(other.positives.spans(users.clone()).map(|at| other.detail(at)));
        }
        self.positives.append(&other.positives, users.clone());
        self.others.append(&other.others, users);
    }

    pub(super) fn write<'a>(&'a self, out: &mut Writer<'a>) {
        out.value("events.form", &(self.weighted, self.keyed));
        out.record_rows("events", &self.positives);
        out.record_rows("events.others", &self.others);
        if let Some(details) = &self.details {
            out.records("events.details", details);
        }
    }

    pub(super) fn read(file: &mut Reader, users: usize, items: usize) -> Result<Option<Self>> {
        let Some((weighted, keyed)) = file.value("events.form")? else { return Ok(None) };
        let positives: Csr<Interaction> = file.record_rows("events", users)?;
        let others: Csr<Action> = file.record_rows("events.others", users)?;
        let details =
            file.has("events.details").then(|| file.records("events.details")).transpose()?;
        let mut named = positives
            .values()
            .iter()
            .map(|it| it.item)
            .chain(others.values().iter().map(|it| it.item));
        let sound = named.all(|item| item.at() < items)
            && positives.rows().all(|row| row.is_sorted_by_key(|event| event.time))
            && details.as_ref().is_none_or(|details| details.len() == positives.values().len());
        Reader::ensure(sound, "events")?;
        Ok(Some(Self { positives, details, others, weighted, keyed }))
    }
}
