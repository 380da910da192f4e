//! How alike a blend holds two items to be.

use super::{Blend, Member, Query, SparseSum};
use crate::data::interactions::History;
use crate::math::Item;

impl Blend {
    /// What scores other items by how like `item` they are, given their directions.
    pub fn similarity(&self, item: Item, scratch: &mut SparseSum) -> Query {
        let users = self.interactions.popularity().of(item);
        let sway = |member: &Member| member.weight_at(users) * member.scorer.span();
        let total = self
            .members
            .iter()
            .filter(|member| member.scorer.relates_items())
            .map(sway)
            .sum::<f32>()
            .max(f32::MIN_POSITIVE);
        let vector = self.direction(item.at(), |member| sway(member) / total).collect();
        let mut query = Query { vector, additions: Vec::new() };
        for member in &self.members {
            let Some(links) = member.scorer.links() else { continue };
            let mut scores =
                links.scores(&History { liked: &[item], ..History::default() }, scratch);
            scores.iter_mut().for_each(|(_, score)| *score *= sway(member) / total);
            query.additions.push(scores);
        }
        query.leave_out([item]);
        query
    }

    pub fn padded_direction(&self, item: Item) -> Vec<f32> {
        let vector = self.direction(item.at(), |_| 1.0).collect();
        Query { vector, additions: Vec::new() }.padded().vector
    }

    /// An item's vectors, each at the length that `length` gives for its member.
    pub fn direction(
        &self,
        item: usize,
        length: impl Fn(&Member) -> f32,
    ) -> impl Iterator<Item = f32> {
        self.factors().flat_map(move |(member, factors)| {
            let row = &factors.items.row(item)[..factors.width()];
            let scale = length(member)
                / row.iter().map(|value| value * value).sum::<f32>().sqrt().max(1e-12);
            row.iter().map(move |value| value * scale)
        })
    }
}
