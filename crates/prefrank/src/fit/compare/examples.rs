//! A few users whose lists can be read side by side.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde::Serialize;

use crate::Result;
use crate::data::attribute::AttributeTable;
use crate::data::log::Log;
use crate::model::Model;
use crate::settings::Request;

const USERS: usize = 3;
/// The most items shown of a list or a history.
const ITEMS: usize = 10;
/// A shorter history says little about what a list should hold.
const TELLING_HISTORY: usize = 5;

/// One test user, picked by chance and not by how any model did.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Example {
    /// The user's id.
    pub user: String,
    /// Some of what they liked in the training part, the latest first.
    pub history: Vec<ExampleItem>,
    /// The top of each contender's list.
    pub lists: Vec<Vec<ExampleItem>>,
}

/// An item in an [`Example`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ExampleItem {
    /// The item's id.
    pub id: String,
    /// Its name in the item table.
    pub name: Option<String>,
    /// Whether the user liked it in the test part.
    pub hit: bool,
}

pub(super) struct Examples<'a> {
    names: Names<'a>,
    /// Each example, and its user's test items.
    users: Vec<(Example, HashSet<&'a str>)>,
}

struct Names<'a> {
    table: &'a AttributeTable,
    column: Option<&'a str>,
}

impl<'a> Examples<'a> {
    pub fn new(
        train: &Log,
        test: &'a Log,
        table: &'a AttributeTable,
        show: Option<&str>,
    ) -> Result<Self> {
        let column = match show {
            Some(name) => Some(&*table.column(name)?.name),
            None => table.title(),
        };
        let names = Names { table, column };

        let (trained, tested) = (positives(train), positives(test));
        let in_train = test.users.ids().codes_in(train.users.ids());
        let history = |user: usize| in_train[user].map_or(0, |user| trained[user as usize]);
        // Users are numbered by a hash, so the first are a random sample.
        let mut users: Vec<usize> = (0..tested.len()).filter(|&user| tested[user] > 0).collect();
        users.sort_by_key(|&user| Reverse(history(user).min(TELLING_HISTORY)));

        let example = |&user: &usize| {
            let user = test.users.ids().text(user as u32);
            let wanted = liked(test, user).collect();
            let history = liked(train, user).take(ITEMS).map(|id| names.item(id, false)).collect();
            (Example { user: user.into(), history, lists: Vec::new() }, wanted)
        };
        Ok(Self { users: users.iter().take(USERS).map(example).collect(), names })
    }

    /// Adds one model's lists.
    pub fn add(&mut self, model: &Model, request: Request) -> Result<()> {
        let ask = model.ask(&Request { k: request.k.min(ITEMS), ..request })?;
        for (example, wanted) in &mut self.users {
            let entries = ask.recommend(&[&example.user]).remove(0).entries;
            let items = entries.iter().map(|at| self.names.item(at.id, wanted.contains(at.id)));
            example.lists.push(items.collect());
        }
        Ok(())
    }

    pub fn finish(self) -> Vec<Example> {
        self.users.into_iter().map(|(example, _)| example).collect()
    }
}

impl Names<'_> {
    fn item(&self, id: &str, hit: bool) -> ExampleItem {
        let name = self.column.and_then(|column| self.table.cell(id, column));
        ExampleItem { id: id.into(), name: name.map(String::from), hit }
    }
}

/// Each user's number of positive rows.
fn positives(log: &Log) -> Vec<usize> {
    let mut counts = vec![0; log.users.ids().len()];
    let rows = (0..log.len()).filter(|&row| log.is_positive(row));
    rows.for_each(|row| counts[log.users.codes()[row] as usize] += 1);
    counts
}

/// The distinct items that `user` liked, the latest first.
fn liked<'l>(log: &'l Log, user: &str) -> impl Iterator<Item = &'l str> + use<'l> {
    let user = log.users.ids().code(user);
    let theirs = |&row: &usize| Some(log.users.codes()[row]) == user && log.is_positive(row);
    let event = |row| (Reverse(log.time(row)), log.items.codes()[row]);
    let mut events: Vec<_> = (0..log.len()).filter(theirs).map(event).collect();
    events.sort_unstable();
    let mut met = HashSet::new();
    let distinct = events.into_iter().filter(move |&(_, item)| met.insert(item));
    distinct.map(|(_, item)| log.items.ids().text(item))
}
