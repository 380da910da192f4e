use std::sync::Arc;

use crate::data::LogShape;
use crate::data::interactions::Interactions;
use crate::score::{Biases, Blend, LOG_ODDS_SPAN, Member};
use crate::settings::{ModelKind, Settings, Validation};
use crate::train::recipe::Resolved;
use crate::{Error, Result};

/// The scorers to fit and sum, with nothing left to choose.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    /// None for popularity alone.
    pub members: Vec<Resolved>,
    /// The weight of log popularity.
    pub popularity: f32,
    /// For described items without events; absent unless it was given or chosen.
    pub new_bias: Option<f32>,
}

impl Plan {
    pub fn of(member: Resolved) -> Self {
        Self::of_members(vec![member])
    }

    pub fn of_members(members: Vec<Resolved>) -> Self {
        let popularity =
            members.iter().map(|member| member.recipe.popularity()).fold(0.0, f32::max);
        Self { members, popularity, new_bias: None }
    }

    /// The plan of a model's own settings, which hold whatever the log was like.
    pub fn of_saved(settings: &Settings) -> Result<Self> {
        let shape = LogShape {
            ordered: true,
            graded: true,
            tagged: true,
            attributed: true,
            ..LogShape::default()
        };
        match settings.model {
            None => Self::of_blend(&settings.blend, shape),
            Some(ModelKind::Popularity) => Ok(Self::default()),
            Some(_) => Self::of_blend(&[settings.split().1], shape),
        }
    }

    /// The plan that a blend in a settings file spells out.
    pub fn of_blend(members: &[Settings], shape: LogShape) -> Result<Self> {
        let resolve = |member: &Settings| match member.split() {
            (whole, scorer) if whole == Settings::default() => {
                Resolved::new(&scorer, &Settings::default(), shape)
            }
            (whole, _) => {
                let names: Vec<String> = whole.given().into_iter().map(|(name, _)| name).collect();
                Err(Error::usage(format!(
                    "{} must stand outside the blend's members",
                    names.join(", ")
                )))
            }
        };
        members.iter().map(resolve).collect::<Result<_>>().map(Self::of_members)
    }

    /// The settings that make this plan again; `whole` is what the user gave for the whole fit.
    pub fn settings(&self, whole: &Settings) -> Settings {
        let scorers = match &self.members[..] {
            [] => Settings { model: Some(ModelKind::Popularity), ..Settings::default() },
            [member] => member.settings.clone(),
            members => Settings {
                blend: members.iter().map(|member| member.settings.clone()).collect(),
                ..Settings::default()
            },
        };
        let personal = !self.members.is_empty();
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

    /// The blend of the fitted `members`. `debias` takes that many times log popularity out of
    /// scores that span as much as log odds do.
    pub fn sum(&self, interactions: Arc<Interactions>, members: Vec<Member>, debias: f32) -> Blend {
        let span: f32 = members.iter().map(|member| member.weight * member.scorer.span()).sum();
        // Unless validation knows better, all new items together get the odds of a tenth of the old.
        let new = interactions.popularity().counts.iter().filter(|&&count| count == 0).count();
        let crowding = (10.0 * new as f32 / (interactions.items - new).max(1) as f32).ln_1p();
        let biases = Biases {
            popularity: self.popularity - debias * span / LOG_ODDS_SPAN,
            new: self.new_bias.unwrap_or(-crowding * span / LOG_ODDS_SPAN),
        };
        Blend { interactions, members, biases }
    }
}
