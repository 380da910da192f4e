use crate::{Error, Message, Result};

/// Where a fit stands after an epoch.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Progress {
    /// What is being trained, such as `mf on the training part`.
    pub stage: String,
    /// Epochs finished.
    pub epoch: u32,
    /// Epochs planned; early stopping may end the stage sooner.
    pub epochs: u32,
    /// Mean loss of the latest epoch; absent when a finished scorer has only been judged.
    pub loss: Option<f32>,
    /// The ranking figure on validation, where this epoch measured it.
    pub validation: Option<f32>,
}

/// Watches a fit, and can stop it. Every method does nothing by default.
pub trait Observer: Sync {
    /// Called as epochs finish.
    fn progress(&self, _progress: &Progress) {}

    /// Called with what the user should know, such as a choice made for them.
    fn notice(&self, _text: &str) {}

    /// Called with what is routine, such as which column took which role.
    fn inform(&self, _text: &str) {}

    /// How the name of a setting is spelt in a notice; by default as its field is.
    fn spell(&self, setting: &str) -> String {
        Message::setting(setting).to_string()
    }

    /// Polled many times a second; `true` ends the fit with [`Error::Interrupted`].
    fn interrupted(&self) -> bool {
        false
    }
}

impl dyn Observer + '_ {
    /// Gives `message` as a notice, in this observer's spelling.
    pub fn tell(&self, message: impl Into<Message>) {
        self.notice(&message.into().spelt(|setting| self.spell(setting)));
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.interrupted() { Err(Error::Interrupted) } else { Ok(()) }
    }
}

/// The observer that shows nothing and never interrupts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Silent;

impl Observer for Silent {}
