//! Which settings a cluster can follow.

use crate::settings::{ModelKind, Recipe, Resolved, Sampler, Shape, Validation, flag};
use crate::{Error, Result, Settings};

/// The settings of the same fit on one machine: `given`, with a cluster's defaults. What cannot be
/// distributed is refused by name.
pub fn distributable(given: &Settings) -> Result<Settings> {
    given.check()?;
    let defaults = Settings {
        model: Some(ModelKind::Mf),
        validation: Some(Validation::None),
        negatives: Some(Sampler::Uniform.into()),
        ..Settings::default()
    };
    let mut settings = defaults.clone();
    for (name, value) in given.given() {
        if !runs_on_blocks(&defaults.with(&name, value.clone())) {
            let shown = if value.is_array() { String::new() } else { format!(" {value}") };
            return Err(Error::Usage(format!(
                "{}{shown} cannot be distributed: a cluster fits mf by the bpr loss, with one \
                 uniform negative a positive and no validation",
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

fn runs_on_blocks(settings: &Settings) -> bool {
    let Settings { validation, debias, seed, popularity, new_bias, .. } = *settings;
    let known = Settings { validation, debias, seed, popularity, new_bias, ..Settings::default() };
    settings.split().0 == known
        && validation == Some(Validation::None)
        && resolved(settings).is_ok_and(|scorer| matches!(scorer.recipe, Recipe::Blocks { .. }))
}
