//! Which settings a cluster can follow.

use crate::data::LogShape;
use crate::settings::{ModelKind, Optimizer, Sampler, Settings, Validation};
use crate::train::recipe::{Draws, Recipe, Regularization, Resolved, Schedule};
use crate::{Error, Message, Result, message};

/// The settings of the same fit on one machine: `given`, with a cluster's defaults. What cannot be
/// distributed is refused by name.
pub fn distributable(given: &Settings) -> Result<Settings> {
    given.check()?;
    let defaults = Settings {
        model: Some(ModelKind::Mf),
        validation: Some(Validation::None),
        optimizer: given.optimizer.filter(|&given| given == Optimizer::Sgd),
        negatives: Some(Sampler::Uniform.into()),
        ..Settings::default()
    };
    let mut settings = defaults.clone();
    for (name, value) in given.given() {
        if !runs_on_blocks(&defaults.with(&name, value.clone())) {
            let shown = if value.is_array() { String::new() } else { format!(" {value}") };
            return Err(Error::Usage(message!(
                (Message::setting(&name)),
                "{shown} cannot be distributed: a cluster fits mf by the bpr loss, without validation; ",
                "negatives are uniform or, with ",
                [optimizer],
                " sgd, popular or hardest:N"
            )));
        }
        settings = settings.with(&name, value);
    }
    Ok(settings)
}

pub(super) fn resolved(settings: &Settings) -> Result<Resolved> {
    Resolved::new(&settings.split().1, &Settings::default(), LogShape::default())
}

/// What the settings ask of the block trainer.
pub(super) struct BlockRecipe {
    pub factors: usize,
    pub draws: Draws,
    pub lambdas: Regularization,
    pub schedule: Schedule,
}

impl BlockRecipe {
    pub fn of(settings: &Settings) -> Result<Self> {
        match resolved(settings)?.recipe {
            Recipe::Blocks { factors, draws, lambdas, schedule } => {
                Ok(Self { factors, draws, lambdas, schedule })
            }
            _ => Err(Error::usage("these settings cannot be distributed together")),
        }
    }
}

fn runs_on_blocks(settings: &Settings) -> bool {
    let Settings { validation, debias, seed, popularity, new_bias, .. } = *settings;
    let known = Settings { validation, debias, seed, popularity, new_bias, ..Settings::default() };
    settings.split().0 == known
        && validation == Some(Validation::None)
        && BlockRecipe::of(settings).is_ok()
}
