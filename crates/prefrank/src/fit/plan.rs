use std::sync::Arc;

use super::Fitter;
use crate::preference::Preferences;
use crate::retrieve::{Biases, Part, Retriever};
use crate::scorer::LOG_ODDS_SPAN;
use crate::settings::{ModelKind, Resolved, Shape, Validation};
use crate::{Error, Result, Settings};

/// The scorers to fit and sum, with nothing left to choose.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    /// None for popularity alone.
    pub parts: Vec<Resolved>,
    /// The weight of log popularity.
    pub popularity: f32,
    /// For described items without events; absent unless it was given or chosen.
    pub new_bias: Option<f32>,
}

impl Plan {
    pub fn of(part: Resolved) -> Self {
        Self::of_parts(vec![part])
    }

    pub fn of_parts(parts: Vec<Resolved>) -> Self {
        let popularity = parts.iter().map(|part| part.recipe.popularity()).fold(0.0, f32::max);
        Self { parts, popularity, new_bias: None }
    }

    /// The plan of a model's own settings, which hold whatever the log was like.
    pub fn of_saved(settings: &Settings) -> Result<Self> {
        let shape = Shape {
            ordered: true,
            graded: true,
            tagged: true,
            attributed: true,
            ..Shape::default()
        };
        match settings.model {
            None => Self::of_blend(&settings.blend, shape),
            Some(ModelKind::Popularity) => Ok(Self::default()),
            Some(_) => Self::of_blend(&[settings.split().1], shape),
        }
    }

    /// The plan that a blend in a settings file spells out.
    pub fn of_blend(members: &[Settings], shape: Shape) -> Result<Self> {
        let resolve = |member: &Settings| match member.split() {
            (whole, scorer) if whole == Settings::default() => {
                Resolved::new(&scorer, &Settings::default(), shape)
            }
            (whole, _) => {
                let names: Vec<String> = whole.given().into_iter().map(|(name, _)| name).collect();
                Err(Error::Usage(format!(
                    "{} must stand outside the blend's members",
                    names.join(", ")
                )))
            }
        };
        members.iter().map(resolve).collect::<Result<_>>().map(Self::of_parts)
    }

    /// The settings that make this plan again; `whole` is what the user gave for the whole fit.
    pub fn settings(&self, whole: &Settings) -> Settings {
        let scorers = match &self.parts[..] {
            [] => Settings { model: Some(ModelKind::Popularity), ..Settings::default() },
            [part] => part.settings.clone(),
            parts => Settings {
                blend: parts.iter().map(|part| part.settings.clone()).collect(),
                ..Settings::default()
            },
        };
        let personal = !self.parts.is_empty();
        Settings {
            validation: Some(Validation::None),
            popularity: personal.then_some(self.popularity),
            new_bias: self.new_bias,
            debias: whole.debias.filter(|_| personal),
            position_bias: whole.position_bias,
            seed: whole.seed,
            ..scorers
        }
    }

    /// Fits every part, and [sums](Self::sum) them.
    pub fn retriever(&self, fitter: Fitter, debias: f32) -> Result<Retriever> {
        let preferences = fitter.evidence.preferences.clone();
        let fit = |part: &Resolved| Ok(Part::new(&part.settings, Arc::new(fitter.scorer(part)?)));
        let parts = self
            .parts
            .iter()
            .filter(|_| preferences.has_pair())
            .map(fit)
            .collect::<Result<Vec<_>>>()?;
        Ok(self.sum(preferences, parts, debias))
    }

    /// The retriever of the fitted `parts`. `debias` takes that many times log popularity out of
    /// scores that span as much as log odds do.
    pub fn sum(&self, preferences: Arc<Preferences>, parts: Vec<Part>, debias: f32) -> Retriever {
        let span: f32 = parts.iter().map(|part| part.weight * part.scorer.span()).sum();
        // Unless validation knows better, all new items together get the odds of a tenth of the old.
        let new = preferences.popularity().counts.iter().filter(|&&count| count == 0).count();
        let crowding = (10.0 * new as f32 / (preferences.items - new).max(1) as f32).ln_1p();
        let biases = Biases {
            popularity: self.popularity - debias * span / LOG_ODDS_SPAN,
            new: self.new_bias.unwrap_or(-crowding * span / LOG_ODDS_SPAN),
        };
        Retriever::new(preferences, parts, biases)
    }
}
