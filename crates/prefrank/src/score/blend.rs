use std::sync::Arc;

use super::{Biases, Factors, Member, Query, Scorer, SparseSum, Subject};
use crate::Result;
use crate::data::Entities;
use crate::data::feature::Term;
use crate::data::interactions::{Interactions, Trends};
use crate::math::{Item, User, rows};

/// The first stage's score: a weighted sum of scorers. Without members, or for a subject that they
/// know nothing of, it is the item's [popularity](Self::impersonal).
#[derive(Debug)]
pub(crate) struct Blend {
    /// What the members were fitted on, and what links are summed over.
    pub interactions: Arc<Interactions>,
    pub members: Vec<Member>,
    pub biases: Biases,
}

impl Blend {
    /// The blend that knows only each item's number of users.
    pub fn popular(interactions: Arc<Interactions>) -> Self {
        Self { interactions, members: Vec::new(), biases: Biases::default() }
    }

    /// One scorer, and this much log popularity.
    pub fn of_one(interactions: Arc<Interactions>, scorer: Arc<Scorer>, popularity: f32) -> Self {
        let members = vec![Member { weight: 1.0, new_weight: 1.0, scorer }];
        Self { interactions, members, biases: Biases::of(popularity) }
    }

    /// The size of the catalogue.
    pub fn items(&self) -> usize {
        self.interactions.items
    }

    /// False for an item that is newer than the model.
    pub fn has_item(&self, item: Item) -> bool {
        item.at() < self.items()
    }

    /// The weight of the member `trending`.
    pub fn trend_weight(&self) -> f32 {
        let trending = self.members.iter().filter(|it| matches!(*it.scorer, Scorer::Trending(_)));
        trending.map(|member| member.weight).sum()
    }

    /// A user as the scorers see them, whether or not the id is among `entities`.
    pub fn subject_of<'a>(
        &'a self,
        entities: &'a Entities,
        user: &str,
        context: &'a [Term],
    ) -> Subject<'a> {
        let known = self.subject(entities.users.code(user).map(User));
        Subject { attributes: entities.features.user_terms(user), context, ..known }
    }

    pub fn subject(&self, user: Option<User>) -> Subject<'_> {
        let history = user
            .map(|user| self.interactions.history(user))
            .unwrap_or(self.interactions.no_history());
        Subject { user, history, ..Subject::default() }
    }

    /// Whether the subject's scores come from the members, and not from popularity alone.
    pub fn is_personal(&self, subject: &Subject) -> bool {
        let described = !(subject.attributes.is_empty() && subject.context.is_empty());
        (self.reads_histories() && subject.has_positives())
            || (described && self.reads_descriptions())
    }

    fn reads_histories(&self) -> bool {
        self.members.iter().any(|member| !matches!(*member.scorer, Scorer::Trending(_)))
    }

    /// Whether it knows which items are alike.
    pub fn relates_items(&self) -> bool {
        self.members.iter().any(|member| member.scorer.relates_items())
    }

    /// An item's score for a subject that is not personal: how it trends or, without trends or
    /// members, its number of users.
    pub fn impersonal(&self, item: Item) -> f32 {
        match self.trends() {
            Some(trends) => trends.score(item),
            None => self.interactions.popularity().of(item) as f32,
        }
    }

    /// What strangers' lists go by, unless that is all-time popularity.
    pub fn trends(&self) -> Option<&Trends> {
        if self.members.is_empty() {
            None
        } else {
            self.interactions.trends().map(|trends| &**trends)
        }
    }

    /// The same members over other interactions of the same users and items.
    pub fn over(&self, interactions: Arc<Interactions>) -> Result<Self> {
        let member = |member: &Member| {
            let scorer = member
                .scorer
                .recounted(&interactions)?
                .map_or_else(|| member.scorer.clone(), Arc::new);
            Ok(Member { scorer, ..*member })
        };
        Ok(Self {
            members: self.members.iter().map(member).collect::<Result<_>>()?,
            biases: self.biases,
            interactions,
        })
    }

    /// The same blend, with `trending` read off these trends.
    pub fn with_trends(&self, trends: &Arc<Trends>) -> Self {
        let member = |member: &Member| match *member.scorer {
            Scorer::Trending(_) => {
                Member { scorer: Arc::new(Scorer::Trending(trends.clone())), ..*member }
            }
            _ => member.clone(),
        };
        Self {
            interactions: self.interactions.clone(),
            members: self.members.iter().map(member).collect(),
            biases: self.biases,
        }
    }

    /// The scores of a few items for a personal query. They agree with a scan's to rounding.
    pub fn query_scores(&self, query: &Query, items: &[Item]) -> Vec<f32> {
        let (popularity, mut vector) = (self.interactions.popularity(), &query.vector[..]);
        let mut scores: Vec<f32> =
            items.iter().map(|&item| query.added(item, self.bias(item))).collect();
        for (member, factors) in self.factors() {
            items.iter().for_each(|item| rows::prefetch_row(factors.items.row(item.at())));
            let mut own = vector.split_off(..factors.width()).unwrap_or_default().to_vec();
            own.resize(factors.items.stride(), 0.0);
            for (score, &item) in scores.iter_mut().zip(items) {
                *score += member.weight_at(popularity.of(item))
                    * rows::dot(&own, factors.items.row(item.at()));
            }
        }
        scores
    }

    /// Whether a subject's attributes and context bear on its scores.
    pub fn reads_descriptions(&self) -> bool {
        self.factors().any(|(_, factors)| factors.described.is_some())
    }

    /// The scores of a few items for a subject that [is personal](Self::is_personal), less the
    /// member `repeats`. They agree with a scan's to rounding.
    pub fn scores(&self, subject: &Subject, items: &[Item], scratch: &mut SparseSum) -> Vec<f32> {
        let popularity = self.interactions.popularity();
        let mut sums: Vec<f32> = items.iter().map(|&item| self.common_bias(item)).collect();
        for member in
            self.members.iter().filter(|member| !matches!(*member.scorer, Scorer::Repeats(_)))
        {
            let scores = member.scorer.scores(subject, items, scratch).into_iter().zip(items);
            sums.iter_mut().zip(scores).for_each(|(sum, (score, &item))| {
                *sum += member.weight_at(popularity.of(item)) * score
            });
        }
        sums
    }

    /// Room for [`Self::query`] to work in.
    pub fn scratch(&self) -> SparseSum {
        SparseSum::new(if self.is_linked() { self.interactions.items } else { 0 })
    }

    pub fn is_linked(&self) -> bool {
        self.members
            .iter()
            .any(|member| matches!(*member.scorer, Scorer::Links(_) | Scorer::Repeats(_)))
    }

    /// What scores items for the subject, given their [vectors](Self::vector) and
    /// [biases](Self::bias).
    pub fn query(&self, subject: &Subject, include_seen: bool, scratch: &mut SparseSum) -> Query {
        let mut query = self.summed(subject, include_seen, scratch);
        if !include_seen {
            query.leave_out(subject.with_history(|history| history.seen()));
        }
        query
    }

    /// A query that leaves no item out, with the member `repeats` or without.
    pub fn summed(&self, subject: &Subject, with_repeats: bool, scratch: &mut SparseSum) -> Query {
        let mut query = Query::default();
        let popularity = self.interactions.popularity();
        for member in self.members.iter().filter(|_| self.is_personal(subject)) {
            match &*member.scorer {
                Scorer::Factors(factors) => {
                    query.vector.extend(&factors.query(subject)[..factors.width()])
                }
                Scorer::Trending(_) => {}
                Scorer::Repeats(_) if !with_repeats => {}
                Scorer::Links(_) | Scorer::Repeats(_) => {
                    let mut scores = member.scorer.sparse_scores(subject, scratch);
                    if member.weight == member.new_weight {
                        scores.iter_mut().for_each(|(_, score)| *score *= member.weight);
                    } else {
                        for (item, score) in &mut scores {
                            *score *= member.weight_at(popularity.of(*item));
                        }
                    }
                    query.additions.push(scores);
                }
            }
        }
        query
    }

    pub fn factors(&self) -> impl Iterator<Item = (&Member, &Factors)> + Clone {
        self.members.iter().filter_map(|member| Some((member, member.scorer.factors()?)))
    }

    /// The factors of all members together.
    pub fn width(&self) -> usize {
        self.factors().map(|(_, factors)| factors.width()).sum()
    }

    /// An item's vectors in all members, weighted and end to end.
    pub fn vector(&self, item: usize) -> impl Iterator<Item = f32> {
        let users = self.interactions.popularity().counts[item];
        self.factors().flat_map(move |(member, of)| {
            of.items.row(item)[..of.width()]
                .iter()
                .map(move |value| value * member.weight_at(users))
        })
    }

    /// The share of an item's score that is the same for everyone.
    pub fn bias(&self, item: Item) -> f32 {
        let users = self.interactions.popularity().of(item);
        let own = |member: &Member| match &*member.scorer {
            Scorer::Factors(factors) => member.weight_at(users) * factors.bias[item.at()],
            Scorer::Trending(trends) => member.weight * trends.score(item),
            Scorer::Links(_) | Scorer::Repeats(_) => 0.0,
        };
        self.members.iter().map(own).sum::<f32>() + self.common_bias(item)
    }

    fn common_bias(&self, item: Item) -> f32 {
        match self.interactions.popularity() {
            popularity if popularity.of(item) > 0 => {
                self.biases.popularity * popularity.logarithm(item)
            }
            _ if self.describes(item) => self.biases.new,
            _ => 0.0,
        }
    }

    /// Whether the members have learnt anything about an item.
    pub fn describes(&self, item: Item) -> bool {
        let by_attributes = |member: &Member| match &*member.scorer {
            Scorer::Factors(factors) => {
                factors.described.is_some()
                    && factors.items.row(item.at()).iter().any(|&value| value != 0.0)
            }
            Scorer::Links(links) => !links.targets.row(item.at()).is_empty(),
            Scorer::Trending(_) | Scorer::Repeats(_) => false,
        };
        self.has_item(item)
            && (self.interactions.popularity().of(item) > 0
                || self.members.iter().any(by_attributes))
    }
}
