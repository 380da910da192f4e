use bytemuck::Pod;
use serde::Serialize;
use xxhash_rust::xxh3::Xxh3;

use crate::math::Ids;

/// A hash of all that a fit depends on, the release included.
pub(crate) struct Fingerprint(Xxh3);

impl Default for Fingerprint {
    fn default() -> Self {
        let mut start = Self(Xxh3::new());
        start.array(env!("CARGO_PKG_VERSION").as_bytes());
        start
    }
}

impl Fingerprint {
    pub fn finish(&self) -> u128 {
        self.0.digest128()
    }

    pub fn array<T: Pod>(&mut self, values: &[T]) -> &mut Self {
        self.0.update(&(values.len() as u64).to_le_bytes());
        self.0.update(bytemuck::cast_slice(values));
        self
    }

    pub fn value(&mut self, value: &impl Serialize) -> &mut Self {
        self.array(&serde_json::to_vec(value).expect("saved types have text keys"))
    }

    pub fn ids(&mut self, ids: &Ids) -> &mut Self {
        let (text, ends) = ids.parts();
        self.array(text.as_bytes()).array(ends)
    }
}
