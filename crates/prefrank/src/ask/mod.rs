//! Asking a model, in the user's own ids.

mod filter;
mod list;
mod on_device;
mod postings;
mod request;

pub use list::{Entry, List, Source};
pub use on_device::DeviceAsk;
pub(crate) use postings::Lookups;
pub use request::Request;

use crate::explain::Ledger;
use crate::feature::{NamedTerms, Term};
use crate::number::{Item, User};
use crate::preference::Moment;
use crate::retrieve::{Barred, Scope};
use crate::scorer::Subject;
use crate::slate::Slate;
use crate::{Error, Explanation, Model, Result};
use filter::Condition;

/// A [`Request`] that has been checked against a model, to be used for any number of lists.
pub struct Ask<'m> {
    model: &'m Model,
    k: usize,
    include_seen: bool,
    exact: bool,
    barred: Option<Barred>,
    slate: Option<Slate<'m>>,
    context: Vec<Term>,
    named_context: NamedTerms,
    added: Vec<Moment>,
    notices: Vec<String>,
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
        let barred = self.barred(request, &mut notices)?;
        let (mut context, mut named_context) = (Vec::new(), Vec::new());
        for (column, value) in &request.context {
            let (terms, known) = self.features.context_terms(column, value.trim())?;
            context.extend(&terms);
            named_context.push((format!("{column}={}", value.trim()), terms));
            notices.extend(
                (!known)
                    .then(|| format!("the log never had {column}={value}, so it changes nothing")),
            );
        }
        if !context.is_empty() && !self.retriever.reads_descriptions() {
            notices.push("this model's recommendations do not depend on context; fit it with --attributes true to make them".into());
        }
        // They come after anything in a log.
        let times = i64::MAX - request.history.len() as i64..;
        let moments = request.history.iter().zip(times).filter_map(|(id, time)| {
            Some(Moment { time, item: Item(self.items.code(id)?), weight: 1.0 })
        });
        let added = moments.collect();
        let unknown = first_few(request.history.iter().filter(|id| self.items.code(id).is_none()));
        notices.extend(
            unknown.map(|ids| {
                format!("not in the model's catalogue, so left out of the history: {ids}")
            }),
        );
        Ok(Ask {
            added,
            model: self,
            k: request.k,
            include_seen: request.include_seen,
            exact: request.exact,
            barred,
            slate: Slate::new(self, request.diversity, &request.cap)?,
            context,
            named_context,
            notices,
        })
    }

    pub(crate) fn barred(
        &self,
        request: &Request,
        notices: &mut Vec<String>,
    ) -> Result<Option<Barred>> {
        let Request { conditions, only, exclude, .. } = request;
        let mut listed = |ids: &[String]| {
            let unknown = first_few(ids.iter().filter(|id| self.items.code(id).is_none()));
            notices.extend(unknown.map(|ids| format!("not in the model's catalogue: {ids}")));
            Barred::these(
                self.items.len(),
                ids.iter().filter_map(|id| self.items.code(id).map(Item)),
            )
        };
        let mut parts: Vec<Barred> = only.iter().map(|only| listed(only).inverted()).collect();
        parts.extend((!exclude.is_empty()).then(|| listed(exclude)));
        for condition in conditions {
            let condition = Condition::parse(condition)?;
            let postings = self.postings(condition.column)?;
            parts.push(condition.barred(postings, self.items.len(), notices)?);
        }
        Ok(parts.into_iter().reduce(Barred::and))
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
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// The most items that one list can have.
    pub fn longest(&self) -> usize {
        self.k.min(self.model.items.len())
    }

    /// Each user's list. For an anonymous session, ask for the user `""`, which no model has.
    pub fn recommend(&self, users: &[impl AsRef<str>]) -> Vec<List<'m>> {
        let subjects: Vec<_> = users.iter().map(|user| self.subject(user.as_ref())).collect();
        let scope = Scope { include_seen: self.include_seen, barred: self.barred.as_ref() };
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
            let unknown = || Error::Input(format!("the item {id:?} is not in the model"));
            self.model.items.code(id).map(Item).ok_or_else(unknown)
        };
        let (item, versus) = (known(item)?, versus.map(known).transpose()?);
        let subject = self.subject(user);
        let ledger = Ledger::new(self.model, &subject, user, self.named_context.clone());
        Ok(ledger.explain(self.source(&subject), item, versus))
    }

    /// The items most like each of `items`; `None` for one that the model has learnt nothing about.
    pub fn similar(&self, items: &[impl AsRef<str>]) -> Result<Vec<Option<Vec<Entry<'m>>>>> {
        let retriever = &self.model.retriever;
        let best = |items: &[Item], k| retriever.similar(items, k, self.barred.as_ref());
        let lists = |items: &[Item]| {
            let Some(slate) = &self.slate else { return best(items, self.k) };
            let scratch = &mut retriever.scratch();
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
        if self.barred.is_some() || self.slate.is_some() {
            return Err(Error::Usage(
                "an audience is users, so filters and variety among items do not apply".into(),
            ));
        }
        let lists = |items: &[Item]| {
            self.model.retriever.audience(items, self.k, self.include_seen, |user| {
                self.model.subject(self.model.users.text(user.0), &self.context)
            })
        };
        let entry = |(user, score): (User, f32)| Entry { id: self.model.users.text(user.0), score };
        self.for_described(items, lists, |list| list.into_iter().map(entry).collect())
    }

    fn for_described<T>(
        &self,
        items: &[impl AsRef<str>],
        lists: impl FnOnce(&[Item]) -> Vec<T>,
        entries: impl Fn(T) -> Vec<Entry<'m>>,
    ) -> Result<Vec<Option<Vec<Entry<'m>>>>> {
        let Model { retriever, items: known, .. } = self.model;
        if !self.added.is_empty() {
            return Err(Error::Usage(
                "a history belongs to a user, so it applies only to recommendations".into(),
            ));
        }
        if retriever.parts.is_empty() {
            return Err(Error::Usage(
                "a popularity model does not relate items to anything; fit another model".into(),
            ));
        }
        let described =
            |id: &str| known.code(id).map(Item).filter(|&item| retriever.describes(item));
        let items: Vec<Option<Item>> = items.iter().map(|id| described(id.as_ref())).collect();
        let mut lists = lists(&items.iter().flatten().copied().collect::<Vec<_>>()).into_iter();
        Ok(items.iter().map(|item| item.and_then(|_| lists.next()).map(&entries)).collect())
    }

    fn subject(&self, user: &str) -> Subject<'_> {
        Subject { added: &self.added, ..self.model.subject(user, &self.context) }
    }

    fn source(&self, subject: &Subject) -> Source {
        match self.model.retriever.is_personal(subject) {
            false => Source::Popular,
            true if !subject.has_positives() => Source::Attributes,
            true if subject.history.liked.is_empty() => Source::History,
            true => Source::Personal,
        }
    }

    fn entries(&self, list: Vec<(Item, f32)>) -> Vec<Entry<'m>> {
        list.into_iter()
            .map(|(item, score)| Entry { id: self.model.items.text(item.0), score })
            .collect()
    }
}
