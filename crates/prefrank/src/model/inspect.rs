//! What a model holds, as rows of a name and a value.

use super::Model;
use crate::rank::second_stage::Task;
use crate::settings::{Validated, duration};

impl Model {
    /// Its checksum, format, counts, span of time, horizon and scorers; its figures on validation;
    /// a second stage's weightiest inputs; and each input's share in the order of shown lists.
    /// `spell_time` is given microseconds since 1970.
    pub fn inspect(&self, spell_time: impl Fn(i64) -> String) -> Vec<(String, String)> {
        let (interactions, settings) = (&self.blend().interactions, self.settings());
        let mut rows = Vec::new();
        let mut add =
            |name: &str, value: &dyn ToString| rows.push((name.to_owned(), value.to_string()));
        add("checksum", &self.checksum());
        add("format", &self.format);
        add("model", &self.name());
        add("users", &self.users().len());
        add("items", &self.items().len());
        add("pairs", &interactions.len());
        add("events", &interactions.positives());
        if interactions.times.is_some() {
            let sequences = interactions.sequences();
            let times = || sequences.values().iter().map(|event| event.time);
            add("first_event", &times().min().map(&spell_time).unwrap_or_default());
            add("last_event", &times().max().map(&spell_time).unwrap_or_default());
        }
        if let Some(horizon) = interactions.horizon {
            add("horizon", &duration::spelt(horizon));
        }
        if settings.blend.is_empty() {
            add("scorer", &settings.split().1);
        }
        settings.blend.iter().for_each(|member| add("scorer", member));
        add("list_ranker", &self.ranker.is_some());
        add("second_stage", &self.second_stage.is_some());
        if let Some(Validated { model, popularity, trending, .. }) = settings.validated {
            add("validation_ndcg@50", &format_args!("{model:.4}"));
            for (rule, figure) in [("popularity", Some(popularity)), ("trending", trending)] {
                let Some(figure) = figure else { continue };
                add(&format!("validation_ndcg@50.{rule}"), &format_args!("{figure:.4}"));
            }
        }
        for route in self.second_stage.iter().flat_map(|stage| &stage.routes) {
            let segment = route.segment.name().replace(' ', "_");
            add(&format!("validation_ndcg@10.{segment}"), &format_args!("{:.4}", route.figures[0]));
            add(
                &format!("validation_ndcg@10.{segment}.first_stage"),
                &format_args!("{:.4}", route.figures[1]),
            );
            if let Some(baseline) = route.baseline {
                add(
                    &format!("validation_ndcg@10.{segment}.trending"),
                    &format_args!("{baseline:.4}"),
                );
            }
        }
        for ensemble in self.second_stage.iter().flat_map(|stage| &stage.ensembles) {
            let task = if ensemble.task == Task::Period { "period" } else { "next" };
            for (input, rise) in &ensemble.weightiest {
                add(&format!("input.{task}.{input}"), &format_args!("{rise:.4}"));
            }
        }
        for (input, share) in self.ranker.iter().flat_map(|ranker| ranker.importance()) {
            add(&format!("input.rank.{input}"), &format_args!("{share:.4}"));
        }
        rows
    }
}
