//! The settings that the search steps through, each with its grid. Grids rise by a factor of about
//! 1.5 to 3, since validation cannot tell nearer values apart.

use crate::settings::{Negatives, Sampler, Settings};

/// A value must differ from the present one by about a tenth of it to be worth a trial.
const LEAST_STEP: f64 = 0.099;

#[derive(Clone, Copy)]
pub(super) struct Hyperparameter {
    pub is_set: fn(&Settings) -> bool,
    /// The settings with each higher value, and those with each lower one; the nearest first.
    pub steps: fn(&Settings) -> [Vec<Settings>; 2],
}

macro_rules! grid {
    ($field:ident: $values:expr) => {
        Hyperparameter {
            is_set: |settings| settings.$field.is_some(),
            steps: |settings| {
                let Some(now) = settings.$field else { return Default::default() };
                let with = |value| Settings { $field: Some(value), ..settings.clone() };
                around(now, &$values, |value| value as f64)
                    .map(|side| side.into_iter().map(with).collect())
            },
        }
    };
}

fn around<T: Copy>(now: T, grid: &[T], number: impl Fn(T) -> f64) -> [Vec<T>; 2] {
    let (now, grid) = (number(now), grid.iter().copied());
    let least = LEAST_STEP * now.abs();
    [
        grid.clone().filter(|&value| number(value) - now > least).collect(),
        grid.rev().filter(|&value| now - number(value) > least).collect(),
    ]
}

pub(super) const TEMPERATURE: Hyperparameter =
    grid!(temperature: [0.05, 0.07, 0.09, 0.125, 0.17, 0.24, 0.35]);
pub(super) const POSITIVE_WEIGHT: Hyperparameter = grid!(positive_weight: [0.85, 1.0, 1.2, 1.5]);
pub(super) const EPOCHS: Hyperparameter = grid!(epochs: [3, 5, 10, 20, 40, 80]);
pub(super) const FACTORS: Hyperparameter = grid!(factors: [32, 64, 128, 256, 512]);
pub(super) const LEARNING_RATE: Hyperparameter =
    grid!(learning_rate: [0.03, 0.1, 0.3, 0.6, 1.0, 1.5]);
pub(super) const REG: Hyperparameter =
    grid!(reg: [0.002, 0.005, 0.012, 0.025, 0.05, 0.1, 0.2, 0.5, 1.2, 3.0]);
pub(super) const LAYERS: Hyperparameter = grid!(layers: [1, 2, 3, 4]);
pub(super) const DECAY: Hyperparameter = grid!(decay: [0.1, 0.3, 0.55, 0.8, 0.95]);
pub(super) const DAMPING: Hyperparameter = grid!(damping: [0.0, 0.1, 0.2, 0.35, 0.5, 0.7]);
pub(super) const NEIGHBOURS: Hyperparameter = grid!(neighbours: [50, 100, 200, 500]);
pub(super) const SHRINK: Hyperparameter = grid!(shrink: [0.0, 3.0, 10.0, 30.0, 100.0, 300.0]);
pub(super) const ALS_REG: Hyperparameter = grid!(reg: [1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0]);
pub(super) const ALS_FACTORS: Hyperparameter = grid!(factors: [16, 32, 64, 128, 256]);
pub(super) const CONFIDENCE: Hyperparameter =
    grid!(confidence: [1.0, 3.0, 10.0, 30.0, 100.0, 300.0]);
pub(super) const EASE_REG: Hyperparameter =
    grid!(reg: [10.0, 30.0, 70.0, 200.0, 500.0, 1500.0, 5000.0]);

pub(super) const ATTRIBUTES: Hyperparameter = Hyperparameter {
    is_set: |settings| settings.attributes.is_some(),
    steps: |settings| {
        let other = |now: bool| Settings { attributes: Some(!now), ..settings.clone() };
        [settings.attributes.map(other).into_iter().collect(), Vec::new()]
    },
};

/// Whether shown items join the negatives.
pub(super) const SHOWN_NEGATIVES: Hyperparameter = Hyperparameter {
    is_set: |settings| settings.negatives.is_some(),
    steps: |settings| {
        let mixes = [false, true].map(|shown| Some(popular_negatives(shown))).into_iter();
        let others = mixes.filter(|mix| settings.negatives.is_some() && *mix != settings.negatives);
        [others.map(|negatives| Settings { negatives, ..settings.clone() }).collect(), Vec::new()]
    },
};

/// The power is that of the best softmax trials on Gowalla.
pub(super) fn popular_negatives(and_shown: bool) -> Negatives {
    let popular = Negatives::from(Sampler::Popular(0.2));
    if and_shown { popular.and(Sampler::Shown) } else { popular }
}
