//! What the user asks of the order, and the reasons for it.

use std::collections::HashMap;

use prefrank::{Cause, Fit, Model, Settings};

use super::pages::*;
use super::{fit, past_and_future, quick};

/// Visitors distrust the cheapest offers as well as the dearest.
fn offers(pages: std::ops::Range<usize>) -> Vec<Page> {
    let offer = |page: usize, item: usize| {
        let level = noise(page * 100 + item);
        Shown {
            feature: (100.0 + 80.0 * level).round().to_string(),
            ..shown(item, sigmoid(-4.0 * (level + 0.4).abs()))
        }
    };
    pages
        .map(|number| Page {
            number,
            items: ten_of(100, number).into_iter().map(|item| offer(number, item)).collect(),
            ..Page::default()
        })
        .collect()
}

#[test]
fn under_a_constraint_no_price_cut_lowers_a_score() {
    let (log, pages) = (Visitors::PLAIN.log(&offers(0..1500)), offers(1500..1800));
    let mut cut = pages.clone();
    cut.iter_mut().for_each(|page| {
        page.items[0].feature = (0.7 * page.items[0].feature.parse::<f32>().unwrap()).to_string()
    });
    let lowered = |model: &Model| {
        let [before, after] = [&pages, &cut].map(|pages| {
            let log = Visitors::PLAIN.log(pages);
            let lists = model.rank(&log).unwrap().lists;
            lists
                .iter()
                .zip(pages)
                .map(|(list, page)| {
                    list.entries.iter().find(|entry| entry.id == page.items[0].item).unwrap().score
                })
                .collect::<Vec<_>>()
        });
        before.iter().zip(after).filter(|&(before, after)| after < before - 1e-5).count()
    };
    let fitted = |monotone: &[&str]| {
        Fit::new(&log)
            .settings(Settings {
                monotone: monotone.iter().map(|&it| it.into()).collect(),
                ..quickest()
            })
            .run()
    };
    let (free, held) = (fitted(&[]).unwrap(), fitted(&["feature=down"]).unwrap());
    assert!(lowered(&free) > 30);
    assert_eq!(lowered(&held), 0);
    assert!(
        Fit::new(&log).settings(held.settings().clone()).run().unwrap().to_bytes()
            == held.to_bytes()
    );
    assert!(fitted(&["stars=up"]).unwrap_err().to_string().contains("they are: feature"));
    assert!(fitted(&["feature"]).unwrap_err().to_string().contains("COLUMN=up"));
}

#[test]
fn the_size_of_a_grade_steers_the_order() {
    // Cheap items are clicked twice as often, and dear ones booked ten times as often.
    let offer = |item: usize| match item % 2 {
        0 => Shown { booking: 0.03, feature: "cheap".into(), ..shown(item, 0.3) },
        _ => Shown { booking: 0.3, feature: "dear".into(), ..shown(item, 0.15) },
    };
    let pages: Vec<Page> = (0..2300)
        .map(|number| Page {
            number,
            items: ten_of(60, number).into_iter().map(offer).collect(),
            ..Page::default()
        })
        .collect();
    let toward_bookings = |booked| {
        let visitors = Visitors { booked, ..Visitors::PLAIN };
        let model = Fit::new(&visitors.log(&pages[..2000])).settings(quickest()).run().unwrap();
        visitors.progress(&model, &pages[2000..], |shown| shown.appeal * shown.booking)
    };
    assert!(toward_bookings(2.0) < -0.9 && toward_bookings(100.0) > 0.9);
}

#[test]
fn the_reasons_sum_to_the_score_of_rank() {
    let (past, future) = past_and_future(150, 2);
    let test = future.log().unwrap();
    for monotone in [Vec::new(), vec!["price=down".into(), "stars=up".into()]] {
        let model = fit(&past, &past.log().unwrap(), Settings { monotone, ..quick() });
        let lists = model.rank(&test).unwrap().lists;
        for list in lists.iter().step_by(40) {
            let (best, other) = (list.entries[0], list.entries[9]);
            for (versus, total) in [(None, best.score), (Some(other.id), best.score - other.score)]
            {
                let why = model.explain_ranking(&test, list.list, best.id, versus).unwrap();
                assert_eq!((why.score, why.margin), (best.score, versus.map(|_| total)));
                assert!(
                    (why.reasons.iter().map(|reason| reason.value).sum::<f32>() - total).abs()
                        < 1e-3,
                    "{why:?}"
                );
                assert!(
                    why.reasons.iter().any(|reason| reason.kind == Cause::Context
                        && reason.name.contains(" x amenities="))
                );
            }
        }
        let page = &lists[0];
        let items = [2, 0, 7].map(|at| page.entries[at].id);
        assert_eq!(
            prefrank::ModelView::from(&model)
                .explain_ranking(&test, page.list, &items, None)
                .unwrap(),
            items.map(|item| model.explain_ranking(&test, page.list, item, None).unwrap())
        );
        let rows: HashMap<String, String> = model.inspect(|_| String::new()).into_iter().collect();
        let share = |input: &str| {
            rows.get(&format!("input.rank.{input}"))
                .map_or(0.0, |share| share.parse::<f32>().unwrap())
        };
        assert!(
            share("party x amenities") > 0.05
                && share("party x amenities") > 5.0 * share("party x style"),
            "{rows:?}"
        );
        assert!(
            model
                .explain_ranking(&test, "no such list", "h1", None)
                .unwrap_err()
                .to_string()
                .contains("has no list")
        );
    }
}
