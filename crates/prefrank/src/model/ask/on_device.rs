use super::{Ask, List};
use crate::device::{Device, MAX_K};
use crate::retrieve::DeviceIndex;
use crate::{Error, Result, message};

/// About how many entries the lists of one call should hold.
const BATCH_ENTRIES: usize = 1 << 21;

/// An [`Ask`] whose model's items are on a device.
pub struct DeviceAsk<'a, 'm> {
    ask: &'a Ask<'m>,
    index: DeviceIndex<'a>,
}

impl<'m> Ask<'m> {
    /// Copies the items to `device`, to make the lists of an exact search there. It refuses a
    /// model without factors, variety, and lists longer than [`MAX_K`].
    pub fn on<'a>(&'a self, device: &'a dyn Device) -> Result<DeviceAsk<'a, 'm>> {
        let retriever = self.recommender().retriever;
        let lacking = if retriever.blend.width() == 0 {
            message!("this model (", (self.model.name()), "), which has no factors")
        } else if self.slate.is_some() {
            message!([diversity], " or ", [cap])
        } else if self.rules.is_some() {
            message!([boost], ", ", [pin], ", ", [offset], " or ", [explore])
        } else if self.view.live().is_some() {
            message!("live events")
        } else if self.k > MAX_K - usize::from(self.model.settings().users_are_items == Some(true))
        {
            message!("lists of more than {MAX_K} items")
        } else {
            return Ok(DeviceAsk {
                ask: self,
                index: DeviceIndex::new(device, retriever, self.scope())?,
            });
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
        let Self { ask, index } = self;
        let changes = ask.changes(users);
        let subjects = ask.subjects(users, &changes);
        Ok(ask.lists(&subjects, ask.recommender().top_on(index, &subjects, ask.k, ask.scope())?))
    }
}
