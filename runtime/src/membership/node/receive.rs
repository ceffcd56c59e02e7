//! Everything that arrives from a peer comes in here.

use super::Node;
use crate::{
    codec::{DecodeBudget, from_postcard},
    ids::{Contact, Epoch, PlayerId, Term, Version, printable},
    membership::{
        event::{Exit, ProtocolEvent},
        handshake::Handshake,
        message::{Delivery, Message, Packet, PayloadKind, Refusal},
        status::{Status, is_plausible},
    },
    replica::{LeaveReason, MAX_LISTED, Replica},
};

/// Hearsay raises our next epoch by little, or a liar could make it implausible to the others.
const MAX_RUMOURED_LEAD: u32 = 1 << 8;

impl Node {
    pub(crate) fn handle_connected(&mut self, player: PlayerId, replica: &Replica) {
        if self.has_ended() || player == self.me {
            return self.links.close(player);
        }
        self.links.open(player, self.now().time);
        if self.mesh.wants(player) {
            self.handshake(replica).send_hello(player);
        }
    }

    pub(crate) fn handle_heard(&mut self, player: PlayerId) {
        let now = self.now().time;
        if let Some(peer) = self.links.peer_mut(player) {
            peer.heard = now;
        }
    }

    /// Losing a link is not losing a host: it is dialled again, and only silence counts.
    pub(crate) fn handle_disconnected(&mut self, player: PlayerId) {
        self.links.remove(player);
        self.mesh.hurry();
    }

    /// Takes one of membership's own messages, and gives back any other from an admitted peer.
    pub(crate) fn handle_message<'a>(
        &mut self,
        from: PlayerId,
        bytes: &'a [u8],
        replica: &Replica,
    ) -> Option<Packet<'a>> {
        let now = self.now().time;
        let Some(peer) = self.links.peer_mut(from) else {
            self.handle_stranger(from, bytes, replica);
            return None;
        };
        peer.heard = now;
        let (process, limits) = (peer.process, &self.settings.limits);
        if self.role.leader() != Some(from) && peer.charge(now, &self.settings) {
            self.drop_offender(from, "it sent too many messages");
        } else if bytes.len() > limits.max_message_bytes {
            self.drop_offender(from, "it sent a message over the size limit");
        } else if let Some(packet) = Packet::parse(from, process, bytes) {
            return Some(packet);
        } else {
            match from_postcard(bytes, &mut DecodeBudget::new(limits)) {
                Ok(Message::Status(status)) => self.handle_status(from, *status, replica.version()),
                Ok(Message::Introduction(contacts)) => self.handle_introduction(from, contacts),
                Ok(Message::Refusal(refusal)) => self.handle_refusal(from, refusal),
                // Anyone else may have named the sender already.
                Ok(Message::Leaving) if self.is_host() => {
                    self.links.note_departure(from, LeaveReason::Left, now)
                }
                Ok(Message::WrongGuess(guesser)) if self.is_host() => {
                    self.guesses.charge(guesser, self.game_time())
                }
                Ok(Message::GuessDebts(debts)) if self.role.follows(from) => {
                    self.guesses.handle_debts(debts, self.game_time())
                }
                Ok(Message::Goodbye(reason, stepped_down)) => {
                    self.links.handle_goodbye(from, reason, stepped_down, now)
                }
                Ok(_) => {}
                Err(error) => self.drop_offender(from, &format!("a bad message: {error}")),
            }
        }
        None
    }

    fn handle_stranger(&mut self, from: PlayerId, bytes: &[u8], replica: &Replica) {
        let Some(stranger) = self.links.stranger_mut(from) else {
            return;
        };
        // A refusal by a player whom we dialled may be long: it can hold a manifest.
        let was_sent_hello = stranger.was_sent_hello;
        let is_long = bytes.len() > Delivery::MAX_STRANGER_BYTES && !was_sent_hello;
        if is_long || stranger.charge() {
            return self.links.close(from);
        }
        // A datagram can overtake the handshake.
        if PayloadKind::of(bytes).is_some() {
            return;
        }
        match from_postcard(bytes, &mut DecodeBudget::new(&self.settings.limits)) {
            Ok(Message::Hello {
                protocol,
                credentials,
            }) => self
                .handshake(replica)
                .handle_hello(from, protocol, credentials),
            Ok(Message::Password(step)) => self.handshake(replica).handle_password_step(from, step),
            Ok(Message::Refusal(refusal)) if was_sent_hello => self.handle_refusal(from, refusal),
            Ok(_) => {}
            Err(_) => self.links.close(from),
        }
        if self.role.leader() == Some(from) && self.links.peer(from).is_some() {
            self.events.push_back(ProtocolEvent::Relinked);
        }
    }

    pub(super) fn handshake<'a>(&'a mut self, replica: &'a Replica) -> Handshake<'a> {
        Handshake {
            me: self.me,
            process: self.process,
            secret: self.secret,
            leader: self.role.leader(),
            now: self.now().time,
            game_time: self.game_time(),
            settings: &self.settings,
            replica,
            links: &mut self.links,
            guesses: &mut self.guesses,
            entropy: &mut self.entropy,
        }
    }

    pub(crate) fn drop_offender(&mut self, player: PlayerId, offence: &str) {
        let reason = LeaveReason::Misbehaved(printable(offence));
        tracing::warn!(%player, "{reason}");
        self.events.push_back(ProtocolEvent::Dropped(player));
        self.links
            .note_departure(player, reason.clone(), self.now().time);
        self.links.refuse(player, Refusal::Expelled(reason));
    }

    /// Only the host can put a player out, but anyone in the game can turn a joiner away.
    fn handle_refusal(&mut self, from: PlayerId, refusal: Refusal) {
        let status = self.links.peer(from).and_then(|peer| peer.status.as_ref());
        let is_hosting = status.and_then(Status::reign).is_some();
        let is_host = self.role.follows(from) || self.role.leader() == Some(from) && is_hosting;
        // With anyone following it, a host would give any player the power to end its game.
        let is_replaced = matches!(refusal, Refusal::Replaced) && is_hosting && self.is_lone_host();
        self.links.close(from);
        match (&mut self.join, refusal) {
            (Some(join), Refusal::OtherSession) => join.drop_lead(from),
            (None, Refusal::OtherSession) => {}
            (join, refusal) if join.is_some() || is_host || is_replaced => {
                self.exit(Exit::Refused(refusal))
            }
            _ => {}
        }
    }

    fn is_lone_host(&self) -> bool {
        let now = self.now().time;
        let mut statuses = self
            .links
            .peers()
            .filter_map(|(_, peer)| peer.fresh_status(now, &self.settings));
        self.is_host() && !statuses.any(|status| status.follows(self.me))
    }

    fn handle_introduction(&mut self, from: PlayerId, mut contacts: Vec<Contact>) {
        contacts.truncate(MAX_LISTED);
        if let ([own], Some(peer)) = (contacts.as_slice(), self.links.peer_mut(from))
            && own.player() == from
            && own.is_within_bounds()
        {
            peer.contact = own.clone();
        } else {
            self.introduce(contacts);
        }
    }

    fn handle_status(&mut self, from: PlayerId, status: Status, ours: Option<Version>) {
        let theirs = status.version.unwrap_or_default();
        if status.lists_too_many() || !is_plausible(ours, theirs, status.clock) {
            return self.drop_offender(from, "it claimed an impossible epoch, tick or time");
        }
        if let Some(ours) = ours {
            let credible = Epoch::new(ours.term.epoch.get().saturating_add(MAX_RUMOURED_LEAD));
            self.highest_epoch = self.highest_epoch.max(theirs.term.epoch.min(credible));
        }
        let is_host = self.role.follows(from) && status.reign().is_some();
        let (now, reading) = (self.now(), status.clock);
        let quick_trip = self
            .links
            .peer_mut(from)
            .and_then(|peer| peer.take_status(status, now.time));
        if let Some(round_trip) = quick_trip.filter(|_| is_host) {
            self.game_clock
                .sample(reading, round_trip, now.has_just_woken(), now.time);
        }
    }

    /// A host has been sent a frame. A former host's may still be in flight, but a follower who
    /// never hosted has none.
    pub(crate) fn handle_stray_frame(&mut self, from: PlayerId, ours: Term) {
        let status = self.links.peer(from).and_then(|peer| peer.status.as_ref());
        let is_forged = status.is_some_and(|status| {
            // One from before this term may be out of date: its sender may have hosted since.
            status.version.is_some_and(|theirs| theirs.term == ours)
                && status.follows(self.me)
                && status.claim.stepped_down.is_none()
        });
        if is_forged {
            self.drop_offender(from, "it sent a frame, and is not the host");
        }
    }
}
