//! Which of two models a user gets.

use prefrank::log::as_guest;
use prefrank::{Error, Result};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// What answers and stored rows call the two.
pub const NAMES: [&str; 2] = ["a", "b"];

/// A second model, and whom it serves.
#[derive(Clone)]
pub struct Variant {
    /// Its file. A new one in its place is picked up.
    pub model: std::path::PathBuf,
    /// Its share of the users.
    pub share: f64,
    /// Another seed parts the users anew.
    pub seed: u64,
}

impl Variant {
    pub(crate) fn check(&self) -> Result<()> {
        let cause = format!("--variant-share must be from 0 to 1, not {}", self.share);
        if (0.0..=1.0).contains(&self.share) { Ok(()) } else { Err(Error::usage(cause)) }
    }

    /// 0 or 1 for the user of this stored id; `None` for one who has only a list or an order. A
    /// greater share only adds users to b.
    pub(crate) fn of(&self, user: &str) -> Option<usize> {
        let id = match as_guest(user) {
            // Whether a session's id is marked depends on the model.
            Some(("session", session)) => session,
            None if !user.is_empty() => user,
            _ => return None,
        };
        let draw = (xxh3_64_with_seed(id.as_bytes(), self.seed) >> 11) as f64 / (1u64 << 53) as f64;
        Some(usize::from(draw < self.share))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_hold_and_seeds_are_independent() {
        let of = |share, seed| {
            let variant = Variant { model: "b".into(), share, seed };
            Vec::from_iter((0..10_000).map(|user| variant.of(&format!("u{user}")) == Some(1)))
        };
        let both =
            |a: &[bool], b: &[bool]| a.iter().zip(b).filter(|pair| *pair.0 && *pair.1).count();
        let (tenth, half) = (of(0.1, 0), of(0.5, 0));
        assert!(
            (900..1100).contains(&both(&tenth, &tenth))
                && both(&tenth, &half) == both(&tenth, &tenth)
        );
        assert!((2350..2650).contains(&both(&half, &of(0.5, 1))));
        assert!(!of(0.0, 0).contains(&true) && !of(1.0, 0).contains(&false));
    }
}
