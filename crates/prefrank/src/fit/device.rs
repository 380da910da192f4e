use super::{Fit, Plan};
use crate::data::TrainSet;
use crate::device::Device;
use crate::fit::auto::Selection;
use crate::settings::{ModelKind, Settings};
use crate::train::placement::lacking;
use crate::train::recipe::Resolved;
use crate::{Error, Result, message};

impl<'a> Fit<'a> {
    /// Trains the scorers that have kernels on `device`, and makes their validation lists there.
    /// Settings that leave no such scorer are refused.
    pub fn device(self, device: Option<&'a dyn Device>) -> Self {
        Self { device, ..self }
    }

    /// Refuses checkpoints, and settings under which the device would do nothing.
    pub(super) fn check_device(&self, selection: &Selection) -> Result<()> {
        if self.device.is_none() {
            return Ok(());
        }
        if self.checkpoints.is_some() {
            return Err(Error::Usage(message!(
                [checkpoint],
                " applies to ",
                [device],
                " cpu only"
            )));
        }
        let &Selection { whole, given, all: &TrainSet { shape, .. }, .. } = selection;
        let candidates = match given.model {
            _ if !whole.blend.is_empty() => Plan::of_blend(&whole.blend, shape)?.members,
            Some(ModelKind::Popularity) => {
                return Err(Error::no_kernel(message!([model], " popularity")));
            }
            Some(_) => vec![Resolved::new(given, &Settings::default(), shape)?],
            None => selection.starts()?,
        };
        let Some(mut reasons) = candidates.iter().map(lacking).collect::<Option<Vec<_>>>() else {
            return Ok(());
        };
        // An option says more than the name of a scorer that the user may never have asked for.
        reasons.sort_by_key(|reason| reason.settings().next() == Some("model"));
        Err(Error::no_kernel(&reasons[0]))
    }
}
