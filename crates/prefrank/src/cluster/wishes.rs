//! Which settings a cluster can follow.

use crate::settings::{Draws, Lambdas, Schedule};
use crate::settings::{ModelKind, Optimizer, Recipe, Resolved, Sampler, Shape, Validation, flag};
use crate::{Error, Result, Settings};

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
            return Err(Error::Usage(format!(
                "{}{shown} cannot be distributed: a cluster fits mf by the bpr loss, without \
                 validation; negatives are uniform or, with --optimizer sgd, popular or hardest:N",
                flag(&name)
            )));
        }
        settings = settings.with(&name, value);
    }
    Ok(settings)
}

pub(super) fn resolved(settings: &Settings) -> Result<Resolved> {
    Resolved::new(&settings.split().1, &Settings::default(), Shape::default())
}

/// What the settings ask of the block trainer.
pub(super) struct Lesson {
    pub factors: usize,
    pub draws: Draws,
    pub lambdas: Lambdas,
    pub schedule: Schedule,
}

impl Lesson {
    pub fn of(settings: &Settings) -> Result<Self> {
        match resolved(settings)?.recipe {
            Recipe::Blocks { factors, draws, lambdas, schedule } => {
                Ok(Self { factors, draws, lambdas, schedule })
            }
            _ => Err(Error::Usage("these settings cannot be distributed together".into())),
        }
    }
}

fn runs_on_blocks(settings: &Settings) -> bool {
    let Settings { validation, debias, seed, popularity, new_bias, .. } = *settings;
    let known = Settings { validation, debias, seed, popularity, new_bias, ..Settings::default() };
    settings.split().0 == known
        && validation == Some(Validation::None)
        && Lesson::of(settings).is_ok()
}
