use super::{Ask, List};
use crate::device::{Device, MAX_K, Shelf};
use crate::retrieve::Scope;
use crate::{Error, Result};

/// About how many entries the lists of one call should hold.
const BATCH_ENTRIES: usize = 1 << 21;

/// An [`Ask`] whose model's items are on a device.
pub struct DeviceAsk<'a, 'm> {
    ask: &'a Ask<'m>,
    shelf: Shelf<'a>,
}

impl<'m> Ask<'m> {
    /// Copies the items to `device`, to make the lists of an exact search there. It refuses a
    /// model without factors, variety, and lists longer than [`MAX_K`].
    pub fn on<'a>(&'a self, device: &'a dyn Device) -> Result<DeviceAsk<'a, 'm>> {
        let retriever = &self.model.retriever;
        let lacking = if retriever.width() == 0 {
            format!("this model ({}), which has no factors", self.model.name())
        } else if self.slate.is_some() {
            "--diversity or --cap".into()
        } else if self.k > MAX_K {
            format!("lists of more than {MAX_K} items")
        } else {
            let scope = Scope { include_seen: self.include_seen, barred: self.barred.as_ref() };
            return Ok(DeviceAsk { ask: self, shelf: Shelf::new(device, retriever, scope)? });
        };
        Err(Error::no_kernel(&lacking))
    }
}

impl<'m> DeviceAsk<'_, 'm> {
    /// How many users to ask for at a time: it takes tens of thousands to fill a large card.
    pub fn batch(&self) -> usize {
        (BATCH_ENTRIES / self.ask.k.max(32)).next_power_of_two()
    }

    /// As [`Ask::recommend`].
    pub fn recommend(&self, users: &[impl AsRef<str>]) -> Result<Vec<List<'m>>> {
        let Self { ask, shelf } = self;
        let subjects: Vec<_> = users.iter().map(|user| ask.subject(user.as_ref())).collect();
        Ok(ask.lists(&subjects, shelf.top(&subjects, ask.k)?))
    }
}
