//! Which recipes a device can train.

use super::Device;
use crate::loss::Loss;
use crate::settings::{Draws, Recipe, Resolved, Sampler};

/// The setting, as flags, that keeps a scorer off a device; `None` if it has kernels.
pub(crate) fn lacking(Resolved { recipe, settings }: &Resolved) -> Option<String> {
    match recipe {
        Recipe::Blocks { draws: Draws::Uniform, .. } => None,
        Recipe::Blocks { .. } => Some("--optimizer sgd with other negatives than uniform".into()),
        Recipe::Batches { embedding, objective, .. } if !embedding.encoding.reads_history() => {
            if !matches!(objective.loss, Loss::Bpr | Loss::Softmax { .. }) {
                settings.loss.map(|loss| format!("--loss {loss}"))
            } else if objective.negatives.samplers().contains(&Sampler::Adaptive) {
                Some("--negatives adaptive".into())
            } else {
                embedding.attributes.then(|| {
                    "--attributes true, the default where there are attributes or context".into()
                })
            }
        }
        _ => settings.model.map(|model| format!("--model {model}")),
    }
}

/// Says where each of `parts` trains.
pub(crate) fn placed(device: &dyn Device, parts: &[Resolved]) -> String {
    let on = |place: &str, has_kernels: bool| {
        let parts = parts.iter().filter(|part| lacking(part).is_none() == has_kernels);
        let names: Vec<String> = parts.map(Resolved::name).collect();
        (!names.is_empty()).then(|| format!("{} on {place}", names.join(", ")))
    };
    let places = [on(&format!("the GPU ({})", device.name()), true), on("the CPU", false)];
    format!("fitting {}", places.into_iter().flatten().collect::<Vec<_>>().join("; "))
}
