//! Asking a model, in the user's own ids.

mod filter;
mod list;
mod on_device;
mod postings;
mod session;
mod tag;

pub use list::{Entry, List, Source};
pub use on_device::DeviceAsk;
pub(crate) use postings::Lookups;

use crate::data::feature::{NamedTerms, Term};
use crate::data::interactions::HistoryChange;
use crate::data::log::Log;
use crate::math::{Item, User};
use crate::model::explain::Attribution;
use crate::model::slate::Slate;
use crate::model::{Explanation, Model};
use crate::rank::Recommender;
use crate::retrieve::{ItemMask, Lists, Retriever, Scope, audience, together};
use crate::score::{Scorer, Subject};
use crate::settings::Request;
use crate::{Error, Message, Result, message};
use filter::Condition;
use rayon::prelude::*;
use session::LiveSession;
use std::fmt::Debug;
use std::sync::Arc;

/// A [`Request`] that has been checked against a model, to be used for any number of lists.
pub struct Ask<'m> {
    model: &'m Model,
    k: usize,
    include_seen: bool,
    only_seen: bool,
    time: Option<i64>,
    /// The first stage as it was at that time, if the model holds later events.
    rewound: Option<Retriever>,
    exact: bool,
    mask: Option<ItemMask>,
    slate: Option<Slate<'m>>,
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
    /// # let log = Log::from_pairs([("u1", "a"), ("u1", "b"), ("u2", "b"), ("u2", "c"), ("u3", "d")])?;
    /// # let model = Fit::new(&log).run()?;
    /// let request = Request { k: 5, exclude: vec!["d".into()], ..Request::default() };
    /// let lists = model.ask(&request)?.recommend(&["u1", "u2"]);
    /// assert_eq!([lists[0].entries[0].id, lists[1].entries[0].id], ["c", "a"]);
    /// # Ok::<(), prefrank::Error>(())
    /// ```
    pub fn ask(&self, request: &Request) -> Result<Ask<'_>> {
        self.prepare(request, None)
    }

    fn prepare(&self, request: &Request, events: Option<&Log>) -> Result<Ask<'_>> {
        let mut notices = Vec::new();
        let mask = self.mask(request, &mut notices)?;
        let (mut context, mut named_context) = (Vec::new(), Vec::new());
        for (column, value) in &request.context {
            let (terms, known) = self.features().context_terms(column, value.trim())?;
            context.extend(&terms);
            named_context.push((format!("{column}={}", value.trim()), terms));
            if !known {
                notices.push(message!(
                    "the log never had {column}={value} from two users, so it changes nothing"
                ));
            }
        }
        if !context.is_empty() && !self.blend().reads_descriptions() {
            notices.push(message!(
                "this model's recommendations do not depend on context; fit it with ",
                [attributes],
                " true to make them"
            ));
        }
        let session = LiveSession::new(self, &request.history, events, &mut notices);
        Ok(Ask {
            session,
            model: self,
            k: request.k,
            include_seen: request.include_seen || request.only_seen,
            only_seen: request.only_seen,
            time: request.time,
            rewound: self.rewound(request.time)?,
            exact: request.exact,
            mask,
            slate: Slate::new(self, &request.variety)?,
            context,
            named_context,
            notices,
        })
    }

    /// Like [`Self::ask`], after the `events` of one user's live session. Its positives join the
    /// history in order of time, and a dislike undoes a liking and counts as seen.
    pub fn ask_after(&self, request: &Request, events: &Log) -> Result<Ask<'_>> {
        self.prepare(request, Some(events))
    }

    /// The first stage over the events up to `time`, if there are later ones. What was learnt stays as it is.
    pub(crate) fn rewound(&self, time: Option<i64>) -> Result<Option<Retriever>> {
        let (Some(time), held) = (time, &self.blend().interactions) else { return Ok(None) };
        let Some(trends) = held.trends() else {
            return Err(Error::Usage(message!(
                [time],
                " applies to a model that keeps events at different times; fit one on a log with times"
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

    pub(crate) fn mask(
        &self,
        request: &Request,
        notices: &mut Vec<Message>,
    ) -> Result<Option<ItemMask>> {
        let Request { conditions, only, exclude, .. } = request;
        let mut listed = |ids: &[String]| {
            let unknown = first_few(ids.iter().filter(|id| self.items().code(id).is_none()));
            notices.extend(unknown.map(|ids| message!("not in the model's catalogue:  {ids}")));
            ItemMask::these(
                self.items().len(),
                ids.iter().filter_map(|id| self.items().code(id).map(Item)),
            )
        };
        let mut parts: Vec<ItemMask> = only.iter().map(|only| listed(only).inverted()).collect();
        if !exclude.is_empty() {
            parts.push(listed(exclude));
        }
        for condition in conditions {
            let condition = Condition::parse(condition)?;
            let postings = self.lookups.postings(&self.entities, condition.column)?;
            parts.push(condition.mask(postings, self.items().len(), notices)?);
        }
        Ok(parts.into_iter().reduce(ItemMask::and))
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
        self.k.min(self.model.items().len())
    }

    /// Each user's list. For an anonymous session, ask for the user `""`, which no model has.
    pub fn recommend(&self, users: &[impl AsRef<str>]) -> Vec<List<'m>> {
        let changes = self.changes(users);
        let subjects = self.subjects(users, &changes);
        let (recommender, scope) = (self.recommender(), self.scope());
        let lists = match &self.slate {
            Some(slate) => slate.lists(recommender, &subjects, self.k, scope, self.exact),
            None => recommender.top(&subjects, self.k, scope, self.exact),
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
            self.model.items().code(id).map(Item).ok_or_else(unknown)
        };
        let (item, versus) = (known(item)?, versus.map(known).transpose()?);
        let changes = self.changes(&[user]);
        let subject = self.subject(user, changes.first());
        // A seen item is in no other kind of list.
        let is_seen = subject.with_history(|history| {
            versus.into_iter().chain([item]).any(|item| history.has_seen(item))
        });
        let attribution = Attribution::new(
            self.model,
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
        let best = |items: &[Item], k| retriever.similar(items, k, self.mask.as_ref());
        if !retriever.blend.relates_items() {
            return Err(self.unrelated());
        }
        self.for_items(
            items,
            |item| retriever.blend.describes(item),
            |items| self.arranged(items, best),
            |list| self.entries(list),
        )
    }

    /// The items most often taken in one order or session with each of `items`; `None` for one that nobody
    /// has liked. Where the log names neither, a pause of 30 minutes ends a session, and without times all of
    /// a user's items are together.
    pub fn together(&self, items: &[impl AsRef<str>]) -> Result<Vec<Option<Vec<Entry<'m>>>>> {
        let interactions = &self.model.blend().interactions;
        let best = |items: &[Item], k| {
            items
                .par_iter()
                .map(|&item| together(interactions, item, k, self.mask.as_ref()))
                .collect()
        };
        self.for_items(
            items,
            |item| interactions.popularity().of(item) > 0,
            |items| self.arranged(items, best),
            |list| self.entries(list),
        )
    }

    /// Each item's list: the `best` so many, as the slate arranges them.
    fn arranged(&self, items: &[Item], best: impl Fn(&[Item], usize) -> Lists) -> Lists {
        let Some(slate) = &self.slate else { return best(items, self.k) };
        let scratch = &mut self.model.blend().scratch();
        let list = |(&item, pool)| {
            slate.fill(pool, self.k, |depth| best(&[item], depth).remove(0), scratch)
        };
        items.iter().zip(best(items, slate.depth(self.k))).map(list).collect()
    }

    /// The users likeliest to want each of `items`; `None` for one that the model has learnt
    /// nothing about.
    pub fn audience(&self, items: &[impl AsRef<str>]) -> Result<Vec<Option<Vec<Entry<'m>>>>> {
        if self.mask.is_some() || self.slate.is_some() {
            return Err(Error::usage(
                "an audience is users, so filters and variety among items do not apply",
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
            let subject = self.subject(self.model.users().text(user.0), None);
            if self.source(&subject) == Source::Popular {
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
        let lists = |items: &[Item]| {
            audience(recommender.retriever, (items.len(), self.k), |user, scratch| {
                scores(items, user, scratch)
            })
        };
        let entry =
            |(user, score): (User, f32)| Entry { id: self.model.users().text(user.0), score };
        self.for_items(
            items,
            |item| blend.describes(item),
            lists,
            |list| list.into_iter().map(entry).collect(),
        )
    }

    fn unrelated(&self) -> Error {
        Error::usage(format!(
            "a {} model does not relate items to anything; fit another model",
            self.model.name()
        ))
    }

    fn for_items<T>(
        &self,
        items: &[impl AsRef<str>],
        is_known: impl Fn(Item) -> bool,
        lists: impl FnOnce(&[Item]) -> Vec<T>,
        entries: impl Fn(T) -> Vec<Entry<'m>>,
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
        Ok(items.iter().map(|item| item.and_then(|_| lists.next()).map(&entries)).collect())
    }

    /// What the session changes for each user; nothing without one.
    fn changes(&self, users: &[impl AsRef<str>]) -> Vec<HistoryChange> {
        let interactions = &self.recommender().retriever.blend.interactions;
        let change =
            |user: &str| self.session.change(interactions, self.model.users().code(user).map(User));
        users
            .iter()
            .filter(|_| !self.session.is_empty())
            .map(|user| change(user.as_ref()))
            .collect()
    }

    fn subjects<'a>(
        &'a self,
        users: &[impl AsRef<str>],
        changes: &'a [HistoryChange],
    ) -> Vec<Subject<'a>> {
        users
            .iter()
            .enumerate()
            .map(|(at, user)| self.subject(user.as_ref(), changes.get(at)))
            .collect()
    }

    fn subject<'a>(&'a self, user: &str, change: Option<&'a HistoryChange>) -> Subject<'a> {
        let (added, disliked) =
            change.map(|change| (&change.added[..], &change.undone[..])).unwrap_or_default();
        let held = self.model.subject_in(&self.recommender().retriever.blend, user, &self.context);
        Subject { added, disliked, time: self.time, ..held }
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
            || (subject.has_positives() && self.recommender().reranks(subject))
        {
            false => Source::Popular,
            true if !subject.has_positives() => Source::Attributes,
            true if subject.history.liked.is_empty() => Source::History,
            true => Source::Personal,
        }
    }

    fn entries(&self, list: Vec<(Item, f32)>) -> Vec<Entry<'m>> {
        list.into_iter()
            .map(|(item, score)| Entry { id: self.model.items().text(item.0), score })
            .collect()
    }
}
