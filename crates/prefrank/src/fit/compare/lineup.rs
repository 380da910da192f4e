//! Which models are compared, and which of the user's settings each one gets.

use crate::data::TrainSet;
use crate::fit::Fit;
use crate::settings::{ModelKind, Settings, Validation};
use crate::{Error, Message, Result, Silent, message};

/// The default, BPR itself, a baseline of each kind, and the floor.
const USUAL: [ModelKind; 5] =
    [ModelKind::Auto, ModelKind::Mf, ModelKind::Als, ModelKind::Rp3beta, ModelKind::Popularity];

/// Each model once, with those of `fit`'s settings that it takes.
pub(super) fn settings(fit: &Fit, named: &[ModelKind]) -> Result<Vec<(ModelKind, Settings)>> {
    let dataset = fit.dataset(fit.log, None)?;
    let train_set = dataset.train_set(|_| true)?;
    let mut lineup: Vec<(ModelKind, Settings)> = Vec::new();
    for &kind in fit.settings.model.iter().chain(if named.is_empty() { &USUAL } else { named }) {
        if lineup.iter().all(|(other, _)| *other != kind) {
            let alone = Settings { model: Some(kind), ..Settings::default() };
            check_fit(fit, &train_set, &alone)?;
            lineup.push((kind, alone));
        }
    }

    let mut given: Vec<_> =
        Settings { model: None, ..fit.settings.clone() }.given().into_iter().collect();
    // These decide which other settings apply.
    given.sort_by_key(|(name, _)| (name != "blend", name != "loss", name != "negatives"));
    for (name, value) in given {
        let mut without = Vec::new();
        for (kind, settings) in &mut lineup {
            let wider = settings.with(&name, value.clone());
            match check_fit(fit, &train_set, &wider) {
                Ok(()) => *settings = wider,
                Err(Error::Usage(_)) => without.push(kind.to_string()),
                Err(error) => return Err(error),
            }
        }
        let (flag, models) = (Message::setting(&name), without.join(", "));
        if without.len() == lineup.len() {
            return Err(Error::Usage(message!(flag, " applies to none of the models: {models}")));
        } else if !without.is_empty() {
            fit.observer.tell(message!(flag, " does not apply to {models}"));
        }
    }
    Ok(lineup)
}

/// Refuses what a fit with `settings` would refuse. Without validation, planning trains nothing.
fn check_fit(fit: &Fit, train_set: &TrainSet, settings: &Settings) -> Result<()> {
    let chooses = settings.model != Some(ModelKind::Popularity) && settings.blend.is_empty();
    let validation = if chooses && settings.second_stage != Some(true) {
        Some(Validation::None)
    } else {
        settings.validation
    };
    let settings = Settings { validation, ..settings.clone() };
    Fit { settings, observer: &Silent, device: None, ..fit.clone() }.plan(train_set, None).map(drop)
}
