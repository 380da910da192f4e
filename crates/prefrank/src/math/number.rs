//! Numbers of users and of items, as types that cannot be mixed up.

use bytemuck::{Pod, Zeroable};

macro_rules! index {
    ($name:ident, $doc:literal) => {
        #[doc = $doc]
        #[derive(
            Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable,
        )]
        #[repr(transparent)]
        pub(crate) struct $name(pub u32);

        impl $name {
            #[inline(always)]
            pub fn at(self) -> usize {
                self.0 as usize
            }
        }
    };
}

index!(User, "A user's number in a log or model.");
index!(Item, "An item's number in a log or model.");
