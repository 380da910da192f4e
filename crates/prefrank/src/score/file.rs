use std::sync::Arc;

use super::{Blend, Member, Scorer, Sizes};
use crate::Result;
use crate::data::interactions::Interactions;
use crate::store::{Reader, Writer};

impl Blend {
    pub fn write<'a>(&'a self, out: &mut Writer<'a>) {
        self.interactions.write(out);
        out.value(
            "weights",
            &self
                .members
                .iter()
                .map(|member| (member.weight, member.new_weight))
                .collect::<Vec<_>>(),
        );
        out.value("biases", &self.biases);
        for (at, member) in self.members.iter().enumerate() {
            member.scorer.write(out, &format!("part{at}"));
        }
    }

    pub fn read(file: &mut Reader, sizes: Sizes) -> Result<Self> {
        let interactions = Arc::new(Interactions::read(file, sizes.users, sizes.items)?);
        let weights: Vec<(f32, f32)> = file.value("weights")?;
        let member = |(at, (weight, new_weight))| {
            let scorer = Scorer::read(file, &format!("part{at}"), sizes, &interactions)?;
            Ok(Member { weight, new_weight, scorer: Arc::new(scorer) })
        };
        let members = weights.into_iter().enumerate().map(member).collect::<Result<_>>()?;
        Ok(Self { interactions, members, biases: file.value("biases")? })
    }
}
