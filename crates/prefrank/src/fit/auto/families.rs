//! What `auto` tries: each family of scorers, where it starts, and which settings it steps.

use super::hyperparameter::*;
use crate::data::LogShape;
use crate::fit::holdout::Target;
use crate::settings::{Effort, Loss, ModelKind, Settings};

/// On Gowalla this many lose 0.4% of recall, and save a quarter of the time.
const RESAMPLES: usize = 16;
/// With about 130 items a user, more links gained 1% on validation, and with 60 nothing.
const LONG_HISTORY: usize = 80;

pub(super) struct Family {
    /// What differs from the scorer's own defaults.
    pub start: Settings,
    /// The weightiest first.
    pub hyperparameters: Vec<Hyperparameter>,
    /// The least effort that tries it if it is cheap.
    pub tried_from: Effort,
    /// The least effort that tries it whatever it costs.
    pub required_from: Option<Effort>,
    /// Its weight in the blend that is fitted where validation cannot choose.
    pub fixed_weight: Option<f32>,
}

impl Family {
    fn new(start: Settings, hyperparameters: &[Hyperparameter]) -> Self {
        let hyperparameters = hyperparameters.to_vec();
        Self {
            start,
            hyperparameters,
            tried_from: Effort::Quick,
            required_from: None,
            fixed_weight: None,
        }
    }

    pub fn is_required(&self, effort: Effort) -> bool {
        self.required_from.is_some_and(|from| from <= effort)
    }

    fn required_from(self, effort: Effort) -> Self {
        Self { required_from: Some(effort), ..self }
    }

    fn tried_from(self, tried_from: Effort) -> Self {
        Self { tried_from, ..self }
    }

    fn fixed_weight(self, fixed_weight: Option<f32>) -> Self {
        Self { fixed_weight, ..self }
    }
}

/// Every family, the cheapest and surest first. Normal effort requires the dear ones only for the
/// `target` that they were seen to help with.
pub(super) fn families(shape: LogShape, target: Target) -> Vec<Family> {
    use Effort::{Best, Normal, Quick};
    use ModelKind::{
        Als, Content, Cosine, Ease, Gru, Knn, Lightgcn, Mf, Recency, Rp3beta, Transitions, Trending,
    };

    let mut learning = vec![TEMPERATURE, POSITIVE_WEIGHT, EPOCHS, FACTORS, LEARNING_RATE, REG];
    if shape.graded {
        learning.insert(0, SHOWN_NEGATIVES);
    }
    let before_learning = |first| [&[first], &learning[..]].concat();
    let with_attributes = |model, attributes| Settings {
        attributes: Some(attributes),
        resamples: Some(RESAMPLES),
        ..of(model)
    };
    let normal_if = |helps: bool| if helps { Normal } else { Best };
    let (is_next, mf) = (
        target == Target::NextEvent,
        if target == Target::Period { light_mf(shape) } else { softmax(Mf, shape) },
    );
    // Link scores reach 1 and factor scores about 10, so links get the larger fixed weights.
    vec![
        Family::new(of(Trending), &[]).required_from(Quick).fixed_weight(Some(2.0)),
        Family::new(linking(Rp3beta, 100, shape), &[DAMPING, NEIGHBOURS])
            .required_from(Quick)
            .fixed_weight(Some(3.0)),
        Family::new(of(Transitions), &[DECAY, DAMPING])
            .required_from(Quick)
            .fixed_weight(Some(2.0)),
        Family::new(of(Content), &[]).required_from(Quick).fixed_weight(Some(1.0)),
        // No counting scorer reads context or users' attributes.
        Family::new(attribute_mf(shape), &learning)
            .required_from(if shape.situated { Quick } else { Normal })
            .fixed_weight(shape.attributed.then_some(1.0)),
        Family::new(mf, &learning)
            .required_from(normal_if(!is_next))
            .fixed_weight((!shape.attributed).then_some(1.0)),
        Family::new(wide_mf(shape), &learning).tried_from(Best).required_from(Best),
        Family::new(with_attributes(Recency, false), &before_learning(DECAY))
            .required_from(normal_if(is_next)),
        Family::new(of(Als), &[ALS_REG, CONFIDENCE, ALS_FACTORS]),
        Family::new(linking(Ease, 200, shape), &[EASE_REG, NEIGHBOURS])
            .required_from(normal_if(!is_next)),
        Family::new(with_attributes(Recency, true), &before_learning(DECAY)),
        Family::new(softmax(Lightgcn, shape), &before_learning(LAYERS)).tried_from(Best),
        Family::new(of(Cosine), &[SHRINK, NEIGHBOURS]).tried_from(Best),
        Family::new(with_attributes(Gru, false), &learning).tried_from(Best),
        Family::new(of(Knn), &learning).tried_from(Best),
    ]
}

/// For a scorer that the user named: how far back it looks, what holds its overfitting back, and
/// whether attributes help.
pub(super) fn of_named(settings: &Settings, attributes_are_optional: bool) -> Vec<Hyperparameter> {
    let regularization = match settings {
        Settings { damping: Some(_), .. } => DAMPING,
        Settings { temperature: Some(_), .. } => TEMPERATURE,
        _ => REG,
    };
    [DECAY, regularization]
        .into_iter()
        .chain(attributes_are_optional.then_some(ATTRIBUTES))
        .collect()
}

fn of(model: ModelKind) -> Settings {
    Settings { model: Some(model), ..Settings::default() }
}

/// Summing links is much of a list's time. In a blend, twice as many gained under 0.2% on the
/// validation of three logs. Long histories add up many weak links, so they keep the scorer's own
/// number.
fn linking(model: ModelKind, neighbours: usize, shape: LogShape) -> Settings {
    let are_short = shape.positives < LONG_HISTORY * shape.users;
    Settings { neighbours: are_short.then_some(neighbours), ..of(model) }
}

/// From the best softmax trials on Gowalla. There a positive's weight of 0.8 did best and 0.7
/// collapsed, so this keeps a margin.
fn softmax(model: ModelKind, shape: LogShape) -> Settings {
    Settings {
        loss: Some(Loss::Softmax),
        attributes: Some(false),
        positive_in_sum: Some(false),
        positive_weight: Some(0.85),
        activity: Some(0.2),
        resamples: Some(RESAMPLES),
        negatives: Some(popular_negatives(shape.graded)),
        ..of(model)
    }
}

/// Under a second stage this did as well as twice the factors and epochs, on the earlier periods of
/// a shop's log.
fn light_mf(shape: LogShape) -> Settings {
    Settings {
        factors: Some(64),
        epochs: Some((3_000_000 / shape.positives.max(1)).clamp(2, 6) as u32),
        ..softmax(ModelKind::Mf, shape)
    }
}

/// Its trial is often too dear to tune. On validation, this temperature beat the usual one by 5 and
/// 10% on two sparse logs, and lost 1 to 3% on a dense one.
fn attribute_mf(shape: LogShape) -> Settings {
    Settings {
        attributes: Some(true),
        positive_weight: Some(1.0),
        temperature: temperature(1.2, shape),
        ..softmax(ModelKind::Mf, shape)
    }
}

/// `scale` over the logarithm of the number of items, to two places.
fn temperature(scale: f64, shape: LogShape) -> Option<f32> {
    Some(((100.0 * scale / (shape.items.max(50) as f64).ln()).round() / 100.0) as f32)
}

/// Wide vectors overfit on hard negatives, so these get fewer. Chosen on Gowalla's
/// validation, where 11 million draws are 15 epochs, and twice as many gained nothing.
fn wide_mf(shape: LogShape) -> Settings {
    Settings {
        factors: Some(512),
        samples: Some(256),
        positive_weight: Some(0.8),
        temperature: temperature(0.85, shape),
        epochs: Some((11_000_000 / shape.positives.max(1)).clamp(3, 30) as u32),
        ..softmax(ModelKind::Mf, shape)
    }
}
