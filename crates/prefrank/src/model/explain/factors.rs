//! The parts of a product of two vectors, each of which is a sum of rows.

use super::{Attribution, Cause};
use crate::data::feature::{Term, sum_rows};
use crate::data::interactions::{History, Interaction, MAX_RECENT, recent};
use crate::math::rows::{add_scaled, dot, scale};
use crate::math::{Item, Table, made_once};
use crate::score::{Factors, FoldIn, Form, QueryEncoder, Subject};

impl Attribution<'_> {
    pub(super) fn enter_factors(&mut self, factors: &Factors, item: Item, weight: f32) {
        let (query, history_vector) =
            (factors.query(self.subject), factors.history_vector(self.subject));
        let (mut whole, mut cells) = (history_vector.clone(), Vec::new());
        for (cause, named) in &self.described {
            let Some(described) = &factors.described else { break };
            for (name, terms) in named {
                let vector = summed(&described.subjects, terms);
                add_scaled(&mut whole, 1.0, &vector);
                cells.push((*cause, name.clone(), vector));
            }
        }
        // A cosine stretches the whole query, and so each of its parts.
        let mut target = self.enter_attributes(factors, item, &query, weight);
        scale(&mut target, weight * along(&query, &whole));
        for (cause, name, vector) in cells {
            self.add(cause, &name, dot(&vector, &target));
        }
        let mut rest = dot(&history_vector, &target);
        let shares = |history: History| past_shares(factors, history, &history_vector, &target);
        for (past, share) in self.subject.with_history(shares) {
            self.add_past(past, share);
            rest -= share;
        }
        if !matches!(factors.encoder, QueryEncoder::Recent { .. }) {
            self.add(Cause::Taste, "", rest);
        }
    }

    /// Enters the item's attributes, and returns what is left of its vector. What an attribute
    /// earns together with something of the subject's is split evenly between the two.
    fn enter_attributes(
        &mut self,
        factors: &Factors,
        item: Item,
        query: &[f32],
        weight: f32,
    ) -> Vec<f32> {
        let mut left = factors.items.row(item.at()).to_vec();
        let Some(described) = &factors.described else { return left };
        let named = self.model.features().named_item_terms(self.model.items().text(item.0));
        let (mut all, mut cells) = (vec![0.0; left.len()], Vec::new());
        for (name, terms) in named {
            let mut vector = summed(&described.items, &terms);
            let bias = vector.get_mut(factors.width()).map_or(0.0, std::mem::take);
            vector.truncate(left.len());
            add_scaled(&mut all, 1.0, &vector);
            cells.push((name, vector, bias));
        }
        // A cosine keeps only the direction of the sum, so the attributes' share is read off that.
        let half = 0.5 * if factors.form == Form::Dot { 1.0 } else { along(&left, &all) };
        for (name, vector, bias) in cells {
            self.add(Cause::Attribute, &name, weight * (half * dot(query, &vector) + bias));
            self.add(Cause::Popularity, "", -weight * bias);
        }
        add_scaled(&mut left, -half, &all);
        left
    }
}

/// What each past item adds to `history_vector · target`.
fn past_shares(
    factors: &Factors,
    history: History,
    history_vector: &[f32],
    target: &[f32],
) -> Vec<(Item, f32)> {
    match factors.encoder {
        QueryEncoder::Recent { decay } => {
            let share = |(item, weight): (Item, f32)| {
                (item, weight * dot(factors.queries.row(item.at()), target))
            };
            recent(&history.latest(MAX_RECENT), decay).map(share).collect()
        }
        // The row that least squares gives a history is a sum over its items. It stands for as much
        // of the learnt row as lies along it.
        QueryEncoder::User => {
            let fold = made_once(&factors.fold, || FoldIn::new(factors));
            let (row, shares) = fold.shares(factors, history, target);
            let stretch = along(history_vector, &row);
            history.liked.iter().zip(shares).map(|(&item, share)| (item, stretch * share)).collect()
        }
        // A recurrent unit sums nothing, so an item's share is what the score loses without it.
        QueryEncoder::Recurrent(_) => {
            let events = history.in_order();
            let loss = |(item, _)| {
                let others = events.iter().filter(|event| event.item != item);
                let added: &[Interaction] = &others.copied().collect::<Vec<_>>();
                let without = match added {
                    [] => 0.0,
                    _ => dot(
                        &factors.history_vector(&Subject { added, ..Subject::default() }),
                        target,
                    ),
                };
                (item, dot(history_vector, target) - without)
            };
            recent(&events, 1.0).map(loss).collect()
        }
    }
}

fn summed(table: &Table, terms: &[Term]) -> Vec<f32> {
    let mut sum = vec![0.0; table.stride()];
    sum_rows(table, terms.iter().copied(), &mut sum);
    sum
}

/// The multiple of `axis` that is nearest to `vector`.
fn along(vector: &[f32], axis: &[f32]) -> f32 {
    Some(dot(axis, axis))
        .filter(|square| square.is_normal())
        .map_or(0.0, |square| dot(vector, axis) / square)
}
