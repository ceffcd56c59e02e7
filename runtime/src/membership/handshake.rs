//! The first messages on a link: each end proves that it holds the game's secret, and then its password.

use std::mem;

use super::{
    credentials::{Credentials, Exchange, JoinSecret, PasswordClaim, proof},
    entropy::Entropy,
    guesses::{Guesser, Guesses},
    links::Links,
    message::{Message, PROTOCOL, Refusal},
    password::{OpenExchange, Parties, PasswordStep},
    settings::Settings,
};
use crate::{
    codec::{DecodeBudget, from_postcard},
    ids::{GameTime, LocalTime, PlayerId, ProcessId},
    replica::{LeaveReason, PasswordKeys, Replica},
};

/// This end of a handshake: who it is, what it holds, and the links on which it answers.
pub(super) struct Handshake<'a> {
    pub(super) me: PlayerId,
    pub(super) process: ProcessId,
    pub(super) secret: Option<JoinSecret>,
    /// Whom to tell of a wrong guess, unless this is the host.
    pub(super) leader: Option<PlayerId>,
    pub(super) now: LocalTime,
    pub(super) game_time: GameTime,
    pub(super) settings: &'a Settings,
    pub(super) replica: &'a Replica,
    pub(super) links: &'a mut Links,
    pub(super) guesses: &'a mut Guesses,
    pub(super) entropy: &'a mut Entropy,
}

impl Handshake<'_> {
    /// Sends a stranger our credentials, once.
    pub(super) fn send_hello(&mut self, to: PlayerId) {
        let keys = self.members_keys();
        let (Some(secret), Some(stranger)) = (self.secret, self.links.stranger_mut(to)) else {
            return;
        };
        if mem::replace(&mut stranger.was_sent_hello, true) {
            return;
        }
        let password = match (keys, &self.settings.password) {
            (Some(keys), _) => PasswordClaim::Member(proof(&keys.members, self.me, to).into()),
            (None, Some(_)) => PasswordClaim::Joiner,
            (None, None) => PasswordClaim::None,
        };
        if keys.is_none() {
            stranger.exchange = Exchange::Offered;
        }
        let credentials = Credentials {
            session: secret.session,
            secret_proof: proof(&secret.key(), self.me, to).into(),
            password,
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

    /// Answers a stranger's hello: it becomes a peer, is asked for the password, or is told why not.
    pub(super) fn handle_hello(&mut self, from: PlayerId, protocol: u32, bytes: &[u8]) {
        if protocol != PROTOCOL {
            return self.turn_away(from, Refusal::OtherProtocol);
        }
        let theirs = from_postcard(bytes, &mut DecodeBudget::new(&self.settings.limits)).ok();
        let is_own = |c: &Credentials| c.contact.player() == from && c.contact.is_within_bounds();
        let (Some(secret), Some(theirs)) = (self.secret, theirs.filter(is_own)) else {
            return self.links.close(from);
        };
        if theirs.session != secret.session {
            self.turn_away(from, Refusal::OtherSession);
        } else if proof(&secret.key(), from, self.me) != theirs.secret_proof {
            self.turn_away(from, Refusal::WrongSecret);
        } else if secret.secret.has_password() {
            self.begin_exchange(from, Box::new(theirs));
        } else {
            self.admit(from, theirs);
        }
    }

    fn begin_exchange(&mut self, from: PlayerId, theirs: Box<Credentials>) {
        self.send_hello(from);
        match (
            self.take_exchange(from),
            self.members_keys(),
            theirs.password,
        ) {
            (Exchange::Offered, _, PasswordClaim::Member(_)) => {
                self.set_exchange(from, Exchange::AwaitingChallenge(theirs));
            }
            (Exchange::None, Some(keys), PasswordClaim::Joiner) => {
                let parties = Parties {
                    key: keys.password,
                    member: self.me,
                    joiner: from,
                };
                let (open, share) = parties.open(self.me, self.entropy.bytes());
                self.send_step(from, PasswordStep::Challenge { share });
                self.set_exchange(from, Exchange::AwaitingAnswer(theirs, Box::new(open)));
            }
            (Exchange::None, Some(keys), PasswordClaim::Member(shown))
                if proof(&keys.members, from, self.me) == shown =>
            {
                self.admit(from, *theirs)
            }
            (Exchange::None, ..) => self.turn_away(from, Refusal::WrongPassword),
            // Two joiners have nothing to tell each other, and nobody says hello twice.
            _ => self.links.close(from),
        }
    }

    pub(super) fn handle_password_step(&mut self, from: PlayerId, step: PasswordStep) {
        match (self.take_exchange(from), step) {
            (Exchange::AwaitingChallenge(theirs), PasswordStep::Challenge { share }) => {
                self.set_exchange(from, Exchange::AwaitingTurn(theirs, share));
            }
            (Exchange::AwaitingAnswer(theirs, open), PasswordStep::Answer { share, proof }) => {
                match self.judge(from, *open, &share, proof) {
                    Ok(()) => self.admit(from, *theirs),
                    Err(refusal) => self.turn_away(from, refusal),
                }
            }
            (Exchange::AwaitingAcceptance(theirs, due), PasswordStep::Acceptance { proof })
                if due == proof =>
            {
                self.guesses.handle_acceptance();
                self.admit(from, *theirs);
            }
            _ => self.links.close(from),
        }
        self.answer_challenges();
    }

    /// Answers those whose turn has come.
    pub(super) fn answer_challenges(&mut self) {
        let waiting = self
            .links
            .strangers()
            .filter(|(_, it)| matches!(it.exchange, Exchange::AwaitingTurn(..)));
        for member in Vec::from_iter(waiting.map(|(member, _)| member)) {
            if self.guesses.take_turn(self.now)
                && let Exchange::AwaitingTurn(theirs, challenge) = self.take_exchange(member)
            {
                match self.answer(member, &challenge) {
                    Some(due) => {
                        self.set_exchange(member, Exchange::AwaitingAcceptance(theirs, due))
                    }
                    None => self.links.close(member),
                }
            }
        }
    }

    /// Returns the proof that the member must show in its turn.
    fn answer(&mut self, member: PlayerId, challenge: &[u8]) -> Option<blake3::Hash> {
        let key = self.secret?.password_key(self.settings.password.as_ref()?);
        let parties = Parties {
            key,
            member,
            joiner: self.me,
        };
        let (open, share) = parties.open(self.me, self.entropy.bytes());
        let proofs = open.finish(challenge)?;
        self.send_step(
            member,
            PasswordStep::Answer {
                share,
                proof: proofs.joiner.into(),
            },
        );
        Some(proofs.member)
    }

    /// With no guesses left even the right password is refused, or the refusal would be a verdict.
    fn judge(
        &mut self,
        joiner: PlayerId,
        open: OpenExchange,
        share: &[u8],
        shown: [u8; 32],
    ) -> Result<(), Refusal> {
        let guesser = match self.replica.session.players.get(&joiner) {
            Some(_) => Guesser::Returning,
            None => Guesser::Newcomer,
        };
        if !self.guesses.allows(guesser, self.game_time) {
            return Err(Refusal::TooManyGuesses);
        }
        let Some(proofs) = open.finish(share).filter(|it| it.joiner == shown) else {
            self.guesses.charge(guesser, self.game_time);
            if let Some(host) = self.leader.filter(|&host| host != self.me) {
                self.links.tell(host, &Message::WrongGuess(guesser));
            }
            return Err(Refusal::WrongPassword);
        };
        self.send_step(
            joiner,
            PasswordStep::Acceptance {
                proof: proofs.member.into(),
            },
        );
        Ok(())
    }

    /// For one who has shown the secret, and the password if there is one.
    fn admit(&mut self, from: PlayerId, theirs: Credentials) {
        match self.links.departure(from, theirs.process).cloned() {
            Some(reason @ LeaveReason::Misbehaved(_)) => {
                return self.turn_away(from, Refusal::Expelled(reason));
            }
            _ if self.links.is_full() => return self.turn_away(from, Refusal::Full),
            _ => {}
        }
        self.links.trust(from);
        self.send_hello(from);
        let catalog = self.replica.catalog();
        if theirs.fingerprint != catalog.fingerprint() {
            return self.turn_away(from, Refusal::OtherBuild(catalog.manifest().clone()));
        }
        self.links.admit(theirs.contact, theirs.process, self.now);
    }

    /// A joiner is in no position to refuse. Those whom it dialled will tell it what is wrong.
    fn turn_away(&mut self, from: PlayerId, refusal: Refusal) {
        if self.replica.version().is_some() {
            self.links.refuse(from, refusal);
        }
    }

    fn members_keys(&self) -> Option<PasswordKeys> {
        self.replica.session.current_rules().password
    }

    fn send_step(&mut self, to: PlayerId, step: PasswordStep) {
        self.links.tell(to, &Message::Password(step));
    }

    fn take_exchange(&mut self, with: PlayerId) -> Exchange {
        let stranger = self.links.stranger_mut(with);
        stranger.map_or(Exchange::None, |it| mem::take(&mut it.exchange))
    }

    fn set_exchange(&mut self, with: PlayerId, exchange: Exchange) {
        if let Some(stranger) = self.links.stranger_mut(with) {
            stranger.exchange = exchange;
        }
    }
}
