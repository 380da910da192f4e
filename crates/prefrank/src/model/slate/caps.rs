//! Limits on how many items of a list share a value, such as `chain=2`.

use foldhash::HashMap;

use crate::model::ModelView;
use crate::model::ask::tags;
use crate::{Error, Result};

pub(super) struct Cap<'m> {
    view: ModelView<'m>,
    column: &'m str,
    most: usize,
}

impl<'m> Cap<'m> {
    pub fn parse(text: &str, view: ModelView<'m>) -> Result<Self> {
        let parts = text.rsplit_once('=').and_then(|(column, most)| {
            let column = column.trim().trim_end_matches('<').trim_end();
            Some((column, most.trim().parse().ok().filter(|&most| most > 0)?))
        });
        let (column, most) = parts.ok_or_else(|| {
            Error::usage(format!(
                "{text:?} is no cap; write a column and a count of 1 or more, as in chain=2"
            ))
        })?;
        Ok(Self { view, column: view.column(column)?, most })
    }

    /// An item counts toward each of its tags, and with an empty cell toward nothing.
    fn tags(&self, id: &str) -> impl Iterator<Item = &'m str> + use<'m> {
        let cell = self.view.cell(id, self.column).unwrap_or_default();
        tags(cell).filter(|tag| !tag.is_empty())
    }
}

/// How many items of a list have each capped value.
pub(super) struct CapCounts<'c, 'm> {
    caps: &'c [Cap<'m>],
    counts: HashMap<(usize, &'m str), usize>,
}

impl<'c, 'm> CapCounts<'c, 'm> {
    /// The `pinned` items count first, whether or not they fit.
    pub fn new(caps: &'c [Cap<'m>], pinned: &[&str]) -> Self {
        let mut counts = HashMap::default();
        for (at, cap) in caps.iter().enumerate() {
            pinned
                .iter()
                .flat_map(|id| cap.tags(id))
                .for_each(|tag| *counts.entry((at, tag)).or_default() += 1);
        }
        Self { caps, counts }
    }

    /// Counts an item in, unless that would break a cap.
    pub fn admit(&mut self, id: &str) -> bool {
        self.admit_instead_of(id, None)
    }

    /// The same for an item that is never shown beside `other`, and so shares its counts.
    pub fn admit_instead_of(&mut self, id: &str, other: Option<&str>) -> bool {
        let caps = self.caps.iter().enumerate();
        let keys = caps.flat_map(|(at, cap)| {
            let is_own =
                move |tag: &&str| other.is_none_or(|other| cap.tags(other).all(|it| it != *tag));
            cap.tags(id).filter(is_own).map(move |tag| (at, tag))
        });
        // The whole catalogue may be turned away, so an item is read only to its first full tag.
        let has_room = |key: (usize, &'m str)| {
            (self.counts.get(&key) < Some(&self.caps[key.0].most)).then_some(key)
        };
        let Some(mut keys) = keys.map(has_room).collect::<Option<Vec<(usize, &'m str)>>>() else {
            return false;
        };
        keys.sort_unstable();
        keys.dedup();
        keys.into_iter().for_each(|key| *self.counts.entry(key).or_default() += 1);
        true
    }
}
