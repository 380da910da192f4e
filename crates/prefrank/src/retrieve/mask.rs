use crate::math::{Item, LANES, Lane};

/// The items that no query of a request may return, a bit each.
#[derive(Clone, Debug)]
pub(crate) struct ItemMask(Vec<u16>);

impl ItemMask {
    pub fn new(allowed: &[bool]) -> Self {
        let bits =
            |allowed: &[bool]| allowed.iter().rfold(0, |bits, &it| bits << 1 | u16::from(!it));
        Self(allowed.chunks(LANES).map(bits).collect())
    }

    /// Of so many `items`, masks `these` and allows the rest.
    pub fn these(items: usize, these: impl IntoIterator<Item = Item>) -> Self {
        let mut bits = vec![0; items.div_ceil(LANES)];
        these.into_iter().for_each(|item| bits[item.at() / LANES] |= 1 << (item.at() % LANES));
        Self(bits)
    }

    /// Masks what was allowed, and allows what was masked.
    pub fn inverted(mut self) -> Self {
        self.0.iter_mut().for_each(|bits| *bits = !*bits);
        self
    }

    /// Masks what either does.
    pub fn and(mut self, other: Self) -> Self {
        self.0.iter_mut().zip(other.0).for_each(|(bits, more)| *bits |= more);
        self
    }

    /// Allows what `other` does too.
    pub fn allow(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(bits, more)| *bits &= more);
    }

    /// Whether it allows any of so many `items`.
    pub fn allows_any(&self, items: usize) -> bool {
        let first = self.0.iter().position(|&bits| bits != u16::MAX);
        first.is_some_and(|at| at * LANES + (self.0[at].trailing_ones() as usize) < items)
    }

    #[inline(always)]
    pub fn allows(&self, item: Item) -> bool {
        self.0[item.at() / LANES] >> (item.at() % LANES) & 1 == 0
    }

    /// Takes masked items out of the running, among the panels from `first` on.
    #[inline(always)]
    pub(super) fn apply(&self, first: usize, scores: &mut [Lane]) {
        for (lane, &bits) in scores.iter_mut().zip(self.0.get(first..).unwrap_or_default()) {
            for (place, score) in lane.0.iter_mut().enumerate() {
                *score = if bits & 1 << place == 0 { *score } else { f32::NEG_INFINITY };
            }
        }
    }
}
