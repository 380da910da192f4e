//! Asking a model, in the user's own ids.

mod filter;
mod list;
mod on_device;
mod past;
mod postings;
mod prepare;
mod session;
mod tag;

use std::fmt::Debug;
use std::sync::Arc;

use rayon::prelude::*;

pub use list::{Entry, List, Source};
pub use on_device::DeviceAsk;
pub use past::PastItem;
pub(crate) use postings::{Lookups, Postings};
pub(super) use tag::tags;

use crate::data::feature::{NamedTerms, Term};
use crate::data::interactions::HistoryChange;
use crate::data::log::{Log, as_guest};
use crate::math::{Item, User};
use crate::model::explain::Attribution;
use crate::model::slate::{CatalogueRules, Slate};
use crate::model::{Explanation, Model, ModelView};
use crate::rank::{Recommender, ScoreScale};
use crate::retrieve::{ItemMask, Lists, Retriever, Scope, audience, together};
use crate::score::{Scorer, Subject};
use crate::settings::Request;
use crate::{Error, Message, Result, message};
use session::LiveSession;

/// A [`Request`] that has been checked against a model, to be used for any number of lists.
pub struct Ask<'m> {
    model: &'m Model,
    view: ModelView<'m>,
    k: usize,
    include_seen: bool,
    only_seen: bool,
    time: Option<i64>,
    /// The first stage as it was at that time, if the model holds later events.
    rewound: Option<Retriever>,
    exact: bool,
    mask: Option<ItemMask>,
    slate: Option<Slate<'m>>,
    rules: Option<CatalogueRules<'m>>,
    context: Vec<Term>,
    named_context: NamedTerms,
    session: LiveSession,
    notices: Vec<Message>,
}

impl Model {
    /// The `k` best items that `user` has not acted on. An unknown user gets popular items.
    pub fn recommend(&self, user: &str, k: usize) -> List<'_> {
        let ask = self.ask(&Request { k, ..Request::default() }).expect("nothing else is asked");
        ask.recommend(&[user]).remove(0)
    }

    /// Prepares a request.
    ///
    /// ```
    /// # use prefrank::{Fit, Log, Request};
    /// # let pairs = [("u1", "a"), ("u1", "b"), ("u2", "b"), ("u2", "c"), ("u3", "d")];
    /// # let log = Log::from_pairs(pairs)?;
    /// # let model = Fit::new(&log).run()?;
    /// let request = Request { k: 5, exclude: vec!["d".into()], ..Request::default() };
    /// let lists = model.ask(&request)?.recommend(&["u1", "u2"]);
    /// assert_eq!([lists[0].entries[0].id, lists[1].entries[0].id], ["c", "a"]);
    /// # Ok::<(), prefrank::Error>(())
    /// ```
    pub fn ask(&self, request: &Request) -> Result<Ask<'_>> {
        ModelView::from(self).ask(request, None)
    }

    /// Like [`Self::ask`], after the `events` of one user's live session. Its positives join the
    /// history in order of time, and a dislike undoes a liking and counts as seen.
    pub fn ask_after(&self, request: &Request, events: &Log) -> Result<Ask<'_>> {
        ModelView::from(self).ask(request, Some(events))
    }

    /// The first stage over the events up to `time`, if there are later ones. What was learnt stays
    /// as it is.
    pub(crate) fn rewound(&self, time: Option<i64>) -> Result<Option<Retriever>> {
        let (Some(time), held) = (time, &self.blend().interactions) else { return Ok(None) };
        let Some(trends) = held.trends() else {
            return Err(Error::Usage(message!(
                [time],
                " applies to a model that keeps events at different times; fit one on a log with \
                 times"
            )));
        };
        if time >= trends.latest {
            return Ok(None);
        }
        let earlier = held.changed(|action| action.time <= time);
        if earlier.len() == 0 {
            return Err(Error::Input(message!([time], " is before the model's first event")));
        }
        Ok(Some(Retriever::new(self.blend().over(Arc::new(earlier))?)))
    }
}

/// The first few of `ids`, quoted, if there are any.
pub(crate) fn first_few(mut ids: impl Iterator<Item = impl Debug>) -> Option<String> {
    let named: Vec<String> = ids.by_ref().take(5).map(|id| format!("{id:?}")).collect();
    let more = Some(ids.count())
        .filter(|&more| more > 0)
        .map_or(String::new(), |more| format!(" and {more} more"));
    (!named.is_empty()).then(|| named.join(", ") + &more)
}

impl<'m> Ask<'m> {
    /// What the user should know about the request, such as ids that the model lacks.
    pub fn notices(&self) -> &[Message] {
        &self.notices
    }

    /// The most items that one list can have.
    pub fn longest(&self) -> usize {
        self.k.min(self.view.item_count())
    }

    /// The places before a list's first.
    pub fn offset(&self) -> usize {
        self.rules.as_ref().map_or(0, |rules| rules.offset)
    }

    /// Whether places are drawn by chance.
    pub fn explores(&self) -> bool {
        self.rules.as_ref().is_some_and(CatalogueRules::explores)
    }

    /// Each user's list. For an anonymous session, ask for the user `""`, which no model has.
    pub fn recommend(&self, users: &[impl AsRef<str>]) -> Vec<List<'m>> {
        let changes = self.changes(users);
        let subjects = self.subjects(users, &changes);
        let (recommender, scope) = (self.recommender(), self.scope());
        let ruled =
            |rules: &CatalogueRules<'m>, (subject, user): (&Subject, &str), scratch: &mut _| {
                let top = |depth, mask: &ItemMask| {
                    recommender
                        .top(&[*subject], depth, Scope { mask: Some(mask), ..scope }, self.exact)
                        .remove(0)
                };
                let pinned = match &rules.pinned()[..] {
                    [] => Vec::new(),
                    items => recommender.scores(subject, items, scratch),
                };
                rules.list(
                    (self.k, recommender.scale(subject)),
                    (self.slate.as_ref(), user),
                    top,
                    pinned,
                    scratch,
                )
            };
        let lists = match (&self.rules, &self.slate) {
            (Some(rules), _) => {
                let scratch = || self.model.blend().scratch();
                let users: Vec<&str> = users.iter().map(AsRef::as_ref).collect();
                let list = |scratch: &mut _, (subject, user)| List {
                    source: self.source(subject),
                    entries: ruled(rules, (subject, user), scratch),
                };
                return subjects.par_iter().zip(users).map_init(scratch, list).collect();
            }
            (None, Some(slate)) => slate.lists(recommender, &subjects, self.k, scope, self.exact),
            (None, None) => recommender.top(&subjects, self.k, scope, self.exact),
        };
        self.lists(&subjects, lists)
    }

    fn lists(&self, subjects: &[Subject], lists: Vec<Vec<(Item, f32)>>) -> Vec<List<'m>> {
        let list =
            |(subject, best)| List { source: self.source(subject), entries: self.entries(best) };
        subjects.iter().zip(lists).map(list).collect()
    }

    /// The parts of an item's score for a user, or of its margin over the item `versus`. The
    /// request's history and context count; what only shapes a list does not.
    pub fn explain(&self, user: &str, item: &str, versus: Option<&str>) -> Result<Explanation> {
        let known = |id: &str| {
            let unknown = || Error::input(format!("the item {id:?} is not in the model"));
            self.view.item(id).ok_or_else(unknown)
        };
        let (item, versus) = (known(item)?, versus.map(known).transpose()?);
        let changes = self.changes(&[user]);
        let subject = self.subject(user, changes.first());
        // A seen item is in no other kind of list.
        let is_seen = subject.seen().iter().any(|&seen| seen == item || Some(seen) == versus);
        let attribution = Attribution::new(
            self.view,
            self.recommender_of(self.include_seen || is_seen),
            &subject,
            user,
            self.named_context.clone(),
        );
        Ok(attribution.explain(self.source(&subject), item, versus))
    }

    /// The items most like each of `items`; `None` for one that the model has learnt nothing about.
    pub fn similar(&self, items: &[impl AsRef<str>]) -> Result<Vec<Option<Vec<Entry<'m>>>>> {
        let retriever = &self.model.retriever;
        let best = |items: &[Item], k, mask: Option<&ItemMask>| retriever.similar(items, k, mask);
        if !retriever.blend.relates_items() {
            return Err(self.unrelated());
        }
        self.for_items(
            items,
            |item| retriever.blend.describes(item),
            |items| self.arranged(items, best),
        )
    }

    /// The items most often taken in one order or session with each of `items`; `None` for one that
    /// nobody has liked. Where the log names neither, a pause of 30 minutes ends a session, and
    /// without times all of a user's items are together.
    pub fn together(&self, items: &[impl AsRef<str>]) -> Result<Vec<Option<Vec<Entry<'m>>>>> {
        let interactions = &self.model.blend().interactions;
        let best = |items: &[Item], k, mask: Option<&ItemMask>| {
            items
                .par_iter()
                .map(|&item| together((interactions, self.view.live()), item, k, mask))
                .collect()
        };
        self.for_items(
            items,
            |item| interactions.popularity().of(item) > 0,
            |items| self.arranged(items, best),
        )
    }

    /// Each item's list: the `best` so many that a mask allows, as the rules and the slate arrange
    /// them.
    fn arranged(
        &self,
        items: &[Item],
        best: impl Fn(&[Item], usize, Option<&ItemMask>) -> Lists,
    ) -> Vec<Vec<Entry<'m>>> {
        let scratch = &mut self.model.blend().scratch();
        if let Some(rules) = &self.rules {
            let pins = rules.pinned();
            let only_pins =
                ItemMask::these(self.view.item_count(), pins.iter().copied()).inverted();
            let list = |&item: &Item| {
                let top = |depth, mask: &ItemMask| best(&[item], depth, Some(mask)).remove(0);
                let found = if pins.is_empty() { Vec::new() } else { top(pins.len(), &only_pins) };
                let score =
                    |pin: &Item| found.iter().find(|it| it.0 == *pin).map_or(0.0, |it| it.1);
                // The likest item scores about 1.
                let scale = ScoreScale::Rate(1.0);
                rules.list(
                    (self.k, scale),
                    (self.slate.as_ref(), self.view.id(item)),
                    top,
                    pins.iter().map(score).collect(),
                    scratch,
                )
            };
            return items.iter().map(list).collect();
        }
        let best = |items: &[Item], k| best(items, k, self.mask.as_ref());
        let Some(slate) = &self.slate else {
            return best(items, self.k).into_iter().map(|list| self.entries(list)).collect();
        };
        let list = |(&item, pool)| {
            self.entries(slate.fill(pool, self.k, |depth| best(&[item], depth).remove(0), scratch))
        };
        items.iter().zip(best(items, slate.depth(self.k))).map(list).collect()
    }

    /// The users likeliest to want each of `items`; `None` for one that the model has learnt
    /// nothing about. Guests, whom nobody can reach, are left out.
    pub fn audience(&self, items: &[impl AsRef<str>]) -> Result<Vec<Option<Vec<Entry<'m>>>>> {
        if self.mask.is_some() || self.slate.is_some() || self.rules.is_some() {
            return Err(Error::usage(
                "an audience is users, so filters, variety and rules among items do not apply",
            ));
        }
        let recommender = self.recommender();
        let blend = &recommender.retriever.blend;
        if blend.members.iter().all(|member| matches!(*member.scorer, Scorer::Trending(_)))
            && self.model.second_stage.is_none()
        {
            return Err(self.unrelated());
        }
        let scores = |items: &[Item], user: User, scratch: &mut _| {
            let id = self.model.users().text(user.0);
            let subject = self.subject(id, None);
            if self.source(&subject) == Source::Popular || as_guest(id).is_some() {
                return Vec::new();
            }
            let is_open = |item: &Item| match subject.history.has_seen(*item) {
                true if self.only_seen => subject.history.liked.binary_search(item).is_ok(),
                true => self.include_seen,
                false => !self.only_seen,
            };
            let scores = recommender.scores(&subject, items, scratch).into_iter().zip(items);
            scores
                .map(|(score, item)| {
                    if is_open(item) && subject.itself != Some(*item) {
                        score
                    } else {
                        f32::NEG_INFINITY
                    }
                })
                .collect()
        };
        let entry = |(user, score): (User, f32)| Entry::new(self.model.users().text(user.0), score);
        let lists = |items: &[Item]| {
            let lists = audience(recommender.retriever, (items.len(), self.k), |user, scratch| {
                scores(items, user, scratch)
            });
            lists.into_iter().map(|list| list.into_iter().map(entry).collect()).collect()
        };
        self.for_items(items, |item| blend.describes(item), lists)
    }

    fn unrelated(&self) -> Error {
        Error::usage(format!(
            "a {} model does not relate items to anything; fit another model",
            self.model.name()
        ))
    }

    fn for_items(
        &self,
        items: &[impl AsRef<str>],
        is_known: impl Fn(Item) -> bool,
        lists: impl FnOnce(&[Item]) -> Vec<Vec<Entry<'m>>>,
    ) -> Result<Vec<Option<Vec<Entry<'m>>>>> {
        if !self.session.is_empty() {
            return Err(Error::usage(
                "a history belongs to a user, so it applies only to recommendations",
            ));
        }

        let described =
            |id: &str| self.model.items().code(id).map(Item).filter(|&item| is_known(item));
        let items: Vec<Option<Item>> = items.iter().map(|id| described(id.as_ref())).collect();
        let mut lists = lists(&items.iter().flatten().copied().collect::<Vec<_>>()).into_iter();
        Ok(items.iter().map(|item| item.and_then(|_| lists.next())).collect())
    }

    /// What the stored events and the session change for each user, in the model's items and in
    /// newer ones; nothing without either.
    fn changes(&self, users: &[impl AsRef<str>]) -> Vec<[HistoryChange; 2]> {
        let interactions = &self.recommender().retriever.blend.interactions;
        let change = |user: &str| {
            let user = self.view.user(user);
            let stored =
                self.view.live().zip(user).map_or(&[][..], |(live, user)| live.actions(user));
            let stored =
                stored.iter().filter(|action| self.time.is_none_or(|time| action.time <= time));
            let held = user.and_then(|user| self.view.held_user(user));
            let mut change = self.session.change(
                (interactions, self.view.live()),
                held,
                stored.copied().collect(),
            );
            let new = change.split_off(interactions.items);
            [change, new]
        };
        let has_any = !self.session.is_empty() || self.view.live().is_some();
        users.iter().filter(|_| has_any).map(|user| change(user.as_ref())).collect()
    }

    fn subjects<'a>(
        &'a self,
        users: &[impl AsRef<str>],
        changes: &'a [[HistoryChange; 2]],
    ) -> Vec<Subject<'a>> {
        users
            .iter()
            .enumerate()
            .map(|(at, user)| self.subject(user.as_ref(), changes.get(at)))
            .collect()
    }

    fn subject<'a>(&'a self, user: &str, changes: Option<&'a [HistoryChange; 2]>) -> Subject<'a> {
        let parts = |at: usize| {
            changes.map(|it| (&it[at].added[..], &it[at].undone[..])).unwrap_or_default()
        };
        let [(added, disliked), (added_new, disliked_new)] = [0, 1].map(parts);
        let blend = &self.recommender().retriever.blend;
        let held = self.model.subject_in(blend, self.view.held_id(user), &self.context);
        Subject {
            user: self.view.user(user),
            added,
            disliked,
            added_new,
            disliked_new,
            time: self.time,
            ..held
        }
    }

    fn recommender(&self) -> Recommender<'_> {
        self.recommender_of(self.include_seen)
    }

    fn recommender_of(&self, include_seen: bool) -> Recommender<'_> {
        Recommender::new(
            self.rewound.as_ref().unwrap_or(&self.model.retriever),
            self.model.second_stage.as_ref(),
            include_seen,
        )
        .following(self.view.live())
    }

    fn scope(&self) -> Scope<'_> {
        Scope {
            include_seen: self.include_seen,
            only_seen: self.only_seen,
            mask: self.mask.as_ref(),
        }
    }

    fn source(&self, subject: &Subject) -> Source {
        match self.model.blend().is_personal(subject)
            || (subject.is_active() && self.recommender().reranks(subject))
        {
            false => Source::Popular,
            true if !subject.is_active() => Source::Attributes,
            true if subject.history.liked.is_empty() => Source::History,
            true => Source::Personal,
        }
    }

    fn entries(&self, list: Vec<(Item, f32)>) -> Vec<Entry<'m>> {
        list.into_iter().map(|(item, score)| Entry::new(self.view.id(item), score)).collect()
    }
}
