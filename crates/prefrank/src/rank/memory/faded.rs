//! An item's counts, which fade by the number of lists shown since and not by the clock. A night or
//! a model that has gone stale then fades nothing.

use crate::data::interactions::HALF_LIVES;
use crate::math::LANES;
use crate::math::simd::{SimdBase, exp, f32x16, vectorized};

const LIVES: usize = HALF_LIVES.len();

/// What happened to an item at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(in crate::rank) struct Counts {
    pub shown: u32,
    pub liked: u32,
    pub top_grades: u32,
}

impl Counts {
    pub fn plus(self, other: Self) -> Self {
        Self {
            shown: self.shown.saturating_add(other.shown),
            liked: self.liked.saturating_add(other.liked),
            top_grades: self.top_grades.saturating_add(other.top_grades),
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::rank) struct FadedCounts {
    /// Shown at each half-life, liked at each, and taken to the top grade at the longest.
    sums: [f32; LANES],
    /// The number of lists so far, and when the item first came and was last liked.
    pub clock: u64,
    pub first: Option<u64>,
    pub last_liked: Option<u64>,
}

impl FadedCounts {
    pub fn shown(&self, life: usize) -> f32 {
        self.sums[life]
    }

    pub fn liked(&self, life: usize) -> f32 {
        self.sums[LIVES + life]
    }

    pub fn top_grades(&self) -> f32 {
        self.sums[2 * LIVES]
    }

    /// Moves on to a later `clock`. `pace` is the lists a horizon.
    pub fn fade(&mut self, clock: u64, pace: f32) {
        let horizons = clock.saturating_sub(self.clock) as f32 / pace;
        if horizons > 0.0 && self.first.is_some() {
            let lives = std::array::from_fn(|lane| {
                if lane < 2 * LIVES { HALF_LIVES[lane % LIVES] } else { HALF_LIVES[LIVES - 1] }
            });
            self.sums = vectorized!(simd => {
                let powers = f32x16::splat(simd, -std::f32::consts::LN_2 * horizons)
                    / f32x16::load_array(simd, lives);
                let decays = exp(simd, powers.max(f32x16::splat(simd, -30.0)));
                // The tiny term keeps subnormal numbers out.
                (f32x16::load_array(simd, self.sums) * decays + 1e-12).to_array()
            });
        }
        self.clock = self.clock.max(clock);
    }

    pub fn add(&mut self, Counts { shown, liked, top_grades }: Counts) {
        self.sums[..LIVES].iter_mut().for_each(|sum| *sum += shown as f32);
        self.sums[LIVES..2 * LIVES].iter_mut().for_each(|sum| *sum += liked as f32);
        self.sums[2 * LIVES] += top_grades as f32;
        self.first.get_or_insert(self.clock);
        self.last_liked = (liked > 0).then_some(self.clock).or(self.last_liked);
    }
}
