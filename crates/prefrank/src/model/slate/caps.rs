//! Limits on how many items of a list share a value, such as `chain=2`.

use foldhash::HashMap;

use crate::data::attribute::AttributeTable;
use crate::data::log::Labels;
use crate::math::Ids;
use crate::{Error, Result};

pub(super) struct Cap<'m> {
    ids: &'m Ids,
    cells: &'m Labels,
    most: usize,
}

impl<'m> Cap<'m> {
    pub fn parse(text: &str, table: &'m AttributeTable) -> Result<Self> {
        let parts = text.rsplit_once('=').and_then(|(column, most)| {
            let column = column.trim().trim_end_matches('<').trim_end();
            Some((column, most.trim().parse().ok().filter(|&most| most > 0)?))
        });
        let (column, most) = parts.ok_or_else(|| {
            Error::usage(format!(
                "{text:?} is no cap; write a column and a count of 1 or more, as in chain=2"
            ))
        })?;
        Ok(Self { ids: table.ids(), cells: &table.column(column)?.values, most })
    }

    /// An item counts toward each of its tags, and with an empty cell toward nothing.
    fn tags(&self, id: &str) -> impl Iterator<Item = &'m str> + use<'m> {
        let cells = self.cells;
        let cell = self.ids.code(id).and_then(|row| cells.get(row as usize)).unwrap_or_default();
        cell.split('|').map(str::trim).filter(|tag| !tag.is_empty())
    }
}

/// How many items of a list have each capped value.
pub(super) struct CapCounts<'c, 'm> {
    caps: &'c [Cap<'m>],
    counts: HashMap<(usize, &'m str), usize>,
}

impl<'c, 'm> CapCounts<'c, 'm> {
    pub fn new(caps: &'c [Cap<'m>]) -> Self {
        Self { caps, counts: HashMap::default() }
    }

    /// Counts an item in, unless that would break a cap.
    pub fn admit(&mut self, id: &str) -> bool {
        let caps = self.caps.iter().enumerate();
        let keys = caps.flat_map(|(at, cap)| cap.tags(id).map(move |tag| (at, tag)));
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
