//! A list as the sparse linear scorer sees it: what the request is, crossed with what each item is.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{EncodedLog, Schema};
use crate::rank::hashed::key;
use crate::rank::lists::{ShownList, position};

/// The components of a request's vector that are crossed.
const REQUEST_COMPONENTS: usize = 16;

/// The sums that a linear score is kept apart in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::rank) enum Component {
    /// The item's id.
    Item,
    /// Its features and attributes.
    General,
    /// Those crossed with the context and the user's attributes.
    Context,
    /// Those crossed with the user's id.
    Personal,
    /// Where it was shown.
    Position,
    /// Its constrained numbers, alone and crossed.
    Monotone,
}

pub(in crate::rank) const COMPONENTS: usize = 6;

/// Two columns that are crossed, by their numbers in the schema. A family's weights share one
/// prior.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(in crate::rank) struct CrossFamily {
    pub request: u32,
    pub item: u32,
    /// Whether it weighs how alike their cells are, and not what each holds.
    pub is_match: bool,
}

impl CrossFamily {
    /// In place of a column: the user's or the item's id, and nothing at all.
    pub const ID: u32 = u32::MAX;
    pub const NONE: u32 = u32::MAX - 1;

    /// The match of two columns.
    pub(super) fn of(request: usize, item: usize) -> Self {
        Self { request: request as u32, item: item as u32, is_match: true }
    }

    fn alone(item: u32) -> Self {
        Self { request: Self::NONE, item, is_match: false }
    }
}

/// Which facts about the request a term is crossed with.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Crossing {
    Nothing,
    QueryWords,
    All,
}

/// Something that an item has, or has an amount of.
#[derive(Clone, Copy)]
pub(in crate::rank) struct SparseFeature {
    key: u64,
    family: CrossFamily,
    part: Component,
    crossing: Crossing,
    /// 1 or -1 if its weights must sum to that sign, and otherwise 0.
    direction: f32,
}

/// Something about the request.
struct RequestFact {
    key: u64,
    column: u32,
    value: f32,
    /// The least that a term must be crossed with to meet it.
    needs: Crossing,
}

/// How much of a term an item has.
#[derive(Clone, Copy)]
pub(in crate::rank) struct FeatureValue {
    pub place: u32,
    pub term: u32,
    pub value: f32,
}

/// One weight of the scorer: a term alone, or crossed with something about the request.
pub(in crate::rank) struct Cross {
    pub term: usize,
    pub key: u64,
    pub part: Component,
    pub family: CrossFamily,
    /// How much of that something the request has.
    pub value: f32,
}

#[derive(Default)]
pub(in crate::rank) struct SparseFeatures {
    request: Vec<RequestFact>,
    pub terms: Vec<SparseFeature>,
    pub values: Vec<FeatureValue>,
}

/// Keeps apart the keys of different kinds of term.
enum KeyKind {
    Token,
    Level,
    Depth,
    Band,
    Component,
    Match,
}

fn component_key(column: usize, at: usize) -> u64 {
    key(KeyKind::Component as u64, (column as u64) << 32 | at as u64)
}

impl SparseFeatures {
    pub fn of(encoded: &EncodedLog, list: &ShownList) -> Self {
        let (mut all, schema) =
            (Self { request: request_facts(encoded, list), ..Self::default() }, encoded.schema);
        let plain = |key, column, crossing| SparseFeature {
            key,
            family: CrossFamily::alone(column),
            part: Component::General,
            crossing,
            direction: 0.0,
        };
        let mut numbers = HashMap::default();
        for (at, cells) in encoded.item_columns.iter().enumerate() {
            let (column, vocabulary, direction) =
                (at as u32, &schema.item.vocabulary, schema.direction(at));
            // Bins give a number's effect its shape; crossing its level alone keeps crosses few.
            let crossing = match () {
                () if vocabulary.is_numeric(at) => Crossing::Nothing,
                () if vocabulary.is_text(at) => Crossing::QueryWords,
                () => Crossing::All,
            };
            let mut level = None;
            for (place, item) in (0..).zip(&list.items) {
                let cell = cells.of_item(item);
                for &token in
                    cell.tokens.iter().filter(|_| direction == 0.0 || cell.number.is_none())
                {
                    let term = *numbers.entry(token).or_insert_with(|| {
                        all.push(plain(key(KeyKind::Token as u64, token.into()), column, crossing))
                    });
                    all.values.push(FeatureValue { place, term, value: 1.0 });
                }
                if cell.number.is_some() {
                    let term = *level.get_or_insert_with(|| {
                        all.push(SparseFeature {
                            direction,
                            ..plain(key(KeyKind::Level as u64, at as u64), column, Crossing::All)
                        })
                    });
                    all.values.push(FeatureValue { place, term, value: cell.level });
                }
            }
        }
        for column in &encoded.item_vectors {
            let first = all.terms.len() as u32;
            for (place, item) in (0..).zip(&list.items) {
                for (at, &value) in column
                    .at(item.item, item.first_row)
                    .iter()
                    .flat_map(|vector| &vector.components)
                    .enumerate()
                {
                    let term = first + at as u32;
                    if term as usize == all.terms.len() {
                        all.push(plain(
                            component_key(column.number, at),
                            column.number as u32,
                            Crossing::All,
                        ));
                    }
                    all.values.push(FeatureValue { place, term, value });
                }
            }
        }
        for (place, item) in (0..).zip(&list.items) {
            let id =
                plain(encoded.item_keys[item.item as usize], CrossFamily::ID, Crossing::QueryWords);
            let term = all.push(SparseFeature { part: Component::Item, ..id });
            all.values.push(FeatureValue { place, term, value: 1.0 });
        }
        all
    }

    /// Adds how well each item matches the request in two columns.
    pub(super) fn add_match(&mut self, family: CrossFamily, values: impl Iterator<Item = f32>) {
        let key =
            key(KeyKind::Match as u64, u64::from(family.request) << 32 | u64::from(family.item));
        let term = self.push(SparseFeature {
            key,
            family,
            part: Component::General,
            crossing: Crossing::Nothing,
            direction: 0.0,
        });
        self.values.extend(
            (0..)
                .zip(values)
                .filter(|&(_, value)| value != 0.0)
                .map(|(place, value)| FeatureValue { place, term, value }),
        );
    }

    /// Adds the position term.
    pub fn add_positions(&mut self, encoded: &EncodedLog, list: &ShownList) {
        let mut numbers = HashMap::default();
        for (place, row) in (0..).zip(list.rows()) {
            let depth = position(encoded.log, row) - encoded.schema.first_position;
            for (column, (key, value)) in
                [CrossFamily::NONE - 1, CrossFamily::NONE].into_iter().zip(position_terms(depth))
            {
                let term = SparseFeature {
                    key,
                    family: CrossFamily::alone(column),
                    part: Component::Position,
                    crossing: Crossing::Nothing,
                    direction: 0.0,
                };
                let term = *numbers.entry(key).or_insert_with(|| self.push(term));
                self.values.push(FeatureValue { place, term, value });
            }
        }
    }

    /// Undoes [`Self::add_positions`].
    pub fn drop_positions(&mut self) {
        self.terms.retain(|term| term.part != Component::Position);
        self.values.retain(|amount| (amount.term as usize) < self.terms.len());
    }

    fn push(&mut self, term: SparseFeature) -> u32 {
        self.terms.push(term);
        self.terms.len() as u32 - 1
    }

    pub fn crosses(&self) -> impl Iterator<Item = Cross> {
        self.terms.iter().enumerate().flat_map(
            |(term, &SparseFeature { key: own, family, part, crossing, .. })| {
                let cross = move |fact: &RequestFact| Cross {
                    term,
                    key: key(fact.key, own),
                    part: if fact.column == CrossFamily::ID {
                        Component::Personal
                    } else {
                        Component::Context
                    },
                    family: CrossFamily { request: fact.column, ..family },
                    value: fact.value,
                };
                let crossed =
                    self.request.iter().filter(move |fact| crossing >= fact.needs).map(cross);
                std::iter::once(Cross { term, key: own, part, family, value: 1.0 }).chain(crossed)
            },
        )
    }

    /// The family that a cross is explained under. A constrained number's crosses are bounded
    /// together, so they count as one.
    pub fn explained_as(&self, cross: &Cross) -> CrossFamily {
        let term = &self.terms[cross.term];
        if term.direction == 0.0 { cross.family } else { term.family }
    }

    /// Each of `items` items' score in parts, given the weight of each cross in turn.
    pub fn score(
        &self,
        items: usize,
        mut weight: impl FnMut(&Cross) -> f32,
    ) -> Vec<[f32; COMPONENTS]> {
        let mut of_terms = vec![[0.0; COMPONENTS]; self.terms.len()];
        self.crosses().for_each(|cross| {
            of_terms[cross.term][cross.part as usize] += cross.value * weight(&cross)
        });
        for (parts, SparseFeature { direction, .. }) in
            of_terms.iter_mut().zip(&self.terms).filter(|(_, term)| term.direction != 0.0)
        {
            let slope: f32 = std::mem::take(parts).iter().sum();
            parts[Component::Monotone as usize] = direction * (direction * slope).max(0.0);
        }
        let mut scores = vec![[0.0; COMPONENTS]; items];
        for &FeatureValue { place, term, value } in &self.values {
            let parts = scores[place as usize].iter_mut().zip(of_terms[term as usize]);
            parts.for_each(|(score, weight)| *score += value * weight);
        }
        scores
    }
}

fn request_facts(encoded: &EncodedLog, list: &ShownList) -> Vec<RequestFact> {
    let fact =
        |key, column: usize, value, needs| RequestFact { key, column: column as u32, value, needs };
    let mut facts =
        vec![fact(encoded.user_key(list), CrossFamily::ID as usize, 1.0, Crossing::All)];
    for (at, cells) in encoded.request_columns.iter().enumerate() {
        let needs = if encoded.schema.queries().any(|query| query == at) {
            Crossing::QueryWords
        } else {
            Crossing::All
        };
        facts.extend(
            cells.of_request(list).tokens.iter().map(|&token| fact(token.into(), at, 1.0, needs)),
        );
    }
    for column in &encoded.request_vectors {
        let components = column
            .of_request(list)
            .into_iter()
            .flat_map(|vector| &vector.components)
            .take(REQUEST_COMPONENTS);
        facts.extend(components.enumerate().map(|(at, &value)| {
            fact(component_key(column.number, at), column.number, value, Crossing::All)
        }));
    }
    facts
}

/// The key of every cross that a user's id can have.
pub(in crate::rank) fn personal_keys(schema: &Schema, user: u64) -> impl Iterator<Item = u64> {
    let (vocabulary, columns) = (&schema.item.vocabulary, schema.item.vocabulary.names().len());
    let tokens = (0..vocabulary.len() as u64).map(|token| key(KeyKind::Token as u64, token));
    let levels = (0..columns as u64).map(|column| key(KeyKind::Level as u64, column));
    let vectors = schema.item.projections.iter().zip(columns..);
    let components = vectors.flat_map(|(projection, column)| {
        (0..projection.rows()).map(move |at| component_key(column, at))
    });
    tokens.chain(levels).chain(components).map(move |term| key(user, term))
}

/// The key and amount of the two terms for a depth below the top: a power law, and a correction for
/// its band.
pub(in crate::rank) fn position_terms(depth: f32) -> [(u64, f32); 2] {
    let (fall, band) =
        position_band(depth).map_or((0.0, u64::MAX), |band| (fall(depth), band as u64));
    [(key(KeyKind::Depth as u64, 0), fall), (key(KeyKind::Band as u64, band), 1.0)]
}

/// Bands widen down the page, where clicks are few. `None` for an unknown depth.
pub(in crate::rank) fn position_band(depth: f32) -> Option<usize> {
    (!depth.is_nan()).then(|| (fall(depth) * 6.0) as usize)
}

fn fall(depth: f32) -> f32 {
    depth.clamp(0.0, 1e6).ln_1p()
}
