use std::sync::Arc;

use super::feature::Features;
use crate::Result;
use crate::math::Ids;
use crate::store::Reader;

/// The users and items that a model knows: their ids, and what describes them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Entities {
    pub users: Arc<Ids>,
    pub items: Arc<Ids>,
    pub features: Arc<Features>,
    /// The hashes of the items that updates removed, in order. Late events do not bring them back.
    pub removed_items: Vec<u64>,
}

impl Entities {
    pub fn read(file: &mut Reader) -> Result<Self> {
        let (users, items) = (Arc::new(file.ids("users")?), Arc::new(file.ids("items")?));
        let removed_items =
            if file.has("removed_items") { file.array("removed_items")? } else { Vec::new() };
        Ok(Self { users, items, removed_items, features: Arc::new(Features::read(file)?) })
    }
}
