//! Which setting applies to which scorer, and the defaults of those that are counted or solved for.
//!
//! A default is where the search on validation starts. One with no origin beside it is a middle
//! value of the search's grid.

use super::objective::ObjectiveDefaults;
use super::{Counting, Recipe, Schedule};
use crate::data::LogShape;
use crate::settings::{Loss, ModelKind, Sampler, Settings};
use crate::{Error, Message, Result, message};

/// One scorer's settings, complete.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Resolved {
    pub recipe: Recipe,
    /// Every setting that applies, and no other.
    pub settings: Settings,
}

pub(super) struct Resolver<'a> {
    /// What the user gave and nothing has taken yet.
    pub left: Settings,
    pub suggested: &'a Settings,
    pub used: Settings,
    pub shape: LogShape,
}

/// Takes a setting from the user, or else from the suggestion, or else the default.
macro_rules! take {
    ($resolver:ident . $field:ident, $default:expr) => {{
        let given = $resolver.left.$field.take().or_else(|| $resolver.suggested.$field.clone());
        $resolver.used.$field.insert(given.unwrap_or_else(|| $default)).clone()
    }};
}

pub(super) use take;

impl Resolved {
    /// Fills in `given` from `suggested` and the defaults. A suggestion that does not apply is
    /// dropped; a given setting that does not is an error.
    pub fn new(given: &Settings, suggested: &Settings, shape: LogShape) -> Result<Self> {
        let mut resolver =
            Resolver { left: given.clone(), suggested, used: Settings::default(), shape };
        resolver.used.weight = resolver.left.weight.take();
        resolver.used.new_weight = resolver.left.new_weight.take();
        resolver.used.trial_epochs = resolver.left.trial_epochs.take();
        let recipe = resolver.recipe()?;
        let Resolver { left, used, .. } = resolver;
        if let Some(name) = left.given().keys().next() {
            let loss =
                used.loss.map_or(Message::default(), |loss| message!(" with ", [loss], " {loss}"));
            let model = used.model.unwrap_or(ModelKind::Auto);
            return Err(Error::Usage(message!(
                (Message::setting(name)),
                " does not apply to ",
                [model],
                " {model}",
                loss
            )));
        }
        Ok(Self { recipe, settings: used })
    }

    /// One of the scorers that have no settings.
    pub fn plain(model: ModelKind, weight: f32) -> Self {
        let recipe = if model == ModelKind::Trending { Recipe::Trending } else { Recipe::Repeats };
        Self {
            recipe,
            settings: Settings { model: Some(model), weight: Some(weight), ..Settings::default() },
        }
    }

    /// As it is trained on validation's training part.
    pub fn as_tried(&self, shape: LogShape) -> Result<Self> {
        let epochs = self.settings.trial_epochs.or(self.settings.epochs);
        Self::new(&Settings { epochs, ..self.settings.clone() }, &Settings::default(), shape)
    }

    pub fn weighing(mut self, weight: f32) -> Self {
        self.settings.weight.get_or_insert(weight);
        self
    }

    /// A short name for messages.
    pub fn name(&self) -> String {
        let described =
            if self.settings.attributes == Some(true) { " with attributes" } else { "" };
        format!("{}{described}", self.settings.model.unwrap_or(ModelKind::Auto))
    }
}

impl Resolver<'_> {
    fn recipe(&mut self) -> Result<Recipe> {
        let model = take!(self.model, ModelKind::Auto);
        if matches!(model, ModelKind::Recency | ModelKind::Gru | ModelKind::Transitions)
            && !self.shape.ordered
        {
            return Err(Error::Input(message!(
                [model],
                " {model} learns from order, and no user has events at different times; ",
                "name the time column with ",
                [time_col]
            )));
        }
        let counting = match model {
            ModelKind::Auto | ModelKind::Popularity => {
                return Err(Error::usage(format!(
                    "a blend's member names a scorer; {model} is none"
                )));
            }
            ModelKind::Mf | ModelKind::Lightgcn | ModelKind::Recency | ModelKind::Gru => {
                return self.factors(model);
            }
            ModelKind::Trending if self.shape.timed => return Ok(Recipe::Trending),
            ModelKind::Trending => {
                return Err(Error::Input(message!(
                    [model],
                    " trending needs events at different times; name the time column with ",
                    [time_col]
                )));
            }
            ModelKind::Repeats => return Ok(Recipe::Repeats),
            ModelKind::Knn => return self.knn(),
            ModelKind::Als => {
                return Ok(Recipe::Als {
                    factors: take!(self.factors, 64),
                    reg: take!(self.reg, 30.0),
                    confidence: take!(self.confidence, 10.0),
                    epochs: take!(self.epochs, 8),
                });
            }
            ModelKind::Cosine => Counting::Cosine { shrink: take!(self.shrink, 10.0) },
            // The best damping ran from 0 to 0.7 over four public logs.
            ModelKind::Rp3beta => Counting::Walk { damping: take!(self.damping, 0.2) },
            // From the best trials on Beauty.
            ModelKind::Transitions => Counting::Transitions {
                damping: take!(self.damping, 0.3),
                decay: take!(self.decay, 0.55),
            },
            ModelKind::Content if self.shape.tagged => Counting::Content,
            ModelKind::Content => {
                return Err(Error::Input(message!(
                    [model],
                    " content needs ",
                    [items],
                    " with values that items share"
                )));
            }
            ModelKind::Ease => Counting::Ease { reg: take!(self.reg, 200.0) },
        };
        // 200 links an item are those of the best walk on Gowalla. EASE also needs its negative
        // ones.
        let neighbours = take!(self.neighbours, if model == ModelKind::Ease { 500 } else { 200 });
        Ok(Recipe::Counts { neighbours, counting })
    }

    fn knn(&mut self) -> Result<Recipe> {
        let loss = take!(self.loss, Loss::Bpr);
        // Nearly every uniform draw is linked to nothing, and so teaches nothing.
        let sampler = if loss == Loss::Bpr { Sampler::Hardest(128) } else { Sampler::Uniform };
        let objective =
            self.objective(loss, ObjectiveDefaults { sampler, ..ObjectiveDefaults::of(None) })?;
        if objective.negatives.samplers().contains(&Sampler::Adaptive) {
            return Err(Error::Usage(message!(
                [negatives],
                " adaptive draws by factors, and ",
                [model],
                " knn has none"
            )));
        }
        Ok(Recipe::Knn {
            neighbours: take!(self.neighbours, 200),
            damping: take!(self.damping, 0.2),
            reg: take!(self.reg, 0.01),
            objective,
            schedule: self.schedule(4, 0.05),
        })
    }

    pub fn schedule(&mut self, epochs: u32, learning_rate: f32) -> Schedule {
        Schedule {
            epochs: take!(self.epochs, epochs),
            learning_rate: take!(self.learning_rate, learning_rate),
        }
    }
}
