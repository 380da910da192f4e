use bytemuck::Pod;
use serde::Serialize;
use xxhash_rust::xxh3::Xxh3;

use crate::AttributeTable;
use crate::log::{Attribute, Columns, Ids, Labels};

/// A hash of all that a fit depends on, the release included.
pub(crate) struct Fingerprint(Xxh3);

impl Default for Fingerprint {
    fn default() -> Self {
        let mut start = Self(Xxh3::new());
        start.array(env!("CARGO_PKG_VERSION").as_bytes());
        start
    }
}

impl Fingerprint {
    pub fn finish(&self) -> u128 {
        self.0.digest128()
    }

    pub fn array<T: Pod>(&mut self, values: &[T]) -> &mut Self {
        self.0.update(&(values.len() as u64).to_le_bytes());
        self.0.update(bytemuck::cast_slice(values));
        self
    }

    pub fn value(&mut self, value: &impl Serialize) -> &mut Self {
        self.array(&serde_json::to_vec(value).expect("saved types have text keys"))
    }

    pub fn ids(&mut self, ids: &Ids) -> &mut Self {
        let (text, ends) = ids.parts();
        self.array(text.as_bytes()).array(ends)
    }

    pub fn log(&mut self, log: &Columns) -> &mut Self {
        // Every field is named, so that a new one cannot be forgotten here.
        let Columns {
            users,
            items,
            times,
            grades,
            rated,
            weights,
            sessions,
            lists,
            positions,
            propensities,
            context,
            features,
            intent,
            roles,
        } = log;
        self.value(&(rated, roles)).array(times.as_deref().unwrap_or_default());
        for numbers in [grades, weights, positions, propensities] {
            self.array(numbers.as_deref().unwrap_or_default());
        }
        let none = Labels::default();
        let marks = [sessions, lists].map(|labels| labels.as_ref().unwrap_or(&none));
        for labels in [users, items].into_iter().chain(marks) {
            self.ids(labels.ids()).array(labels.codes());
        }
        self.attributes(context).attributes(features).attributes(intent)
    }

    pub fn table(&mut self, table: &AttributeTable) -> &mut Self {
        let learnt: Vec<_> = table.learnt().map(|column| &column.name).collect();
        self.ids(table.ids()).attributes(table.columns()).value(&learnt)
    }

    fn attributes(&mut self, columns: &[Attribute]) -> &mut Self {
        self.value(&columns.len());
        for column in columns {
            self.value(&column.name).ids(column.values.ids()).array(column.values.codes());
        }
        self
    }
}
