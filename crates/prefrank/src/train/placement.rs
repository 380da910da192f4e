//! Which recipes a device can train.

use crate::device::Device;
use crate::settings::Sampler;
use crate::train::loss::LossFunction;
use crate::train::recipe::{Draws, Recipe, Resolved};
use crate::{Message, message};

/// The setting that keeps a scorer off a device; `None` if it has kernels.
pub(crate) fn lacking(Resolved { recipe, settings }: &Resolved) -> Option<Message> {
    match recipe {
        Recipe::Blocks { draws: Draws::Uniform, .. } => None,
        Recipe::Blocks { .. } => {
            Some(message!([optimizer], " sgd with other negatives than uniform"))
        }
        Recipe::Batches { embedding, objective, .. } if !embedding.encoding.reads_history() => {
            if !matches!(objective.loss, LossFunction::Bpr | LossFunction::Softmax { .. }) {
                settings.loss.map(|loss| message!([loss], " {loss}"))
            } else if objective.negatives.samplers().contains(&Sampler::Adaptive) {
                Some(message!([negatives], " adaptive"))
            } else if objective.resamples.is_some() {
                Some(message!([resamples]))
            } else {
                embedding.attributes.then(|| {
                    message!(
                        [attributes],
                        " true, the default where there are attributes or context"
                    )
                })
            }
        }
        _ => settings.model.map(|model| message!([model], " {model}")),
    }
}

/// Says where each of `members` trains.
pub(crate) fn placed(device: &dyn Device, members: &[Resolved]) -> String {
    let on = |place: &str, has_kernels: bool| {
        let members = members.iter().filter(|member| lacking(member).is_none() == has_kernels);
        let names: Vec<String> = members.map(Resolved::name).collect();
        (!names.is_empty()).then(|| format!("{} on {place}", names.join(", ")))
    };
    let places = [on(&format!("the GPU ({})", device.name()), true), on("the CPU", false)];
    format!("fitting {}", places.into_iter().flatten().collect::<Vec<_>>().join("; "))
}
