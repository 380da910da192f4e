//! The actions that have come since a model's interactions, and what everyone's lists take from
//! them.
//!
//! New users and items are numbered after the model's.

mod counts;

use std::sync::Arc;

use foldhash::HashMap;

use super::action::standing_from;
use super::trends::{Likings, LiveTrends, Vote};
use super::{Action, Interaction, Interactions, Occurrence, Trends};
use crate::math::{Item, User};
use counts::LiveCounts;

/// A late or undoing action is settled against so many of its user's live ones for the trends, so
/// that no account can make each of its events cost more than the last.
const SETTLED_ACTIONS: usize = 1024;

#[derive(Clone, Debug)]
pub(crate) struct LiveInteractions {
    held: Arc<Interactions>,
    users: Vec<Option<Box<LiveUser>>>,
    /// Each item's live positives, as they came.
    by_item: Vec<Vec<Occurrence>>,
    pairs: HashMap<(User, Item), LivePair>,
    trends: Option<LiveTrends>,
    pub counts: Option<LiveCounts>,
    /// Whether any count differs from the model's.
    pub has_moved: bool,
    /// Whether some occurrences are of an erased user, whose length in the trends is then 0.
    pub has_erasures: bool,
    /// The time of the latest action.
    pub latest: Option<i64>,
}

#[derive(Clone, Debug, Default)]
struct LiveUser {
    actions: Vec<Action>,
    /// The held positives and then the live ones, for others to find neighbours in. Only with
    /// trends.
    positives: Vec<Interaction>,
    is_erased: bool,
}

/// How a user counts toward an item.
#[derive(Clone, Debug, Default)]
struct LivePair {
    likings: Likings,
    vote: Vote,
    /// The time of their latest action on it.
    latest: Option<i64>,
}

/// An action to add.
pub(crate) struct LiveAction {
    pub user: User,
    pub action: Action,
    /// Without an id of its own, it is the same event as an equal action.
    pub has_id: bool,
}

impl LiveInteractions {
    /// `by_counts` says that strangers' lists go by all-time popularity.
    pub fn new(held: Arc<Interactions>, by_counts: bool) -> Self {
        Self {
            users: vec![None; held.users()],
            by_item: vec![Vec::new(); held.items],
            pairs: HashMap::default(),
            trends: LiveTrends::new(&held),
            counts: by_counts.then(|| LiveCounts::new(held.popularity().counts.clone())),
            has_moved: false,
            has_erasures: false,
            latest: None,
            held,
        }
    }

    pub fn items(&self) -> usize {
        self.by_item.len()
    }

    pub fn trends(&self) -> Option<&Trends> {
        self.trends.as_ref().map(|live| &live.trends)
    }

    pub fn add_user(&mut self) -> User {
        self.users.push(Some(Box::default()));
        self.trends.iter_mut().for_each(|live| live.trends.lengths.push(0));
        User(self.users.len() as u32 - 1)
    }

    pub fn add_item(&mut self) -> Item {
        self.by_item.push(Vec::new());
        self.trends.iter_mut().for_each(LiveTrends::add_item);
        self.counts.iter_mut().for_each(LiveCounts::add_item);
        self.has_moved = true;
        Item(self.items() as u32 - 1)
    }

    /// A user's live actions, as they came.
    pub fn actions(&self, user: User) -> &[Action] {
        self.users[user.at()].as_ref().map_or(&[], |live| &live.actions)
    }

    /// All of a user's positives, unless they are just the model's. An erased user has none.
    #[inline]
    pub fn positives(&self, user: User) -> Option<&[Interaction]> {
        self.users[user.at()].as_ref().map(|live| &live.positives[..])
    }

    pub fn is_erased(&self, user: User) -> bool {
        self.users[user.at()].as_ref().is_some_and(|live| live.is_erased)
    }

    pub fn occurrences(&self, item: Item) -> &[Occurrence] {
        &self.by_item[item.at()]
    }

    /// Adds an action. Nobody asks anything until `following` more have been added.
    pub fn add(&mut self, LiveAction { user, action, has_id }: LiveAction, following: usize) {
        let before = self.pairs.remove(&(user, action.item));
        let before = before.unwrap_or_else(|| self.held_pair(user, action.item));
        let Action { time, item, detail } = action;
        let likings = if action.is_positive() && before.latest < Some(time) {
            let Likings { events, first, .. } = before.likings;
            Some(Likings {
                events: events + 1,
                first: if events > 0 { first } else { time },
                last: time,
            })
        } else {
            let live = self.actions(user).iter().rev().take(SETTLED_ACTIONS);
            let mut all = self.held_actions(user, item);
            all.extend(live.filter(|other| other.item == item));
            let is_same = |other: &Action| (other.time, other.detail.grade) == (time, detail.grade);
            (has_id || !all.iter().any(is_same)).then(|| {
                all.push(action);
                likings(all)
            })
        };
        let after = match likings {
            Some(likings) => self.take(user, action, before, likings),
            None => before,
        };
        self.pairs.insert((user, item), after);
        self.trends.iter_mut().for_each(|trends| trends.step(item, following));
    }

    /// Takes all that `user` did out of every count. Their number is not used again.
    pub fn erase(&mut self, user: User) {
        self.has_erasures = true;
        let erased = Box::new(LiveUser { is_erased: true, ..LiveUser::default() });
        let live = self.users[user.at()].replace(erased).unwrap_or_default();
        let held = self.held_user(user).map_or(&[][..], |user| self.held.history(user).liked);
        let mut items =
            Vec::from_iter(live.actions.iter().map(|it| it.item).chain(held.iter().copied()));
        items.sort_unstable();
        items.dedup();
        for item in items {
            let pair =
                self.pairs.remove(&(user, item)).unwrap_or_else(|| self.held_pair(user, item));
            self.count(item, &pair, -1);
            self.trends.iter_mut().for_each(|trends| trends.show(item));
        }
        self.trends.iter_mut().for_each(|live| live.trends.lengths[user.at()] = 0);
    }

    /// Keeps a new action, which leaves these `likings`.
    fn take(&mut self, user: User, action: Action, before: LivePair, likings: Likings) -> LivePair {
        let Self { held, users, by_item, trends, .. } = self;
        let live = users[user.at()].get_or_insert_with(|| {
            let events = trends.as_ref().and(held.history(user).events).unwrap_or_default();
            Box::new(LiveUser { positives: events.to_vec(), ..LiveUser::default() })
        });
        live.actions.push(action);
        let mut vote = before.vote.clone();
        if let Some(trends) = trends {
            if action.is_positive() {
                by_item[action.item.at()]
                    .push(Occurrence { user, at: live.positives.len() as u32 });
                live.positives.push(held.interaction(&action));
                trends.trends.lengths[user.at()] += 1;
                trends
                    .add_positive(action.time, (before.likings.events > 0).then_some(&before.vote));
            }
            if before.likings.events == 0 || before.likings.last != likings.last {
                let is_newest = action.is_positive() && likings.last == action.time;
                vote = trends.vote(likings.last, &live.positives, is_newest);
            }
        }
        let after = LivePair { likings, vote, latest: before.latest.max(Some(action.time)) };
        self.count(action.item, &before, -1);
        self.count(action.item, &after, 1);
        self.latest = self.latest.max(Some(action.time));
        after
    }

    fn count(&mut self, item: Item, pair: &LivePair, sign: i32) {
        if pair.likings.events > 0 {
            self.trends.iter_mut().for_each(|it| it.count(item, pair.likings, &pair.vote, sign));
            self.counts.iter_mut().for_each(|counts| counts.add(item, sign));
            self.has_moved = true;
        }
    }

    /// `user`, if the model has them.
    pub fn held_user(&self, user: User) -> Option<User> {
        (user.at() < self.held.users()).then_some(user)
    }

    fn held_actions(&self, user: User, item: Item) -> Vec<Action> {
        let mut actions = Vec::new();
        if self.held_user(user).is_some_and(|user| self.held.history(user).has_seen(item)) {
            self.held.actions(user.at(), &mut actions);
            actions.retain(|action| action.item == item);
        }
        actions
    }

    fn held_pair(&self, user: User, item: Item) -> LivePair {
        let actions = self.held_actions(user, item);
        let (latest, likings) = (actions.iter().map(|action| action.time).max(), likings(actions));
        let vote = self.trends.as_ref().filter(|_| likings.events > 0).map(|trends| {
            trends.held_vote(likings.last, self.held.history(user).events.unwrap_or_default())
        });
        LivePair { likings, vote: vote.unwrap_or_default(), latest }
    }
}

/// What stands of a user's `actions` on one item.
fn likings(mut actions: Vec<Action>) -> Likings {
    actions.sort_unstable_by_key(Action::order);
    let standing = actions[standing_from(&actions)..].iter().filter(|action| action.is_positive());
    let mut times = standing.map(|action| action.time);
    let (events, first) = (times.clone().count() as u32, times.next().unwrap_or_default());
    Likings { events, first, last: times.next_back().unwrap_or(first) }
}
