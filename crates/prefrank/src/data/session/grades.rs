use crate::data::log::Log;

/// How far one item got within some rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ItemGrade {
    /// The item's code in the log.
    pub item: u32,
    /// The highest grade of what the user did, or 0 if the item was only shown. Being shown does
    /// not outrank a dislike.
    pub grade: f32,
    /// The first row of that grade, for its weight and context.
    pub row: u32,
    /// The item's first row, for its position, propensity and features.
    pub first_row: u32,
}

/// Each item of `rows` once, by code. A positive grade in a row of no weight counts as shown.
pub(crate) fn reached(log: &Log, rows: &[u32]) -> Vec<ItemGrade> {
    let mut rows: Vec<(u32, u32)> =
        rows.iter().map(|&row| (log.items.codes()[row as usize], row)).collect();
    rows.sort_by_key(|&(item, _)| item);
    let best = |own: &[(u32, u32)]| {
        let (item, first_row) = own[0];
        let actions = own.iter().map(|&(_, row)| (log.grade(row as usize), row));
        let actions = actions.filter(|&(grade, row)| {
            log.is_action(row as usize) && (grade <= 0.0 || log.is_positive(row as usize))
        });
        let highest = actions.reduce(|best, next| if next.0 > best.0 { next } else { best });
        let (grade, row) = highest.unwrap_or((0.0, first_row));
        ItemGrade { item, grade, row, first_row }
    };
    rows.chunk_by(|a, b| a.0 == b.0).map(best).collect()
}
