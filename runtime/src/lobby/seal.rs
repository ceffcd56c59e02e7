//! Hides a room from whoever lacks its code, on a medium that anyone can read.
//!
//! It is as strong as the code: a short one can be found by trying them all, and a long one cannot.

use chacha20poly1305::{
    XChaCha20Poly1305,
    aead::{Aead, KeyInit, Payload},
};
use data_encoding::HEXLOWER;

use super::RoomCode;
use crate::ids::random_bytes;

const NAME_BYTES: usize = 16;
const NONCE_BYTES: usize = 24;

/// The name and the key that follow from a room's code.
#[derive(Clone)]
pub(super) struct Seal {
    name: String,
    cipher: XChaCha20Poly1305,
}

impl Seal {
    pub(super) fn new(code: &RoomCode) -> Self {
        let derive = |purpose| blake3::derive_key(purpose, code.as_str().as_bytes());
        Self {
            name: HEXLOWER.encode(&derive("torchpass 2026-12-31 room name")[..NAME_BYTES]),
            cipher: XChaCha20Poly1305::new(&derive("torchpass 2026-12-31 room key").into()),
        }
    }

    /// The room's public name: 32 hexadecimal digits.
    pub(super) fn name(&self) -> &str {
        &self.name
    }

    /// Encrypts `plain`, which grows by 40 bytes. It opens only with the same `place`, so that it
    /// cannot be passed off as another record.
    pub(super) fn seal(&self, place: &[u8], plain: &[u8]) -> Vec<u8> {
        let nonce: [u8; NONCE_BYTES] = random_bytes();
        let payload = Payload {
            msg: plain,
            aad: place,
        };
        let sealed = self.cipher.encrypt(&nonce.into(), payload);
        [&nonce[..], &sealed.expect("a record is far below 256 GB")].concat()
    }

    /// `None` unless it was sealed with this code, for this place, and is unchanged.
    pub(super) fn open(&self, place: &[u8], sealed: &[u8]) -> Option<Vec<u8>> {
        let (nonce, msg) = sealed.split_first_chunk::<NONCE_BYTES>()?;
        let payload = Payload { msg, aad: place };
        self.cipher.decrypt(nonce.into(), payload).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_opens_only_unchanged_in_its_place_and_with_its_code() {
        let [ours, other] = [1, 2].map(|bits| Seal::new(&RoomCode::long_from_random(bits)));
        let sealed = ours.seal(b"room", b"ticket");
        assert_eq!(ours.open(b"room", &sealed).unwrap(), b"ticket");
        assert_ne!(ours.seal(b"room", b"ticket"), sealed);
        assert_eq!(ours.open(b"member", &sealed), None);
        assert_eq!(other.open(b"room", &sealed), None);
        for at in 0..sealed.len() {
            let mut changed = sealed.clone();
            changed[at] ^= 1;
            assert_eq!(ours.open(b"room", &changed), None);
            assert_eq!(ours.open(b"room", &sealed[..at]), None);
        }
        assert_ne!(ours.name(), other.name());
    }
}
