use super::{LiveColumn, Overlay};
use crate::Result;
use crate::data::interactions::LiveInteractions;
use crate::math::{Item, User, hash};
use crate::model::Model;
use crate::rank::LiveTraffic;

/// A model, alone or under an [`Overlay`]. Every list is made from one.
#[derive(Clone, Copy, Debug)]
pub struct ModelView<'m> {
    model: &'m Model,
    overlay: Option<&'m Overlay>,
    /// Whether the overlay's events and new items count. Its cells and erasures always do.
    is_live: bool,
}

impl<'m> From<&'m Model> for ModelView<'m> {
    fn from(model: &'m Model) -> Self {
        Self { model, overlay: None, is_live: false }
    }
}

impl<'m> From<&'m Overlay> for ModelView<'m> {
    fn from(overlay: &'m Overlay) -> Self {
        Self { model: &overlay.model, overlay: Some(overlay), is_live: true }
    }
}

impl<'m> ModelView<'m> {
    /// The model alone.
    pub fn model(self) -> &'m Model {
        self.model
    }

    /// The catalogue: the model's items, and then the new ones.
    pub fn items(self) -> impl Iterator<Item = &'m str> {
        (0..self.item_count() as u32).map(move |item| self.id(Item(item)))
    }

    /// Whether `id` is in the catalogue.
    pub fn has_item(self, id: &str) -> bool {
        self.item(id).is_some()
    }

    /// The own name of the attribute that `name` spells, or an error that lists those there are.
    pub fn column(self, name: &str) -> Result<&'m str> {
        match (self.model.item_attributes().column(name), self.live_column(name)) {
            (Ok(held), _) => Ok(&held.name),
            (_, Some(live)) => Ok(&live.name),
            (Err(error), None) => Err(error),
        }
    }

    /// An item's cell in a column of that own name, unless it is empty.
    pub fn cell(self, id: &str, column: &str) -> Option<&'m str> {
        match self.live_column(column).and_then(|live| live.cells.get(&self.item(id)?)) {
            Some(cell) => Some(&**cell).filter(|cell| !cell.is_empty()),
            None => self.model.item_attributes().cell(id, column),
        }
    }

    /// Whether what the model holds of `user` has been erased.
    pub fn is_erased(self, user: &str) -> bool {
        self.overlay.is_some_and(|overlay| overlay.is_erased(user))
    }

    /// About how many events a list for `user` may have to read.
    pub fn events_of(self, user: &str) -> usize {
        let Some(user) = self.user(user) else { return 0 };
        let held = self.held_user(user).map(|user| self.model.blend().interactions.history(user));
        let held =
            held.map_or(0, |history| history.len().max(history.events.map_or(0, <[_]>::len)));
        held + self.live().map_or(0, |live| live.actions(user).len())
    }

    /// The users of the model who like `item`, and its live positives.
    pub(crate) fn likings(self, item: Item) -> u32 {
        let held = self.model.blend().interactions.popularity().counts.get(item.at());
        match self.live() {
            Some(LiveInteractions { counts: Some(counts), .. }) => counts.of(item),
            live => held.unwrap_or(&0) + live.map_or(0, |live| live.occurrences(item).len() as u32),
        }
    }

    /// About how many lists have lately shown an item. Only a ranker counts them.
    pub(crate) fn showings(self, id: &str) -> f32 {
        self.model.ranker.as_ref().map_or(0.0, |ranker| ranker.showings(hash(id), self.traffic()))
    }

    /// For a list at a time before the model's last event.
    pub(crate) fn before_live(self) -> Self {
        Self { is_live: false, ..self }
    }

    pub(crate) fn item_count(self) -> usize {
        self.live().map_or(self.model.items().len(), LiveInteractions::items)
    }

    pub(crate) fn item(self, id: &str) -> Option<Item> {
        let item =
            self.overlay.map_or_else(|| self.model.items().code(id).map(Item), |it| it.item(id));
        item.filter(|item| item.at() < self.item_count())
    }

    pub(crate) fn id(self, item: Item) -> &'m str {
        match self.overlay.zip(item.at().checked_sub(self.model.items().len())) {
            Some((overlay, new)) => &overlay.item_ids[new],
            None => self.model.items().text(item.0),
        }
    }

    pub(crate) fn user(self, id: &str) -> Option<User> {
        self.overlay.map_or_else(|| self.model.users().code(id).map(User), |it| it.user(id))
    }

    /// `user`, if that is a number of the model's.
    pub(crate) fn held_user(self, user: User) -> Option<User> {
        (user.at() < self.model.users().len()).then_some(user)
    }

    /// The id to look `user` up by in the model: one that it lacks, if they have been erased.
    pub(crate) fn held_id(self, user: &str) -> &str {
        if self.is_erased(user) { "" } else { user }
    }

    pub(crate) fn live(self) -> Option<&'m LiveInteractions> {
        self.overlay.filter(|_| self.is_live).map(|overlay| &overlay.interactions)
    }

    pub(crate) fn traffic(self) -> Option<&'m LiveTraffic> {
        self.overlay.map(|overlay| &overlay.traffic)
    }

    pub(crate) fn live_column(self, name: &str) -> Option<&'m LiveColumn> {
        self.overlay?.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name))
    }
}
