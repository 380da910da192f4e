//! Turns gathered codes into the log's columns.

use std::collections::HashMap;

use prefrank::log::{Attribute, Columns, Labels, Roles};
use prefrank::{Error, Log, Result};

use super::plan::{Wishes, attribute_lists};
use super::rows::{Gathered, Part, Span};
use super::{Reading, Report, grades};
use crate::cell::number::{self, Marks, Number};
use crate::cell::{BadCell, Column, quoted};
use crate::names::{Role, is_rating};
use crate::{Dialect, attribute_name};

struct Fields<'a> {
    columns: Vec<Option<Column>>,
    spans: &'a [Span],
    marks: Marks,
    ranking: bool,
}

pub(super) fn finish(
    gathered: Gathered,
    wishes: &Wishes,
    dialect: &Dialect,
    name: &str,
) -> Result<(Reading, Vec<Span>)> {
    let Gathered { all: Part { rows, codes, times, tally }, interners, spans, first } = gathered;
    let (head, plan) = first;
    let mut roles = wishes.to_remember(&head, &plan);
    let mut report = Report::new(&head, &plan, &roles, &tally);
    if rows == 0 {
        let why = report.notices.first().map_or(String::new(), |skipped| format!(": {skipped}"));
        return Err(Error::Input(format!("{name} has no events{why}")));
    }
    let columns = codes
        .into_iter()
        .zip(interners)
        .map(|(codes, interner)| (!codes.is_empty()).then(|| interner.finish(codes)));
    let semicolons = spans.iter().any(|span| span.head.delimiter == Some(b';'));
    let marks = Marks { given: dialect.decimal, semicolons };
    let mut fields =
        Fields { columns: columns.collect(), spans: &spans, marks, ranking: wishes.ranking };

    let refuse = |row, problem: &str| {
        fields.refuse(Role::Time as usize)(BadCell { row, problem: problem.into() })
    };
    let times = plan
        .column(Role::Time)
        .map(|at| times.finish(&head.names[at], refuse, &mut report.notices));
    let times = times.transpose()?;
    let ratings = plan.column(Role::Grade).is_some_and(|at| is_rating(&head.names[at]));
    let mut grades = fields.grades(&roles, &mut report)?;
    if grades.is_none() && !wishes.ranking {
        report.mention_outcomes(plan.column(Role::Position).is_some());
    }
    let rated = grades.as_mut().is_some_and(|grades| cut(grades, ratings, &mut roles, &mut report));

    let mut field =
        Role::ALL.len() + roles.grade_cols.iter().flat_map(|flags| flags.iter()).count();
    let mut lists = [Vec::new(), Vec::new(), Vec::new()];
    for (list, (_, names)) in lists.iter_mut().zip(attribute_lists(&roles)) {
        for name in names {
            let values = match fields.columns[field].take() {
                Some(column) => column
                    .attribute(name, marks, &mut report.notices)
                    .map_err(fields.refuse(field))?,
                None => {
                    report
                        .notices
                        .push(format!("there is no column {name:?}, so it counts as empty"));
                    Labels::from_codes(&[""; 0], vec![Labels::MISSING; rows])
                }
            };
            // A column given by its number is known by its name, which holds in any column order.
            let named = plan.fields[field].filter(|_| name.parse::<usize>().is_ok());
            let name = named.map_or(name.clone(), |at| attribute_name(&head.names[at]));
            list.push(Attribute { name, values });
            field += 1;
        }
    }
    let [context, features, intent] = lists;
    let names = |list: &[Attribute]| list.iter().map(|attribute| attribute.name.clone()).collect();
    (roles.context, roles.features, roles.intent) =
        (names(&context), names(&features), names(&intent));
    let columns = Columns {
        users: fields.ids(Role::User)?.unwrap_or_default(),
        items: fields.ids(Role::Item)?.unwrap_or_default(),
        sessions: fields.ids(Role::Session)?,
        lists: fields.ids(Role::List)?,
        weights: fields.numbers(Role::Weight, None)?,
        positions: fields.numbers(Role::Position, Some(f32::NAN))?,
        propensities: fields.numbers(Role::Propensity, Some(f32::NAN))?,
        times,
        grades,
        rated,
        context,
        features,
        intent,
        roles,
    };
    wishes.check_header(&head, &plan, &columns)?;
    report.mention_idle(dialect, &spans);
    Ok((Reading { log: Log::new(columns)?, report }, spans))
}

impl<'a> Fields<'a> {
    /// Makes an error that names the file, line and column of a bad cell in `field`.
    fn refuse(&self, field: usize) -> impl Fn(BadCell) -> Error + use<'a> {
        let spans = self.spans;
        move |BadCell { row, problem }| {
            let Span { head, plan, first, lines, .. } =
                &spans[spans.partition_point(|span| span.first <= row) - 1];
            let column =
                plan.fields[field].or(plan.column(Role::Session)).or(plan.column(Role::List));
            let column = column.map_or("", |column| &head.names[column]);
            head.origin.cell_error(lines.line(row - first), column, &problem)
        }
    }

    fn ids(&mut self, role: Role) -> Result<Option<Labels>> {
        let column = self.columns[role as usize].take();
        column.map(Column::ids).transpose().map_err(self.refuse(role as usize))
    }

    /// `missing` is the value of an empty cell, where one is allowed.
    fn numbers(&mut self, role: Role, missing: Option<f32>) -> Result<Option<Vec<f32>>> {
        let read = |text: &str, number| {
            let problem = match (number, missing) {
                (Number::Value(value), _)
                    if role == Role::Propensity && !(value > 0.0 && value <= 1.0) =>
                {
                    format!("{} is not a chance above 0 and at most 1; correct it", quoted(text))
                }
                // Adding zero turns -0 into 0.
                (Number::Value(value), _) if (value as f32).is_finite() => {
                    return Ok(value as f32 + 0.0);
                }
                (Number::Missing, Some(missing)) => return Ok(missing),
                _ => number.complaint(text),
            };
            Err(format!("{problem}, or give --{}-col none", role.name()))
        };
        let column = self.columns[role as usize].take();
        let values = column.map(|column| column.numbers(self.marks, read));
        values.transpose().map_err(self.refuse(role as usize))
    }

    fn grades(&mut self, roles: &Roles, report: &mut Report) -> Result<Option<Vec<f32>>> {
        let shown = self.ranking.then_some(0.0);
        if let Some(column) = self.columns[Role::Event as usize].take() {
            let Span { head, plan, .. } = &self.spans[0];
            let name = plan.column(Role::Event).map_or("", |at| &head.names[at]);
            report.events = grades::events(&column, roles.grades.as_ref()).map_err(|problem| {
                head.origin.error(format!("in column {}, {problem}", quoted(name)))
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

        // A row's grade is the highest of its set flags, and 0 if none is set.
        let mut highest: Option<Vec<f32>> = None;
        let flags = roles.grade_cols.iter().flat_map(|flags| flags.iter());
        for (field, (_, grade)) in (Role::ALL.len()..).zip(flags) {
            let Some(column) = self.columns[field].take() else { continue };
            let read = |text: &str, number| match number::flag(text, number) {
                Some(set) => Ok(if set { grade } else { f32::NAN }),
                None => Err(format!("{} is not 0, 1, true or false; correct it", quoted(text))),
            };
            let own = column.numbers(self.marks, read).map_err(self.refuse(field))?;
            let highest = highest.get_or_insert_with(|| vec![f32::NAN; own.len()]);
            highest.iter_mut().zip(own).for_each(|(highest, own)| *highest = highest.max(own));
        }
        highest.iter_mut().flatten().filter(|grade| grade.is_nan()).for_each(|grade| *grade = 0.0);
        Ok(highest.or(self.numbers(Role::Grade, shown)?))
    }
}

/// Applies `--min-grade`, or else the middle of a rating scale. Returns whether rows of grade 0
/// were acted on.
fn cut(grades: &mut [f32], ratings: bool, roles: &mut Roles, report: &mut Report) -> bool {
    let rated = ratings || (roles.min_grade.is_some() && !grades.contains(&0.0));
    if let Some(least) = roles.min_grade {
        let lift = if least > 0.0 { 0.0 } else { 1.0 - least };
        let fallen = grades::cut(grades, ratings, lift, |grade| grade >= least);
        report.notices.push(format!("grades below {least} are no liking ({fallen} rows)"));
    } else if ratings
        && let Some(middle) = roles.rating_middle.or_else(|| grades::rating_middle(grades))
    {
        roles.rating_middle = Some(middle);
        let fallen = grades::cut(grades, true, (-middle).max(0.0), |grade| grade > middle);
        report.notices.push(format!(
            "ratings of {middle} or less are no liking ({fallen} rows); --min-grade overrides"
        ));
    }
    rated
}
