//! A comparison as one HTML page that needs nothing else.

mod chart;
mod metrics;
mod plots;

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, context};
use prefrank::{Comparison, Contender, Settings};

use crate::printable;

/// The page of a comparison: figures, charts and example lists. It holds no script and loads
/// nothing.
pub fn comparison_page(comparison: &Comparison) -> String {
    let contenders = &comparison.contenders;
    let settings: Vec<_> = contenders.iter().map(|model| (&model.name, settings(model))).collect();
    let learning: Vec<_> = contenders.iter().flat_map(plots::learning).collect();
    let values = context! {
        comparison => Serde(comparison),
        metrics => Serde(metrics::metrics(contenders)),
        settings => Serde(settings),
        overview => Serde(plots::overview(comparison)),
        learning => Serde(learning),
    };

    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.add_filter("fixed", |value: f64, places: usize| format!("{value:.places$}"));
    templates.add_filter("printable", |text: &str| printable(text));
    // The name's ending turns escaping on.
    let page = templates.render_named_str("page.html", include_str!("page.html"), values);
    page.expect("the template fits its values")
}

/// One line a scorer.
fn settings(Contender { settings, .. }: &Contender) -> Vec<String> {
    match &settings.blend[..] {
        [] => vec![settings.to_string()],
        members => members.iter().map(Settings::to_string).collect(),
    }
}
