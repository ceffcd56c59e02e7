//! The first message on a link: each end proves that it holds the game's secret.

use serde::{Deserialize, Serialize};

use super::{
    Command, Secret,
    local::Local,
    message::{Message, PROTOCOL, Refusal},
};
use crate::{
    codec::{DecodeBudget, from_postcard},
    ids::{Contact, PlayerId, ProcessId, SessionId},
    replica::LeaveReason,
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

    pub(super) fn password_key(&self, password: &str) -> [u8; 32] {
        blake3::keyed_hash(&self.key(), &[b"password:", password.as_bytes()].concat()).into()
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

impl Local {
    /// Greets a stranger, once.
    pub(super) fn send_hello(&mut self, to: PlayerId) {
        let (Some(pass), Some(stranger)) = (self.pass, self.links.strangers.get_mut(&to)) else {
            return;
        };
        if std::mem::replace(&mut stranger.was_sent_hello, true) {
            return;
        }
        let typed = || {
            self.settings
                .password
                .as_deref()
                .map(|text| pass.password_key(text))
        };
        let password = self.replica.session.current_rules().password.or_else(typed);
        let credentials = Credentials {
            session: pass.session,
            secret_proof: proof(&pass.key(), self.me, to).into(),
            password_proof: password.map(|key| proof(&key, self.me, to).into()),
            fingerprint: self.replica.catalog().fingerprint(),
            process: self.process,
            contact: self.contact.clone(),
        };
        let credentials = postcard::to_stdvec(&credentials).expect("credentials are plain data");
        self.tell(
            to,
            &Message::Hello {
                protocol: PROTOCOL,
                credentials: &credentials,
            },
        );
    }

    /// Answers a stranger's greeting: it becomes a peer, or is told why not.
    pub(super) fn handle_hello(&mut self, from: PlayerId, protocol: u32, bytes: &[u8]) {
        if protocol != PROTOCOL {
            return self.turn_away(from, Refusal::OtherProtocol);
        }
        let credentials = from_postcard(bytes, &mut DecodeBudget::new(&self.settings.limits)).ok();
        let is_own = |c: &Credentials| c.contact.player() == from && c.contact.is_within_bounds();
        let (Some(pass), Some(credentials)) = (self.pass, credentials.filter(is_own)) else {
            return self.close(from);
        };
        if let Err(refusal) = self.check(from, &pass, &credentials) {
            return self.turn_away(from, refusal);
        }
        self.commands.push_back(Command::Trust(from));
        self.send_hello(from);
        let catalog = self.replica.catalog();
        if credentials.fingerprint != catalog.fingerprint() {
            return self.turn_away(from, Refusal::OtherBuild(catalog.manifest().clone()));
        }
        self.links
            .admit(credentials.contact, credentials.process, self.now);
    }

    fn check(
        &self,
        from: PlayerId,
        pass: &JoinSecret,
        theirs: &Credentials,
    ) -> Result<(), Refusal> {
        // Comparing with a `Hash` takes constant time.
        let shows = |key: &[u8; 32], shown: [u8; 32]| proof(key, from, self.me) == shown;
        if theirs.session != pass.session {
            return Err(Refusal::OtherSession);
        }
        if !shows(&pass.key(), theirs.secret_proof) {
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
            self.refuse(from, refusal);
        }
    }
}
