//! Everything that arrives from a peer comes in here.

use super::{
    Delivery, EndReason, MigrationReason, ProtocolEvent,
    follow::Loss,
    message::{DisconnectReason, Frame, Message, Refusal, Takeover},
    node::{Node, Role},
    status::{PeerRole, Status},
};
use crate::{
    codec::{DecodeBudget, from_postcard},
    ids::{Contact, Epoch, GameTime, PlayerId, Term, Tick, Version, printable},
    replica::{LeaveReason, MAX_LISTED, OwnerWrites},
};

/// No split is long enough for one side to have had this many more hosts.
const MAX_EPOCH_LEAD: u32 = 1 << 16;
/// Hearsay raises our next epoch by far less, or a liar could make it implausible to the others.
const MAX_RUMOURED_LEAD: u32 = 1 << 8;
/// No game reaches this in ticks or in microseconds, and sums of them cannot overflow.
const MAX_COUNT: u64 = 1 << 60;

impl Node {
    pub(crate) fn handle_connected(&mut self, player: PlayerId) {
        if self.has_ended() || player == self.local.me {
            return self.local.close(player);
        }
        if let Some(oldest) = self.local.links.open(player, self.local.now) {
            self.local.close(oldest);
        }
        if self.upkeep.wants(player) {
            self.local.send_hello(player);
        }
    }

    /// Losing a link is not losing a host: it is dialled again, and only silence counts.
    pub(crate) fn handle_disconnected(&mut self, player: PlayerId) {
        self.local.links.remove(player);
        self.upkeep.hurry();
    }

    pub(crate) fn handle_own_contact(&mut self, contact: Contact) {
        if !contact.is_within_bounds() {
            return tracing::warn!("the transport's new route is over `Contact::MAX_ROUTE_BYTES`");
        }
        let introduction = Message::Introduction(vec![contact.clone()]);
        self.local.contact = contact;
        let peers: Vec<PlayerId> = self.local.links.peers().map(|(player, _)| player).collect();
        for player in peers {
            self.local.tell(player, &introduction);
        }
    }

    pub(crate) fn handle_message(&mut self, from: PlayerId, bytes: &[u8]) {
        let limits = self.local.settings.limits;
        let is_leader = self.leader() == Some(from);
        let now = self.local.now;
        let Some(peer) = self.local.links.peer_mut(from) else {
            return self.handle_stranger(from, bytes);
        };
        peer.heard = now;
        let process = peer.process;
        if !is_leader && peer.charge(now) {
            return self.drop_offender(from, "it sent too many messages");
        }
        if bytes.len() > limits.max_message_bytes {
            return self.drop_offender(from, "it sent a message over the size limit");
        }
        let message = match from_postcard(bytes, &mut DecodeBudget::new(&limits)) {
            Ok(message) => message,
            Err(error) => return self.drop_offender(from, &format!("a bad message: {error}")),
        };
        let seated = self.local.replica.session.is_present(from);
        match (message, &mut self.role) {
            (Message::Status(status), _) => self.handle_status(from, status),
            (Message::Frame(frame), _) => self.handle_frame(from, frame),
            (Message::Requests(batch), _)
                if batch.has_arguments_over(limits.max_argument_bytes()) =>
            {
                self.drop_offender(from, "it sent a call whose arguments are over the limit");
            }
            (Message::Writes(_), _) if bytes.len() > limits.player_share() => {
                self.drop_offender(from, &OwnerWrites::too_large(&limits).to_string());
            }
            (Message::Requests(batch), Role::Hosting(host)) if seated => {
                host.inbox.push_requests(from, process, batch);
            }
            (Message::Writes(writes), Role::Hosting(host)) if seated => {
                host.inbox.push_writes(from, process, writes, bytes.len());
            }
            (Message::Introduction(contacts), _) => self.handle_introduction(from, contacts),
            (Message::Refusal(refusal), _) => self.handle_refusal(from, refusal),
            (Message::Goodbye(cause), _) => {
                let left = cause == DisconnectReason::Left;
                let reason = if left {
                    LeaveReason::Left
                } else {
                    LeaveReason::Lost
                };
                self.local.links.note_departure(from, reason, now);
                self.local.close(from);
            }
            // Requests and writes for a host that is no more are sent again to the next.
            _ => {}
        }
    }

    fn handle_stranger(&mut self, from: PlayerId, bytes: &[u8]) {
        let Some(stranger) = self.local.links.strangers.get_mut(&from) else {
            return;
        };
        // A refusal by a player whom we dialled may be long: it can hold a manifest.
        let is_long = bytes.len() > Delivery::MAX_STRANGER_BYTES && !stranger.was_sent_hello;
        if is_long || stranger.charge() {
            return self.local.close(from);
        }
        let was_sent_hello = stranger.was_sent_hello;
        match from_postcard(bytes, &mut DecodeBudget::new(&self.local.settings.limits)) {
            Ok(Message::Hello {
                protocol,
                credentials,
            }) => {
                self.local.handle_hello(from, protocol, credentials);
                if self.leader() == Some(from) {
                    self.requests.rewind(&mut self.local);
                }
            }
            Ok(Message::Refusal(refusal)) if was_sent_hello => self.handle_refusal(from, refusal),
            // A datagram can overtake the greeting.
            Ok(_) => {}
            Err(_) => self.local.close(from),
        }
    }

    pub(crate) fn drop_offender(&mut self, player: PlayerId, offence: &str) {
        let reason = LeaveReason::Misbehaved(printable(offence));
        tracing::warn!(%player, "{reason}");
        if let Role::Hosting(host) = &mut self.role {
            host.inbox.discard_from(player);
        }
        self.local
            .links
            .note_departure(player, reason.clone(), self.local.now);
        self.local.refuse(player, Refusal::Expelled(reason));
    }

    /// Only the host can put a player out, but anyone in the game can turn a joiner away.
    fn handle_refusal(&mut self, from: PlayerId, refusal: Refusal) {
        let is_host = matches!(&self.role, Role::Following(follow) if follow.host == from);
        self.local.close(from);
        match (&mut self.join, refusal) {
            (Some(join), Refusal::OtherSession) => join.drop_lead(from),
            (None, Refusal::OtherSession) => {}
            (join, refusal) if join.is_some() || is_host => {
                let ours = self.local.replica.catalog().manifest();
                self.end(EndReason::from_refusal(refusal, ours));
            }
            _ => {}
        }
    }

    fn handle_introduction(&mut self, from: PlayerId, mut contacts: Vec<Contact>) {
        contacts.truncate(MAX_LISTED);
        if let ([own], Some(peer)) = (contacts.as_slice(), self.local.links.peer_mut(from))
            && own.player() == from
            && own.is_within_bounds()
        {
            peer.contact = own.clone();
        } else {
            self.introduce(contacts);
        }
    }

    fn is_plausible(&self, epoch: Epoch, tick: Tick, time: GameTime) -> bool {
        let ours = self
            .local
            .replica
            .version()
            .map(|version| version.term.epoch.get());
        ours.is_none_or(|ours| epoch.get().saturating_sub(ours) <= MAX_EPOCH_LEAD)
            && tick.get().max(time.0) <= MAX_COUNT
    }

    fn handle_status(&mut self, from: PlayerId, status: Status) {
        let Version { term, tick } = status.version.unwrap_or_default();
        let is_long = matches!(
            &status.claim.role,
            PeerRole::Seeking { succession: Some(succession), .. } if succession.order.len() > MAX_LISTED
        );
        if is_long || !self.is_plausible(term.epoch, tick, status.clock) {
            return self.drop_offender(from, "it claimed an impossible epoch, tick or time");
        }
        let is_host = matches!(&self.role, Role::Following(follow) if follow.host == from)
            && status.reign().is_some();
        let (clock, writes_taken) = (status.clock, status.writes_taken);
        let local = &mut self.local;
        if let Some(ours) = local.replica.version() {
            let credible = Epoch::new(ours.term.epoch.get().saturating_add(MAX_RUMOURED_LEAD));
            local.highest_epoch = local.highest_epoch.max(term.epoch.min(credible));
        }
        let Some(peer) = local.links.peer_mut(from) else {
            return;
        };
        let quick_trip = peer.take_status(status, local.now);
        if is_host {
            local
                .events
                .push_back(ProtocolEvent::WritesTaken(writes_taken));
            if let Some(round_trip) = quick_trip {
                let just_woke = local.awoke == local.now;
                local.clock.sample(clock, round_trip, just_woke, local.now);
            }
        }
    }

    fn handle_frame(&mut self, from: PlayerId, frame: Frame<'_>) {
        if self.leader() != Some(from) || !self.wants_frames() {
            // A former host's frames may still be in flight. A follower who never hosted has none.
            let status = self
                .local
                .links
                .peer(from)
                .and_then(|peer| peer.status.as_ref());
            let is_forged = status.is_some_and(|status| {
                let follows = matches!(status.claim.role, PeerRole::Following(_));
                // One from before this term may be out of date: its sender may have hosted since.
                let term = |version: Option<Version>| version.map(|version| version.term);
                follows
                    && term(status.version) == term(self.local.replica.version())
                    && status.leader() == Some(self.local.me)
                    && status.claim.stepped_down.is_none()
            });
            if is_forged && self.is_host() {
                self.drop_offender(from, "it sent a frame, and is not the host");
            }
            return;
        }
        if !self.is_plausible(frame.epoch, frame.tick, frame.time) {
            return self.drop_offender(from, "it claimed an impossible epoch, tick or time");
        }
        let term = Term {
            epoch: frame.epoch,
            host: from,
            nonce: frame.nonce,
        };
        let version = Version {
            term,
            tick: frame.tick,
        };
        let before = self.local.replica.version();
        if !extends(before, version, &frame) {
            return;
        }
        let local = &mut self.local;
        let limits = &local.settings.limits;
        let changes = match local
            .replica
            .apply(frame.delta, version, frame.time, local.me, limits)
        {
            Ok(changes) => Box::new(changes),
            Err(error) => return self.end(EndReason::BadState(error.to_string())),
        };
        let resumed = self.fall_in_step(before, version, &frame);
        let previous_host = before.map(|version| version.term.host);
        self.local.events.push_back(ProtocolEvent::Applied {
            changes,
            previous_host,
            resumed,
        });

        if let Some(handoff) = frame.handoff {
            let stays = handoff.host_stays;
            let reason = if stays {
                MigrationReason::HandedOver
            } else {
                MigrationReason::HostLeft
            };
            self.lose_host(
                from,
                Loss {
                    reason,
                    named: Some(handoff.successor),
                },
                Some(handoff),
            );
        }
    }

    /// Follows up an applied frame. Says whether it was the first after a break.
    fn fall_in_step(&mut self, before: Option<Version>, now: Version, frame: &Frame<'_>) -> bool {
        let Version { term, .. } = now;
        if !matches!(self.role, Role::Following(_)) {
            self.follow(term.host, term.epoch);
        }
        let is_new_term = before.is_none_or(|before| before.term != term);
        let mut resumed = is_new_term || frame.delta.base.is_none();
        if let Role::Following(follow) = &mut self.role {
            resumed |= !follow.in_step;
            follow.note_frame(term.epoch, self.local.now);
        }
        if let Some(before) = before.filter(|before| before.term.host != term.host) {
            let ticks_lost = ticks_lost(before, self.parent, term, frame.takeover);
            let secrets_lost = frame.takeover.is_some_and(|takeover| takeover.secrets_lost);
            self.steering
                .finish(term, ticks_lost, secrets_lost, &mut self.local);
        }
        if is_new_term {
            self.parent = frame.takeover.map(|takeover| takeover.parent);
        }
        let local = &mut self.local;
        self.steering.cancel();
        self.steering.last_tick_at = local.now;
        self.join = None;
        local.highest_epoch = local.highest_epoch.max(term.epoch);
        local.clock.reach(frame.time, local.now);
        if let Some(host) = local.links.peer_mut(term.host) {
            host.needs_status = true;
        }
        if resumed {
            self.requests.review(local);
            self.requests.rewind(local);
            self.upkeep.hurry();
        }
        resumed
    }
}

/// Whether a replica at `ours` can take this frame: it is newer, and its base is in our past.
fn extends(ours: Option<Version>, version: Version, frame: &Frame<'_>) -> bool {
    let parent = frame.takeover.map(|takeover| takeover.parent);
    match ours.and_then(|ours| ours.place_in(version.term, parent)) {
        Some(place) => frame.delta.base <= Some(place) && place < version.tick,
        // A late snapshot from one of the same host's earlier terms must not undo a later one.
        None => {
            let is_late = |ours: Version| ours.term.host == version.term.host && ours > version;
            frame.delta.base.is_none() && !ours.is_some_and(is_late)
        }
    }
}

/// How many of our ticks came after the last one that is also in the new term's history.
fn ticks_lost(ours: Version, parent: Option<Version>, new: Term, theirs: Option<Takeover>) -> u64 {
    let their_parent = theirs.map(|takeover| takeover.parent);
    let shared = match (parent, their_parent) {
        (_, Some(theirs)) if theirs.term == ours.term => theirs.tick,
        (Some(ours), Some(theirs)) if ours.term == theirs.term && ours.term != new => {
            ours.tick.min(theirs.tick)
        }
        (ours, _) => ours.unwrap_or_default().tick,
    };
    ours.tick.since(shared)
}
