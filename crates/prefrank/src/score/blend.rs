use std::sync::Arc;

use super::{Biases, Factors, Member, Query, Scorer, SparseSum, Subject};
use crate::data::Entities;
use crate::data::feature::Term;
use crate::data::interactions::Interactions;
use crate::math::{Item, User};

/// The first stage's score: a weighted sum of scorers. Without members, or for a subject that they
/// know nothing of, it is the item's number of users.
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
        let history = user.map(|user| self.interactions.history(user)).unwrap_or_default();
        Subject { user, history, ..Subject::default() }
    }

    /// Whether the subject's scores come from the members, and not from popularity alone.
    pub fn is_personal(&self, subject: &Subject) -> bool {
        let described = !(subject.attributes.is_empty() && subject.context.is_empty());
        (!self.members.is_empty() && subject.has_positives())
            || (described && self.reads_descriptions())
    }

    /// Whether a subject's attributes and context bear on its scores.
    pub fn reads_descriptions(&self) -> bool {
        self.factors().any(|(_, factors)| factors.described.is_some())
    }

    /// The scores of a few items for a subject that [is personal](Self::is_personal). They agree with
    /// a scan's to rounding.
    pub fn scores(&self, subject: &Subject, items: &[Item], scratch: &mut SparseSum) -> Vec<f32> {
        let popularity = self.interactions.popularity();
        let mut sums: Vec<f32> = items.iter().map(|&item| self.common_bias(item)).collect();
        for member in &self.members {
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
        self.members.iter().any(|member| member.scorer.links().is_some())
    }

    /// What scores items for the subject, given their [vectors](Self::vector) and [biases](Self::bias).
    pub fn query(&self, subject: &Subject, include_seen: bool, scratch: &mut SparseSum) -> Query {
        let mut query = Query::default();
        let popularity = self.interactions.popularity();
        for member in self.members.iter().filter(|_| self.is_personal(subject)) {
            match &*member.scorer {
                Scorer::Factors(factors) => {
                    query.vector.extend(&factors.query(subject)[..factors.width()])
                }
                Scorer::Links(links) => {
                    let mut scores =
                        subject.with_history(|history| links.scores(&history, scratch));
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
        if !include_seen {
            query.leave_out(subject.with_history(|history| history.seen()));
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
        self.factors().map(|(member, of)| member.weight_at(users) * of.bias[item.at()]).sum::<f32>()
            + self.common_bias(item)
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
        };
        self.interactions.popularity().of(item) > 0 || self.members.iter().any(by_attributes)
    }
}
