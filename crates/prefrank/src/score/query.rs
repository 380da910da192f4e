use crate::math::{Item, LANES};

/// Everything that decides one subject's scores.
#[derive(Clone, Debug, Default)]
pub(crate) struct Query {
    pub vector: Vec<f32>,
    /// Added to the scores. Each is in the order of the items' numbers.
    pub additions: Vec<Vec<(Item, f32)>>,
}

impl Query {
    /// Takes `items`, which are in order, out of the running.
    pub fn leave_out(&mut self, items: impl IntoIterator<Item = Item>) {
        self.additions.push(items.into_iter().map(|item| (item, f32::NEG_INFINITY)).collect());
    }

    /// With the vector padded as a table's rows are.
    pub fn padded(mut self) -> Self {
        self.vector.resize(self.vector.len().next_multiple_of(LANES), 0.0);
        self
    }

    /// An item's score, given the `product` of its vector with this one.
    pub fn added(&self, item: Item, product: f32) -> f32 {
        self.additions.iter().fold(product, |score, additions| {
            let found = additions.binary_search_by_key(&item, |addition| addition.0);
            found.map_or(score, |at| score + additions[at].1)
        })
    }
}
