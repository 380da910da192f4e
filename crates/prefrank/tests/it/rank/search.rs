//! Queries and vectors.

use prefrank::{Fit, Model, Silent, Update};

use super::pages::*;
use crate::world::table;

const SEARCHERS: Visitors = Visitors { context: "query", ..Visitors::PLAIN };

/// Each item's title has a colour, a material and a thing, out of ten of each.
fn words(item: usize) -> [String; 3] {
    [
        format!("Colour{}", item % 10),
        format!("Material{}", item / 10 % 10),
        format!("Thing{}", item / 100),
    ]
}

/// Queries are two words of one of the page's items, and `spell` spells them. No pair of words is
/// both `known` and not.
fn searches(
    pages: std::ops::Range<usize>,
    known: bool,
    spell: impl Fn(&str, &str) -> String,
) -> Vec<Page> {
    let page = |number: usize| {
        let items = ten_of(1000, number);
        let [colour, _, thing] = words(items[0]);
        let appeal = |item: usize| {
            sigmoid(
                2.0 * words(item).iter().filter(|&word| [&colour, &thing].contains(&word)).count()
                    as f32
                    - 4.0,
            )
        };
        let page = Page {
            number,
            context: spell(&colour, &thing),
            items: items.iter().map(|&item| shown(item, appeal(item))).collect(),
        };
        ((items[0] % 10 + items[0] / 100).is_multiple_of(4) != known).then_some(page)
    };
    pages.filter_map(page).collect()
}

fn fit_searches(pages: &[Page]) -> Model {
    let items: Vec<String> = (0..1000).map(|item| item.to_string()).collect();
    let titles = table(&items, "title", |item| words(item.parse().unwrap()).join(" "));
    Fit::new(&SEARCHERS.log(pages)).items(titles).settings(quickest()).run().unwrap()
}

#[test]
fn unseen_queries_of_known_words_find_their_items_in_any_order_or_case() {
    let model = fit_searches(&searches(0..3000, true, |a, b| format!("{a} {b}")));
    let progress = SEARCHERS.progress(
        &model,
        &searches(3000..5000, false, |a, b| format!("{b},  {a}").to_uppercase()),
        |shown| shown.appeal,
    );
    println!("from chance to the truth: {progress:.3}");
    assert!(progress > 0.9);
}

#[test]
fn words_that_no_title_has_are_learnt() {
    let in_french = |a: &str, b: &str| {
        format!("{} {}", a.replace("Colour", "couleur"), b.replace("Thing", "chose"))
    };
    let model = fit_searches(&searches(0..5000, true, in_french));
    assert!(
        SEARCHERS.progress(&model, &searches(5000..7000, false, in_french), |shown| shown.appeal)
            > 0.8
    );
}

fn vector(of: usize) -> Vec<f32> {
    (0..8).map(|at| noise(of * 8 + at)).collect()
}

fn spelt(vector: &[f32]) -> String {
    vector.iter().map(f32::to_string).collect::<Vec<_>>().join("|")
}

/// Pages of the items from `first` on, which appeal by their vectors' products with one direction,
/// or with each page's own.
fn by_vectors(
    pages: std::ops::Range<usize>,
    first: usize,
    is_asked: bool,
    is_feature: bool,
) -> Vec<Page> {
    let page = |number: usize| {
        let wanted = vector(if is_asked { 100_000 + number } else { 99_999 });
        let item = |at: usize| {
            let own = vector(first + at);
            let appeal =
                sigmoid(2.0 * own.iter().zip(&wanted).map(|(a, b)| a * b).sum::<f32>() - 2.0);
            Shown {
                feature: if is_feature { spelt(&own) } else { String::new() },
                ..shown(first + at, appeal)
            }
        };
        Page {
            number,
            context: if is_asked { spelt(&wanted) } else { String::new() },
            items: ten_of(500, number).into_iter().map(item).collect(),
        }
    };
    pages.map(page).collect()
}

#[test]
fn vectors_of_items_features_and_context_order_new_items() {
    let described = |items: std::ops::Range<usize>| {
        table(&Vec::from_iter(items.map(|item| item.to_string())), "image", |item| {
            spelt(&vector(item.parse().unwrap()))
        })
    };
    for (is_asked, is_feature) in [(false, false), (true, false), (false, true), (true, true)] {
        let log = Visitors::PLAIN.log(&by_vectors(0..1000, 0, is_asked, is_feature));
        let mut model = Fit::new(&log)
            .items(described(0..if is_feature { 0 } else { 500 }))
            .settings(quickest())
            .run()
            .unwrap();
        if !is_feature {
            model = model
                .update(&Update { items: described(500..1000), ..Update::default() }, &Silent)
                .unwrap();
        }
        let model = Model::from_bytes(&model.to_bytes()).unwrap();
        let progress = Visitors::PLAIN.progress(
            &model,
            &by_vectors(1000..1100, 500, is_asked, is_feature),
            |shown| shown.appeal,
        );
        assert!(progress > 0.9, "{is_asked} {is_feature}: {progress}");
    }
}
