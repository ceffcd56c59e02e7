use crate::ids::PlayerKey;

/// A node's randomness, all from one seed, so that a simulation replays.
pub(super) struct Entropy(blake3::OutputReader);

impl Entropy {
    pub(super) fn new(key: PlayerKey, seed: &[u8]) -> Self {
        let mut hasher = blake3::Hasher::new_derive_key("torchpass entropy 1");
        Self(hasher.update(key.as_bytes()).update(seed).finalize_xof())
    }

    pub(super) fn bytes<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.0.fill(&mut bytes);
        bytes
    }
}
