//! How a joiner and a member show each other that they know the password, by SPAKE2.
//!
//! Either end learns whether one guess was right, and nothing with which to try another offline. The
//! exchange names both players, whom the transport has authenticated, so it is useless on any other link.

use rand_chacha::{ChaCha20Rng, rand_core::SeedableRng};
use serde::{Deserialize, Serialize};
use spake2::{Ed25519Group, Identity, Password, Spake2};

use crate::ids::PlayerId;

/// The joiner proves itself first, so that the member can count a guess before it gives a verdict.
#[derive(Serialize, Deserialize)]
pub(crate) enum PasswordStep {
    Challenge { share: Vec<u8> },
    Answer { share: Vec<u8>, proof: [u8; 32] },
    Acceptance { proof: [u8; 32] },
}

/// The two ends of one exchange, and what this one takes for the password.
pub(super) struct Parties {
    pub(super) key: [u8; 32],
    pub(super) member: PlayerId,
    pub(super) joiner: PlayerId,
}

/// What each end shows, if both began with the same password. Comparing these takes constant time.
pub(super) struct Proofs {
    pub(super) joiner: blake3::Hash,
    pub(super) member: blake3::Hash,
}

/// The half of an exchange that waits for the other end's share.
pub(super) struct OpenExchange(Spake2<Ed25519Group>);

impl Parties {
    /// Begins the half of `me`, and returns its share. `seed` must be secret and fresh.
    pub(super) fn open(&self, me: PlayerId, seed: [u8; 32]) -> (OpenExchange, Vec<u8>) {
        let [member, joiner] =
            [self.member, self.joiner].map(|it| Identity::new(it.to_string().as_bytes()));
        let start = if me == self.member {
            Spake2::start_a_with_rng
        } else {
            Spake2::start_b_with_rng
        };
        let (exchange, share) = start(
            &Password::new(self.key),
            &member,
            &joiner,
            ChaCha20Rng::from_seed(seed),
        );
        (OpenExchange(exchange), share)
    }
}

impl OpenExchange {
    /// `None` if the share is malformed.
    pub(super) fn finish(self, share: &[u8]) -> Option<Proofs> {
        let agreed = self.0.finish(share).ok()?;
        Some(Proofs {
            joiner: blake3::derive_key("torchpass joiner's proof 1", &agreed).into(),
            member: blake3::derive_key("torchpass member's proof 1", &agreed).into(),
        })
    }
}
