//! The item table's vectors, in a byte a number.

use foldhash::HashSet;

use super::keyed::KeyedRows;
use crate::Result;
use crate::data::attribute::{AttributeTable, Projection};
use crate::math::hash;
use crate::store::{Reader, Writer};

/// By column. A row is the size of a step, and then each number in steps.
#[derive(Clone, Debug, Default)]
pub(in crate::rank) struct ItemVectors(Vec<(String, KeyedRows<u8>)>);

impl ItemVectors {
    pub fn get(&self, column: &str, item: u64) -> Option<Vec<f32>> {
        let (step, steps) =
            self.0.iter().find(|kept| kept.0 == column)?.1.get(item).split_first_chunk()?;
        Some(
            steps.iter().map(|&steps| f32::from(steps as i8) * f32::from_le_bytes(*step)).collect(),
        )
    }

    /// Takes in the cells of `table` that `projections` are for.
    pub fn absorb(&mut self, projections: &[Projection], table: &AttributeTable) -> Result<()> {
        for projection in projections {
            let Ok(column) = table.column(&projection.column) else { continue };
            let row = |(row, id): (usize, &str)| {
                let vector = column
                    .values
                    .get(row)
                    .map(|cell| projection.read(cell, || format!("item {id:?}")))
                    .transpose()?;
                Ok((hash(id), vector.map(|vector| quantized(&vector)).unwrap_or_default()))
            };
            let rows = table.ids().iter().enumerate().map(row).collect::<Result<Vec<_>>>()?;
            let at =
                self.0.iter().position(|kept| kept.0 == projection.column).unwrap_or_else(|| {
                    self.0.push((projection.column.clone(), KeyedRows::default()));
                    self.0.len() - 1
                });
            self.0[at].1.rebuild(rows, |_, held, new| new.unwrap_or_else(|| held.to_vec()));
        }
        Ok(())
    }

    pub(super) fn forget(&mut self, items: &HashSet<u64>) {
        self.0.iter_mut().for_each(|(_, rows)| rows.retain(|item, _| !items.contains(&item)));
    }

    pub(super) fn write<'a>(&'a self, out: &mut Writer<'a>) {
        out.value("ranker.vectors", &Vec::from_iter(self.0.iter().map(|kept| &kept.0)));
        self.0
            .iter()
            .enumerate()
            .for_each(|(at, (_, rows))| rows.write(out, &format!("ranker.vectors{at}")));
    }

    pub(super) fn read(file: &mut Reader) -> Result<Self> {
        let columns: Vec<String> = file.value("ranker.vectors")?;
        let column =
            |(at, name)| Ok((name, KeyedRows::read(file, &format!("ranker.vectors{at}"))?));
        columns.into_iter().enumerate().map(column).collect::<Result<_>>().map(Self)
    }
}

fn quantized(vector: &[f32]) -> Vec<u8> {
    let step = vector.iter().fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs())) / 127.0;
    step.to_le_bytes()
        .into_iter()
        .chain(vector.iter().map(|value| (value / step).round() as i8 as u8))
        .collect()
}
