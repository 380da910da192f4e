//! What `auto` tries: each family of scorers, where it starts, and which settings it turns.

use serde_json::{Value, json};

use crate::Settings;
use crate::settings::{Effort, Shape};

/// A setting, and the values to step through.
pub(super) type Knob = (&'static str, Value);

pub(super) struct Family {
    pub start: Settings,
    /// The weightiest first.
    pub knobs: Vec<Knob>,
    /// The least effort that tries it if it is cheap.
    pub tried_from: Effort,
    /// The least effort that tries it whatever it costs.
    pub required_from: Option<Effort>,
    /// Its weight in the fixed recipe, if it is part of that.
    pub fixed_weight: Option<f32>,
}

impl Family {
    fn new(start: Value, knobs: &[Knob]) -> Self {
        let start = serde_json::from_value(start).expect("a preset is valid settings");
        Self {
            start,
            knobs: knobs.to_vec(),
            tried_from: Effort::Quick,
            required_from: None,
            fixed_weight: None,
        }
    }

    fn core(self, required_from: Effort, fixed_weight: Option<f32>) -> Self {
        Self { required_from: Some(required_from), fixed_weight, ..self }
    }

    fn at_best(self) -> Self {
        Self { tried_from: Effort::Best, ..self }
    }
}

fn temperature() -> Knob {
    ("temperature", json!([0.05, 0.07, 0.09, 0.125, 0.17, 0.24, 0.35]))
}

fn lambda() -> Knob {
    ("reg", json!([0.002, 0.005, 0.012, 0.025, 0.05, 0.1, 0.2, 0.5, 1.2, 3.0]))
}

fn decay() -> Knob {
    ("decay", json!([0.1, 0.3, 0.55, 0.8, 0.95]))
}

fn damping() -> Knob {
    ("damping", json!([0.0, 0.1, 0.2, 0.35, 0.5, 0.7]))
}

/// For a scorer that the user named: how far back it looks, what holds its overfitting back,
/// and whether
/// attributes help.
pub(super) fn named(settings: &Settings, attributes_are_optional: bool) -> Family {
    let knob = match settings {
        Settings { damping: Some(_), .. } => damping(),
        Settings { temperature: Some(_), .. } => temperature(),
        _ => lambda(),
    };
    let attributes = attributes_are_optional.then(|| ("attributes", json!([true, false])));
    Family::new(json!({}), &[decay(), knob].into_iter().chain(attributes).collect::<Vec<_>>())
}

pub(super) fn families(shape: Shape) -> Vec<Family> {
    let damping = damping();
    let neighbours = ("neighbours", json!([50, 100, 200, 500]));
    let decay = decay();
    let negatives = ("negatives", json!(["popular:0.2", "popular:0.2,shown"]));
    let mut learning = vec![
        temperature(),
        ("positive_weight", json!([0.85, 1.0, 1.2, 1.5])),
        ("epochs", json!([3, 5, 10, 20, 40, 80])),
        ("factors", json!([32, 64, 128, 256, 512])),
        ("learning_rate", json!([0.03, 0.1, 0.3, 0.6, 1.0, 1.5])),
        lambda(),
    ];
    if shape.graded {
        learning.insert(0, negatives.clone());
    }
    let softmax = |model: &str, attributes: bool| {
        json!({
            "model": model, "loss": "softmax", "attributes": attributes, "positive_in_sum": false,
            "positive_weight": 0.85, "activity": 0.2, "negatives": negatives.1[usize::from(shape.graded)],
        })
    };
    let described = |model: &str| {
        let mut start = softmax(model, true);
        start["positive_weight"] = json!(1.0);
        start
    };
    let in_order = [vec![decay.clone()], learning.clone()].concat();
    let als = [
        ("reg", json!([1, 3, 10, 30, 100, 300, 1000])),
        ("confidence", json!([1, 3, 10, 30, 100, 300])),
        ("factors", json!([16, 32, 64, 128, 256])),
    ];
    let mut wide = softmax("mf", false);
    // Wide vectors overfit on hard negatives, so these get fewer and a softer loss.
    wide["factors"] = json!(512);
    wide["samples"] = json!(256);
    wide["positive_weight"] = json!(0.8);
    wide["temperature"] = json!((100.0 / (shape.items.max(50) as f64).ln()).round() / 100.0);
    wide["epochs"] = json!((22_000_000 / shape.positives.max(1)).clamp(3, 30));
    let (plain, rich) = if shape.attributed { (None, Some(1.0)) } else { (Some(1.0), None) };
    vec![
        Family::new(json!({"model": "rp3beta"}), &[damping.clone(), neighbours.clone()])
            .core(Effort::Quick, Some(3.0)),
        Family::new(json!({"model": "transitions"}), &[decay, damping])
            .core(Effort::Quick, Some(2.0)),
        Family::new(json!({"model": "content"}), &[]).core(Effort::Quick, Some(1.0)),
        Family::new(described("mf"), &learning)
            .core(if shape.situated { Effort::Quick } else { Effort::Normal }, rich),
        Family::new(softmax("mf", false), &learning).core(Effort::Normal, plain),
        Family::new(wide, &learning).at_best().core(Effort::Best, None),
        Family::new(json!({"model": "recency", "attributes": false}), &in_order)
            .core(Effort::Normal, None),
        Family::new(json!({"model": "als"}), &als),
        Family::new(
            json!({"model": "ease"}),
            &[("reg", json!([10, 30, 70, 200, 500, 1500, 5000]))],
        )
        .core(Effort::Normal, None),
        Family::new(json!({"model": "recency", "attributes": true}), &in_order),
        Family::new(
            softmax("lightgcn", false),
            &[vec![("layers", json!([1, 2, 3, 4]))], learning.clone()].concat(),
        )
        .at_best(),
        Family::new(
            json!({"model": "cosine"}),
            &[("shrink", json!([0, 3, 10, 30, 100, 300])), neighbours],
        )
        .at_best(),
        Family::new(json!({"model": "gru", "attributes": false}), &learning).at_best(),
        Family::new(json!({"model": "knn"}), &learning).at_best(),
    ]
}
