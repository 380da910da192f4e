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
}

impl Entities {
    pub fn read(file: &mut Reader) -> Result<Self> {
        let (users, items) = (Arc::new(file.ids("users")?), Arc::new(file.ids("items")?));
        Ok(Self { users, items, features: Arc::new(Features::read(file)?) })
    }
}
