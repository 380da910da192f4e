//! Asking a model, in the user's own ids.

mod filter;
mod list;
mod on_device;
mod postings;
mod tag;

pub use list::{Entry, List, Source};
pub use on_device::DeviceAsk;
pub(crate) use postings::Lookups;

use crate::data::feature::{NamedTerms, Term};
use crate::data::interactions::Interaction;
use crate::data::log::Log;
use crate::math::{Item, User};
use crate::model::explain::Attribution;
use crate::model::slate::Slate;
use crate::model::{Explanation, Model};
use crate::retrieve::{ItemMask, Scope};
use crate::score::Subject;
use crate::settings::Request;
use crate::{Error, Message, Result, message};
use filter::Condition;

/// A [`Request`] that has been checked against a model, to be used for any number of lists.
pub struct Ask<'m> {
    model: &'m Model,
    k: usize,
    include_seen: bool,
    exact: bool,
    mask: Option<ItemMask>,
    slate: Option<Slate<'m>>,
    context: Vec<Term>,
    named_context: NamedTerms,
    added: Vec<Interaction>,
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
        let mut notices = Vec::new();
        let mask = self.mask(request, &mut notices)?;
        let (mut context, mut named_context) = (Vec::new(), Vec::new());
        for (column, value) in &request.context {
            let (terms, known) = self.features().context_terms(column, value.trim())?;
            context.extend(&terms);
            named_context.push((format!("{column}={}", value.trim()), terms));
            if !known {
                notices.push(message!("the log never had {column}={value}, so it changes nothing"));
            }
        }
        if !context.is_empty() && !self.blend().reads_descriptions() {
            notices.push(message!(
                "this model's recommendations do not depend on context; fit it with ",
                [attributes],
                " true to make them"
            ));
        }
        // They come after anything in a log.
        let times = i64::MAX - request.history.len() as i64..;
        let events = request.history.iter().zip(times).filter_map(|(id, time)| {
            Some(Interaction { time, item: Item(self.items().code(id)?), weight: 1.0 })
        });
        let added = events.collect();
        let unknown =
            first_few(request.history.iter().filter(|id| self.items().code(id).is_none()));
        notices.extend(unknown.map(|ids| {
            message!("not in the model's catalogue, so left out of the history: {ids}")
        }));
        Ok(Ask {
            added,
            model: self,
            k: request.k,
            include_seen: request.include_seen,
            exact: request.exact,
            mask,
            slate: Slate::new(self, &request.variety)?,
            context,
            named_context,
            notices,
        })
    }

    /// Like [`Self::ask`], after the `events` of one user's live session. Its positives join the
    /// history in order of time, and what it dislikes is left out as seen.
    pub fn ask_after(&self, request: &Request, events: &Log) -> Result<Ask<'_>> {
        let mut rows: Vec<usize> = (0..events.len()).filter(|&row| events.is_action(row)).collect();
        rows.sort_by_key(|&row| events.time(row));
        let mut request = request.clone();
        for row in rows {
            let item = events.items.get(row).map(String::from);
            if events.is_positive(row) {
                request.history.extend(item);
            } else if !request.include_seen {
                request.exclude.extend(item);
            }
        }
        self.ask(&request)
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
pub(crate) fn first_few<'a>(mut ids: impl Iterator<Item = &'a String>) -> Option<String> {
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
        let subjects: Vec<_> = users.iter().map(|user| self.subject(user.as_ref())).collect();
        let scope = Scope { include_seen: self.include_seen, mask: self.mask.as_ref() };
        let lists = match &self.slate {
            Some(slate) => slate.lists(&subjects, self.k, scope, self.exact),
            None => self.model.retriever.search(&subjects, self.k, scope, self.exact),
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
        let subject = self.subject(user);
        let attribution = Attribution::new(self.model, &subject, user, self.named_context.clone());
        Ok(attribution.explain(self.source(&subject), item, versus))
    }

    /// The items most like each of `items`; `None` for one that the model has learnt nothing about.
    pub fn similar(&self, items: &[impl AsRef<str>]) -> Result<Vec<Option<Vec<Entry<'m>>>>> {
        let retriever = &self.model.retriever;
        let best = |items: &[Item], k| retriever.similar(items, k, self.mask.as_ref());
        let lists = |items: &[Item]| {
            let Some(slate) = &self.slate else { return best(items, self.k) };
            let scratch = &mut retriever.blend.scratch();
            let list = |(&item, pool)| {
                slate.fill(pool, self.k, |depth| best(&[item], depth).remove(0), scratch)
            };
            items.iter().zip(best(items, slate.depth(self.k))).map(list).collect()
        };
        self.for_described(items, lists, |list| self.entries(list))
    }

    /// The users likeliest to want each of `items`; `None` for one that the model has learnt
    /// nothing about.
    pub fn audience(&self, items: &[impl AsRef<str>]) -> Result<Vec<Option<Vec<Entry<'m>>>>> {
        if self.mask.is_some() || self.slate.is_some() {
            return Err(Error::usage(
                "an audience is users, so filters and variety among items do not apply",
            ));
        }
        let lists = |items: &[Item]| {
            crate::retrieve::audience(
                &self.model.retriever,
                items,
                self.k,
                self.include_seen,
                |user| self.model.subject(self.model.users().text(user.0), &self.context),
            )
        };
        let entry =
            |(user, score): (User, f32)| Entry { id: self.model.users().text(user.0), score };
        self.for_described(items, lists, |list| list.into_iter().map(entry).collect())
    }

    fn for_described<T>(
        &self,
        items: &[impl AsRef<str>],
        lists: impl FnOnce(&[Item]) -> Vec<T>,
        entries: impl Fn(T) -> Vec<Entry<'m>>,
    ) -> Result<Vec<Option<Vec<Entry<'m>>>>> {
        let (retriever, known) = (&self.model.retriever, self.model.items());
        if !self.added.is_empty() {
            return Err(Error::usage(
                "a history belongs to a user, so it applies only to recommendations",
            ));
        }
        if retriever.blend.members.is_empty() {
            return Err(Error::usage(
                "a popularity model does not relate items to anything; fit another model",
            ));
        }
        let described =
            |id: &str| known.code(id).map(Item).filter(|&item| retriever.blend.describes(item));
        let items: Vec<Option<Item>> = items.iter().map(|id| described(id.as_ref())).collect();
        let mut lists = lists(&items.iter().flatten().copied().collect::<Vec<_>>()).into_iter();
        Ok(items.iter().map(|item| item.and_then(|_| lists.next()).map(&entries)).collect())
    }

    fn subject(&self, user: &str) -> Subject<'_> {
        Subject { added: &self.added, ..self.model.subject(user, &self.context) }
    }

    fn source(&self, subject: &Subject) -> Source {
        match self.model.blend().is_personal(subject) {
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
