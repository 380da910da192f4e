//! Turns gathered codes into the log's columns.

use prefrank::log::{Attribute, Columns, Labels, Roles};
use prefrank::{Error, Log, Message, Result, message};

use super::fields::Fields;
use super::plan::attribute_lists;
use super::ratings::{Tally, off_scale};
use super::rows::{Gathered, Part, Span};
use super::{Findings, LogReader, Reading, Report, event_ids, grades, item_cells};
use crate::attribute_name;
use crate::cell::BadCell;
use crate::cell::number::Marks;
use crate::names::Role;

impl LogReader<'_> {
    pub(super) fn finish(
        &self,
        gathered: Gathered,
        name: &str,
        findings: Option<&mut Findings>,
    ) -> Result<(Reading, Vec<Span>)> {
        let Gathered {
            all: Part { rows, codes, times, event_ids, skipped_rows },
            interners,
            spans,
            first,
            options,
        } = gathered;
        let ((head, plan), dialect) = (first, &self.dialect);
        let mut roles = options.to_remember(&head, &plan);
        let mut report = Report::new(&head, &plan, &roles, &skipped_rows);
        if rows == 0 {
            let why = report.notices.first().map_or_default(|skipped| format!(": {skipped}"));
            return Err(Error::input(format!("{name} has no events{why}")));
        }
        let columns = codes
            .into_iter()
            .zip(interners)
            .map(|(codes, interner)| (!codes.is_empty()).then(|| interner.finish(codes)));
        let semicolons = spans.iter().any(|span| span.head.delimiter == Some(b';'));
        let marks = Marks { given: dialect.decimal, semicolons };
        let mut fields =
            Fields { columns: columns.collect(), spans: &spans, marks, ranking: options.ranking };
        let tally = fields.columns[Role::Grade as usize].as_ref().zip(plan.column(Role::Grade));
        let tally = tally.map(|(column, at)| (Tally::of(column, marks), &head.names[at]));
        let ratings = tally.filter(|(tally, name)| tally.is_ratings(name, &options));
        let (ratings, is_whole) = (ratings.map(|ratings| ratings.0), findings.is_none());
        if let Some(findings) = findings {
            *findings = Findings::new(&plan, &times, &fields.columns, marks, ratings.clone());
        }

        let refuse =
            |row, problem: Message| fields.refuse(Role::Time as usize)(BadCell { row, problem });
        let times = plan
            .column(Role::Time)
            .map(|at| times.finish(&head.names[at], refuse, &mut report.notices));
        let times = times.transpose()?;
        let mut grades = fields.grades(&roles, &mut report)?;
        let field =
            Role::ALL.len() + roles.grade_cols.iter().flat_map(|flags| flags.iter()).count();
        if grades.is_none() && !options.ranking {
            grades = fields.outcomes(&mut roles, &mut report)?;
        }
        let scale = ratings.as_ref().filter(|_| roles.min_grade.is_none());
        // The parts of a log are judged together.
        if let Some(stray) =
            scale.filter(|_| is_whole).and_then(|scale| scale.stray(roles.rating_middle))
        {
            let row = grades.iter().flatten().position(|&grade| grade == stray).unwrap_or(0);
            return Err(fields.refuse(Role::Grade as usize)(BadCell {
                row,
                problem: off_scale(stray),
            }));
        }
        let rated = grades
            .as_mut()
            .is_some_and(|grades| cut(grades, ratings.as_ref(), &mut roles, &mut report));

        let [context, features, intent, of_items] =
            attributes(&mut fields, field, &roles, &mut report)?;
        let names =
            |list: &[Attribute]| list.iter().map(|attribute| attribute.name.clone()).collect();
        (roles.context, roles.features, roles.intent) =
            (names(&context), names(&features), names(&intent));
        roles.item_columns = names(&of_items);
        let mut quantities = fields.quantities(options.given.quantity_col.is_some())?;
        // Beside grades, 0 units are what a view or a click has.
        let units = quantities.iter_mut().flatten().filter(|_| grades.is_some());
        units.filter(|units| **units == 0.0).for_each(|units| *units = f32::NAN);
        let mut columns = Columns {
            users: fields.ids(Role::User, self.known[0])?.unwrap_or_default(),
            items: fields.ids(Role::Item, self.known[1])?.unwrap_or_default(),
            sessions: fields.ids(Role::Session, None)?,
            lists: fields.ids(Role::List, None)?,
            weights: fields.numbers(Role::Weight, options.experiment.then_some(0.0))?,
            positions: fields.numbers(Role::Position, Some(f32::NAN))?,
            slot_probabilities: fields.numbers(Role::SlotProbability, Some(f32::NAN))?,
            propensities: fields.numbers(Role::Propensity, Some(f32::NAN))?,
            times,
            grades,
            rated,
            staged: rated && ratings.is_none(),
            quantities,
            event_ids: None,
            context,
            features,
            intent,
            roles,
            bookmark: None,
        };
        report.item_cells = item_cells::commonest(&columns.items, &of_items);
        settle_event_ids(event_ids, &mut columns, &mut report);
        options.check_header(&head, &plan, &columns)?;
        if is_whole {
            options.check_order(&head, &columns)?;
        }
        report.mention_idle(dialect, &spans);
        Ok((Reading { log: Log::new(columns)?, report }, spans))
    }
}

/// The context, features, intent and item columns, whose fields begin at `field`.
fn attributes(
    fields: &mut Fields,
    mut field: usize,
    roles: &Roles,
    report: &mut Report,
) -> Result<[Vec<Attribute>; 4]> {
    let (Span { head, plan, .. }, marks) = (&fields.spans[0], fields.marks);
    let rows = fields.spans.iter().map(|span| span.rows).sum();
    let mut lists: [Vec<Attribute>; 4] = Default::default();
    for (list, (_, names)) in lists.iter_mut().zip(attribute_lists(roles)) {
        for name in names {
            let values = match fields.columns[field].take() {
                Some(column) => column
                    .attribute(name, marks, &mut report.notices)
                    .map_err(fields.refuse(field))?,
                None => {
                    report
                        .notices
                        .push(message!("there is no column {name:?}, so it counts as empty"));
                    Labels::from_codes(&[""; 0], vec![Labels::MISSING; rows])
                }
            };
            // A column given by its number is known by its name, which holds in any order.
            let named = plan.fields[field].filter(|_| name.parse::<usize>().is_ok());
            let name = named.map_or(name.clone(), |at| attribute_name(&head.names[at]));
            list.push(Attribute { name, values });
            field += 1;
        }
    }
    Ok(lists)
}

/// Gives the log its event ids, unless the column was only found by name and is plainly not one.
fn settle_event_ids(mut ids: Vec<u64>, columns: &mut Columns, report: &mut Report) {
    let Columns { users, items, grades, .. } = &*columns;
    let event =
        |row: usize| (users.codes()[row], items.codes()[row], grades.as_ref().map(|all| all[row]));
    let shared = event_ids::clear_shared(&mut ids, event);
    // Placeholders are rare, while most rows of concerts or of event types share theirs.
    if columns.roles.event_id_col.is_none() && 10 * shared > ids.len() {
        columns.roles.event_id_col = Some("none".into());
        return report.release(Role::EventId);
    }
    if shared > 0 {
        report.count("an id that different events share is passed over in ", shared, "");
    }
    columns.event_ids = (!ids.is_empty()).then_some(ids);
}

/// Applies `--min-grade`, or else the middle of a rating scale. Returns whether rows of grade 0
/// were acted on.
fn cut(grades: &mut [f32], scale: Option<&Tally>, roles: &mut Roles, report: &mut Report) -> bool {
    let ratings = scale.is_some();
    let rated = ratings || (roles.min_grade.is_some() && !grades.contains(&0.0));
    if let Some(least) = roles.min_grade {
        let fallen = grades::cut(grades, ratings, grades::lift(least), |grade| grade >= least);
        report.count(message!("grades below {least} are no liking ("), fallen, ")");
    } else if let Some(middle) = scale.and_then(|scale| roles.rating_middle.or(scale.middle())) {
        roles.rating_middle = Some(middle);
        let fallen = grades::cut(grades, true, (-middle).max(0.0), |grade| grade > middle);
        report.count(
            message!("ratings of {middle} or less are no liking ("),
            fallen,
            message!("); ", [min_grade], " overrides"),
        );
    }
    rated
}
