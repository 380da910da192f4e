//! Choices of columns that cannot be what was meant.

use prefrank::log::{Columns, Labels, Roles};
use prefrank::{Error, Message, Result, message};

use super::plan::{Plan, RoleOptions, column_setting};
use crate::names::{Role, columns_are};
use crate::source::Head;

/// Without these an update's rows would mean something else than the fit's did.
const LASTING: [Role; 6] =
    [Role::User, Role::Time, Role::Event, Role::Grade, Role::Weight, Role::Quantity];

/// The roles of `plan` that an update must fill as well.
pub(super) fn filled(plan: &Plan) -> Vec<String> {
    let filled = LASTING.into_iter().filter(|&role| plan.column(role).is_some());
    filled.map(|role| role.name().into()).collect()
}

impl RoleOptions {
    /// Refuses a plan that lacks a column which the log or a flag needs.
    pub(super) fn check(&self, head: &Head, plan: &Plan) -> Result<()> {
        let has = |role| plan.column(role).is_some();
        let Roles { grades, min_grade, session_gap, slot_probability_col, .. } = &self.given;
        let lacking = if !has(Role::Item) && !self.experiment {
            Some((Role::Item, "".into()))
        } else if self.ranking && !has(Role::List) && !has(Role::Session) && !has(Role::User) {
            Some((Role::List, "".into()))
        } else if plan.actor().is_none() {
            Some((Role::User, Message::default()))
        } else if grades.is_some() && !has(Role::Event) {
            Some((Role::Event, message!(", which ", [grades], " needs")))
        } else if min_grade.is_some() && !has(Role::Grade) && !has(Role::Event) && !plan.by_flags {
            Some((Role::Grade, message!(", which ", [min_grade], " needs")))
        } else if slot_probability_col.is_some()
            && has(Role::SlotProbability)
            && !has(Role::Position)
        {
            Some((Role::Position, message!(", which ", [slot_probability_col], " needs")))
        } else if session_gap.is_some() && !has(Role::Time) {
            Some((Role::Time, message!(", which ", [session_gap], " needs")))
        } else {
            None
        };
        if let Some((role, need)) = lacking {
            let unknown =
                head.delimiter.is_some() && !head.headerless && self.recognise(&head.names) == 0;
            let hint = match head.names.len() {
                1 if head.delimiter.is_some() => message!(", or give another ", [delimiter]),
                _ if unknown => message!(", or give ", [no_header], " if the first line is data"),
                _ => Message::default(),
            };
            let (name, columns) = (role.name(), columns_are(&head.names));
            return Err(head.origin.error(message!(
                "found no {name} column",
                need,
                ": {columns}; name it with ",
                (role.setting()),
                hint
            )));
        }
        if has(Role::Item) && plan.column(Role::User) == plan.column(Role::Item) {
            return Err(Error::Usage(message!(
                [user_col],
                " and ",
                [item_col],
                " name the same column"
            )));
        }
        if min_grade.is_some_and(|grade| !grade.is_finite()) {
            return Err(Error::Usage(message!([min_grade], " must be a finite number")));
        }
        Ok(())
    }

    /// Refuses an update's table that lacks a column which the fit had, unless the user knows.
    pub(super) fn check_lasting(&self, head: &Head, plan: &Plan) -> Result<()> {
        let mut given = self.given.clone();
        let regraded =
            given.event_col.is_some() || given.grade_col.is_some() || given.grade_cols.is_some();
        for role in LASTING {
            let had = self.remembered.filled.iter().any(|name| name == role.name());
            let waived = column_setting(&mut given, role).is_some()
                || (regraded && matches!(role, Role::Event | Role::Grade));
            // Events may come without times, but a column to spare may be the times misnamed.
            let is_bare = (0..head.names.len()).all(|at| plan.fields.contains(&Some(at)));
            let waived = waived || (role == Role::Time && is_bare);
            if self.updating && had && !waived && plan.column(role).is_none() {
                let (name, columns) = (role.name(), columns_are(&head.names));
                return Err(head
                    .origin
                    .error(message!("found no {name} column: {columns}", (lost(role)))));
            }
        }
        Ok(())
    }

    /// Refuses a header that is in truth the first event, as can happen where columns are given by
    /// number: its names are ids of the log, or numbers.
    pub(super) fn check_header(&self, head: &Head, plan: &Plan, columns: &Columns) -> Result<()> {
        let is_data = |(role, labels): (Role, &Labels)| {
            plan.column(role).is_some_and(|at| match head.names[at].parse::<u64>() {
                Ok(_) => !head.is_counted(),
                Err(_) => labels.ids().iter().any(|id| id == head.names[at]),
            })
        };
        let doubtful =
            head.delimiter.is_some() && !head.headerless && self.recognise(&head.names) == 0;
        if doubtful
            && [(Role::User, &columns.users), (Role::Item, &columns.items)].into_iter().any(is_data)
        {
            let columns = columns_are(&head.names);
            return Err(head
                .origin
                .error(message!("{columns}, which looks like data; give ", [no_header])));
        }
        Ok(())
    }

    /// Refuses a whole log without a header whose first column can hardly be its users.
    pub(super) fn check_order(&self, head: &Head, columns: &Columns) -> Result<()> {
        let [users, items] = [&columns.users, &columns.items].map(|labels| labels.ids().len());
        let guessed =
            head.headerless && self.given.user_col.is_none() && self.given.item_col.is_none();
        // Real logs of books have 7 items a user and 1.3 rows an item, so it takes more than that.
        let rows = columns.users.codes().len();
        if guessed && !self.fitted && items >= (10 * users).max(50) && 2 * rows < 3 * items {
            return Err(head.origin.error(message!(
                "the columns look swapped: there would be {users} users, and {items} items ",
                "that are hardly shared; give ",
                [user_col],
                " 2 ",
                [item_col],
                " 1, or ",
                [user_col],
                " 1 if they are not"
            )));
        }
        Ok(())
    }
}

/// Ends the refusal of an update's table that lacks the column of `role`.
pub(super) fn lost(role: Role) -> Message {
    let without = match role {
        Role::Item => Message::default(),
        _ => message!(", or give ", (role.setting()), " none to do without"),
    };
    message!("; the model was fitted with one, so name it with ", (role.setting()), without)
}
