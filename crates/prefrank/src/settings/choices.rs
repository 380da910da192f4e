use serde::{Deserialize, Serialize};

/// Declares a setting's values, spelt alike in flags, files and messages.
macro_rules! choices {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        #[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
        pub enum $name { $($(#[$variant_doc])* $variant),* }

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                self.serialize(out)
            }
        }
    };
}

choices! {
    /// What scores an item for a user.
    ModelKind {
        /// Whatever does best on validation
        Auto,
        /// Matrix factorisation
        Mf,
        /// The number of users who liked the item
        Popularity,
    }
}

choices! {
    /// What training minimises.
    Loss {
        /// Pairwise logistic loss
        Bpr,
    }
}

choices! {
    /// Where negatives come from.
    Negatives {
        /// Every unseen item alike
        Uniform,
    }
}

choices! {
    /// Which events are held out.
    Validation {
        /// The latest events of the log
        Time,
        /// Each user's last positive
        Last,
        /// Pairs of user and item, at random
        Random,
        /// Nothing
        None,
    }
}
