//! A score as a sum of parts, each read off the model's own numbers.

mod factors;
mod ranking;

use std::collections::BTreeMap;

use serde::Serialize;

use crate::data::feature::NamedTerms;
use crate::data::interactions::{History, MAX_RECENT, SECOND, recent};
use crate::math::Item;
use crate::model::{Model, ModelView, Source};
use crate::rank::Recommender;
use crate::score::{Links, Scorer, Subject};
use crate::settings::duration;

/// Where a part of a score comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum Cause {
    /// An item that the user liked.
    History,
    /// An attribute of the item.
    Attribute,
    /// An attribute of the user.
    UserAttribute,
    /// A value of the request's context.
    Context,
    /// What the model holds of the user that no single past item accounts for.
    Taste,
    /// What the item scores for everyone.
    Popularity,
    /// How often and how lately the user has liked the item itself.
    Repeat,
    /// How popular the item is at the moment.
    Trend,
    /// One of the inputs that the list ranker's networks read.
    Input,
    /// What the list ranker's networks give a typical item of the list.
    Page,
}

impl Cause {
    /// The name in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::History => "history",
            Self::Attribute => "attribute",
            Self::UserAttribute => "user_attribute",
            Self::Context => "context",
            Self::Taste => "taste",
            Self::Popularity => "popularity",
            Self::Repeat => "repeat",
            Self::Trend => "trend",
            Self::Input => "input",
            Self::Page => "page",
        }
    }
}

/// One part of a score.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Reason {
    /// Where it comes from.
    pub kind: Cause,
    /// The past item's id, `column=value`, an input's name, or for a repeat "9 times, last 12 days
    /// ago"; otherwise empty.
    pub name: String,
    /// What it adds.
    pub value: f32,
}

/// Why an item scores as it does for a user.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Explanation {
    /// What the score was made from.
    pub source: Source,
    /// As in the user's list.
    pub score: f32,
    /// The item's score less the other item's, if one was named.
    pub margin: Option<f32>,
    /// The chance that the user prefers the item to the other.
    pub probability: Option<f32>,
    /// The highest first. They sum to the margin if there is one, and otherwise to the score.
    pub reasons: Vec<Reason>,
}

impl Explanation {
    fn new(
        source: Source,
        (score, other): (f32, Option<f32>),
        log_odds: Option<f32>,
        parts: BTreeMap<(Cause, String), f32>,
    ) -> Self {
        let parts = parts.into_iter().filter(|&(_, value)| value != 0.0);
        let mut reasons: Vec<_> =
            parts.map(|((kind, name), value)| Reason { kind, name, value }).collect();
        reasons.sort_by(|a, b| b.value.total_cmp(&a.value));
        Self {
            source,
            score,
            margin: other.map(|other| score - other),
            probability: log_odds.map(|log_odds| 1.0 / (1.0 + (-log_odds).exp())),
            reasons,
        }
    }
}

/// Sums the parts of items' scores for one subject.
pub(crate) struct Attribution<'a> {
    model: &'a Model,
    view: ModelView<'a>,
    recommender: Recommender<'a>,
    subject: &'a Subject<'a>,
    /// The subject's attributes and context.
    described: Vec<(Cause, NamedTerms)>,
    parts: BTreeMap<(Cause, String), f32>,
}

impl<'a> Attribution<'a> {
    pub fn new(
        view: ModelView<'a>,
        recommender: Recommender<'a>,
        subject: &'a Subject,
        user: &str,
        context: NamedTerms,
    ) -> Self {
        let model = view.model();
        let attributes = model.features().named_user_terms(view.held_id(user));
        let described = vec![(Cause::UserAttribute, attributes), (Cause::Context, context)];
        Self { model, view, recommender, subject, described, parts: BTreeMap::new() }
    }

    pub fn explain(mut self, source: Source, item: Item, versus: Option<Item>) -> Explanation {
        let score = self.enter(item, 1.0);
        let other = versus.map(|other| self.enter(other, -1.0));
        let scale = self.recommender.scale(self.subject);
        let log_rate = |score| scale.log_rate(score);
        let log_odds = other.map(|other| log_rate(score) - log_rate(other));
        Explanation::new(source, (score, other), log_odds, self.parts)
    }

    /// Enters `sign` times the parts of an item's score, and returns the score.
    fn enter(&mut self, item: Item, sign: f32) -> f32 {
        let Some(parts) = self.recommender.contributions(self.subject, item) else {
            return self.enter_first_stage(item, sign);
        };
        self.add(Cause::Trend, "", sign * parts.trend);
        self.add(Cause::Repeat, &self.repeats(item), sign * parts.repeats);
        self.share_out(parts.sources, sign * parts.neighbours);
        // The first stage's part goes to those of its own reasons that point the same way.
        let mut reasons = Recommender::with_latest(self.subject, |subject| {
            let mut first = Attribution {
                subject,
                described: self.described.clone(),
                parts: BTreeMap::new(),
                ..*self
            };
            if parts.first_stage != 0.0 {
                first.enter_first_stage(item, 1.0);
            }
            first.parts
        });
        reasons.retain(|(cause, _), value| {
            *value * parts.first_stage > 0.0
                && !matches!(cause, Cause::Popularity | Cause::Trend | Cause::Repeat)
        });
        if reasons.is_empty() {
            reasons.insert((Cause::Taste, String::new()), 1.0);
        }
        let scale = sign * parts.first_stage / reasons.values().sum::<f32>();
        reasons
            .into_iter()
            .for_each(|((cause, name), value)| self.add(cause, &name, scale * value));
        parts.score
    }

    /// How often the subject liked an item, and how long ago.
    fn repeats(&self, item: Item) -> String {
        let (times, last) = self.subject.with_history(|history| {
            let (events, at) = (history.in_order(), history.liked.binary_search(&item).ok());
            let own =
                || events.iter().chain(self.subject.added_new).filter(|event| event.item == item);
            (
                history
                    .counts
                    .zip(at)
                    .map_or(0, |(counts, at)| counts[at] as usize)
                    .max(own().count()),
                own().next_back().map(|event| event.time),
            )
        });
        let held = &self.recommender.retriever.blend.interactions;
        let now = held.trends().filter(|_| !held.times_are_an_order()).map(|trends| {
            self.subject
                .time
                .unwrap_or(self.view.live().and_then(|live| live.trends()).unwrap_or(trends).latest)
        });
        let ago = now.zip(last).map(|(now, last)| {
            format!(
                ", last {} ago",
                duration::in_words((now.saturating_sub(last).max(0) / SECOND) as u64)
            )
        });
        format!(
            "{}{}",
            if times == 1 { "once".into() } else { format!("{times} times") },
            ago.unwrap_or_default()
        )
    }

    /// What the live events have changed in a score is its trend's.
    fn enter_first_stage(&mut self, item: Item, sign: f32) -> f32 {
        let blend = &self.recommender.retriever.blend;
        let score = self.recommender.blend_scores(self.subject, &[item], &mut blend.scratch())[0];
        let held = if blend.has_item(item) { self.enter_held(item, sign) } else { 0.0 };
        self.add(self.impersonal_cause(), "", sign * (score - held));
        score
    }

    /// That of a stranger's scores.
    fn impersonal_cause(&self) -> Cause {
        let blend = &self.recommender.retriever.blend;
        if blend.trends().is_some() { Cause::Trend } else { Cause::Popularity }
    }

    fn enter_held(&mut self, item: Item, sign: f32) -> f32 {
        let (retriever, subject) = (self.recommender.retriever, self.subject);
        let users = retriever.blend.interactions.popularity().of(item);
        if !retriever.blend.is_personal(subject) {
            let score = retriever.blend.impersonal(item);
            self.add(self.impersonal_cause(), "", sign * score);
            return score;
        }
        let scratch = &mut retriever.blend.scratch();
        self.add(Cause::Popularity, "", sign * retriever.blend.bias(item));
        for part in &retriever.blend.members {
            let weight = sign * part.weight_at(users);
            match &*part.scorer {
                Scorer::Factors(factors) => self.enter_factors(factors, item, weight),
                Scorer::Links(links) => {
                    let score = part.scorer.scores(subject, &[item], scratch)[0];
                    let shares = subject.with_history(|history| link_shares(links, history, item));
                    self.share_out(shares, weight * score);
                }
                Scorer::Repeats(_) => self.add(
                    Cause::Repeat,
                    &self.repeats(item),
                    weight * part.scorer.scores(subject, &[item], scratch)[0],
                ),
                Scorer::Trending(trends) => {
                    let value = sign * part.weight * trends.score(item);
                    self.add(Cause::Trend, "", value);
                    self.add(Cause::Popularity, "", -value);
                }
            }
        }
        retriever.scores(subject, &[item], scratch)[0]
    }

    /// Divides `total` among past items in proportion to their shares.
    fn share_out(&mut self, shares: Vec<(Item, f32)>, total: f32) {
        let sum: f32 = shares.iter().map(|share| share.1).sum();
        if sum.is_normal() {
            shares.into_iter().for_each(|(past, share)| self.add_past(past, total * share / sum));
        } else {
            self.add(Cause::Taste, "", total);
        }
    }

    fn add_past(&mut self, item: Item, value: f32) {
        self.add(Cause::History, self.view.id(item), value);
    }

    fn add(&mut self, cause: Cause, name: &str, value: f32) {
        *self.parts.entry((cause, name.to_owned())).or_default() += value;
    }
}

/// The strength of each past item's link to `target`.
fn link_shares(links: &Links, history: History, target: Item) -> Vec<(Item, f32)> {
    let share = |(source, weight): (Item, f32)| {
        Some((source, weight * links.from(source).find(|link| link.0 == target)?.1))
    };
    match links.decay {
        None => history.weighted().filter_map(share).collect(),
        Some(decay) => recent(&history.latest(MAX_RECENT), decay).filter_map(share).collect(),
    }
}
