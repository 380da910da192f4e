//! A model and what has been stored since it was made.

mod cells;
mod view;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

pub(crate) use cells::LiveColumn;
pub use view::ModelView;

use super::Model;
use crate::data::interactions::{Action, Detail, LiveAction, LiveInteractions};
use crate::data::log::Log;
use crate::math::{Item, User, hash};
use crate::rank::LiveTraffic;

/// The events, items and erasures that a model lacks, in memory. Its [view](ModelView) answers much
/// as the model would after an [update](Model::update) with them, and each costs microseconds to
/// add.
///
/// ```
/// # use prefrank::{Fit, Log, ModelView, Overlay, Request};
/// # let log = Log::from_pairs([("u1", "a"), ("u1", "b"), ("u2", "b"), ("u2", "c"), ("u3", "d")])?;
/// let mut overlay = Overlay::new(Fit::new(&log).run()?.into());
/// overlay.add(&Log::from_pairs([("u1", "new"), ("u2", "new"), ("u3", "new")])?);
///
/// let ask = ModelView::from(&overlay).ask(&Request::default(), None)?;
/// assert_eq!(ask.recommend(&["a stranger"])[0].entries[0].id, "new");
/// # Ok::<(), prefrank::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Overlay {
    model: Arc<Model>,
    /// The users who are new, or who have come back after an erasure.
    users: HashMap<Box<str>, User>,
    /// Those of the model's users who have been erased.
    erased: HashSet<Box<str>>,
    /// The items that are new, by id and by number.
    items: HashMap<Arc<str>, Item>,
    item_ids: Vec<Arc<str>>,
    columns: Vec<LiveColumn>,
    interactions: LiveInteractions,
    traffic: LiveTraffic,
}

impl Overlay {
    /// With nothing added yet.
    pub fn new(model: Arc<Model>) -> Self {
        let blend = model.blend();
        let interactions =
            LiveInteractions::new(blend.interactions.clone(), blend.trends().is_none());
        let (users, erased, items, item_ids, columns, traffic) = Default::default();
        Self { model, users, erased, items, item_ids, columns, interactions, traffic }
    }

    /// The model beneath.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Adds the actions of `log`, in the order of its rows. Without times they follow all others.
    pub fn add(&mut self, log: &Log) {
        let (model, details) = (self.model.clone(), Detail::of_rows(log));
        model.ranker.iter().for_each(|ranker| self.traffic.add(ranker, log));
        let held = &model.blend().interactions;
        let keys =
            held.keys.as_ref().zip(log.event_ids.as_ref()).map(|(keys, _)| (keys, log.row_keys()));
        let [users, items] = [&log.users, &log.items].map(|labels| labels.ids());
        let mut user_numbers: Vec<_> = users.iter().map(|id| self.user(id)).collect();
        let mut item_numbers: Vec<_> = items.iter().map(|id| self.item(id)).collect();
        let codes =
            |row: usize| [&log.users, &log.items].map(|labels| labels.codes()[row] as usize);
        let has_id = |row: usize| log.event_ids.as_ref().is_some_and(|ids| ids[row] != 0);
        let counts = |&row: &usize| {
            let [user, item] = codes(row);
            let is_removed = item_numbers[item].is_none()
                && model
                    .entities
                    .removed_items
                    .binary_search(&hash(items.text(item as u32)))
                    .is_ok();
            let user = user_numbers[user].and_then(|user| self.interactions.held_user(user));
            let is_held = keys.as_ref().zip(user).is_some_and(|((held, keys), user)| {
                has_id(row) && held.row(user.at()).binary_search(&keys[row][0]).is_ok()
            });
            log.is_action(row) && !is_removed && !is_held
        };
        let rows: Vec<usize> = (0..log.len()).filter(counts).collect();
        for (at, &row) in rows.iter().enumerate() {
            // In the order of the rows, so that numbers do not depend on how those were batched.
            let [user, item] = codes(row);
            let user =
                *user_numbers[user].get_or_insert_with(|| self.add_user(users.text(user as u32)));
            let item =
                *item_numbers[item].get_or_insert_with(|| self.add_item(items.text(item as u32)));
            let time =
                log.times.as_ref().map_or_else(|| self.latest().unwrap_or(0) + 1, |all| all[row]);
            let detail = details.as_ref().map_or(Detail::PLAIN, |details| details[row]);
            let action =
                LiveAction { user, action: Action { time, item, detail }, has_id: has_id(row) };
            self.interactions.add(action, rows.len() - at - 1);
        }
    }

    /// Gives an item a new cell, which filters, caps and boosts then see. An item that is new joins
    /// the catalogue, also if `column` is empty.
    pub fn set_cell(&mut self, item: &str, column: &str, value: &str) {
        let item = self.item(item).unwrap_or_else(|| self.add_item(item));
        if column.is_empty() {
            return;
        }
        let column = self.model.item_attributes().column(column).map_or(column, |it| &it.name);
        let at = self.columns.iter().position(|known| known.name == column).unwrap_or_else(|| {
            self.columns.push(LiveColumn::new(column));
            self.columns.len() - 1
        });
        self.columns[at].set(item, value);
    }

    /// Forgets a user's events and attributes, the model's too. Later events begin a new history.
    pub fn erase(&mut self, user: &str) {
        self.user(user).into_iter().for_each(|user| self.interactions.erase(user));
        self.users.remove(user);
        if self.model.knows_user(user) {
            self.erased.insert(user.into());
        }
    }

    /// Every user that anything is held of, some perhaps twice.
    pub fn users(&self) -> impl Iterator<Item = &str> {
        self.model.known_users().chain(self.users.keys().map(|id| &**id))
    }

    fn is_erased(&self, user: &str) -> bool {
        self.erased.contains(user)
    }

    /// The time of the latest event, in microseconds since 1970.
    pub fn latest(&self) -> Option<i64> {
        self.interactions.latest.max(self.interactions.trends().map(|trends| trends.latest))
    }

    fn user(&self, id: &str) -> Option<User> {
        let held = || self.model.users().code(id).filter(|_| !self.is_erased(id)).map(User);
        self.users.get(id).copied().or_else(held)
    }

    fn item(&self, id: &str) -> Option<Item> {
        self.model.items().code(id).map(Item).or_else(|| self.items.get(id).copied())
    }

    fn add_user(&mut self, id: &str) -> User {
        let user = self.interactions.add_user();
        self.users.insert(id.into(), user);
        user
    }

    fn add_item(&mut self, id: &str) -> Item {
        let (item, id) = (self.interactions.add_item(), Arc::<str>::from(id));
        self.items.insert(id.clone(), item);
        self.item_ids.push(id);
        item
    }
}
