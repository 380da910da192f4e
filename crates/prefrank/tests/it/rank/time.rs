//! What is happening now, and what an update learns.

use prefrank::{Fit, Model, ModelView, Overlay, Silent, Update};

use super::pages::*;

fn fit(pages: &[Page]) -> Model {
    Fit::new(&Visitors::PLAIN.log(pages)).settings(quickest()).run().unwrap()
}

fn updated(model: &Model, pages: &[Page]) -> Model {
    model
        .update(&Update { log: Some(&Visitors::PLAIN.log(pages)), ..Update::default() }, &Silent)
        .unwrap()
}

/// A story comes every 20 pages, and each page shows ten of the latest 20.
fn stories(pages: std::ops::Range<usize>) -> Vec<Page> {
    let story = |number: usize| shown(number, sigmoid(3.0 * noise(number) - 2.5));
    pages
        .map(|number| Page {
            number,
            items: ten_of(20, number).into_iter().map(|at| story(number / 20 + at)).collect(),
            ..Page::default()
        })
        .collect()
}

#[test]
fn items_that_the_model_never_saw_are_ranked_by_their_earlier_rows() {
    let model = fit(&stories(0..4000));
    assert!(Visitors::PLAIN.progress(&model, &stories(4400..6000), |shown| shown.appeal) > 0.8);

    // The rows count alike in the file and in the model.
    let (model, later) = (updated(&model, &stories(4000..5000)), stories(5000..5020));
    assert!(
        later
            .chunks(1)
            .map(|page| Visitors::PLAIN.progress(&model, page, |shown| shown.appeal))
            .sum::<f32>()
            > 0.7 * 20.0
    );
    let [alone, after_held] = [later, stories(4000..5020)].map(|pages| Visitors::PLAIN.log(&pages));
    assert_eq!(
        model.rank(&alone).unwrap().lists.last(),
        model.rank(&after_held).unwrap().lists.last()
    );
}

#[test]
fn stored_rows_count_as_the_files_earlier_rows_do() {
    let mut overlay = Overlay::new(fit(&stories(0..2000)).into());
    stories(2000..2300).chunks(7).for_each(|pages| overlay.add(&Visitors::PLAIN.log(pages)));
    let [page, all] =
        [stories(2300..2301), stories(2000..2301)].map(|pages| Visitors::PLAIN.log(&pages));
    let last = |view: ModelView, log| {
        let ranked = view.rank(log, &Default::default(), &Default::default()).unwrap();
        ranked.lists.last().unwrap().entries.iter().map(|entry| entry.score).collect::<Vec<_>>()
    };
    let from_file = last(overlay.model().into(), &all);
    let gap = |scores: Vec<f32>| {
        scores.iter().zip(&from_file).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
    };
    assert!(gap(last((&overlay).into(), &page)) < 1e-3);
    assert!(gap(last(overlay.model().into(), &page)) > 0.1);
}

/// A day is 500 pages. From the 14th on, items' appeals and each party's tastes turn into others
/// within three days.
fn drifting(days: std::ops::Range<usize>) -> Vec<Page> {
    let page = |number: usize| {
        let turn =
            ((number as f32 / 500.0 - 14.0) / 3.0).clamp(0.0, 1.0) * std::f32::consts::FRAC_PI_2;
        let drifted = |at: usize| turn.cos() * noise(at) + turn.sin() * noise(at + 10_000);
        let (party, item) = (number % 3, |item: usize| Shown {
            feature: format!("style{}", item % 6),
            ..shown(item, 0.0)
        });
        let appeal =
            |at: usize| sigmoid(1.5 * drifted(at) + 1.5 * drifted(1000 + party * 6 + at % 6) - 2.0);
        Page {
            number,
            context: format!("party{party}"),
            items: ten_of(200, number)
                .into_iter()
                .map(|at| Shown { appeal: appeal(at), ..item(at) })
                .collect(),
        }
    };
    (days.start * 500..days.end * 500).map(page).collect()
}

#[test]
fn daily_updates_follow_a_drift_as_a_refit_does() {
    let frozen = fit(&drifting(0..14));
    let daily = (15..21).fold(updated(&frozen, &drifting(14..15)), |model, day| {
        updated(&model, &drifting(day..day + 1))
    });
    assert!(updated(&daily, &drifting(20..21)).to_bytes() == daily.to_bytes());
    let [frozen, daily, refitted] = [frozen, daily, fit(&drifting(0..21))]
        .map(|model| Visitors::PLAIN.progress(&model, &drifting(21..22), |shown| shown.appeal));
    println!("frozen {frozen:.3}, updated daily {daily:.3}, fitted again {refitted:.3}");
    assert!(refitted > frozen + 0.15 && daily > frozen + 0.75 * (refitted - frozen));
}
