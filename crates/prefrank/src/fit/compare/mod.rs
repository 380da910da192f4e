//! Several models fitted on one split, and measured alike.

mod examples;
mod lineup;
mod verdict;

use std::sync::Mutex;
use std::time::Instant;

pub use examples::{Example, ExampleItem};
use serde::{Deserialize, Serialize};
pub use verdict::Verdict;

use crate::data::Split;
use crate::data::log::Log;
use crate::eval::{Evaluate, Figure};
use crate::fit::Fit;
use crate::model::Model;
use crate::settings::{ModelKind, Settings, Validation};
use crate::{Error, Observer, Progress, Result, Silent, message};
use examples::Examples;

/// What to compare, and how.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
pub struct Compare {
    /// The models to fit; by default `auto`, `mf`, `als`, `rp3beta` and `popularity`. One that the
    /// fit's settings name joins them.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub models: Vec<ModelKind>,
    /// How test events are held out: time, last or random [default: as `split` chooses]
    #[cfg_attr(feature = "clap", arg(long, value_name = "METHOD", hide_possible_values = true))]
    pub by: Option<Validation>,
    /// The share of the positives to hold out by time or at random [default: 0.2]
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE"))]
    pub test_share: Option<f64>,
    /// How each model is measured.
    #[cfg_attr(feature = "clap", command(flatten))]
    pub evaluate: Evaluate,
    /// The item attribute that names items in examples; by default a title or name, if there is
    /// one.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub show: Option<String>,
}

/// What [`Fit::compare`] found.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// How the test events were held out.
    pub by: Validation,
    /// The rows that every model learnt from.
    pub train_rows: usize,
    /// The rows that every model was measured on.
    pub test_rows: usize,
    /// Where lists were cut.
    pub k: usize,
    /// The models, in the order asked for.
    pub contenders: Vec<Contender>,
    /// For recommendations, and then for any shown lists; none with only one model.
    pub verdicts: Vec<Verdict>,
    /// A few users, with each model's list for them.
    pub examples: Vec<Example>,
}

/// One model of a [`Comparison`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Contender {
    /// The model as it was asked for.
    pub name: String,
    /// What it was fitted with in the end.
    pub settings: Settings,
    /// How long the fit took, the choice of settings included.
    pub seconds: f64,
    /// Its figures on the test events.
    pub figures: Vec<Figure>,
    /// Every report of its fit, in order.
    pub progress: Vec<Progress>,
}

impl Contender {
    /// The figure of a metric, named without its cut: `recall` finds `recall@20`.
    pub fn figure(&self, metric: &str) -> Option<&Figure> {
        self.figures.iter().find(|figure| figure.metric.split('@').next() == Some(metric))
    }
}

impl Fit<'_> {
    /// Splits the log once, fits each model on one part, and measures it on the other.
    ///
    /// A setting goes to every model that takes it, and the observer is told which do not. One that
    /// no model takes is refused before anything is fitted.
    ///
    /// ```
    /// # use prefrank::settings::ModelKind::{Popularity, Rp3beta};
    /// # use prefrank::{Compare, Fit, Log};
    /// # let pairs = (0..60).flat_map(|u| {
    /// #     (0..12).map(move |i| (u.to_string(), (u % 3 * 20 + (u + i) % 20).to_string()))
    /// # });
    /// # let log = Log::from_pairs(pairs)?;
    /// let options = Compare { models: vec![Rp3beta, Popularity], ..Compare::default() };
    /// let comparison = Fit::new(&log).compare(&options)?;
    /// let [walk, popular] = [0, 1].map(|at| comparison.contenders[at].figure("recall").unwrap());
    /// assert!(walk.low > popular.high);
    /// # Ok::<(), prefrank::Error>(())
    /// ```
    pub fn compare(self, options: &Compare) -> Result<Comparison> {
        options.evaluate.check()?;
        let (by, train, test) = self.split(options)?;
        let fit = Fit { log: &train, ..self };
        let lineup = lineup::settings(&fit, &options.models)?;
        let mut examples = Examples::new(&train, &test, &fit.items, options.show.as_deref())?;
        let k = options.evaluate.request.k;
        let (train_rows, test_rows) = (train.len(), test.len());
        fit.observer.notice(&format!(
            "split by {by}: {train_rows} rows to learn from, {test_rows} to test"
        ));

        let mut contenders = Vec::new();
        for (kind, settings) in lineup {
            let name = kind.to_string();
            let recorder = Recorder { name: &name, next: fit.observer, progress: Mutex::default() };
            let start = Instant::now();
            let contender = Fit { settings, observer: &recorder, ..fit.clone() };
            let model = match contender.clone().run() {
                Err(error @ Error::Usage(_)) if error.setting().as_deref() == Some("device") => {
                    recorder.notice("it has no kernel, so it is fitted on the CPU");
                    contender.device(None).run()
                }
                fitted => fitted,
            }?;
            let seconds = start.elapsed().as_secs_f64();
            recorder.notice(&format!("fitted in {seconds:.1} s"));
            let mut evaluate = options.evaluate.clone();
            // Popularity knows no similarity, and must still stand beside the others.
            if !model.blend().relates_items() {
                evaluate.request.variety.diversity = 0.0;
            }
            examples.add(&model, evaluate.request.clone())?;
            // What the request meets is the same for every model, so it is said once.
            let observer = if contenders.is_empty() { fit.observer } else { &Silent };
            contenders.push(Contender {
                figures: own_figures(&model, &name, &test, &evaluate, observer)?,
                progress: recorder.progress.into_inner().expect("recording does not panic"),
                settings: model.settings().clone(),
                name,
                seconds,
            });
        }
        let verdicts = Verdict::all(&contenders);
        Ok(Comparison {
            by,
            train_rows,
            test_rows,
            k,
            contenders,
            verdicts,
            examples: examples.finish(),
        })
    }

    fn split(&self, &Compare { by, test_share, .. }: &Compare) -> Result<(Validation, Log, Log)> {
        let split = Split::asked(by, test_share, self.settings.seed)?;
        let (by, held_out) = split.held_out(self.log)?;
        if test_share.is_some() && by == Validation::Last {
            self.observer.tell(Split::share_unused());
        }
        let (train, test) = Split::sides(self.log, &held_out);
        if [&train, &test].iter().any(|log| !(0..log.len()).any(|row| log.is_positive(row))) {
            return Err(Error::Input(message!(
                "a split by {by} leaves one side with no positive event; the log is too ",
                "small to compare models on, or needs another ",
                [by]
            )));
        }
        Ok((by, train, test))
    }
}

/// The model's figures under `name`, without the baselines'.
fn own_figures(
    model: &Model,
    name: &str,
    test: &Log,
    options: &Evaluate,
    observer: &dyn Observer,
) -> Result<Vec<Figure>> {
    let own = model
        .evaluate_with(test, options, observer)?
        .into_iter()
        .filter(|of| of.model == model.name());
    Ok(own.map(|figure| figure.of(name)).collect())
}

/// Keeps a fit's progress, and passes everything on.
struct Recorder<'a> {
    name: &'a str,
    next: &'a dyn Observer,
    progress: Mutex<Vec<Progress>>,
}

impl Observer for Recorder<'_> {
    fn progress(&self, progress: &Progress) {
        self.progress.lock().expect("recording does not panic").push(progress.clone());
        self.next.progress(progress);
    }

    fn notice(&self, text: &str) {
        self.next.notice(&format!("{}: {text}", self.name));
    }

    fn spell(&self, setting: &str) -> String {
        self.next.spell(setting)
    }

    fn interrupted(&self) -> bool {
        self.next.interrupted()
    }
}
