//! A list as the sparse linear scorer sees it: what the request is, crossed with what each item is.

use foldhash::HashMap;

use super::{EncodedLog, Schema};
use crate::rank::hashed::key;
use crate::rank::lists::{ShownList, position};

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
}

pub(in crate::rank) const COMPONENTS: usize = 5;

/// Something that an item has, or has an amount of.
#[derive(Clone, Copy)]
pub(in crate::rank) struct SparseFeature {
    pub key: u64,
    column: u32,
    part: Component,
    crossed: bool,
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
    /// The two columns crossed. A family's weights share one prior.
    pub family: (u32, u32),
}

#[derive(Default)]
pub(in crate::rank) struct SparseFeatures {
    /// Each fact about the request: its key, its column and where its crosses count.
    request: Vec<(u64, u32, Component)>,
    pub terms: Vec<SparseFeature>,
    pub values: Vec<FeatureValue>,
}

/// Keeps apart the keys of different kinds of term.
enum KeyKind {
    Token,
    Level,
    Depth,
    Band,
}

const ID_COLUMN: u32 = u32::MAX;
const NO_COLUMN: u32 = u32::MAX - 1;

impl SparseFeatures {
    pub fn of(encoded: &EncodedLog, list: &ShownList) -> Self {
        let mut all = Self::default();
        all.request.push((encoded.user_key(list), ID_COLUMN, Component::Personal));
        for (column, cells) in (0..).zip(&encoded.request_columns) {
            let tokens = cells.of_request(list).tokens.iter();
            all.request.extend(tokens.map(|&token| (token.into(), column, Component::Context)));
        }
        let mut numbers = HashMap::default();
        for (column, cells) in (0..).zip(&encoded.item_columns) {
            // Bins give a number's effect its shape; crossing its level alone keeps crosses few.
            let crossed = !encoded.schema.item.vocabulary.is_numeric(column as usize);
            for (place, item) in (0..).zip(&list.items) {
                let cell = cells.of_item(item);
                let mut add = |space: u64, number: u32, crossed, value| {
                    let term = *numbers.entry((space, number)).or_insert_with(|| {
                        let key = key(space, number.into());
                        all.push(SparseFeature { key, column, part: Component::General, crossed })
                    });
                    all.values.push(FeatureValue { place, term, value });
                };
                cell.tokens
                    .iter()
                    .for_each(|&token| add(KeyKind::Token as u64, token, crossed, 1.0));
                if cell.number.is_some() {
                    add(KeyKind::Level as u64, column, true, cell.level);
                }
            }
        }
        for (place, item) in (0..).zip(&list.items) {
            let key = encoded.item_keys[item.item as usize];
            let term = all.push(SparseFeature {
                key,
                column: ID_COLUMN,
                part: Component::Item,
                crossed: false,
            });
            all.values.push(FeatureValue { place, term, value: 1.0 });
        }
        all
    }

    /// Adds the position term.
    pub fn add_positions(&mut self, encoded: &EncodedLog, list: &ShownList) {
        let mut numbers = HashMap::default();
        for (place, row) in (0..).zip(list.rows()) {
            let depth = position(encoded.log, row) - encoded.schema.first_position;
            for (column, (key, value)) in
                [NO_COLUMN - 1, NO_COLUMN].into_iter().zip(position_terms(depth))
            {
                let term = SparseFeature { key, column, part: Component::Position, crossed: false };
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
            |(term, &SparseFeature { key: own, column, part, crossed })| {
                let alone = Cross { term, key: own, part, family: (NO_COLUMN, column) };
                let request = self.request.iter().filter(move |_| crossed);
                let cross = move |&(fact, other, part): &(u64, u32, Component)| Cross {
                    term,
                    key: key(fact, own),
                    part,
                    family: (other, column),
                };
                std::iter::once(alone).chain(request.map(cross))
            },
        )
    }

    /// Each of `items` items' score in parts, given the weight of each cross in turn.
    pub fn score(
        &self,
        items: usize,
        mut weight: impl FnMut(&Cross) -> f32,
    ) -> Vec<[f32; COMPONENTS]> {
        let mut of_terms = vec![[0.0; COMPONENTS]; self.terms.len()];
        self.crosses()
            .for_each(|cross| of_terms[cross.term][cross.part as usize] += weight(&cross));
        let mut scores = vec![[0.0; COMPONENTS]; items];
        for &FeatureValue { place, term, value } in &self.values {
            let parts = scores[place as usize].iter_mut().zip(of_terms[term as usize]);
            parts.for_each(|(score, weight)| *score += value * weight);
        }
        scores
    }
}

/// The key of every cross that a user's id can have.
pub(in crate::rank) fn personal_keys(schema: &Schema, user: u64) -> impl Iterator<Item = u64> {
    let vocabulary = &schema.item.vocabulary;
    let tokens = (0..vocabulary.len() as u64).map(|token| key(KeyKind::Token as u64, token));
    let levels =
        (0..vocabulary.names().len() as u64).map(|column| key(KeyKind::Level as u64, column));
    tokens.chain(levels).map(move |term| key(user, term))
}

/// The key and amount of the two terms for a depth below the top: a power law, and a correction
/// for each band of positions. Bands widen down the page, where clicks are few.
pub(in crate::rank) fn position_terms(depth: f32) -> [(u64, f32); 2] {
    let fall = depth.clamp(0.0, 1e6).ln_1p();
    let (fall, band) = if fall.is_nan() { (0.0, u64::MAX) } else { (fall, (fall * 6.0) as u64) };
    [(key(KeyKind::Depth as u64, 0), fall), (key(KeyKind::Band as u64, band), 1.0)]
}
