use std::sync::Arc;

use super::{Part, Retriever};
use crate::Result;
use crate::preference::Preferences;
use crate::scorer::{Scorer, Sizes};
use crate::store::{Reader, Writer};

impl Retriever {
    pub fn write<'a>(&'a self, out: &mut Writer<'a>) {
        self.preferences.write(out);
        out.value(
            "weights",
            &self.parts.iter().map(|part| (part.weight, part.new_weight)).collect::<Vec<_>>(),
        );
        out.value("biases", &self.biases);
        for (at, part) in self.parts.iter().enumerate() {
            part.scorer.write(out, &format!("part{at}"));
        }
    }

    pub fn read(file: &mut Reader, sizes: Sizes) -> Result<Self> {
        let preferences = Arc::new(Preferences::read(file, sizes.users, sizes.items)?);
        let weights: Vec<(f32, f32)> = file.value("weights")?;
        let part = |(at, (weight, new_weight))| {
            let scorer = Scorer::read(file, &format!("part{at}"), sizes)?;
            Ok(Part { weight, new_weight, scorer: Arc::new(scorer) })
        };
        let parts = weights.into_iter().enumerate().map(part).collect::<Result<_>>()?;
        let retriever = Self::new(preferences, parts, file.value("biases")?);
        Ok(Self { checksum: Some(file.checksum), ..retriever })
    }
}
