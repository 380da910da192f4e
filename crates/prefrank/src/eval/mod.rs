//! Measuring a model on events that it has not seen, and two that have been served.

mod bootstrap;
mod catalogue;
mod experiment;
mod figures;
mod list_metrics;
mod lists;
mod next;
mod off_policy;
mod overlap;
mod popular;
mod ranks;
mod versus;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::data::cases::cases;
use crate::data::interactions::Interactions;
use crate::data::log::Log;
use crate::math::Item;
use crate::model::{Model, ModelView, Slate};
use crate::rank::Recommender;
use crate::retrieve::Retriever;
use crate::score::{Biases, Blend, Member, Repeats, Scorer};
use crate::settings::Request;
use crate::{Error, Observer, Result, Silent};
use bootstrap::Estimate;
use catalogue::{Relevant, TestSet};
pub use experiment::Experiment;
pub(crate) use versus::list_yardstick;

/// What the model's figures are called without the variety that was asked for.
const PLAIN: &str = "without_variety";

/// Where lists are cut by default, as in most published figures.
pub(crate) const K: usize = 20;

/// How to evaluate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
#[cfg_attr(
    feature = "clap",
    command(mut_arg("k", |k| k.default_value(K.to_string()).help("Where lists are cut")))
)]
#[cfg_attr(feature = "clap", command(mut_arg("exact", |exact| exact.hide(true))))]
pub struct Evaluate {
    /// The lists to judge. Its filters limit the test items too, and the test log gives the history
    /// and context.
    #[cfg_attr(feature = "clap", command(flatten))]
    pub request: Request,
    /// Predict each test event from the earlier ones of its session
    #[cfg_attr(feature = "clap", arg(long))]
    pub next: bool,
}

impl Default for Evaluate {
    fn default() -> Self {
        Self { request: Request { k: K, ..Request::default() }, next: false }
    }
}

impl Evaluate {
    pub(crate) fn check(&self) -> Result<()> {
        if self.request.k == 0 {
            return Err(Error::usage("k must be at least 1"));
        }
        if self.request.rules != Default::default() {
            return Err(Error::usage(
                "an evaluation measures lists without boosts, pins, pages or exploration",
            ));
        }
        if !(self.request.history.is_empty() && self.request.context.is_empty()) {
            return Err(Error::usage(
                "an evaluation takes histories and context from its test log",
            ));
        }
        Ok(())
    }
}

/// One measured value, with its 95% interval.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Figure {
    /// What was measured: the model's kind, a baseline or a variant.
    pub model: String,
    /// Such as `auc` or `recall@20`.
    pub metric: String,
    /// The value on the test events.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// The interval's upper end.
    pub high: f64,
    /// What a paired interval is made from.
    #[serde(skip)]
    groups: Vec<(f64, f64)>,
}

impl Figure {
    /// The same figure under another model's name.
    pub(crate) fn of(self, model: &str) -> Self {
        Self { model: model.into(), ..self }
    }

    pub(crate) fn new(model: &str, metric: impl Into<String>, estimate: Estimate) -> Self {
        let Estimate { value, low, high, groups } = estimate;
        Self { model: model.to_owned(), metric: metric.into(), value, low, high, groups }
    }
}

impl Model {
    /// Measures the lists that [`Model::recommend`] gives against the positives of `test`, over all
    /// of its users and items, known or not. The model's figures come first, then the baselines':
    /// popularity, trending if the model has times, and repeats if seen items are listed.
    pub fn evaluate(&self, test: &Log, options: &Evaluate) -> Result<Vec<Figure>> {
        self.evaluate_with(test, options, &Silent)
    }

    /// Like [`Self::evaluate`], and gives `observer` any notices about the request.
    pub fn evaluate_with(
        &self,
        test: &Log,
        options: &Evaluate,
        observer: &dyn Observer,
    ) -> Result<Vec<Figure>> {
        options.check()?;
        let (request, mut notices) = (&options.request, Vec::new());
        let (slate, mask) = (
            Slate::new(self.into(), &request.variety)?,
            ModelView::from(self).mask(request, &mut notices)?,
        );
        notices.iter().for_each(|notice| observer.tell(notice));
        let lists_seen = request.include_seen || request.only_seen;
        let rewound = self.rewound(request.time)?;
        let recommender = Recommender::new(
            rewound.as_ref().unwrap_or(&self.retriever),
            self.second_stage.as_ref(),
            lists_seen,
        );
        let (blend, trained) =
            (&recommender.retriever.blend, &recommender.retriever.blend.interactions);
        overlap::warn(&self.entities, trained, test, observer);
        let (replay, wanted);
        let mut test_set: (Vec<_>, _) = if options.next {
            replay = next::Replay::new(self, test)?;
            let relevant = |(subject, user, item): (_, _, Option<_>)| {
                (subject, Relevant { user, known: item.into_iter().collect(), wanted: 1 })
            };
            replay.cases((self, blend), test).map(relevant).unzip()
        } else {
            wanted = cases(
                test,
                |_| true,
                self.blend().reads_descriptions().then_some(self.features()),
                false,
            );
            let items = test.items.ids().codes_in(self.items());
            let relevant = |user, liked: &[Item]| {
                let mut known: Vec<Item> =
                    liked.iter().filter_map(|item| items[item.at()].map(Item)).collect();
                known.sort_unstable();
                Relevant { user, known, wanted: liked.len() }
            };
            wanted
                .iter()
                .map(|case| {
                    (
                        self.subject_in(blend, test.users.ids().text(case.user), &case.context),
                        relevant(case.user, &case.items),
                    )
                })
                .unzip()
        };

        test_set.0.iter_mut().for_each(|subject| subject.time = request.time);
        let test_set = TestSet::new(trained, test_set, (mask.as_ref(), &notices), options)?;
        let own = || match &slate {
            Some(slate) => test_set.measure_variety([&self.name(), PLAIN], recommender, slate),
            None => test_set.measure(&self.name(), recommender),
        };
        let baselines = baselines(trained, lists_seen)?;
        let baseline = || {
            let others = baselines.iter().filter(|(name, _)| *name != self.name());
            others
                .flat_map(|(name, retriever)| {
                    test_set.measure(name, Recommender::new(retriever, None, lists_seen))
                })
                .collect::<Vec<_>>()
        };
        // Together, so that one's resampling fills the gaps in the other's scan.
        let ((baseline, shares), mut figures) =
            rayon::join(|| (baseline(), test_set.describe(&self.name())), own);
        figures.extend(shares.into_iter().chain(baseline));
        let passes = |&item: &Option<u32>| {
            mask.as_ref().is_none_or(|mask| item.is_some_and(|item| mask.allows(Item(item))))
        };
        let passing = Vec::from_iter(test.items.ids().codes_in(self.items()).iter().map(passes));
        figures.extend(self.evaluate_lists(test, request.k, Some(&passing), slate.as_ref())?);
        figures.extend(self.evaluate_clicks(
            test,
            (request, &passing),
            slate.as_ref(),
            observer,
        )?);
        if slate.is_some() {
            let plain = self.evaluate_lists(test, request.k, Some(&passing), None)?.into_iter();
            let own = plain.filter(|figure| figure.model == self.name());
            figures.extend(own.map(|figure| figure.of(PLAIN)));
        }
        figures.sort_by_key(|figure| (figure.model != self.name(), figure.model != PLAIN));
        Ok(figures)
    }
}

/// The simple rules that a model has to beat, by name.
fn baselines(
    trained: &Arc<Interactions>,
    lists_seen: bool,
) -> Result<Vec<(&'static str, Retriever)>> {
    let member = |scorer| Member { weight: 1.0, new_weight: 1.0, scorer: Arc::new(scorer) };
    let trending = trained.horizon.map(|_| Scorer::trending(trained)).transpose()?.map(member);
    let repeats = lists_seen.then(|| {
        [member(Scorer::Repeats(Repeats::new(trained)))]
            .into_iter()
            .chain(trending.clone())
            .collect()
    });
    let rules = [
        ("popularity", Some(Vec::new())),
        ("trending", trending.map(|trending| vec![trending])),
        ("repeats", repeats),
    ];
    let retriever = |members| {
        Retriever::new(Blend { interactions: trained.clone(), members, biases: Biases::of(1e-6) })
    };
    Ok(rules.into_iter().filter_map(|(name, members)| Some((name, retriever(members?)))).collect())
}
