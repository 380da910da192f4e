//! Measuring a model on events that it has not seen.

pub(crate) mod bootstrap;
pub(crate) mod cases;
mod catalogue;
mod figures;
pub(crate) mod metrics;
mod next;
mod places;
mod popular;
mod split;

use serde::{Deserialize, Serialize};
pub use split::Split;

use crate::number::Item;
use crate::retrieve::Retriever;
use crate::slate::Slate;
use crate::{Error, Log, Model, Request, Result};
use bootstrap::Estimate;
use catalogue::{TestSet, Wish};

/// What the model's figures are called without the variety that was asked for.
const PLAIN: &str = "without_variety";

/// How to evaluate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
pub struct Evaluate {
    /// Where lists are cut
    #[cfg_attr(feature = "clap", arg(short, default_value_t = Self::default().k))]
    pub k: usize,
    /// Let lists hold what the user has already acted on
    #[cfg_attr(feature = "clap", arg(long))]
    pub include_seen: bool,
    /// Predict each test event from the earlier ones of its session
    #[cfg_attr(feature = "clap", arg(long))]
    pub next: bool,
    /// Measure among the items whose attribute passes, as in new=yes: lists and test items alike
    #[cfg_attr(feature = "clap", arg(long = "where", value_name = "CONDITION"))]
    #[serde(rename = "where")]
    pub conditions: Vec<String>,
    /// Trade score for variety, from 0 (score alone) to 1
    #[cfg_attr(feature = "clap", arg(long, default_value_t = 0.0, value_name = "SHARE"))]
    pub diversity: f32,
    /// At most this many items of a list share a value of an attribute, as in chain=2
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN=COUNT"))]
    pub cap: Vec<String>,
}

impl Default for Evaluate {
    fn default() -> Self {
        Self {
            k: 20,
            include_seen: false,
            next: false,
            conditions: Vec::new(),
            diversity: 0.0,
            cap: Vec::new(),
        }
    }
}

impl Evaluate {
    pub(crate) fn check(&self) -> Result<()> {
        if self.k == 0 { Err(Error::Usage("k must be at least 1".into())) } else { Ok(()) }
    }
}

/// One measured value, with its 95% bootstrap interval.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Figure {
    /// What was measured: the model's kind, or a baseline.
    pub model: String,
    /// Such as `auc` or `recall@20`.
    pub metric: String,
    /// The value on the test events.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// The interval's upper end.
    pub high: f64,
}

impl Figure {
    pub(crate) fn new(model: &str, metric: impl Into<String>, estimate: Estimate) -> Self {
        let Estimate { value, low, high } = estimate;
        Self { model: model.to_owned(), metric: metric.into(), value, low, high }
    }
}

impl Model {
    /// The kind of model, as evaluation names it.
    pub fn name(&self) -> String {
        self.settings.model.map_or("blend".into(), |model| model.to_string())
    }

    /// Measures the lists that [`Model::recommend`] gives against the positives of `test`, over all
    /// of its users and items, known or not. The model's figures come first, then popularity's.
    pub fn evaluate(&self, test: &Log, options: &Evaluate) -> Result<Vec<Figure>> {
        options.check()?;
        let slate = Slate::new(self, options.diversity, &options.cap)?;
        let (replay, wanted);
        let cases = if options.next {
            replay = next::Replay::new(self, test)?;
            let wish = |(subject, item): (_, Option<_>)| {
                (subject, Wish { known: item.into_iter().collect(), wanted: 1 })
            };
            replay.cases(self, test).map(wish).unzip()
        } else {
            wanted = cases::cases(
                test,
                |_| true,
                self.retriever.reads_descriptions().then_some(&*self.features),
            );
            let items = test.items.ids().codes_in(&self.items);
            let wish = |liked: &[Item]| {
                let mut known: Vec<Item> =
                    liked.iter().filter_map(|item| items[item.at()].map(Item)).collect();
                known.sort_unstable();
                Wish { known, wanted: liked.len() }
            };
            wanted
                .iter()
                .map(|case| {
                    (
                        self.subject(test.users.ids().text(case.user), &case.context),
                        wish(&case.items),
                    )
                })
                .unzip()
        };
        let request = Request { conditions: options.conditions.clone(), ..Request::default() };
        let barred = self.barred(&request, &mut Vec::new())?;
        let cases = TestSet::new(&self.retriever.preferences, cases, barred.as_ref(), options)?;
        let own = || match &slate {
            Some(slate) => cases.measure_variety([&self.name(), PLAIN], &self.retriever, slate),
            None => cases.measure(&self.name(), &self.retriever),
        };
        let baseline = || {
            let popularity = Retriever::popular(self.retriever.preferences.clone());
            (!self.retriever.parts.is_empty()).then(|| cases.measure("popularity", &popularity))
        };
        // Together, so that one's resampling fills the gaps in the other's scan.
        let ((baseline, shares), mut figures) =
            rayon::join(|| (baseline(), cases.describe(&self.name())), own);
        figures.extend(shares.into_iter().chain(baseline.into_iter().flatten()));
        figures.extend(self.evaluate_lists(test, options.k, slate.as_ref())?);
        if slate.is_some() {
            let plain = self.evaluate_lists(test, options.k, None)?.into_iter();
            let own = plain.filter(|figure| figure.model == self.name());
            figures.extend(own.map(|figure| Figure { model: PLAIN.into(), ..figure }));
        }
        figures.sort_by_key(|figure| (figure.model != self.name(), figure.model != PLAIN));
        Ok(figures)
    }
}
