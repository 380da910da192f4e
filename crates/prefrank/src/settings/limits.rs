use super::Settings;
use crate::{Error, Message, Result, message};

/// Of a blend's scorers, or a mix's samplers.
const MAX_MEMBERS: usize = 32;

impl Settings {
    /// Refuses a number that is out of its range, whatever the log.
    pub fn check(&self) -> Result<()> {
        let count = |value: Option<usize>| value.map(|value| value as f32);
        let ranges = [
            ("horizon", self.horizon.map(|seconds| seconds as f32), 1.0, 1e9),
            ("trial_epochs", self.trial_epochs.map(|epochs| epochs as f32), 1.0, 1e6),
            ("debias", self.debias, 0.0, 10.0),
            ("ranker_reg", self.ranker_reg, 0.0, 100.0),
            ("samples", count(self.samples), 1.0, 8192.0),
            ("resamples", count(self.resamples), 1.0, 8192.0),
            ("factors", count(self.factors), 1.0, 4096.0),
            ("epochs", self.epochs.map(|epochs| epochs as f32), 1.0, 1e6),
            ("learning_rate", self.learning_rate, 1e-9, 100.0),
            ("reg", self.reg, 0.0, 1e6),
            ("reg_user", self.reg_user, 0.0, 1e6),
            ("reg_positive", self.reg_positive, 0.0, 1e6),
            ("reg_negative", self.reg_negative, 0.0, 1e6),
            ("activity", self.activity, 0.0, 1.0),
            ("temperature", self.temperature, 0.001, 100.0),
            ("positive_weight", self.positive_weight, 0.01, 100.0),
            ("reg_scores", self.reg_scores, 0.0, 100.0),
            ("layers", count(self.layers), 1.0, 16.0),
            ("decay", self.decay, 0.0, 1.0),
            ("dropout", self.dropout, 0.0, 0.9),
            ("neighbours", count(self.neighbours), 1.0, 10_000.0),
            ("damping", self.damping, 0.0, 2.0),
            ("shrink", self.shrink, 0.0, 1e6),
            ("confidence", self.confidence, 0.0, 1e6),
            ("weight", self.weight, 0.0, 1e6),
            ("new_weight", self.new_weight, 0.0, 1e6),
            ("new_bias", self.new_bias, -1e6, 1e6),
            ("popularity", self.popularity, -1e6, 1e6),
        ];
        for (name, value, least, most) in ranges {
            if let Some(value) = value.filter(|value| !(least..=most).contains(value)) {
                let setting = Message::setting(name);
                return Err(Error::Usage(message!(
                    setting,
                    " must lie from {least} to {most}, not {value}"
                )));
            }
        }
        let samplers = self.negatives.as_ref().map_or(0, |mix| mix.samplers().len());
        for (what, members) in [("negatives", samplers), ("blend", self.blend.len())] {
            if members > MAX_MEMBERS {
                return Err(Error::Usage(message!(
                    (Message::setting(what)),
                    " has {members} members; the limit is {MAX_MEMBERS}"
                )));
            }
        }
        self.monotone
            .iter()
            .try_for_each(|constraint| super::monotone::parse(constraint).map(drop))?;
        self.blend.iter().try_for_each(Self::check)
    }
}
