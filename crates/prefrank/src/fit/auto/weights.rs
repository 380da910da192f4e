use super::trial::Trial;
use crate::fit::Plan;
use crate::train::recipe::Resolved;

/// Each trial's weight for items with events and for those without.
pub(super) struct BlendWeights {
    pub old: Vec<f32>,
    pub new: Vec<f32>,
    pub popularity: f32,
    pub new_bias: Option<f32>,
}

impl BlendWeights {
    /// The trials that have any weight, with it in their settings.
    pub fn members<'t>(&self, trials: &'t [Trial]) -> impl Iterator<Item = (Resolved, &'t Trial)> {
        let weighted = trials
            .iter()
            .zip(self.old.iter().zip(&self.new))
            .filter(|(_, (old, new))| **old + **new > 0.0);
        weighted.map(|(trial, (&old, &new))| {
            let mut resolved = trial.resolved.clone().weighing(old);
            resolved.settings.new_weight =
                resolved.settings.new_weight.or((new != old).then_some(new));
            resolved.settings.trial_epochs = trial.epochs;
            (resolved, trial)
        })
    }

    pub fn plan(&self, trials: &[Trial]) -> Plan {
        Plan {
            members: self.members(trials).map(|(resolved, _)| resolved).collect(),
            popularity: self.popularity,
            new_bias: self.new_bias,
            tried: self.members(trials).map(|(_, trial)| trial.scorer.clone()).collect(),
            ..Plan::default()
        }
    }
}
