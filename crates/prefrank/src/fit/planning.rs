//! From what the user gave to a plan, through validation where something is open.

use super::{Fit, Plan};
use crate::data::TrainSet;
use crate::fit::auto::{Budget, Selection};
use crate::settings::{Effort, ModelKind, Settings, Validation};
use crate::train::recipe::Resolved;
use crate::{Error, Message, Result, message};

/// Far above what other scorers give, so a user's own items come first and in the order of their
/// repeats.
const REPEATS_WEIGHT: f32 = 100.0;

impl Fit<'_> {
    pub(crate) fn plan(&self, train_set: &TrainSet, clock: Option<Budget>) -> Result<Plan> {
        let (whole, mut given) = self.settings.split();
        given.model = given.model.filter(|&model| model != ModelKind::Auto);
        let (shape, observer) = (train_set.shape, self.observer);
        if shape.positives == 0 {
            return Err(Plan::no_positives());
        }
        let horizon = train_set.interactions.horizon;
        if whole.horizon.is_some() && train_set.interactions.times.is_none() {
            return Err(Plan::horizon_needs_times());
        }
        let selection = Selection {
            all: train_set,
            whole: &whole,
            given: &given,
            observer,
            device: self.device,
            checkpoints: self.checkpoints.as_deref(),
        };
        self.check_device(&selection)?;
        let validation = whole.validation.filter(|&by| by != Validation::None);
        // A second stage holds events out even where nothing is searched for.
        let searched_by = validation.filter(|_| whole.second_stage != Some(true));
        let search =
            Settings { effort: whole.effort, validation: searched_by, ..Settings::default() };
        let is_auto = whole.blend.is_empty() && given.model.is_none();

        let mut plan = if !whole.blend.is_empty() {
            refuse(&[&given, &search], "a blend, whose members hold their own settings")?;
            Plan::of_blend(&whole.blend, shape)?
        } else if given.model == Some(ModelKind::Popularity) {
            let (scorer, whole) = (
                Settings { model: None, ..given.clone() },
                Settings {
                    validation,
                    seed: None,
                    position_bias: None,
                    monotone: Vec::new(),
                    ranker_reg: None,
                    horizon: None,
                    users_are_items: None,
                    second_stage: whole.second_stage.filter(|&wanted| wanted),
                    ..whole.clone()
                },
            );
            refuse(&[&scorer, &whole], message!([model], " popularity"))?;
            Plan::default()
        } else if let Some(model @ (ModelKind::Trending | ModelKind::Repeats)) = given.model {
            let unusable = Settings { model: None, ..given.clone() };
            refuse(
                &[
                    &unusable,
                    &search,
                    &Settings {
                        second_stage: whole.second_stage.filter(|&wanted| wanted),
                        ..Settings::default()
                    },
                ],
                message!([model], " {model}"),
            )?;
            match model {
                ModelKind::Repeats => Plan::of_repeats(shape),
                _ => Plan::of(Resolved::new(&given, &Settings::default(), shape)?),
            }
        } else {
            let named = given
                .model
                .map(|_| Resolved::new(&given, &Settings::default(), shape))
                .transpose()?;
            if validation != whole.validation && named.is_some() {
                refuse(&[&search], "one model without validation, which leaves nothing to search")?;
            }
            let budget = clock.unwrap_or(Budget::of(whole.effort.unwrap_or(Effort::Normal)));
            match named.filter(|named| named.recipe.learns_by_gradient() && clock.is_none()) {
                Some(named) => selection.stop_early(named, budget)?,
                None => selection.search(budget)?,
            }
        };
        if !plan.members.is_empty() && !train_set.interactions.has_pair() {
            observer.notice(
                "no user has both a positive and an unseen item, so there is no pair to learn \
                 from; lists will go by popularity",
            );
            plan = Plan::default();
        }
        if is_auto && shape.repeated && !plan.members.is_empty() {
            plan.members.push(Resolved::plain(ModelKind::Repeats, REPEATS_WEIGHT));
        }
        plan.horizon = horizon;
        plan.second_stage =
            self.second_stage_validation(train_set, is_auto)?.filter(|_| !plan.members.is_empty());
        if plan.second_stage.is_none() {
            plan = plan.alone();
        }
        plan.popularity = whole.popularity.unwrap_or(plan.popularity);
        plan.new_bias = whole.new_bias.or(plan.new_bias);
        Ok(plan)
    }
}

/// An error that names the first setting given in `unusable`, if there is one.
fn refuse(unusable: &[&Settings], what: impl Into<Message>) -> Result<()> {
    match unusable.iter().find_map(|settings| settings.given().into_iter().next()) {
        Some((name, _)) => {
            Err(Error::Usage(message!((Message::setting(&name)), " does not apply to ", what)))
        }
        None => Ok(()),
    }
}
