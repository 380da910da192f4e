use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use crate::math::{Item, made_once};
use crate::model::ask::Postings;

/// The cells of one attribute that have changed since the model.
#[derive(Clone, Debug)]
pub(crate) struct LiveColumn {
    pub name: String,
    /// An empty one takes the model's away.
    pub cells: HashMap<Item, Box<str>>,
    /// Made by the first filter after a change.
    postings: OnceLock<Arc<Postings>>,
}

impl LiveColumn {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), cells: HashMap::default(), postings: OnceLock::new() }
    }

    pub fn set(&mut self, item: Item, value: &str) {
        self.cells.insert(item, value.into());
        self.postings.take();
    }

    pub fn postings(&self) -> &Postings {
        let postings: &Arc<Postings> = made_once(&self.postings, || {
            let rows = self.cells.keys().copied().zip(0..);
            Arc::new(Postings::of_rows(&self.cells.values().collect(), rows))
        });
        postings
    }
}
