use std::collections::HashSet;

use crate::math::Ids;

/// Ids after an update: the old ones that stay, in their order, and then the new ones.
pub(super) struct Numbering {
    pub ids: Ids,
    /// For each id that stays, its old number.
    pub kept: Vec<u32>,
    /// For each old number, the new one.
    pub moved: Vec<Option<u32>>,
}

impl Numbering {
    pub fn new<'a>(
        old: &'a Ids,
        arriving: impl Iterator<Item = &'a str>,
        removed: &'a [String],
    ) -> Self {
        let mut passed: HashSet<&str> = removed.iter().map(String::as_str).collect();
        let kept: Vec<u32> = (0..old.len() as u32)
            .filter(|&code| passed.is_empty() || !passed.contains(old.text(code)))
            .collect();
        let mut moved = vec![None; old.len()];
        kept.iter().zip(0..).for_each(|(&code, new)| moved[code as usize] = Some(new));
        let new = arriving.filter(|id| old.code(id).is_none() && passed.insert(id));
        Self {
            ids: Ids::from_distinct(kept.iter().map(|&code| old.text(code)).chain(new)),
            kept,
            moved,
        }
    }

    /// The old number of an id that had one.
    pub fn old(&self, new: usize) -> Option<usize> {
        self.kept.get(new).map(|&old| old as usize)
    }
}
