//! Every default, and which setting applies to which scorer.

use super::{
    Counting, Embedding, Encoding, Lambdas, Loss, ModelKind, Negatives, Objective, Recipe,
};
use super::{Draws, Optimizer, Sampler, Schedule, Settings, flag};
use crate::{Error, Result, loss};

/// What defaults may depend on.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Shape {
    pub positives: usize,
    pub users: usize,
    pub items: usize,
    /// Whether some user has positives at different times.
    pub ordered: bool,
    /// Whether some session holds a positive above a lower grade.
    pub graded: bool,
    /// Whether items have categories, tags, words or numbers.
    pub tagged: bool,
    /// Whether requests have a context, or users attributes.
    pub situated: bool,
    /// Whether there are attributes or context to learn from.
    pub attributed: bool,
}

/// One scorer's settings, complete.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Resolved {
    pub recipe: Recipe,
    /// Every setting that applies, and no other.
    pub settings: Settings,
}

/// The defaults of an objective that depend on the scorer.
struct Leanings {
    sampler: Sampler,
    positive_in_sum: bool,
    activity: f32,
}

impl Leanings {
    fn of(tuned: Option<ModelKind>) -> Self {
        match tuned {
            None => Self { sampler: Sampler::Uniform, positive_in_sum: true, activity: 0.0 },
            Some(ModelKind::Lightgcn) => {
                Self { sampler: Sampler::Popular(0.2), positive_in_sum: false, activity: 0.2 }
            }
            Some(_) => Self { positive_in_sum: false, ..Self::of(None) },
        }
    }
}

struct Resolver<'a> {
    /// What the user gave and nothing has taken yet.
    left: Settings,
    suggested: &'a Settings,
    used: Settings,
    shape: Shape,
}

/// Takes a setting from the user, or else from the suggestion, or else the default.
macro_rules! take {
    ($resolver:ident . $field:ident, $default:expr) => {{
        let given = $resolver.left.$field.take().or_else(|| $resolver.suggested.$field.clone());
        $resolver.used.$field.insert(given.unwrap_or_else(|| $default)).clone()
    }};
}

impl Resolved {
    /// Fills in `given` from `suggested` and the defaults. A suggestion that does not apply is
    /// dropped; a given setting that does not is an error.
    pub fn new(given: &Settings, suggested: &Settings, shape: Shape) -> Result<Self> {
        let mut resolver =
            Resolver { left: given.clone(), suggested, used: Settings::default(), shape };
        resolver.used.weight = resolver.left.weight.take();
        resolver.used.new_weight = resolver.left.new_weight.take();
        let recipe = resolver.recipe()?;
        let Resolver { left, used, .. } = resolver;
        if let Some(name) = left.given().keys().next() {
            let loss = used.loss.map_or(String::new(), |loss| format!(" with --loss {loss}"));
            let model = used.model.unwrap_or(ModelKind::Auto);
            return Err(Error::Usage(format!(
                "{} does not apply to --model {model}{loss}",
                flag(name)
            )));
        }
        Ok(Self { recipe, settings: used })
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
            return Err(Error::Input(format!(
                "--model {model} learns from order, and no user has events at different times; \
                 name the time column with --time-col"
            )));
        }
        let counting = match model {
            ModelKind::Auto | ModelKind::Popularity => {
                return Err(Error::Usage(format!(
                    "a blend's member names a scorer; {model} is none"
                )));
            }
            ModelKind::Mf | ModelKind::Lightgcn | ModelKind::Recency | ModelKind::Gru => {
                return self.factors(model);
            }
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
            ModelKind::Rp3beta => Counting::Walk { damping: take!(self.damping, 0.2) },
            ModelKind::Transitions => Counting::Transitions {
                damping: take!(self.damping, 0.3),
                decay: take!(self.decay, 0.55),
            },
            ModelKind::Content if self.shape.tagged => Counting::Content,
            ModelKind::Content => {
                return Err(Error::Input(
                    "--model content needs --items with values that items share".into(),
                ));
            }
            ModelKind::Ease => Counting::Ease { reg: take!(self.reg, 200.0) },
        };
        let neighbours = take!(self.neighbours, if model == ModelKind::Ease { 500 } else { 200 });
        Ok(Recipe::Counts { neighbours, counting })
    }

    fn factors(&mut self, model: ModelKind) -> Result<Recipe> {
        let plain = model == ModelKind::Mf;
        // A loss that is named keeps its usual meaning; one that is not comes with what suits it.
        let tuned =
            (!plain && self.left.loss.is_none() && self.suggested.loss.is_none()).then_some(model);
        let loss = take!(self.loss, if plain { Loss::Bpr } else { Loss::Softmax });
        let objective = self.objective(loss, Leanings::of(tuned))?;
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
            // Unit vectors need no λ.
            (
                Some(take!(self.temperature, self.temperature())),
                Lambdas::default(),
                self.schedule(
                    self.passes(if model == ModelKind::Lightgcn { 10e6 } else { 6e6 }, 3, 12),
                    1.5,
                ),
            )
        } else {
            // WARP's slopes are several times the others', and its λ must keep up.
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
                return Err(Error::Usage(
                    "--optimizer sgd applies to --model mf with --loss bpr, one negative from \
                     --negatives uniform, popular or hardest:N, and no --attributes or --activity"
                        .into(),
                ));
            }
            _ => return Ok(None),
        };
        // Harder negatives teach more at each step, and so need fewer steps and more λ.
        let candidates = draws.candidates();
        let schedule = self.schedule((300 / candidates.isqrt() as u32).max(40), 0.1);
        let lambdas = self.lambdas((5 + 5 * candidates.ilog2()).min(30) as f32 / 1000.0);
        Ok(Some(Recipe::Blocks { factors, draws, lambdas, schedule }))
    }

    fn knn(&mut self) -> Result<Recipe> {
        let loss = take!(self.loss, Loss::Bpr);
        // Nearly every uniform draw is linked to nothing, and so teaches nothing.
        let sampler = if loss == Loss::Bpr { Sampler::Hardest(128) } else { Sampler::Uniform };
        let objective = self.objective(loss, Leanings { sampler, ..Leanings::of(None) })?;
        if objective.negatives.samplers().contains(&Sampler::Adaptive) {
            return Err(Error::Usage(
                "--negatives adaptive draws by factors, and --model knn has none".into(),
            ));
        }
        Ok(Recipe::Knn {
            neighbours: take!(self.neighbours, 200),
            damping: take!(self.damping, 0.2),
            reg: take!(self.reg, 0.01),
            objective,
            schedule: self.schedule(4, 0.05),
        })
    }

    fn objective(&mut self, kind: Loss, leanings: Leanings) -> Result<Objective> {
        let (loss, samples) = match kind {
            Loss::Bpr => (loss::Loss::Bpr, 1),
            Loss::Warp => (loss::Loss::Warp { items: self.shape.items }, 32),
            Loss::BprMax => (loss::Loss::BprMax { reg: take!(self.reg_scores, 0.01) }, 256),
            Loss::Softmax => {
                // The few negatives that teach anything are rarer in a large catalogue.
                let samples = (self.shape.items / 90).clamp(256, 448).next_multiple_of(16);
                let positive_in_sum = take!(self.positive_in_sum, leanings.positive_in_sum);
                (
                    loss::Loss::Softmax {
                        positive_in_sum,
                        positive_weight: take!(self.positive_weight, 1.0),
                    },
                    samples,
                )
            }
        };
        let usual = Negatives::from(leanings.sampler);
        let negatives = take!(
            self.negatives,
            if self.shape.graded { usual.and(Sampler::Shown) } else { usual }
        );
        if negatives.samplers().contains(&Sampler::Shown) && !self.shape.graded {
            return Err(Error::Input(
                "--negatives shown needs a session with two different grades, and the log has none"
                    .into(),
            ));
        }
        let shared = negatives.samplers().iter().any(Sampler::is_shared);
        Ok(Objective {
            samples: take!(
                self.samples,
                if shared { samples.min(self.shape.items.max(16)) } else { samples.min(8) }
            ),
            correct_draws: kind == Loss::Softmax && take!(self.correct_draws, false),
            activity: take!(self.activity, leanings.activity),
            loss,
            negatives,
        })
    }

    fn attributes(&mut self, model: ModelKind) -> Result<bool> {
        if model == ModelKind::Lightgcn {
            return Ok(false);
        }
        let attributes = take!(self.attributes, self.shape.attributed);
        if attributes && !self.shape.attributed {
            return Err(Error::Input(
                "--attributes needs --items, --user-attributes or --context".into(),
            ));
        }
        Ok(attributes)
    }

    fn lambdas(&mut self, default: f32) -> Lambdas {
        let all = self.left.reg.take().or(self.suggested.reg).unwrap_or(default);
        let lambdas = Lambdas {
            user: take!(self.reg_user, all),
            positive: take!(self.reg_positive, all),
            negative: take!(self.reg_negative, all),
        };
        if lambdas == (Lambdas { user: all, positive: all, negative: all }) {
            (self.used.reg_user, self.used.reg_positive, self.used.reg_negative) =
                (None, None, None);
            self.used.reg = Some(all);
        }
        lambdas
    }

    fn schedule(&mut self, epochs: u32, learning_rate: f32) -> Schedule {
        Schedule {
            epochs: take!(self.epochs, epochs),
            learning_rate: take!(self.learning_rate, learning_rate),
        }
    }

    /// Cosines span a fixed range, and log odds must span the logarithm of the catalogue's size.
    fn temperature(&self) -> f32 {
        (90.0 / (self.shape.items.max(50) as f32).ln()).round() / 100.0
    }

    /// The epochs that draw about `draws` positives, within bounds.
    fn passes(&self, draws: f64, least: u32, most: u32) -> u32 {
        ((draws / self.shape.positives as f64).round() as u32).clamp(least, most)
    }
}
