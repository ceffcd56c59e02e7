//! What a player shows to be let in, and how far a stranger has come with it.

use serde::{Deserialize, Serialize};

use super::{password::OpenExchange, ticket::Secret};
use crate::ids::{Contact, PlayerId, ProcessId, SessionId};

/// What lets a player into one game.
#[derive(Clone, Copy)]
pub(super) struct JoinSecret {
    pub(super) session: SessionId,
    pub(super) secret: Secret,
}

impl JoinSecret {
    pub(super) fn key(&self) -> [u8; 32] {
        let material = [self.session.as_bytes().as_slice(), &self.secret.0].concat();
        blake3::derive_key("torchpass admission 1", &material)
    }

    pub(super) fn password_key(&self, password: &str) -> [u8; 32] {
        blake3::keyed_hash(&self.key(), &[b"password:", password.as_bytes()].concat()).into()
    }
}

/// Shows that `from` holds a key that is too long to guess. It names both ends, which the transport
/// has authenticated, so it is useless on any other link. Comparing it takes constant time.
pub(super) fn proof(key: &[u8; 32], from: PlayerId, to: PlayerId) -> blake3::Hash {
    blake3::keyed_hash(key, format!("link:{from}>{to}").as_bytes())
}

#[derive(Serialize, Deserialize)]
pub(super) struct Credentials {
    pub(super) session: SessionId,
    pub(super) secret_proof: [u8; 32],
    pub(super) password: PasswordClaim,
    pub(super) fingerprint: [u8; 32],
    pub(super) process: ProcessId,
    pub(super) contact: Contact,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum PasswordClaim {
    None,
    /// It has a password to try.
    Joiner,
    /// It is in the game, and this is its proof of the members' key.
    Member([u8; 32]),
}

/// A password's exchange on one link, with the credentials that count if it succeeds.
#[derive(Default)]
pub(super) enum Exchange {
    #[default]
    None,
    /// This end said hello as a joiner, and stays one on this link though it get in by another.
    Offered,
    AwaitingChallenge(Box<Credentials>),
    /// With the challenge, which waits for another member's verdict on the same password.
    AwaitingTurn(Box<Credentials>, Vec<u8>),
    AwaitingAnswer(Box<Credentials>, Box<OpenExchange>),
    AwaitingAcceptance(Box<Credentials>, blake3::Hash),
}
