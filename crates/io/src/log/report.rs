use arrow_schema::DataType;
use prefrank::log::Roles;
use prefrank::{Message, Observer, message};
use serde::{Deserialize, Serialize};

use super::plan::{Plan, attribute_lists};
use super::rows::{SkippedRows, Span};
use crate::Dialect;
use crate::cell::{listed, listed_up_to, quoted};
use crate::names::Role;
use crate::source::Head;

/// What happened while a log was read. Of several files, it names the first one's columns.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// Each role that is filled, and the name of its column.
    pub columns: Vec<(&'static str, String)>,
    /// The named columns that took no role.
    pub unused: Vec<String>,
    /// Each event's name, grade and number of rows, by grade.
    pub events: Vec<(String, f32, usize)>,
    /// The pause that ends a session, in seconds, where sessions are built.
    session_gap: Option<u64>,
    /// The rows that were left out, empty ones aside.
    pub skipped: usize,
    /// What was left out, and choices made for the user.
    pub notices: Vec<Message>,
    /// Those of them that count rows.
    pub(super) counts: Vec<RowCount>,
    /// The type of the column that users came from, in a table that has types.
    pub user_type: Option<DataType>,
    /// The type of the item column, likewise.
    pub item_type: Option<DataType>,
    /// The type of the list column, likewise.
    pub list_type: Option<DataType>,
    /// What the log's item columns say of its items.
    pub(crate) item_cells: Vec<prefrank_store::ItemCell>,
    /// What an event store held besides.
    pub(crate) store: Option<super::StoreChanges>,
}

/// A notice whose number of rows can be added up over the parts of a log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct RowCount {
    pub before: Message,
    pub rows: usize,
    pub after: Message,
}

impl RowCount {
    pub fn message(&self) -> Message {
        let Self { before, rows, after } = self;
        message!(before, "{rows} ", (if *rows == 1 { "row" } else { "rows" }), after)
    }
}

impl Report {
    pub(super) fn new(head: &Head, plan: &Plan, roles: &Roles, skipped_rows: &SkippedRows) -> Self {
        let flags = roles.grade_cols.iter().flat_map(|flags| flags.iter()).map(|_| "grade flag");
        let lists = attribute_lists(roles)
            .into_iter()
            .flat_map(|(kind, names)| names.iter().map(move |_| kind));
        let kinds = Role::ALL.into_iter().map(Role::name).chain(flags).chain(lists);
        let user = plan.actor();
        let taken = [user].into_iter().chain(plan.fields[1..].iter().copied());
        let columns =
            kinds.zip(taken).filter_map(|(kind, at)| Some((kind, head.names[at?].clone())));
        let unused = head.names.iter().enumerate().filter(|&(at, name)| {
            !name.is_empty()
                && !plan.fields[..plan.outcomes()].contains(&Some(at))
                && plan.date != Some(at)
        });
        let type_of = |column: Option<usize>| Some(head.leaves.get(column?)?.kind.clone());

        let &SkippedRows { no_item, no_user, no_grade, headers, totals, stand_ins } = skipped_rows;
        let counted = [
            (no_item, "skipped", "with no item"),
            (no_user, "skipped", "with no user"),
            (no_grade, "skipped", "with an empty rating or grade"),
            (headers, "skipped", "repeating the header"),
            (totals, "skipped", "of totals"),
            (stand_ins, "the session, list or order stands in for the user in", "with none"),
        ];
        let mut report = Self {
            columns: columns.collect(),
            unused: unused.map(|(_, name)| name.clone()).collect(),
            events: Vec::new(),
            session_gap: roles.session_gap,
            skipped: no_item + no_user + no_grade + headers + totals,
            notices: Vec::new(),
            counts: Vec::new(),
            user_type: type_of(user),
            item_type: type_of(plan.column(Role::Item)),
            list_type: type_of(plan.column(Role::List)),
            item_cells: Vec::new(),
            store: None,
        };
        for (rows, what, why) in counted.into_iter().filter(|counted| counted.0 > 0) {
            report.count(format!("{what} "), rows, format!(" {why}"));
        }
        report
    }

    /// Adds a notice about a number of rows.
    pub(super) fn count(
        &mut self,
        before: impl Into<Message>,
        rows: usize,
        after: impl Into<Message>,
    ) {
        let count = RowCount { before: before.into(), rows, after: after.into() };
        self.notices.push(count.message());
        self.counts.push(count);
    }

    /// Takes `role` from its column, whose cells showed that it is something else.
    pub(super) fn release(&mut self, role: Role) {
        let freed = self.columns.extract_if(.., |column| column.0 == role.name());
        self.unused.extend(freed.map(|column| column.1));
    }

    /// Says which flags of `dialect` found nothing to apply to.
    pub(super) fn mention_idle(&mut self, dialect: &Dialect, spans: &[Span]) {
        let text = spans.iter().any(|span| span.head.delimiter.is_some());
        let sheets = spans.iter().any(|span| span.head.is_sheet());
        let times = spans[0].plan.column(Role::Time).is_some();
        for (idle, flag, lack) in [
            (dialect.delimiter.is_some() && !text, "delimiter", "delimited text"),
            (dialect.no_header && !text, "no_header", "delimited text"),
            (dialect.sheet.is_some() && !sheets, "sheet", "workbook"),
            (dialect.time_format.is_some() && !times, "time_format", "time column"),
        ] {
            if idle {
                self.notices
                    .push(message!((Message::setting(flag)), " had no effect: there is no {lack}"));
            }
        }
    }

    /// Gives `observer` everything that a run should say, a line each.
    pub fn tell(&self, observer: &dyn Observer) {
        self.routine().iter().for_each(|line| observer.inform(line));
        self.notices.iter().for_each(|notice| observer.tell(notice));
    }

    /// The lines that are no notices.
    pub(super) fn routine(&self) -> Vec<String> {
        let columns = self.columns.iter().map(|(role, name)| format!("{role} = {}", quoted(name)));
        // An event store has no columns to choose among.
        let mut lines = Vec::from_iter(
            (!self.columns.is_empty()).then(|| format!("columns: {}", listed(columns))),
        );
        if !self.unused.is_empty() {
            let names = listed_up_to(8, self.unused.iter().map(|name| quoted(name)));
            lines.push(format!("not used: {names}"));
        }
        if !self.events.is_empty() {
            let grades =
                self.events.iter().map(|(name, grade, _)| format!("{} = {grade}", quoted(name)));
            lines.push(format!("grades: {}", listed(grades)));
        }
        lines.extend(self.session_gap.map(|gap| format!("a pause of over {gap} s ends a session")));

        lines
    }
}
