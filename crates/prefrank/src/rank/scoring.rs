//! Scoring the shown lists of a log: by the ranker, or without one by the first stage.

use rayon::prelude::*;

use super::first_stage::FirstStage;
use super::inputs::InputSource;
use super::lists::{ShownList, UserLog, user_logs};
use super::network::Activations;
use super::{LiveTraffic, Ranker};
use crate::Result;
use crate::data::log::Log;
use crate::data::session::Timelines;
use crate::score::SparseSum;

/// A list with a score, and perhaps a probability, for each of its items.
pub(crate) struct Scored<'a> {
    pub list: &'a ShownList,
    pub scores: Vec<f32>,
    pub probabilities: Option<Vec<f32>>,
}

/// What `finish` makes of each list, by user and then by time; and any notices.
pub(crate) fn score_lists<T: Send>(
    ranker: Option<&Ranker>,
    live: Option<&LiveTraffic>,
    log: &Log,
    first_stage: &FirstStage,
    finish: impl Fn(Scored) -> T + Sync,
) -> Result<(Vec<T>, Vec<String>)> {
    let encoded = ranker.map(|ranker| ranker.encode(log, first_stage)).transpose()?;
    let timelines = Timelines::of(log);
    let user_logs = user_logs(
        log,
        &timelines,
        encoded.as_ref().is_some_and(|encoded| encoded.schema.reads_positions()),
    );
    let ranker = ranker.zip(encoded.as_ref()).map(|(ranker, encoded)| {
        (ranker, InputSource::new(encoded, &ranker.memory, &user_logs).under(live, &user_logs))
    });
    let score = |(scratch, activations): &mut (SparseSum, Activations),
                 user_log: &UserLog|
     -> Vec<T> {
        // A ranker reads the session by inputs of its own.
        let positives = first_stage.positives(if ranker.is_some() { &[] } else { user_log.rows });
        let retrieved = first_stage.personal(&Vec::from_iter(&user_log.lists), &positives, scratch);
        let Some((ranker, source)) = &ranker else {
            let scored = |(list, retrieved): (&ShownList, Option<_>)| {
                let scores = retrieved.map_or_else(|| first_stage.popularity(list), unknown_last);
                finish(Scored { list, scores, probabilities: None })
            };
            return user_log.lists.iter().zip(retrieved).map(scored).collect();
        };
        let scored = |((list, mut inputs), retrieved)| {
            let scores =
                ranker.score(source.encoded, list, &mut inputs, retrieved, activations).totals();
            let probabilities = Some(ranker.header.calibration.probabilities(&scores));
            finish(Scored { list, scores, probabilities })
        };
        source.walk(user_log, false).zip(retrieved).map(scored).collect()
    };

    let room = || (first_stage.scratch(), Activations::default());
    let lists = user_logs.par_iter().map_init(room, score).flatten_iter().collect();
    Ok((lists, encoded.map(|encoded| encoded.notices).unwrap_or_default()))
}

/// The places of a list by falling score. Ties go by the items' hashes.
pub(crate) fn best_first(list: &ShownList, scores: &[f32]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    let item = |place: usize| list.items[place].item;
    order.sort_unstable_by(|&a, &b| scores[b].total_cmp(&scores[a]).then(item(a).cmp(&item(b))));
    order
}

fn unknown_last(scores: Vec<Option<f32>>) -> Vec<f32> {
    let lowest =
        scores.iter().flatten().copied().reduce(f32::min).map_or(0.0, |lowest| lowest - 1.0);
    scores.into_iter().map(|score| score.unwrap_or(lowest)).collect()
}
