//! The first message on a link: each end proves that it holds the game's secret.

use std::mem;

use serde::{Deserialize, Serialize};

use super::{
    links::Links,
    message::{Message, PROTOCOL, Refusal},
    settings::Settings,
    ticket::Secret,
};
use crate::{
    codec::{DecodeBudget, from_postcard},
    ids::{Contact, LocalTime, PlayerId, ProcessId, SessionId},
    replica::{LeaveReason, Replica},
};

/// What lets a player into one game.
#[derive(Clone, Copy)]
pub(super) struct JoinSecret {
    pub(super) session: SessionId,
    pub(super) secret: Secret,
}

impl JoinSecret {
    fn key(&self) -> [u8; 32] {
        let material = [self.session.as_bytes().as_slice(), &self.secret.0].concat();
        blake3::derive_key("torchpass admission 1", &material)
    }

    /// The key of the password that this player was configured with.
    pub(super) fn password_key(&self, settings: &Settings) -> Option<[u8; 32]> {
        let password = settings.password.as_ref()?.as_bytes();
        Some(blake3::keyed_hash(&self.key(), &[b"password:", password].concat()).into())
    }
}

#[derive(Serialize, Deserialize)]
struct Credentials {
    session: SessionId,
    secret_proof: [u8; 32],
    password_proof: Option<[u8; 32]>,
    fingerprint: [u8; 32],
    process: ProcessId,
    contact: Contact,
}

/// Names both ends, which the transport has authenticated, so it is useless on any other link.
fn proof(key: &[u8; 32], from: PlayerId, to: PlayerId) -> blake3::Hash {
    blake3::keyed_hash(key, format!("link:{from}>{to}").as_bytes())
}

/// This end of a handshake: who it is, what it holds, and the links on which it answers.
pub(super) struct Handshake<'a> {
    pub(super) me: PlayerId,
    pub(super) process: ProcessId,
    pub(super) secret: Option<JoinSecret>,
    pub(super) settings: &'a Settings,
    pub(super) replica: &'a Replica,
    pub(super) links: &'a mut Links,
}

impl Handshake<'_> {
    /// Sends a stranger our credentials, once.
    pub(super) fn send_hello(&mut self, to: PlayerId) {
        let (Some(secret), Some(stranger)) = (self.secret, self.links.stranger_mut(to)) else {
            return;
        };
        if mem::replace(&mut stranger.was_sent_hello, true) {
            return;
        }
        let rules = self.replica.session.current_rules();
        let password = rules
            .password
            .or_else(|| secret.password_key(self.settings));
        let credentials = Credentials {
            session: secret.session,
            secret_proof: proof(&secret.key(), self.me, to).into(),
            password_proof: password.map(|key| proof(&key, self.me, to).into()),
            fingerprint: self.replica.catalog().fingerprint(),
            process: self.process,
            contact: self.links.own_contact().clone(),
        };
        let credentials = postcard::to_stdvec(&credentials).expect("credentials are plain data");
        self.links.tell(
            to,
            &Message::Hello {
                protocol: PROTOCOL,
                credentials: &credentials,
            },
        );
    }

    /// Answers a stranger's hello: it becomes a peer, or is told why not.
    pub(super) fn handle_hello(
        &mut self,
        from: PlayerId,
        protocol: u32,
        bytes: &[u8],
        now: LocalTime,
    ) {
        if protocol != PROTOCOL {
            return self.turn_away(from, Refusal::OtherProtocol);
        }
        let credentials = from_postcard(bytes, &mut DecodeBudget::new(&self.settings.limits)).ok();
        let is_own = |c: &Credentials| c.contact.player() == from && c.contact.is_within_bounds();
        let (Some(secret), Some(credentials)) = (self.secret, credentials.filter(is_own)) else {
            return self.links.close(from);
        };
        if let Err(refusal) = self.check(from, &secret, &credentials) {
            return self.turn_away(from, refusal);
        }
        self.links.trust(from);
        self.send_hello(from);
        let catalog = self.replica.catalog();
        if credentials.fingerprint != catalog.fingerprint() {
            return self.turn_away(from, Refusal::OtherBuild(catalog.manifest().clone()));
        }
        self.links
            .admit(credentials.contact, credentials.process, now);
    }

    fn check(
        &self,
        from: PlayerId,
        secret: &JoinSecret,
        theirs: &Credentials,
    ) -> Result<(), Refusal> {
        // Comparing with a `Hash` takes constant time.
        let shows = |key: &[u8; 32], shown: [u8; 32]| proof(key, from, self.me) == shown;
        if theirs.session != secret.session {
            return Err(Refusal::OtherSession);
        }
        if !shows(&secret.key(), theirs.secret_proof) {
            return Err(Refusal::WrongSecret);
        }
        if let Some(key) = self.replica.session.current_rules().password
            && !theirs
                .password_proof
                .is_some_and(|shown| shows(&key, shown))
        {
            return Err(Refusal::WrongPassword);
        }
        match self.links.departure(from, theirs.process) {
            Some(reason @ LeaveReason::Misbehaved(_)) => Err(Refusal::Expelled(reason.clone())),
            _ if self.links.is_full() => Err(Refusal::Full),
            _ => Ok(()),
        }
    }

    /// A joiner is in no position to refuse. Those whom it dialled will tell it what is wrong.
    fn turn_away(&mut self, from: PlayerId, refusal: Refusal) {
        if self.replica.version().is_some() {
            self.links.refuse(from, refusal);
        }
    }
}
