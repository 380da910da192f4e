use std::sync::Arc;

use crate::data::LogShape;
use crate::data::interactions::Interactions;
use crate::score::{Biases, Blend, LOG_ODDS_SPAN, Member, Scorer};
use crate::settings::{ModelKind, Settings, Validated, Validation};
use crate::train::recipe::Resolved;
use crate::{Error, Result, message};

/// The scorers to fit and sum, with nothing left to choose.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    /// None for popularity alone.
    pub members: Vec<Resolved>,
    /// The weight of log popularity.
    pub popularity: f32,
    /// For described items without events; absent unless it was given or chosen.
    pub new_bias: Option<f32>,
    /// In seconds, if the log has times.
    pub horizon: Option<u64>,
    /// How events are held out for a second stage, if one is to be tried.
    pub second_stage: Option<Validation>,
    /// The first members as the search trained them, which a second stage can learn from.
    pub tried: Vec<Arc<Scorer>>,
    /// How it did, if it was measured beside popularity.
    pub validated: Option<Validated>,
}

impl Plan {
    pub fn of(member: Resolved) -> Self {
        Self::of_members(vec![member])
    }

    pub fn of_members(members: Vec<Resolved>) -> Self {
        let popularity =
            members.iter().map(|member| member.recipe.popularity()).fold(0.0, f32::max);
        Self { members, popularity, ..Self::default() }
    }

    /// The plan of a model's own settings, which hold whatever the log was like.
    pub fn of_saved(settings: &Settings) -> Result<Self> {
        let shape = LogShape {
            ordered: true,
            timed: settings.horizon.is_some(),
            graded: true,
            tagged: true,
            attributed: true,
            ..LogShape::default()
        };
        Self::spelt(settings, shape)
    }

    /// The plan of settings that name their scorers.
    pub fn spelt(settings: &Settings, shape: LogShape) -> Result<Self> {
        match settings.model {
            None => Self::of_blend(&settings.blend, shape),
            Some(ModelKind::Popularity) => Ok(Self::default()),
            Some(ModelKind::Repeats) => Ok(Self::of_repeats(shape)),
            Some(_) => Self::of_blend(&[settings.split().1], shape),
        }
    }

    pub fn no_positives() -> Error {
        Error::input("the log has no positive event to learn from")
    }

    pub fn horizon_needs_times() -> Error {
        Error::Input(message!([horizon], " needs times; name their column with ", [time_col]))
    }

    /// The user's own items, and then trending ones.
    pub fn of_repeats(shape: LogShape) -> Self {
        let trending = shape.timed.then(|| Resolved::plain(ModelKind::Trending, 1.0));
        Self::of_members(
            [Resolved::plain(ModelKind::Repeats, 1.0)].into_iter().chain(trending).collect(),
        )
    }

    /// The same plan with no second stage, and nothing that only one needs.
    pub fn alone(mut self) -> Self {
        self.members.iter_mut().for_each(|member| member.settings.trial_epochs = None);
        Self { second_stage: None, tried: Vec::new(), ..self }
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
            _ if whole.model == Some(ModelKind::Repeats) => {
                Settings { model: whole.model, ..Settings::default() }
            }
            [member] if self.second_stage.is_none() => member.settings.clone(),
            members => Settings {
                blend: members.iter().map(|member| member.settings.clone()).collect(),
                ..Settings::default()
            },
        };
        let personal = !self.members.is_empty();
        Settings {
            validation: self.second_stage.or(Some(Validation::None)),
            second_stage: self.second_stage.map(|_| true),
            horizon: self.horizon,
            popularity: personal.then_some(self.popularity),
            new_bias: self.new_bias,
            debias: whole.debias.filter(|_| personal),
            position_bias: whole.position_bias,
            monotone: whole.monotone.clone(),
            ranker_reg: whole.ranker_reg,
            users_are_items: whole.users_are_items,
            seed: whole.seed,
            ..scorers
        }
    }

    /// The blend of the fitted `members`. `debias` takes that many times log popularity out of
    /// scores that span as much as log odds do.
    pub fn sum(&self, interactions: Arc<Interactions>, members: Vec<Member>, debias: f32) -> Blend {
        let for_new_items =
            members.iter().filter(|member| !matches!(*member.scorer, Scorer::Repeats(_)));
        let span: f32 = for_new_items.map(|member| member.weight * member.scorer.span()).sum();
        // Unless validation knows better, all new items together get the odds of a tenth of the
        // old.
        let new = interactions.popularity().counts.iter().filter(|&&count| count == 0).count();
        let crowding = (10.0 * new as f32 / (interactions.items - new).max(1) as f32).ln_1p();
        let biases = Biases {
            popularity: self.popularity - debias * span / LOG_ODDS_SPAN,
            new: self.new_bias.unwrap_or(-crowding * span / LOG_ODDS_SPAN),
        };
        Blend { interactions, members, biases }
    }
}
