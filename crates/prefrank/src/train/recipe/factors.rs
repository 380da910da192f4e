//! The defaults of factors that learn by a loss. Unless a comment says otherwise, they come from
//! the best trials on Gowalla, or for histories on Beauty, and are scaled to the log's size.

use super::objective::ObjectiveDefaults;
use super::resolve::{Resolver, take};
use crate::settings::{Loss, ModelKind, Optimizer};
use crate::train::recipe::{Draws, Embedding, Encoding, Recipe, Regularization};
use crate::{Error, Result, message};

impl Resolver<'_> {
    pub fn factors(&mut self, model: ModelKind) -> Result<Recipe> {
        let plain = model == ModelKind::Mf;
        // A loss that is named keeps its usual meaning; one that is not comes with what suits it.
        let tuned =
            (!plain && self.left.loss.is_none() && self.suggested.loss.is_none()).then_some(model);
        let loss = take!(self.loss, if plain { Loss::Bpr } else { Loss::Softmax });
        let objective = self.objective(loss, ObjectiveDefaults::of(tuned))?;
        let cosine = loss == Loss::Softmax;
        let attributes = self.attributes(model)?;
        let factors = take!(
            self.factors,
            if cosine && matches!(model, ModelKind::Mf | ModelKind::Lightgcn) { 128 } else { 64 }
        );
        let is_simple =
            plain && loss == Loss::Bpr && objective.samples == 1 && objective.activity == 0.0;
        let draws = Draws::of(&objective.negatives).filter(|_| is_simple && !attributes);
        if let Some(recipe) = self.blocks(factors, draws)? {
            return Ok(recipe);
        }

        let encoding = match model {
            ModelKind::Lightgcn => Encoding::Graph { layers: take!(self.layers, 2) },
            ModelKind::Recency => Encoding::Recency {
                decay: take!(self.decay, 0.55),
                dropout: take!(self.dropout, 0.15),
            },
            ModelKind::Gru => Encoding::Recurrent { dropout: take!(self.dropout, 0.3) },
            _ => Encoding::Identity,
        };
        let (temperature, lambdas, schedule) = if cosine {
            // Unit vectors need no λ. Six million draws are the eight epochs that Gowalla needed.
            (
                Some(take!(self.temperature, self.temperature())),
                Regularization::default(),
                self.schedule(
                    self.passes(if model == ModelKind::Lightgcn { 10e6 } else { 6e6 }, 3, 12),
                    1.5,
                ),
            )
        } else {
            // WARP's gradients are several times the others', and its λ must keep up.
            let reg = match loss {
                Loss::Warp => 1.2,
                Loss::BprMax => 0.02,
                _ => 0.05,
            };
            let draws = if objective.samples > 1 { 12e6 } else { 40e6 };
            (None, self.lambdas(reg), self.schedule(self.passes(draws, 5, 40), 1.2))
        };
        let embedding = Embedding { factors, encoding, attributes, temperature, lambdas };
        Ok(Recipe::Batches { embedding, objective, schedule })
    }

    /// `draws` is absent where the other settings rule blocks out.
    fn blocks(&mut self, factors: usize, draws: Option<Draws>) -> Result<Option<Recipe>> {
        self.used.optimizer = self.left.optimizer.take().or(self.suggested.optimizer);
        let draws = match (draws, self.used.optimizer) {
            (Some(draws @ Draws::Uniform), None) | (Some(draws), Some(Optimizer::Sgd)) => draws,
            (None, Some(Optimizer::Sgd)) => {
                return Err(Error::Usage(message!(
                    [optimizer],
                    " sgd applies to ",
                    [model],
                    " mf with ",
                    [loss],
                    " bpr, one negative from ",
                    [negatives],
                    " uniform, popular or hardest:N, and no ",
                    [attributes],
                    " or ",
                    [activity]
                )));
            }
            _ => return Ok(None),
        };
        // 300 epochs from rate 0.1 with λ 0.005 did best for uniform negatives.
        // Harder negatives teach more at each step, and so need fewer steps and more λ.
        let candidates = draws.candidates();
        let schedule = self.schedule((300 / candidates.isqrt() as u32).max(40), 0.1);
        let lambdas = self.lambdas((5 + 5 * candidates.ilog2()).min(30) as f32 / 1000.0);
        Ok(Some(Recipe::Blocks { factors, draws, lambdas, schedule }))
    }

    fn attributes(&mut self, model: ModelKind) -> Result<bool> {
        if model == ModelKind::Lightgcn {
            return Ok(false);
        }
        let attributes = take!(self.attributes, self.shape.attributed);
        if attributes && !self.shape.attributed {
            return Err(Error::Input(message!(
                [attributes],
                " needs ",
                [items],
                ", ",
                [user_attributes],
                " or ",
                [context]
            )));
        }
        Ok(attributes)
    }

    fn lambdas(&mut self, default: f32) -> Regularization {
        let all = self.left.reg.take().or(self.suggested.reg).unwrap_or(default);
        let lambdas = Regularization {
            user: take!(self.reg_user, all),
            positive: take!(self.reg_positive, all),
            negative: take!(self.reg_negative, all),
        };
        if lambdas == (Regularization { user: all, positive: all, negative: all }) {
            (self.used.reg_user, self.used.reg_positive, self.used.reg_negative) =
                (None, None, None);
            self.used.reg = Some(all);
        }
        lambdas
    }

    /// Cosines span a fixed range, and log odds must span the logarithm of the catalogue's size.
    /// The scale gives Gowalla's 41,000 items 0.08, near the 0.09 of its best trials.
    fn temperature(&self) -> f32 {
        (90.0 / (self.shape.items.max(50) as f32).ln()).round() / 100.0
    }

    /// The epochs that draw about `draws` positives, within bounds.
    fn passes(&self, draws: f64, least: u32, most: u32) -> u32 {
        ((draws / self.shape.positives as f64).round() as u32).clamp(least, most)
    }
}
