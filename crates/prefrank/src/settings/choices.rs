use serde::{Deserialize, Serialize};

/// Declares a setting's values, spelt alike in flags, files and messages.
macro_rules! choices {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        #[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
        #[non_exhaustive]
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
        /// A blend of whatever helps on validation
        Auto,
        /// Matrix factorisation
        Mf,
        /// Item neighbours with learnt strengths
        Knn,
        /// Matrix factorisation smoothed over the graph of users and items
        Lightgcn,
        /// Factors of the latest items, decayed
        Recency,
        /// A recurrent network over the latest items (GRU4Rec)
        Gru,
        /// Counts of which item follows which
        Transitions,
        /// Item neighbours by their attributes (TF-IDF)
        Content,
        /// The number of users who liked the item
        Popularity,
        /// Popularity that fades with time
        Trending,
        /// The user's own items by how often and how lately, then trending ones
        Repeats,
        /// Item neighbours by cosine
        Cosine,
        /// Item neighbours by a random walk
        Rp3beta,
        /// Weighted alternating least squares
        Als,
        /// Item neighbours by ridge regression
        Ease,
    }
}

choices! {
    /// How hard `auto` tries.
    Effort {
        /// Counting scorers only, unless the log is small
        Quick,
        /// Factors too, and the few settings that matter most
        Normal,
        /// Larger models, and more of them
        Best,
    }
}

choices! {
    /// What training minimises.
    Loss {
        /// Pairwise logistic loss
        Bpr,
        /// Hinge loss, weighted by the positive's estimated rank
        Warp,
        /// Sampled softmax (InfoNCE)
        Softmax,
        /// BPR against the highest-scoring negatives
        BprMax,
    }
}

choices! {
    /// How factors follow their gradients.
    Optimizer {
        /// Plain steps, on blocks of rows that stay in cache; a cluster can share them
        Sgd,
        /// Steps that shrink for busy rows, on mini-batches
        Adagrad,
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

choices! {
    /// How the advantage of a place near the top is kept out of what the ranker learns.
    PositionBias {
        /// Learn a term for each position, and leave it out when ranking.
        Term,
        /// Weigh each click by its clipped inverse propensity: given, or estimated from positions.
        Weights,
        /// Leave the bias in.
        None,
    }
}
