use std::collections::BTreeMap;

use bytemuck::Pod;

use crate::Result;
use crate::math::Csr;
use crate::store::{Reader, Writer};

/// Rows of records under the hashes of ids.
#[derive(Clone, Debug)]
pub(super) struct KeyedRows<T> {
    /// Rising.
    keys: Vec<u64>,
    rows: Csr<T>,
}

impl<T> Default for KeyedRows<T> {
    fn default() -> Self {
        Self { keys: Vec::new(), rows: Csr::default() }
    }
}

impl<T: Pod> KeyedRows<T> {
    /// Empty for a key that it lacks.
    pub fn get(&self, key: u64) -> &[T] {
        self.keys.binary_search(&key).map_or(&[], |at| self.rows.row(at))
    }

    /// Makes each row anew from its key, its records and what is `new` under that key. A row that
    /// is left empty goes.
    pub fn rebuild<N>(
        &mut self,
        new: impl IntoIterator<Item = (u64, N)>,
        mut row: impl FnMut(u64, &[T], Option<N>) -> Vec<T>,
    ) {
        let mut all: BTreeMap<u64, Option<N>> = self.keys.iter().map(|&key| (key, None)).collect();
        all.extend(new.into_iter().map(|(key, new)| (key, Some(new))));
        let mut rebuilt = Self::default();
        for (key, new) in all {
            let row = row(key, self.get(key), new);
            if !row.is_empty() {
                rebuilt.keys.push(key);
                rebuilt.rows.push(row);
            }
        }
        *self = rebuilt;
    }

    pub fn retain(&mut self, keep: impl Fn(u64, &T) -> bool) {
        self.rebuild::<()>([], |key, row, _| {
            row.iter().copied().filter(|record| keep(key, record)).collect()
        });
    }

    pub fn records(&self) -> &[T] {
        self.rows.values()
    }

    pub fn write<'a>(&'a self, out: &mut Writer<'a>, name: &str) {
        out.array(&format!("{name}.keys"), &self.keys);
        out.record_rows(name, &self.rows);
    }

    pub fn read(file: &mut Reader, name: &str) -> Result<Self> {
        let keys: Vec<u64> = file.array(&format!("{name}.keys"))?;
        Ok(Self { rows: file.record_rows(name, keys.len())?, keys })
    }
}
