use crate::data::attribute::{AttributeTable, Cell, Vocabulary};
use crate::math::{Csr, Table, rows};

/// A row and how much of it to add.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Term {
    pub row: u32,
    pub weight: f32,
}

/// Writes the weighted sum of some rows over `vector`.
#[inline]
pub(crate) fn sum_rows(table: &Table, mut terms: impl Iterator<Item = Term>, vector: &mut [f32]) {
    match terms.next() {
        Some(first) => rows::set_scaled(vector, first.weight, table.row(first.row as usize)),
        None => vector.fill(0.0),
    }
    terms.for_each(|term| rows::add_scaled(vector, term.weight, table.row(term.row as usize)));
}

pub(super) fn table_terms(table: &AttributeTable, words: &Vocabulary) -> Csr<Term> {
    let columns = table
        .learnt()
        .enumerate()
        .map(|(at, column)| (column.values.codes(), words.encode(at, &column.values)));
    let columns: Vec<_> = columns.collect();
    let terms = |row: usize| {
        let cells = columns.iter().enumerate();
        cells.flat_map(move |(at, (codes, encoded))| cell_terms(words, at, encoded.get(codes[row])))
    };
    (0..table.ids().len()).map(terms).collect()
}

/// A cell's tokens, scaled so that all of an id's cells together weigh about as much as the id. An
/// empty cell adds nothing, so its row is free to carry a number's level, which orders the bins.
pub(super) fn cell_terms(
    words: &Vocabulary,
    column: usize,
    cell: &Cell,
) -> impl Iterator<Item = Term> {
    let empty = words.tokens(column).start;
    let weight = ((words.names().len() * cell.tokens.len().max(1)) as f32).sqrt().recip();
    let tokens =
        cell.tokens.iter().filter(move |&&row| row != empty).map(move |&row| Term { row, weight });
    tokens.chain(cell.number.map(|_| Term { row: empty, weight: weight * cell.level }))
}
