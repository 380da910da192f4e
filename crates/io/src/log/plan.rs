//! Which column of a table takes which role.

use prefrank::log::Roles;
use prefrank::{Error, Message, Result, message};

use super::checks::{self, lost};
use super::outcomes::{self, OUTCOMES};
use super::unnamed;
use crate::cell::quoted;
use crate::names::{Role, Usual, find, fold};
use crate::source::{Head, Table};

/// What is asked of a table.
#[derive(Clone, Default)]
pub(super) struct RoleOptions {
    pub(super) given: Roles,
    pub(super) remembered: Roles,
    pub(super) ranking: bool,
    /// Whether a fit has settled what the columns are.
    pub(super) fitted: bool,
    /// Whether what is remembered must be found.
    pub(super) updating: bool,
    /// Whether the log is an experiment's, in which a row needs no item and no weight.
    pub(super) experiment: bool,
}

/// The column of each field. The fields are the roles in their order, then the flag columns,
/// context, features, intent and item columns, and last the columns that may hold outcomes.
#[derive(Clone, PartialEq)]
pub(super) struct Plan {
    pub(super) fields: Vec<Option<usize>>,
    /// A column of dates, for a time column that holds only the time of day.
    pub(super) date: Option<usize>,
    pub(super) by_flags: bool,
}

impl Plan {
    pub(super) fn column(&self, role: Role) -> Option<usize> {
        self.fields[role as usize]
    }

    /// The column that says who acted.
    pub(super) fn actor(&self) -> Option<usize> {
        Role::ACTORS.into_iter().find_map(|role| self.column(role))
    }

    /// The field of the first of [`OUTCOMES`].
    pub(super) fn outcomes(&self) -> usize {
        self.fields.len() - OUTCOMES.len()
    }
}

/// The setting that names a role's column.
pub(super) fn column_setting(roles: &mut Roles, role: Role) -> &mut Option<String> {
    match role {
        Role::User => &mut roles.user_col,
        Role::Item => &mut roles.item_col,
        Role::Time => &mut roles.time_col,
        Role::Event => &mut roles.event_col,
        Role::Grade => &mut roles.grade_col,
        Role::Weight => &mut roles.weight_col,
        Role::Session => &mut roles.session_col,
        Role::List => &mut roles.list_col,
        Role::Position => &mut roles.position_col,
        Role::SlotProbability => &mut roles.slot_probability_col,
        Role::Propensity => &mut roles.propensity_col,
        Role::Quantity => &mut roles.quantity_col,
        Role::EventId => &mut roles.event_id_col,
        Role::Order => &mut roles.order_col,
    }
}

pub(super) fn attribute_lists(roles: &Roles) -> [(&'static str, &[String]); 4] {
    [
        ("context", &roles.context),
        ("features", &roles.features),
        ("intent", &roles.intent),
        ("item_columns", &roles.item_columns),
    ]
}

impl RoleOptions {
    pub(super) fn merged(&self) -> Roles {
        let mut roles = self.given.clone().or(&self.remembered);
        for list in
            [&mut roles.context, &mut roles.features, &mut roles.intent, &mut roles.item_columns]
        {
            list.iter_mut().for_each(|name| *name = name.trim().to_owned());
            list.retain(|name| !name.is_empty());
        }
        roles
    }

    /// How many roles a row of names would fill; 0 unless that is two or more.
    pub(super) fn recognise(&self, names: &[String]) -> usize {
        let mut roles = self.merged();
        let filled = Role::ALL.into_iter().filter(|&role| {
            let named = column_setting(&mut roles, role).as_deref().map(fold);
            let named = named.filter(|name| name.parse::<usize>().is_err());
            let fits = |name: &String| {
                Usual::get().rank(role, name).is_some() || named.as_ref() == Some(&fold(name))
            };
            names.iter().any(fits)
        });
        Some(filled.count()).filter(|&count| count > 1).unwrap_or(0)
    }

    /// The plan of a log's first table. If no name gives it a source of grades, cells may, and that
    /// column is then asked of the other tables too.
    pub(super) fn plan_first(&mut self, table: &mut Table) -> Result<Plan> {
        let (plan, roles) = (self.draft(&table.head)?, self.merged());
        if self.updating {
            self.check(&table.head, &plan).and(self.check_lasting(&table.head, &plan))?;
        }
        let graded = plan.column(Role::Event).or(plan.column(Role::Grade)).is_some()
            || roles.event_col.is_some()
            || roles.grade_col.is_some()
            || roles.grade_cols.is_some();
        let (taken, flags) = plan.fields.split_at(plan.outcomes());
        let free = (0..table.head.names.len()).filter(|&at| !taken.contains(&Some(at)));
        let free: Vec<usize> = free.filter(|_| !graded && !self.ranking).collect();
        let found =
            (!free.is_empty()).then(|| unnamed::source_of_grades(table, &free, flags[0])).flatten();
        // A model that was fitted without ratings has no scale to read them by.
        if let Some((role, at)) = found.filter(|found| found.0 == Role::Event || !self.fitted) {
            let names = &table.head.names;
            let name = if find(names, &names[at]) == Ok(at) {
                names[at].clone()
            } else {
                (at + 1).to_string()
            };
            *column_setting(&mut self.given, role) = Some(name);
        }
        self.plan(&table.head)
    }

    pub(super) fn plan(&self, head: &Head) -> Result<Plan> {
        let plan = self.draft(head)?;
        self.check(head, &plan)?;
        self.check_lasting(head, &plan)?;
        Ok(plan)
    }

    fn draft(&self, head: &Head) -> Result<Plan> {
        let (mut given, mut roles) = (self.given.clone(), self.merged());
        let fail =
            |setting: Message, problem: String| head.origin.error(message!(setting, ": ", problem));
        let mut fields = vec![None; Role::ALL.len()];
        let mut open = Vec::new();
        for role in Role::ALL {
            let strict = column_setting(&mut given, role).is_some();
            match column_setting(&mut roles, role).as_deref() {
                Some("none") => {}
                // A number that a model remembers was for a file without a header.
                Some(name) if !strict && !head.headerless && name.parse::<usize>().is_ok() => {
                    open.push(role)
                }
                Some(name) => match find(&head.names, name) {
                    Ok(column) => fields[role as usize] = Some(column),
                    Err(problem) if strict => {
                        return Err(fail(role.setting(), problem));
                    }
                    Err(problem)
                        if self.updating && !matches!(role, Role::EventId | Role::Order) =>
                    {
                        return Err(head.origin.error(message!(problem, (lost(role)))));
                    }
                    Err(_) => open.push(role),
                },
                None => open.push(role),
            }
        }

        let flags = roles.grade_cols.iter().flat_map(|flags| flags.iter());
        let flags: Vec<_> = flags.map(|(name, _)| find(&head.names, name)).collect();
        let needed = self.updating && given.grade_col.is_none();
        let optional = self.ranking
            || (given.grade_cols.is_none() && !needed && flags.iter().all(Result::is_err));
        for flag in flags {
            fields.push(if optional {
                flag.ok()
            } else {
                Some(flag.map_err(|p| fail(message!([grade_cols]), p))?)
            });
        }
        let by_flags = fields[Role::ALL.len()..].iter().any(Option::is_some);
        let by_event = fields[Role::Event as usize].is_some() || given.grades.is_some();
        let by_grade = fields[Role::Grade as usize].is_some();
        if [by_flags, by_event, by_grade].into_iter().filter(|&by| by).count() > 1 {
            return Err(Error::Usage(message!(
                "grades have one source: give only one of ",
                [grade_cols],
                ", ",
                [grade_col],
                ", and ",
                [event_col],
                " or ",
                [grades]
            )));
        }
        for role in open {
            let has_events = by_event || fields[Role::Event as usize].is_some();
            let settled = match role {
                Role::Event => by_flags || by_grade,
                Role::Grade => by_flags || has_events,
                Role::SlotProbability => fields[Role::Position as usize].is_none(),
                _ => false,
            };
            if role == Role::Weight && self.experiment {
                fields[role as usize] =
                    ["revenue", "weight"].iter().find_map(|name| find(&head.names, name).ok());
            } else if !settled {
                fields[role as usize] = usual_column(head, role, &fields)?;
            }
        }

        let has_lists = fields[Role::List as usize].is_some();
        for ((flag, names), (_, typed)) in
            attribute_lists(&roles).into_iter().zip(attribute_lists(&given))
        {
            for name in names {
                fields.push(match find(&head.names, name) {
                    // Lists are ranked by these columns; a bare test file can do without.
                    Err(_)
                        if typed.is_empty()
                            && (flag == "item_columns" || !(has_lists || self.ranking)) =>
                    {
                        None
                    }
                    column => {
                        let flag = if self.experiment { "variant_col" } else { flag };
                        Some(column.map_err(|problem| fail(Message::setting(flag), problem))?)
                    }
                });
            }
        }
        let graded = [(Role::Event, &roles.event_col), (Role::Grade, &roles.grade_col)].iter().any(
            |(role, name)| fields[*role as usize].is_some() || name.as_deref() == Some("none"),
        );
        let ungraded = !graded && roles.grade_cols.is_none() && !self.ranking;
        fields.extend(outcomes::candidates(if ungraded { &head.names } else { &[] }, &fields));
        let time = fields[Role::Time as usize].filter(|&time| fold(&head.names[time]) == "time");
        let date = time.and(head.names.iter().position(|name| fold(name) == "date"));
        Ok(Plan { fields, date, by_flags })
    }

    /// The roles for a model to remember. Flags that changed nothing are dropped and names are
    /// folded, so that the way a file was spelt leaves no trace.
    pub(super) fn to_remember(&self, head: &Head, plan: &Plan) -> Roles {
        let mut kept = self.clone();
        for role in Role::ALL {
            let Some(name) = column_setting(&mut kept.given, role).take() else { continue };
            if kept.plan(head).is_ok_and(|without| without == *plan) {
                continue;
            }
            let folded = plan.column(role).map(|column| fold(&head.names[column]));
            let folded =
                folded.filter(|folded| find(&head.names, folded).ok() == plan.column(role));
            *column_setting(&mut kept.given, role) = Some(folded.unwrap_or(name));
        }
        Roles { filled: checks::filled(plan), ..kept.merged() }
    }
}

/// The free column with the likeliest name for `role`.
fn usual_column(head: &Head, role: Role, taken: &[Option<usize>]) -> Result<Option<usize>> {
    // Quantities may be the weights as well.
    let shared = taken[Role::Weight as usize].filter(|_| role == Role::Quantity);
    let free = (0..head.names.len()).filter(|&at| !taken.contains(&Some(at)) || shared == Some(at));
    if head.headerless && matches!(role, Role::User | Role::Item) {
        return Ok(free.min());
    }
    let ranked =
        free.filter_map(|column| Some((Usual::get().rank(role, &head.names[column])?, column)));
    let mut ranked: Vec<(usize, usize)> = ranked.collect();
    ranked.sort_unstable();
    match ranked[..] {
        [(best, one), (next, other), ..] if best == next && !role.is_optional() => {
            let [first, second] = [one, other].map(|at| quoted(&head.names[at]));
            let (name, one, other) = (role.name(), one + 1, other + 1);
            Err(head.origin.error(message!(
                "columns {first} and {second} could both be the {name}; choose with ",
                (role.setting()),
                " {one} or {other}"
            )))
        }
        _ => Ok(ranked.first().map(|&(_, column)| column)),
    }
}
