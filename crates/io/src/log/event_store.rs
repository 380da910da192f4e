//! An event store as a log, alone or after the files of earlier times.

use std::collections::BTreeMap;

use prefrank::log::{Columns, Roles, parse_duration};
use prefrank::{Bookmark, Error, Log, Message, Result, message};
use prefrank_store::{Address, Erasures, ItemCell, Store};

use super::stored::{self, ShownLists, backlog, concat, learn_grades, log_of, log_of_experiment};
use super::{LogReader, Reading, Report};
use crate::event;

/// What a store holds besides events.
#[derive(Clone, Debug, Default)]
pub(crate) struct StoreChanges {
    pub erasures: Erasures,
    pub items: Vec<ItemCell>,
}

impl LogReader<'_> {
    /// Reads the store at `address`, after what was read of `files`.
    pub(super) fn read_store(&self, address: &Address, files: Option<Reading>) -> Result<Reading> {
        let [since, until] = self.period()?;
        let mut roles =
            files.as_ref().map_or_else(|| self.store_roles(), |it| Ok(it.log.roles.clone()))?;
        // To a log of ratings, grade 0 is a low one.
        let takes_shown = files.as_ref().is_none_or(|files| !files.log.rated);
        let (mut logs, mut changes, mut shown) =
            (Vec::new(), StoreChanges::default(), ShownLists::default());
        let (mut events, mut has_users) = (BTreeMap::new(), false);
        let mut store = Store::open(address)?;
        let place = backlog(&mut store, self.held, |mut page| {
            if self.observer.interrupted() {
                return Err(Error::Interrupted);
            }
            changes.erasures.extend(page.erasures);
            changes.items.append(&mut page.items);
            page.events.retain(|event| {
                since.is_none_or(|since| event.time >= since)
                    && until.is_none_or(|until| event.time < until)
                    && (takes_shown || event.grade != 0.0)
            });
            shown.join(&mut page.events);
            let log = if self.options.experiment { log_of_experiment } else { log_of }(
                &page.events,
                &roles,
            )?;
            for (row, event) in page.events.iter().enumerate() {
                has_users |= event.session.as_ref() != Some(&event.user);
                if let Some(name) = event.name.clone() {
                    events.entry(name).or_insert((log.grade(row), 0)).1 += 1;
                }
            }
            learn_grades(&mut roles, &page.events);
            logs.push(log);
            Ok(())
        })?;

        let mut report = match files {
            Some(Reading { log, mut report }) => {
                if log.times.is_none() {
                    report
                        .notices
                        .push("the files have no times, so the store's are not used".into());
                }
                logs.insert(0, without_erased(&log, &changes.erasures, &mut report));
                report
            }
            None => {
                roles.filled = Vec::from_iter(
                    ["user", "time"].map(String::from).into_iter().skip(usize::from(!has_users)),
                );
                Report::default()
            }
        };
        for (name, (grade, rows)) in events {
            match report.events.iter_mut().find(|known| known.0 == name) {
                Some(known) => known.2 += rows,
                None => report.events.push((name, grade, rows)),
            }
        }
        report.events.sort_by(|a, b| a.1.total_cmp(&b.1));
        report.store = Some(changes);
        // No page at all still has the log's columns.
        logs.push(log_of(&[], &roles)?);
        let log = concat(&logs, roles)?;
        if log.is_empty() && !self.options.updating {
            let period = if since.or(until).is_some() { " in that period" } else { "" };
            return Err(Error::input(format!("{address} has no events{period}")));
        }
        let bookmark = Some(Bookmark { store: store.id(), place, until });
        let mut columns = Columns { bookmark, ..log.into_columns() };
        columns
            .weights
            .take_if(|all| self.options.experiment && all.iter().all(|&weight| weight == 0.0));
        Ok(Reading { log: Log::new(columns)?, report })
    }

    /// The store's columns are its own, so no flag names them.
    fn store_roles(&self) -> Result<Roles> {
        let mut given = self.options.given.clone();
        let mut named = crate::names::Role::ALL.into_iter();
        let role = named.find(|&role| super::plan::column_setting(&mut given, role).is_some());
        let of_items = (!given.item_columns.is_empty()).then(|| message!([item_columns]));
        if let Some(setting) = role.map(|role| role.setting()).or(of_items) {
            let cause = " names a column of a file or table, and an event store has its own";
            return Err(Error::Usage(message!(setting, (cause))));
        }
        Ok(self.options.merged())
    }

    /// The times that `since` and `until` stand for.
    fn period(&self) -> Result<[Option<i64>; 2]> {
        let time = |name: &str, text: &Option<String>| {
            let Some(text) = text else { return Ok(None) };
            let setting = Message::setting(name);
            if self.options.updating {
                let cause = " does not apply to an update, which takes all that the model lacks";
                return Err(Error::Usage(message!(setting, (cause))));
            }
            let ago = parse_duration(text).ok().filter(|_| text.ends_with(char::is_alphabetic));
            let ago = ago.map(|ago| stored::now() - ago.as_micros() as i64);
            ago.or_else(|| stored::instant(text)).map(Some).ok_or_else(|| {
                let times = event::TIMES;
                Error::Usage(message!(
                    setting,
                    " {text:?} is no age such as 1d, and no time such as {times}"
                ))
            })
        };
        Ok([time("since", &self.dialect.since)?, time("until", &self.dialect.until)?])
    }
}

/// Files hold no places, so all of an erased user's rows there count as before the erasure.
fn without_erased(log: &Log, erasures: &Erasures, report: &mut Report) -> Log {
    let is_erased: Vec<bool> = log.users.ids().iter().map(|user| erasures.contains(user)).collect();
    let kept =
        (0..log.len() as u32).filter(|&row| !is_erased[log.users.codes()[row as usize] as usize]);
    let kept = log.select(&Vec::from_iter(kept));
    if kept.len() < log.len() {
        report.count("left out ", log.len() - kept.len(), " of erased users");
    }
    kept
}
