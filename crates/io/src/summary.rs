//! What `inspect` shows.

use prefrank::log::{Attribute, Labels};
use prefrank::{Error, Funnel, Log, Observer, Result, Stage};
use rayon::prelude::*;

use crate::cell::{listed, quoted, time};
use crate::warnings::{Spread, span, warnings};
use crate::{Frame, Reading, clean_id};

/// Repeats are counted among the rows of enough users to have about this many.
const SAMPLE_ROWS: usize = 100_000;

/// Grades on a finer scale than this are no funnel, and only the lowest are listed.
const MAX_STAGES: usize = 20;

/// Named facts about a log: its roles, counts and time span, and what looks wrong.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    /// Each fact's name and value. `notice` and `warning` may come several times.
    facts: Vec<(String, String)>,
}

impl Summary {
    /// Describes a log that has been read, and the sessions that `session` names as a session,
    /// list or user. Settings are named as `observer` spells them.
    pub fn of(
        Reading { log, report }: &Reading,
        session: Option<&str>,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let mut summary = Self::default();
        for (role, column) in &report.columns {
            summary.add(format!("{role} column"), column);
        }
        if !report.unused.is_empty() {
            summary.add("unused columns", listed(report.unused.iter().cloned()));
        }
        summary.add("rows", log.len());
        summary.add("skipped rows", report.skipped);
        let (users, items) = rayon::join(|| Spread::of(&log.users), || Spread::of(&log.items));
        let groups = [("session", &log.sessions), ("list", &log.lists)];
        let groups = groups.map(|(name, labels)| (name, labels.as_ref().and_then(Spread::of)));
        for (name, spread) in [("user", users), ("item", items)].into_iter().chain(groups) {
            let Some(Spread { ids, median, most, .. }) = spread else { continue };
            summary.add(format!("{name}s"), ids);
            summary.add(format!("rows per {name}"), format!("median {median}, most {most}"));
        }
        let positives = (0..log.len()).into_par_iter().filter(|&row| log.is_positive(row)).count();
        summary.add("positive rows", positives);
        summary.add("rows that repeat a user and item", repeats(log));
        for (name, grade, rows) in &report.events {
            summary.add(format!("event {name}"), format!("grade {grade}, {rows} rows"));
        }
        if let Some(times) = &log.times {
            let (first, last) = span(times);
            summary.add("first time", time::spell(first));
            summary.add("last time", time::spell(last));
        }
        for Attribute { name, values } in log.context.iter().chain(&log.features).chain(&log.intent)
        {
            let empty = values.codes().iter().filter(|&&code| code == Labels::MISSING).count();
            summary.add(
                format!("values of {name}"),
                format!("{} distinct, {empty} empty", values.ids().len()),
            );
        }
        report
            .notices
            .iter()
            .for_each(|notice| summary.add("notice", notice.spelt(|name| observer.spell(name))));
        warnings(log).into_iter().for_each(|warning| summary.add("warning", warning));
        summary.add_funnel(log)?;
        if let Some(id) = session {
            summary.add_preferences(log, &clean_id(id))?;
        }
        Ok(summary)
    }

    fn add(&mut self, name: impl Into<String>, value: impl ToString) {
        self.facts.push((name.into(), value.to_string()));
    }

    /// Adds how far the log's sessions got, if it has any.
    fn add_funnel(&mut self, log: &Log) -> Result<()> {
        let Some(Funnel { sessions, stages, .. }) = log.funnel()? else { return Ok(()) };
        self.add("funnel sessions", sessions);
        for (at, Stage { grade, .. }) in stages.iter().enumerate().take(MAX_STAGES) {
            // A dislike is no step on the way up.
            let counted = if *grade < 0.0 { &stages[at..=at] } else { &stages[at..] };
            let items: usize = counted.iter().map(|stage| stage.items).sum();
            let reached: usize = counted.iter().map(|stage| stage.sessions).sum();
            match *grade < 0.0 {
                true => self.add(format!("funnel grade {grade}"), format!("{items} items")),
                false => self.add(
                    format!("funnel grade {grade} or more"),
                    format!("{items} items in {reached} sessions"),
                ),
            }
        }
        Ok(())
    }

    fn add_preferences(&mut self, log: &Log, id: &str) -> Result<()> {
        let sessions = log.preference_lists(id)?;
        if sessions.is_empty() {
            return Err(Error::input(format!(
                "the log has no session, list or user {}",
                quoted(id)
            )));
        }
        for (items, number) in sessions.iter().zip(1..) {
            for level in items.chunk_by(|a, b| a.1 == b.1) {
                let ids: Vec<&str> = level.iter().map(|item| item.0).collect();
                self.add(format!("session {number}, grade {}", level[0].1), ids.join(" "));
            }
        }
        Ok(())
    }

    /// What a model holds.
    pub fn of_model(model: &prefrank::Model) -> Self {
        Self { facts: model.inspect(time::spell) }
    }

    /// `name,value`.
    pub fn frame(&self) -> Frame<'_> {
        let facts = || self.facts.iter();
        Frame::new()
            .text("name", facts().map(|fact| &*fact.0))
            .text("value", facts().map(|fact| &*fact.1))
    }
}

/// The share of rows whose user and item an earlier row has.
fn repeats(log: &Log) -> String {
    // Users are numbered by a hash, so the first ones are a fair sample.
    let users = log.users.ids().len();
    let sampled = (users * SAMPLE_ROWS).div_ceil(log.len().max(1));
    let pairs = log.users.codes().par_chunks(1 << 16).zip(log.items.codes().par_chunks(1 << 16));
    let pairs = pairs.flat_map_iter(|(users, items)| {
        let pairs = users.iter().zip(items).filter(|(user, _)| (**user as usize) < sampled);
        pairs.map(|(&user, &item)| u64::from(user) << 32 | u64::from(item))
    });
    let mut pairs: Vec<u64> = pairs.collect();
    pairs.par_sort_unstable();
    let repeated = pairs.array_windows().filter(|[one, next]| one == next).count();
    let share = 100.0 * repeated as f64 / pairs.len().max(1) as f64;
    if sampled < users { format!("about {share:.0}%") } else { format!("{share:.1}%") }
}
