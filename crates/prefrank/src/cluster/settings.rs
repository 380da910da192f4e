//! Which settings a cluster can follow.

use crate::data::LogShape;
use crate::fit::Plan;
use crate::settings::{ModelKind, Optimizer, Sampler, Settings, Validation};
use crate::train::recipe::{Draws, Recipe, Regularization, Schedule};
use crate::{Error, Message, Result, message};

/// The settings of the same fit on one machine: `given`, with a cluster's defaults. What cannot be
/// distributed is refused by name.
pub fn distributable(given: &Settings) -> Result<Settings> {
    let given = &Settings { validated: None, ..given.clone() };
    given.check()?;
    let is_counted = |settings: &Settings| {
        matches!(settings.model, Some(ModelKind::Trending | ModelKind::Repeats))
    };
    if is_counted(given) || !given.blend.is_empty() {
        let (whole, scorer) = given.split();
        let learnt: Vec<&Settings> =
            given.blend.iter().filter(|member| !is_counted(member)).collect();
        let is_whole = Settings { model: None, ..scorer } == Settings::default()
            && (given.model.is_none() || given.blend.is_empty());
        if !is_whole
            || learnt.len() > 1
            || learnt.iter().any(|member| BlockRecipe::of(member).is_err())
        {
            return Err(Error::Usage(message!(
                (Message::setting(if given.blend.is_empty() { "model" } else { "blend" })),
                " as given cannot be distributed: a cluster sums trending, repeats and one mf by \
                 the bpr loss, and only mf has settings"
            )));
        }
        distributable(&Settings { blend: Vec::new(), ..whole })?;
        let mut blend = given.blend.clone();
        for member in blend.iter_mut().filter(|member| !is_counted(member)) {
            member.negatives.get_or_insert(Sampler::Uniform.into());
        }
        return Ok(Settings { validation: Some(Validation::None), blend, ..given.clone() });
    }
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
                "{shown} cannot be distributed: a cluster fits trending, repeats, and mf by the \
                 bpr loss, without validation; negatives are uniform or, with ",
                [optimizer],
                " sgd, popular or hardest:N"
            )));
        }
        settings = settings.with(&name, value);
    }
    Ok(settings)
}

pub(super) fn plan(settings: &Settings, timed: bool) -> Result<Plan> {
    Plan::spelt(settings, LogShape { timed, ..LogShape::default() })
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
        let mut learnt = plan(settings, true)?
            .members
            .into_iter()
            .filter(|member| !matches!(member.recipe, Recipe::Trending | Recipe::Repeats));
        // Scorers that are only counted go the same way, with rows that nothing is learnt into.
        let (lambdas, schedule) =
            (Regularization::default(), Schedule { epochs: 0, learning_rate: 0.0 });
        match learnt.next().map_or(
            Recipe::Blocks { factors: 1, draws: Draws::Uniform, lambdas, schedule },
            |member| member.recipe,
        ) {
            Recipe::Blocks { factors, draws, lambdas, schedule } => {
                Ok(Self { factors, draws, lambdas, schedule })
            }
            _ => Err(Error::usage("these settings cannot be distributed together")),
        }
    }
}

fn runs_on_blocks(settings: &Settings) -> bool {
    let Settings {
        users_are_items, validation, horizon, debias, seed, popularity, new_bias, ..
    } = *settings;
    let known = Settings {
        second_stage: settings.second_stage.filter(|&wanted| !wanted),
        users_are_items,
        validation,
        horizon,
        debias,
        seed,
        popularity,
        new_bias,
        ..Settings::default()
    };
    settings.split().0 == known
        && validation == Some(Validation::None)
        && settings.model == Some(ModelKind::Mf)
        && BlockRecipe::of(settings).is_ok()
}
