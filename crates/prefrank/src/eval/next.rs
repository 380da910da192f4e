//! Next-event evaluation: each positive is predicted from the earlier ones of its session.

use crate::data::feature::Term;
use crate::data::interactions::Interaction;
use crate::data::log::Log;
use crate::data::session::Sessions;
use crate::math::Item;
use crate::model::Model;
use crate::score::{Blend, Subject};
use crate::{Error, Result, message};

/// An event is predicted from at most this many before it, which keeps a long session linear.
const MAX_EARLIER: usize = 500;

/// The positives of a test log, session by session.
pub(super) struct Replay {
    /// Those whose item the model knows, in order.
    known: Vec<Interaction>,
    events: Vec<NextEvent>,
}

struct NextEvent {
    user: u32,
    context: Vec<Term>,
    earlier: std::ops::Range<usize>,
    item: Option<Item>,
}

impl Replay {
    pub fn new(model: &Model, test: &Log) -> Result<Self> {
        if test.times.is_none() {
            return Err(Error::Input(message!(
                [next],
                " needs times to order events by; name their column with ",
                [time_col]
            )));
        }
        let (items, context) =
            (test.items.ids().codes_in(model.items()), model.features().context_of(test));
        let item = |row: usize| items[test.items.codes()[row] as usize].map(Item);
        let (mut known, mut events) = (Vec::new(), Vec::new());
        for session in Sessions::of(test)?.iter() {
            let positives: Vec<usize> = session
                .rows
                .iter()
                .map(|&row| row as usize)
                .filter(|&row| test.is_positive(row))
                .collect();
            let (start, user) = (known.len(), session.user());
            let has_past = model.subject(test.users.ids().text(user), &[]).has_positives();
            for (step, rows) in
                positives.chunk_by(|&a, &b| test.time(a) == test.time(b)).enumerate()
            {
                let earlier = start.max(known.len().saturating_sub(MAX_EARLIER))..known.len();
                // A stranger's first event follows nothing.
                for &row in rows.iter().filter(|_| step > 0 || has_past) {
                    let codes = test.context.iter().map(|column| column.values.codes()[row]);
                    events.push(NextEvent {
                        user,
                        context: context.terms(codes).collect(),
                        earlier: earlier.clone(),
                        item: item(row),
                    });
                }
                known.extend(rows.iter().filter_map(|&row| {
                    Some(Interaction { time: test.time(row), item: item(row)?, weight: 1.0 })
                }));
            }
        }
        Ok(Self { known, events })
    }

    /// Whom each event is predicted for, their code, and its item if the model knows it.
    pub fn cases<'a>(
        &'a self,
        (model, blend): (&'a Model, &'a Blend),
        test: &'a Log,
    ) -> impl Iterator<Item = (Subject<'a>, u32, Option<Item>)> {
        self.events.iter().map(|event| {
            let subject =
                model.subject_in(blend, test.users.ids().text(event.user), &event.context);
            (
                Subject { added: &self.known[event.earlier.clone()], ..subject },
                event.user,
                event.item,
            )
        })
    }
}
