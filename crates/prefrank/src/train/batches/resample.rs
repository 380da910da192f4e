//! A softmax's gradient lies mostly on a few negatives. Drawing so many by their share leaves it
//! the same on average, and spares two of a group's three matrix products.

use rand::RngExt;

use crate::math::random::Stream;
use crate::math::simd::{SimdBase, SimdMask, f32x16, vectorized};
use crate::math::{LANES, Lane};

/// Poisson sampling: a negative is drawn if its share passes a random threshold.
#[derive(Default)]
pub(super) struct Resampler {
    /// Each example reads them from a later start.
    thresholds: Vec<f32>,
    /// A negative with this share is sure to be drawn, and one that is drawn counts as at least
    /// this.
    sure: f32,
}

impl Resampler {
    /// Readies about `count` draws for each of a group's `examples`, whose scores take so many
    /// `lanes`.
    pub fn begin_group(
        &mut self,
        count: usize,
        examples: usize,
        lanes: usize,
        stream: &mut Stream,
    ) {
        let sure = (count as f32).recip();
        self.thresholds.clear();
        self.thresholds
            .extend((0..examples + lanes * LANES).map(|_| sure * stream.random::<f32>()));
        self.sure = sure;
    }

    /// Writes over `drawn` the places of some of the first `shared` of `grads`, with gradients that
    /// have the same sum.
    pub fn draw(
        &self,
        example: usize,
        grads: &mut [Lane],
        shared: usize,
        drawn: &mut Vec<(usize, f32)>,
    ) {
        bytemuck::cast_slice_mut::<_, f32>(grads)[shared..].fill(0.0);
        let (thresholds, flat) = (
            self.thresholds[example..].as_chunks::<LANES>().0,
            bytemuck::cast_slice::<_, f32>(grads),
        );
        drawn.clear();
        let total = vectorized!(simd => {
            let mut total = f32x16::splat(simd, 0.0);
            let words = grads.chunks(4).zip(thresholds.chunks(4));
            for (word, (grads, thresholds)) in words.enumerate() {
                let mut passing = 0;
                for (lane, (grads, thresholds)) in grads.iter().zip(thresholds).enumerate() {
                    let grads = f32x16::load_array(simd, grads.0);
                    total += grads;
                    let above = grads.simd_gt(f32x16::load_array_ref(simd, thresholds));
                    passing |= above.to_bitmask() << (lane * LANES);
                }
                while passing != 0 {
                    let place = word * 4 * LANES + passing.trailing_zeros() as usize;
                    drawn.push((place, flat[place].max(self.sure)));
                    passing &= passing - 1;
                }
            }
            total.reduce_sum()
        });
        let scale = total / drawn.iter().map(|entry| entry.1).sum::<f32>();
        drawn.iter_mut().for_each(|(_, grad)| *grad *= scale);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::random;

    #[test]
    fn a_few_draws_average_to_the_whole_gradient() {
        let weights: Vec<f32> = (1..=70).map(|rank| (rank as f32).powf(-1.5)).collect();
        let shares: Vec<f32> =
            weights.iter().map(|weight| weight / weights.iter().sum::<f32>()).collect();
        let (mut resampler, mut drawn, mut means, mut draws) =
            (Resampler::default(), Vec::new(), vec![0.0; 70], 0);
        for group in 0..400 {
            resampler.begin_group(16, 50, 5, &mut random::stream(1, "test", &[group]));
            for example in 0..50 {
                let mut grads = [Lane([9.0; LANES]); 5];
                bytemuck::cast_slice_mut(&mut grads)[..70].copy_from_slice(&shares);
                resampler.draw(example, &mut grads, 70, &mut drawn);
                drawn.iter().for_each(|&(place, grad)| means[place] += grad / 20_000.0);
                draws += drawn.len();
            }
        }
        assert!(draws < 16 * 20_000);
        assert!(
            means.iter().zip(&shares).all(|(mean, share)| (mean / share - 1.0).abs() < 0.25),
            "{means:?}"
        );
    }
}
