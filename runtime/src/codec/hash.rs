/// A hash that is the same on every platform and in every release.
pub(crate) fn stable_hash(text: &str) -> u64 {
    let mut hash = [0; 8];
    hash.copy_from_slice(&blake3::hash(text.as_bytes()).as_bytes()[..8]);
    u64::from_le_bytes(hash)
}
