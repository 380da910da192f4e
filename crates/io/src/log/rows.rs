//! Streams tables into columns of codes. What the codes' texts mean is settled afterwards, once
//! for each distinct text.

use prefrank::log::{MAX_ROWS, guest_id};
use prefrank::{Error, Observer, Result};

use super::event_ids;
use super::plan::{Plan, RoleOptions};
use super::times::Times;
use crate::cell::id::is_no_id;
use crate::cell::number::is_missing;
use crate::cell::time::Format;
use crate::cell::{Interner, too_large, trim};
use crate::clean_id;
use crate::names::Role;
use crate::source::{Batch, Head, Lines, Table};

/// The rows of the log that came from one table.
pub(crate) struct Span {
    pub(crate) head: Head,
    pub(super) plan: Plan,
    pub(crate) first: usize,
    pub(crate) rows: usize,
    /// Counts rows from `first`.
    pub(crate) lines: Lines,
}

impl Span {
    /// Pairs of a column here and the one that took the same role in `other`.
    pub(crate) fn shared_roles(&self, other: &Self) -> impl Iterator<Item = (usize, usize)> {
        self.plan.fields.iter().zip(&other.plan.fields).filter_map(|(own, its)| own.zip(*its))
    }
}

/// Rows that were left out or mended.
#[derive(Default)]
pub(super) struct SkippedRows {
    pub(super) no_item: usize,
    pub(super) no_user: usize,
    pub(super) no_grade: usize,
    pub(super) headers: usize,
    pub(super) totals: usize,
    pub(super) stand_ins: usize,
}

/// Rows by field, as in [`Plan`]: a batch's, or all so far.
#[derive(Default)]
pub(super) struct Part {
    pub(super) rows: usize,
    pub(super) codes: Vec<Vec<u32>>,
    pub(super) times: Times,
    pub(super) event_ids: Vec<u64>,
    pub(super) skipped_rows: SkippedRows,
}

pub(super) struct Gathered {
    pub(super) all: Part,
    pub(super) interners: Vec<Interner>,
    pub(super) spans: Vec<Span>,
    /// The first table, which the others must match.
    pub(super) first: (Head, Plan),
    /// With what that table's cells showed.
    pub(super) options: RoleOptions,
}

/// The item of an experiment's row that has none.
const NO_ITEM: &str = "(no item)";
const USER: usize = Role::User as usize;
const QUANTITY: usize = Role::Quantity as usize;

impl Gathered {
    pub(super) fn new(head: &Head, plan: &Plan, options: RoleOptions) -> Self {
        Self {
            all: Part { codes: vec![Vec::new(); plan.fields.len()], ..Part::default() },
            interners: plan.fields.iter().map(|_| Interner::default()).collect(),
            spans: Vec::new(),
            first: (head.clone(), plan.clone()),
            options,
        }
    }

    pub(super) fn add(
        &mut self,
        table: Table,
        plan: &Plan,
        format: &Format,
        observer: &dyn Observer,
    ) -> Result<()> {
        let Self { all, interners, spans, first, options } = self;
        let head = table.head.clone();
        for (field, fields) in first.1.fields.iter().zip(&plan.fields).enumerate() {
            let (has, column, lacks) = match fields {
                _ if Role::ALL.get(field).is_some_and(|role| role.is_optional()) => continue,
                (Some(column), None) => (&first.0, column, &head),
                (None, Some(column)) => (&head, column, &first.0),
                _ => continue,
            };
            return Err(lacks.origin.error(format!(
                "it has no column like {:?} of {}; the files of one log need the same roles",
                has.names[*column], has.origin.name
            )));
        }
        let wanted: Vec<usize> = plan.fields.iter().flatten().copied().chain(plan.date).collect();
        let (first, mut lines) = (all.rows, Lines::default());
        let work = |batch: &Batch| read_batch(batch, plan, interners, format, options);
        let blank = || Ok(interners[QUANTITY].codes(&[""])?[0]);
        table.scan(&wanted, observer, &work, |(part, its_lines): (Part, Lines)| {
            if all.rows + part.rows > MAX_ROWS {
                return Err(Error::input(format!("the log has over {MAX_ROWS} rows, the limit")));
            }
            if part.rows > 0 {
                lines.append(all.rows - first, part.rows, &its_lines);
            }
            all.append(part, blank)
        })?;
        spans.push(Span { head, plan: plan.clone(), first, rows: all.rows - first, lines });
        Ok(())
    }
}

impl Part {
    /// `blank` gives the code of an empty quantity.
    fn append(&mut self, mut part: Self, blank: impl Fn() -> Result<u32>) -> Result<()> {
        let rows = [self.rows, part.rows];
        pad([&mut self.codes[QUANTITY], &mut part.codes[QUANTITY]], rows, blank)?;
        pad([&mut self.event_ids, &mut part.event_ids], rows, || Ok(0))?;
        extend(&mut self.event_ids, &part.event_ids)?;
        self.rows += part.rows;
        self.codes.iter_mut().zip(part.codes).try_for_each(|(all, new)| extend(all, &new))?;
        self.times.append(part.times)?;
        let SkippedRows { no_item, no_user, no_grade, headers, totals, stand_ins } =
            part.skipped_rows;
        self.skipped_rows.no_item += no_item;
        self.skipped_rows.no_user += no_user;
        self.skipped_rows.headers += headers;
        self.skipped_rows.totals += totals;
        self.skipped_rows.no_grade += no_grade;
        self.skipped_rows.stand_ins += stand_ins;
        Ok(())
    }
}

/// A small packed file can hold more rows than memory does.
pub(super) fn extend<T: Copy>(all: &mut Vec<T>, new: &[T]) -> Result<()> {
    all.try_reserve(new.len()).map_err(too_large)?;
    all.extend_from_slice(new);
    Ok(())
}

/// Fills whichever of two stretches of `rows` lacks a column that the other has.
fn pad<T: Clone>(
    columns: [&mut Vec<T>; 2],
    rows: [usize; 2],
    blank: impl Fn() -> Result<T>,
) -> Result<()> {
    if columns.iter().any(|column| !column.is_empty()) {
        let short = columns.into_iter().zip(rows).filter(|(column, rows)| column.len() < *rows);
        for (column, rows) in short {
            column.resize(rows, blank()?);
        }
    }
    Ok(())
}

fn read_batch(
    batch: &Batch,
    plan: &Plan,
    interners: &[Interner],
    format: &Format,
    &RoleOptions { ranking, experiment, .. }: &RoleOptions,
) -> Result<(Part, Lines)> {
    let mut scratches = vec![String::new(); plan.fields.len()];
    let mut cells = Vec::new();
    for (field, (column, scratch)) in plan.fields.iter().zip(&mut scratches).enumerate() {
        let column = column.filter(|_| field != Role::Time as usize);
        cells.push(match (column, Role::ALL.get(field)) {
            (None, _) => None,
            (Some(column), Some(Role::User | Role::Item)) => Some(batch.ids(column, scratch)?),
            (Some(column), Some(role)) if role.is_optional() => {
                Some(batch.texts(column, scratch).unwrap_or_else(|_| vec![""; batch.cells.rows()]))
            }
            (Some(column), _) => Some(batch.texts(column, scratch)?),
        });
    }
    // A user who was served and did nothing counts too.
    if experiment {
        let items = cells[Role::Item as usize].get_or_insert_with(|| vec![""; batch.cells.rows()]);
        let rows = items
            .iter_mut()
            .enumerate()
            .filter(|(row, item)| is_no_id(item) && !batch.cells.is_blank(*row));
        rows.for_each(|(_, item)| *item = NO_ITEM);
    }
    let mut skipped_rows = SkippedRows::default();
    let stand_ins: Vec<(Role, &Vec<&str>)> = Role::ACTORS
        .into_iter()
        .filter_map(|role| Some((role, cells[role as usize].as_ref()?)))
        .collect();
    let (lead, leading) = stand_ins[0];
    let items = cells[Role::Item as usize].as_ref().expect("a plan has an item column");
    let grades = cells[Role::Grade as usize].as_ref().filter(|_| !ranking);
    let name = |role| plan.column(role).map_or(NO_ITEM, |at| batch.head.names[at].as_str());
    let (item_name, lead_name) = (name(Role::Item), name(lead));
    let total = batch.total_row()?;

    let mut mended: Vec<(usize, String)> = Vec::new();
    let mut dropped: Vec<usize> = Vec::new();
    let has_header = batch.head.delimiter.is_some() && !batch.head.headerless;
    let initial = item_name.as_bytes().first();
    for (row, (item, user)) in items.iter().zip(leading).enumerate() {
        let count = if is_no_id(item) {
            skipped_rows.no_item += usize::from(!batch.cells.is_blank(row));
            dropped.push(row);
            continue;
        } else if Some(row) == total {
            &mut skipped_rows.totals
        } else if grades.is_some_and(|grades| is_unrated(grades[row])) {
            &mut skipped_rows.no_grade
        } else if is_no_id(user) {
            let Some((role, ids)) = stand_ins.iter().find(|(_, ids)| !is_no_id(ids[row])) else {
                skipped_rows.no_user += 1;
                dropped.push(row);
                continue;
            };
            mended.push((row, guest_id(role.name(), &clean_id(ids[row]))));
            continue;
        } else if item.as_bytes().first() == initial
            && has_header
            && trim(item) == item_name
            && trim(user) == lead_name
        {
            &mut skipped_rows.headers
        } else {
            continue;
        };
        *count += 1;
        dropped.push(row);
    }
    skipped_rows.stand_ins = mended.len();
    if lead != Role::User {
        cells[USER] = Some(leading.clone());
    }
    let users = cells[USER].as_mut().expect("just filled");
    mended.iter().for_each(|(row, id)| users[*row] = id);

    // An order does no more than stand in.
    cells[Role::Order as usize] = None;

    let rows = batch.cells.rows() - dropped.len();
    let mut lines = batch.lines.clone();
    if !dropped.is_empty() {
        cells.iter_mut().flatten().for_each(|cells| remove(cells, &dropped));
        let mut kept: Vec<usize> = (0..batch.cells.rows()).collect();
        remove(&mut kept, &dropped);
        lines = Lines::default();
        kept.iter().enumerate().for_each(|(row, &was)| lines.note(row, batch.lines.line(was)));
    }
    let times = Times::read(batch, plan, format, &dropped, &lines)?;
    let event_ids = cells[Role::EventId as usize].take().unwrap_or_default();
    let event_ids = event_ids.into_iter().map(event_ids::hash).collect();
    let codes = cells.iter().zip(interners).map(|(cells, interner)| {
        cells.as_ref().map_or(Ok(Vec::new()), |cells| interner.codes(cells))
    });
    Ok((Part { rows, codes: codes.collect::<Result<_>>()?, times, event_ids, skipped_rows }, lines))
}

/// Empty, or a word for that. NaN and infinity come of faulty arithmetic, and are refused later.
#[inline]
fn is_unrated(cell: &str) -> bool {
    !cell.starts_with(|c: char| c.is_ascii_digit())
        && is_missing(cell)
        && trim(cell).parse::<f64>().is_err()
}

/// Takes the sorted `rows` out of `cells`.
pub(super) fn remove<T>(cells: &mut Vec<T>, rows: &[usize]) {
    if !rows.is_empty() {
        let (mut rows, mut numbers) = (rows.iter().copied().peekable(), 0..);
        cells.retain(|_| numbers.next().and_then(|row| rows.next_if_eq(&row)).is_none());
    }
}
