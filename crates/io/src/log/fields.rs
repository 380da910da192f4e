//! The gathered columns, each read as its role needs.

use std::collections::HashMap;

use prefrank::log::{Grades, Ids, Labels, Roles};
use prefrank::{Error, Result, message};

use super::outcomes::{OUTCOMES, holds_flags};
use super::rows::Span;
use super::{Report, grades};
use crate::cell::number::{self, Marks, Number};
use crate::cell::{BadCell, Column, listed, quoted};
use crate::names::Role;
use crate::{Decimal, attribute_name};

pub(super) struct Fields<'a> {
    pub(super) columns: Vec<Option<Column>>,
    pub(super) spans: &'a [Span],
    pub(super) marks: Marks,
    pub(super) ranking: bool,
}

impl<'a> Fields<'a> {
    /// Makes an error that names the file, line and column of a bad cell in `field`.
    pub(super) fn refuse(&self, field: usize) -> impl Fn(BadCell) -> Error + use<'a> {
        let spans = self.spans;
        move |BadCell { row, problem }| {
            let Span { head, plan, first, lines, .. } =
                &spans[spans.partition_point(|span| span.first <= row) - 1];
            let column = plan.fields[field].or(plan.actor());
            let column = column.map_or("", |column| &head.names[column]);
            head.origin.cell_error(lines.line(row - first), column, &problem)
        }
    }

    pub(super) fn ids(&mut self, role: Role, known: Option<&Ids>) -> Result<Option<Labels>> {
        let column = self.columns[role as usize].take();
        column.map(|column| column.ids(known)).transpose().map_err(self.refuse(role as usize))
    }

    /// `missing` is the value of an empty cell, where one is allowed.
    pub(super) fn numbers(&mut self, role: Role, missing: Option<f32>) -> Result<Option<Vec<f32>>> {
        let read = |text: &str, number| {
            let problem = match (number, missing) {
                (Number::Value(value), _)
                    if matches!(role, Role::Propensity | Role::SlotProbability)
                        && !(value > 0.0 && value <= 1.0) =>
                {
                    message!((quoted(text)), " is not a chance above 0 and at most 1; correct it")
                }
                // Adding zero turns -0 into 0.
                (Number::Value(value), _) if (value as f32).is_finite() => {
                    return Ok(value as f32 + 0.0);
                }
                (Number::Missing, Some(missing)) => return Ok(missing),
                _ => number.complaint(text),
            };
            Err(message!(problem, ", or give ", (role.setting()), " none"))
        };
        let column = self.columns[role as usize].take();
        let values = column.map(|column| column.numbers(self.marks, read));
        values.transpose().map_err(self.refuse(role as usize))
    }

    /// The units of each row, or NaN. Only a `named` column must hold numbers.
    pub(super) fn quantities(&mut self, named: bool) -> Result<Option<Vec<f32>>> {
        if named {
            return self.numbers(Role::Quantity, Some(f32::NAN));
        }
        let read = |text: &str, number| {
            let units = match number {
                Number::Value(units) => Some(units),
                // Units are whole, so the mark in `1,200` or `1.200` parts thousands.
                Number::Ambiguous => number::parse(&text.replace(['.', ','], ""), Decimal::Point),
                _ => None,
            };
            Ok(units
                .map(|units| units as f32 + 0.0)
                .filter(|it| it.is_finite())
                .unwrap_or(f32::NAN))
        };
        let column = self.columns[Role::Quantity as usize].take();
        let units = column.map(|column| column.numbers(self.marks, read));
        units.transpose().map_err(self.refuse(Role::Quantity as usize))
    }

    pub(super) fn grades(
        &mut self,
        roles: &Roles,
        report: &mut Report,
    ) -> Result<Option<Vec<f32>>> {
        let shown = self.ranking.then_some(0.0);
        if let Some(column) = self.columns[Role::Event as usize].take() {
            let Span { head, plan, .. } = &self.spans[0];
            let name = plan.column(Role::Event).map_or("", |at| &head.names[at]);
            report.events = grades::events(&column, roles.grades.as_ref()).map_err(|problem| {
                head.origin.error(message!("in column ", (quoted(name)), ", ", problem))
            })?;
            let by_name: HashMap<&str, f32> =
                report.events.iter().map(|event| (&*event.0, event.1)).collect();
            let read = |text: &str, _| {
                let grade = by_name.get(&*grades::event_name(text)).copied().or(shown);
                grade.ok_or_else(|| Number::Missing.complaint(text))
            };
            return column
                .numbers(self.marks, read)
                .map(Some)
                .map_err(self.refuse(Role::Event as usize));
        }

        let flags = roles.grade_cols.iter().flat_map(|flags| flags.iter()).map(|flag| flag.1);
        Ok(self.flags((Role::ALL.len()..).zip(flags))?.or(self.numbers(Role::Grade, shown)?))
    }

    /// For a log without grades: those that its outcome columns give, which `roles` then name.
    pub(super) fn outcomes(
        &mut self,
        roles: &mut Roles,
        report: &mut Report,
    ) -> Result<Option<Vec<f32>>> {
        let Span { head, plan, .. } = &self.spans[0];
        let found = (plan.outcomes()..).zip(OUTCOMES).filter_map(|(field, (grade, _))| {
            let column = self.columns[field].as_ref()?;
            holds_flags(column, self.marks).then_some((
                field,
                grade,
                &head.names[plan.fields[field]?],
            ))
        });
        let found: Vec<(usize, f32, &String)> = found.collect();
        let shown = plan.column(Role::Position).is_some();
        // Beside bookings alone, the other rows may well be clicks.
        if !found.first().is_some_and(|first| shown || first.0 == plan.outcomes()) {
            let names = listed(found.iter().map(|flag| quoted(flag.2)));
            let columns = if names.is_empty() { "a column" } else { &names };
            if shown || !found.is_empty() {
                report.notices.push(message!(
                    "every row counts as a liking; if outcomes are in {columns}, give ",
                    [grade_cols],
                    " NAME=GRADE,... or ",
                    [event_col]
                ));
            }
            return Ok(None);
        }
        let named = found.iter().map(|&(_, grade, name)| (attribute_name(name), grade));
        roles.grade_cols = Some(Grades::new(named).map_err(Error::input)?);
        report.unused.retain(|name| found.iter().all(|flag| flag.2 != name));
        report.columns.extend(found.iter().map(|flag| ("grade flag", flag.2.clone())));
        let grades =
            listed(found.iter().map(|(_, grade, name)| format!("{} = {grade}", quoted(name))));
        report.notices.push(message!(
            "grades come from flags: {grades}, and 0 where none is set; ",
            [grade_cols],
            " overrides, and ",
            [grade_col],
            " none makes every row a liking"
        ));
        self.flags(found.iter().map(|flag| (flag.0, flag.1)))
    }

    /// A row's grade is the highest of its set flags, and 0 if none is set.
    fn flags(&mut self, fields: impl Iterator<Item = (usize, f32)>) -> Result<Option<Vec<f32>>> {
        let mut highest: Option<Vec<f32>> = None;
        for (field, grade) in fields {
            let Some(column) = self.columns[field].take() else { continue };
            let read = |text: &str, number| match number::flag(text, number) {
                Some(set) => Ok(if set { grade } else { f32::NAN }),
                None => Err(message!((quoted(text)), " is not 0, 1, true or false; correct it")),
            };
            let own = column.numbers(self.marks, read).map_err(self.refuse(field))?;
            let highest = highest.get_or_insert_with(|| vec![f32::NAN; own.len()]);
            highest.iter_mut().zip(own).for_each(|(highest, own)| *highest = highest.max(own));
        }
        highest.iter_mut().flatten().filter(|grade| grade.is_nan()).for_each(|grade| *grade = 0.0);
        Ok(highest)
    }
}
