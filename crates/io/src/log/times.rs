//! The time column. Nearly every cell is distinct, so it is parsed as it streams by.

use prefrank::{Error, Message, Result, message};

use super::plan::Plan;
use super::rows::{extend, remove};
use crate::cell::time::{self, DAY, Format, Reading, SECOND};
use crate::cell::{is_blank, quoted, trim};
use crate::names::{Role, fold};
use crate::source::{Batch, Lines};

#[derive(Default)]
pub(super) struct Times {
    /// With the day first, where either could be.
    values: Vec<i64>,
    /// Those rows' times with the month first.
    otherwise: Vec<(u32, i64)>,
    /// The first cell of its kind, and its row.
    day_first: Option<(usize, String)>,
    month_first: Option<(usize, String)>,
    either: Option<(usize, String)>,
    /// How many cells were bare numbers.
    counts: usize,
}

impl Times {
    /// Reads a batch but for its `dropped` rows; `lines` are those of the rest.
    pub(super) fn read(
        batch: &Batch,
        plan: &Plan,
        format: &Format,
        dropped: &[usize],
        lines: &Lines,
    ) -> Result<Self> {
        let mut times = Self::default();
        let Some(column) = plan.column(Role::Time) else { return Ok(times) };
        let refuse = |row: usize, cell: &str| {
            let problem = match format {
                _ if is_blank(cell) => "the time is empty; fill it, remove the row".into(),
                Format::Any => {
                    message!((quoted(cell)), " is not a time; correct it, give ", [time_format])
                }
                _ => message!((quoted(cell)), " does not fit ", [time_format], "; correct either"),
            };
            let problem = message!(problem, ", or give ", [time_col], " none");
            batch.head.origin.cell_error(lines.line(row), &batch.head.names[column], &problem)
        };
        if let Some(mut instants) = batch.cells.instants(column) {
            remove(&mut instants, dropped);
            let instants = instants.into_iter().enumerate();
            times.values = instants
                .map(|(row, at)| at.ok_or_else(|| refuse(row, "")))
                .collect::<Result<_>>()?;
            return Ok(times);
        }

        let (mut scratch, mut date_scratch) = (String::new(), String::new());
        let mut cells = batch.texts(column, &mut scratch)?;
        let mut dates = plan.date.map(|date| batch.texts(date, &mut date_scratch)).transpose()?;
        dates.iter_mut().chain([&mut cells]).for_each(|cells| remove(cells, dropped));
        times.values.reserve(cells.len());
        for (row, &cell) in cells.iter().enumerate() {
            let dates = dates.as_ref().filter(|_| time::is_clock(cell));
            let joined = dates.map(|dates| format!("{} {}", trim(dates[row]), trim(cell)));
            let cell = joined.as_deref().unwrap_or(cell);
            let (value, example) = match format.read(cell).ok_or_else(|| refuse(row, cell))? {
                Reading::Instant(value) => (value, None),
                Reading::Count(value) => {
                    times.counts += 1;
                    (value, None)
                }
                Reading::DayFirst(value) => (value, Some(&mut times.day_first)),
                Reading::MonthFirst(value) => (value, Some(&mut times.month_first)),
                Reading::Either(value, other) => {
                    times.otherwise.push((row as u32, other));
                    (value, Some(&mut times.either))
                }
            };
            if let Some(example) = example {
                example.get_or_insert_with(|| (row, quoted(cell)));
            }
            times.values.push(value);
        }
        Ok(times)
    }

    pub(super) fn append(&mut self, new: Self) -> Result<()> {
        let offset = self.values.len();
        extend(&mut self.values, &new.values)?;
        self.otherwise.extend(new.otherwise.iter().map(|&(row, at)| (row + offset as u32, at)));
        self.counts += new.counts;
        for (own, new) in [
            (&mut self.day_first, new.day_first),
            (&mut self.month_first, new.month_first),
            (&mut self.either, new.either),
        ] {
            *own = own.take().or(new.map(|(row, cell)| (row + offset, cell)));
        }
        Ok(())
    }

    /// Whether the day or the month is first, if a cell shows it.
    pub(super) fn day_order(&self) -> Option<&'static str> {
        let day = self.day_first.as_ref().map(|_| "day first");
        day.or(self.month_first.as_ref().map(|_| "month first"))
    }

    /// Whether [`Self::finish`] takes the cells for dates such as 20240131.
    pub(super) fn are_compact_dates(&self) -> bool {
        self.counts == self.values.len()
            && self.values.iter().all(|&at| time::as_compact_date(at).is_some())
    }

    /// Settles what only the whole column can tell. `refuse` places a problem at a row.
    pub(super) fn finish(
        self,
        name: &str,
        refuse: impl Fn(usize, Message) -> Error,
        notices: &mut Vec<Message>,
    ) -> Result<Vec<i64>> {
        let Self { mut values, otherwise, day_first, month_first, either, counts } = self;
        match (day_first, month_first, either) {
            (Some((_, day)), Some((row, month)), _) => {
                let problem = format!(
                    "{month} has the month first, and {day} the day; spell all dates one way"
                );
                return Err(refuse(row, problem.into()));
            }
            (None, None, Some((row, cell))) => {
                let problem = message!("{cell} can have the day or the month first; ");
                return Err(refuse(row, problem.and(time::ask_for_order())));
            }
            (None, Some(_), _) => {
                otherwise.into_iter().for_each(|(row, at)| values[row as usize] = at)
            }
            _ => {}
        }
        if counts < values.len() {
            return Ok(values);
        }
        if let Some(dates) = values.iter().map(|&at| time::as_compact_date(at)).collect() {
            notices.push(message!(
                "times are read as year, month and day; ",
                [time_format],
                " seconds overrides"
            ));
            return Ok(dates);
        }
        // As a spreadsheet's days, these are the years 2000 to 2039.
        if values.iter().all(|at| (36_526 * SECOND..51_136 * SECOND).contains(at))
            && (fold(name).contains("date") || values.iter().any(|at| at % SECOND != 0))
        {
            let cure = message!("give ", [time_format], " excel or ", [time_format], " seconds");
            return Err(refuse(
                0,
                message!("the times can be a spreadsheet's days or seconds; ", cure),
            ));
        }
        if values.iter().all(|at| at.abs() < 365 * DAY) {
            notices.push(
                "the times are small numbers, so they are taken as seconds from any start".into(),
            );
        }
        Ok(values)
    }
}
