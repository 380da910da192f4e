//! What a comparison's charts show.

use prefrank::{Comparison, Contender, Progress};

use super::chart::{Chart, Series, Style};

/// A quicker fit is drawn at this many seconds, since a logarithmic axis has no zero.
const LEAST_SECONDS: f64 = 0.001;

/// Accuracy against time, and head against tail.
pub(super) fn overview(Comparison { contenders, k, .. }: &Comparison) -> Vec<Chart<'_>> {
    let each = |dot: fn(&Contender) -> Option<[[f64; 3]; 2]>| -> Vec<Series> {
        contenders.iter().map(|model| with_intervals(&model.name, dot(model))).collect()
    };
    let time = each(|model| {
        Some([[model.seconds.max(LEAST_SECONDS).log10(); 3], estimate(model, "recall")?])
    });
    let reach =
        each(|model| Some([estimate(model, "head_recall")?, estimate(model, "tail_recall")?]));
    let [recall, head, tail] = ["", "head ", "tail "].map(|part| format!("{part}recall@{k}"));
    let charts = [
        Chart::new(
            "Accuracy against time".into(),
            ["seconds to fit", &recall],
            Style::LogDots,
            &time,
        ),
        Chart::new("Head against tail".into(), [&head, &tail], Style::Dots, &reach),
    ];
    charts.into_iter().flatten().collect()
}

/// How one model's fit went: its figures on validation, and its loss.
pub(super) fn learning(Contender { name, progress, .. }: &Contender) -> Vec<Chart<'_>> {
    let by_epoch = |of: fn(&Progress) -> Option<f32>| {
        by_stage(progress, |reports| {
            let epochs: Vec<_> = reports.into_iter().filter(|at| at.1.loss.is_some()).collect();
            // A search runs one stage many times; the last run stands for them.
            let run = epochs.chunk_by(|a, b| a.1.epoch < b.1.epoch).next_back().unwrap_or_default();
            run.iter().filter_map(|(_, at)| Some((at.epoch.into(), of(at)?.into()))).collect()
        })
    };
    let judged: Vec<&Progress> = progress.iter().filter(|at| at.loss.is_none()).collect();
    let trials = by_stage(judged, |trials| {
        let point = |(trial, at): (usize, &Progress)| Some((trial as f64, at.validation?.into()));
        trials.into_iter().filter_map(point).collect()
    });
    let figure = "NDCG on validation";
    let charts = [
        ("settings tried", ["trial", figure], Style::Dots, trials),
        ("validation", ["epoch", figure], Style::Lines, by_epoch(|at| at.validation)),
        ("training loss", ["epoch", "loss"], Style::Lines, by_epoch(|at| at.loss)),
    ];
    let chart = |(what, axes, style, series): (&str, _, _, Vec<_>)| {
        Chart::new(format!("{name}: {what}"), axes, style, &series)
    };
    charts.into_iter().filter_map(chart).collect()
}

/// One series a stage, from its reports and their places among all, counted from 1.
fn by_stage<'a>(
    reports: impl IntoIterator<Item = &'a Progress>,
    points: impl Fn(Vec<(usize, &'a Progress)>) -> Vec<(f64, f64)>,
) -> Vec<Series<'a>> {
    let mut stages: Vec<Vec<(usize, &Progress)>> = Vec::new();
    for (place, report) in (1..).zip(reports) {
        match stages.iter_mut().find(|stage| stage[0].1.stage == report.stage) {
            Some(stage) => stage.push((place, report)),
            None => stages.push(vec![(place, report)]),
        }
    }
    let series = |stage: Vec<(usize, &'a Progress)>| Series {
        name: &stage[0].1.stage,
        points: points(stage),
        whiskers: Vec::new(),
    };
    stages.into_iter().map(series).collect()
}

/// A figure's value, low and high.
fn estimate(model: &Contender, metric: &str) -> Option<[f64; 3]> {
    model.figure(metric).map(|figure| [figure.value, figure.low, figure.high])
}

fn with_intervals(name: &str, dot: Option<[[f64; 3]; 2]>) -> Series<'_> {
    let mut series = Series { name, points: Vec::new(), whiskers: Vec::new() };
    if let Some([[x, left, right], [y, low, high]]) = dot {
        series.points.push((x, y));
        series.whiskers.extend([[(left, y), (right, y)], [(x, low), (x, high)]]);
    }
    series
}
