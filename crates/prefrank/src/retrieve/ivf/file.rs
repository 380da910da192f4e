use super::IvfIndex;
use crate::Result;
use crate::math::Item;
use crate::retrieve::quantized::{CELL_ITEMS, Rescaling};
use crate::score::Blend;
use crate::store::{Reader, Writer};

impl IvfIndex {
    pub fn write<'a>(&'a self, file: &mut Writer<'a>) {
        // Two keys differ from their fields' names, and saved indexes fix them.
        file.value("optimism", &self.radius_share);
        file.value("report", &self.report);
        file.value("cells", &self.quantized.members.len());
        file.csr("members", &self.quantized.members);
        file.array("outlines", &self.centroids);
    }

    /// The index that was written of this `blend`.
    pub fn read(file: &mut Reader, blend: &Blend) -> Result<Self> {
        let (cells, items) = (file.value::<u32>("cells")? as usize, blend.items());
        let members = file.csr("members", cells, Item(items as u32))?;
        let mut met = vec![false; items];
        let once = members.values().iter().all(|it| !std::mem::replace(&mut met[it.at()], true));
        let small = members.rows().all(|cell| cell.len() <= CELL_ITEMS);
        Reader::ensure(once && small && members.values().len() == items, "members")?;
        let centroids = file.array_of("outlines", cells * (blend.width() + 2))?;
        let index = Self::new(blend, Rescaling::of(blend), members, centroids);
        Ok(Self { radius_share: file.value("optimism")?, report: file.value("report")?, ..index })
    }
}
