//! A search for settings that goes by the clock.

use std::time::{Duration, Instant};

use super::Fit;
use super::auto::Budget;
use crate::data::Split;
use crate::eval::{Figure, K, list_yardstick};
use crate::rank::filled;
use crate::settings::{PositionBias, Settings, Validation};
use crate::{Error, Result, Silent, message};

/// The weight decays that are tried after the usual one.
const RANKER_REGS: [f64; 3] = [0.3, 1.5, 0.003];

impl Fit<'_> {
    /// Searches for settings until `budget` is about spent, and returns the best. Where the log
    /// shows lists, half of the time goes to their ranker. Unlike [`Self::run`], its answer depends
    /// on the machine's speed.
    pub fn tune(self, budget: Duration) -> Result<Settings> {
        let start = Instant::now();
        let Settings { effort, validation, blend, .. } = &self.settings;
        if effort.is_some() || *validation == Some(Validation::None) || !blend.is_empty() {
            return Err(Error::Usage(message!(
                "tuning takes neither ",
                [effort],
                ", ",
                [validation],
                " none nor a finished blend"
            )));
        }
        self.on_settled_log(|fit, _| {
            let (weighed, has_lists) = (fit.weighed(fit.log)?, fit.log.shows_lists());
            let dataset = fit.dataset(&weighed, None)?;
            let share = Budget::timed(if has_lists { budget / 2 } else { budget });
            let settings =
                fit.plan(&dataset.train_set(|_| true)?, Some(share))?.settings(&fit.settings);
            if has_lists {
                fit.tune_ranker(settings, || start.elapsed() < budget)
            } else {
                Ok(settings)
            }
        })
    }

    /// Changes one of the ranker's open settings at a time, and keeps what orders held-out lists
    /// better beyond noise.
    fn tune_ranker(&self, mut best: Settings, has_time: impl Fn() -> bool) -> Result<Settings> {
        let (train, test) = Split { seed: self.seed(), ..Split::default() }.apply(self.log)?;
        let judge = |settings: &Settings| -> Result<Option<(Figure, Option<PositionBias>)>> {
            // The second stage has no say in shown lists.
            let settings = Settings {
                second_stage: None,
                validation: Some(Validation::None),
                ..settings.clone()
            };
            let model =
                match (Fit { log: &train, settings, observer: &Silent, ..self.clone() }).run() {
                    Err(Error::Usage(_) | Error::Input(_)) => return Ok(None),
                    model => model?,
                };
            self.observer.check()?;
            let figures = model.evaluate_lists(&test, K, None, None)?;
            Ok(list_yardstick(&figures, &model.name())
                .map(|figure| (figure.clone(), model.position_bias())))
        };
        let Some((mut figure, usual)) = judge(&best)? else { return Ok(best) };
        let mut said = vec![format!("as usual {:.4}", figure.value)];
        let is_biased = self.settings.position_bias.is_none() && filled(&self.log.positions);
        let biases = [PositionBias::Term, PositionBias::Weights]
            .into_iter()
            .filter(|&bias| is_biased && Some(bias) != usual);
        let regs = RANKER_REGS.into_iter().filter(|_| self.settings.ranker_reg.is_none());
        let changes = biases
            .map(|bias| ("position_bias", serde_json::json!(bias)))
            .chain(regs.map(|reg| ("ranker_reg", serde_json::json!(reg))));
        for (name, value) in changes.take_while(|_| has_time()) {
            let changed = best.with(name, value.clone());
            let Some((its, _)) = judge(&changed)? else { continue };
            said.push(format!("{name} {} {:.4}", value.to_string().trim_matches('"'), its.value));
            if its.leads(&figure) {
                (best, figure) = (changed, its);
            }
        }
        self.observer.notice(&format!("{} on held-out lists: {}", figure.metric, said.join(", ")));
        Ok(best)
    }
}
