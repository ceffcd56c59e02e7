//! Sends each player the delta that it needs.
//!
//! A frame that fits goes as a datagram, from the last base that the player is sure to have, so a
//! lost one holds nothing up. Any other goes reliably and becomes that base.

use std::{
    collections::{BTreeMap, VecDeque, btree_map::Entry},
    sync::Arc,
    time::Duration,
};

use super::{
    Delivery, RarePath,
    links::Peer,
    local::Local,
    message::{Frame, Handoff, Message, Refusal, Takeover},
};
use crate::{
    codec::CodecError,
    ids::{LocalTime, PlayerId, Tick, Version},
    replica::{Delta, Replica, Secrets},
};

/// Datagrams that go unacknowledged for this long are backed by a reliable frame.
const MAX_DATAGRAM_SPAN: Duration = Duration::from_millis(350);
/// A player with this much unacknowledged is skipped, and later catches up in one delta.
const MAX_IN_FLIGHT_BYTES: usize = 4 << 20;
const IN_FLIGHT_SLACK: Duration = Duration::from_millis(250);
const MAX_IN_FLIGHT_SPAN: Duration = Duration::from_secs(1);
/// Starting again can cost a snapshot, so a player may ask for it a few times and then this often.
const RESTART_COST: Duration = Duration::from_secs(1);
const RESTART_BURST: Duration = Duration::from_secs(4);

struct InFlight {
    tick: Tick,
    bytes: usize,
    sent_at: LocalTime,
}

/// The frames to one player, on one link and one attachment.
#[derive(Default)]
struct ClientState {
    link_and_subscription: (u64, u32),
    /// What the player has, or will once the reliable frames have arrived.
    base: Option<Tick>,
    acknowledged: Option<Tick>,
    is_in_term: bool,
    /// The tick that made it an heir.
    heir_since: Option<Tick>,
    in_flight: VecDeque<InFlight>,
    restarts_paid_until: LocalTime,
}

impl ClientState {
    fn has_room(&self, peer: &Peer, local: &Local) -> bool {
        let span = (peer.round_trip.unwrap_or_default() + IN_FLIGHT_SLACK).min(MAX_IN_FLIGHT_SPAN);
        self.in_flight.len() as u64 <= local.settings.ticks_in(span).max(2)
            && self
                .in_flight
                .iter()
                .map(|frame| frame.bytes)
                .sum::<usize>()
                < MAX_IN_FLIGHT_BYTES
            && self.restarts_paid_until - local.now <= RESTART_BURST
    }
}

pub(super) struct FrameSender {
    takeover: Option<Takeover>,
    streams: BTreeMap<PlayerId, ClientState>,
}

impl FrameSender {
    pub(super) fn new(takeover: Option<Takeover>) -> Self {
        Self {
            takeover,
            streams: BTreeMap::new(),
        }
    }

    /// The link and attachment on which `player` asks for frames, if it is seated.
    fn request(player: PlayerId, peer: &Peer, local: &Local) -> Option<(u64, u32)> {
        let subscription = peer.status.as_ref()?.subscription()?;
        let entry = local.replica.session.players.get(&player)?;
        let is_seated = entry.is_present() && entry.process == peer.process;
        (is_seated && subscription.leader == local.me && subscription.wants_frames)
            .then_some((peer.link_number, subscription.number))
    }

    /// Whether a seated player has asked for frames and had none.
    pub(super) fn is_anyone_waiting(&self, local: &Local) -> bool {
        local.links.peers().any(|(player, peer)| {
            !self.streams.contains_key(&player) && Self::request(player, peer, local).is_some()
        })
    }

    pub(super) fn reaches(&self, player: PlayerId, local: &Local) -> bool {
        let peer = local.links.peer(player);
        peer.is_some_and(|peer| Self::request(player, peer, local).is_some())
            && local.answering(player).is_some()
    }

    /// Reads each player's acknowledgement from its status.
    pub(super) fn refresh(&mut self, local: &mut Local) {
        let Some(ours) = local.replica.version() else {
            return;
        };
        let parent = self.takeover.map(|takeover| takeover.parent);
        let mut rollbacks = 0;
        for (player, peer) in local.links.peers() {
            let (Some(request), Some(status)) = (Self::request(player, peer, local), &peer.status)
            else {
                continue;
            };
            let place = status
                .version
                .and_then(|theirs| theirs.place_in(ours.term, parent));
            let place = place.filter(|&tick| tick <= ours.tick);
            let stream = self.streams.entry(player).or_default();
            if stream.link_and_subscription != request {
                rollbacks += usize::from(place.is_none() && status.version.is_some());
                *stream = ClientState {
                    link_and_subscription: request,
                    heir_since: place.filter(|_| status.holds_secrets),
                    restarts_paid_until: stream.restarts_paid_until.max(local.now) + RESTART_COST,
                    ..ClientState::default()
                };
            }
            stream.acknowledged = place;
            stream.base = stream.base.max(place);
            stream.is_in_term = status
                .version
                .is_some_and(|theirs| theirs.term == ours.term);
            while stream
                .in_flight
                .pop_front_if(|frame| Some(frame.tick) <= place)
                .is_some()
            {}
            if !status.holds_secrets && stream.heir_since <= place {
                stream.heir_since = None;
            }
        }
        (0..rollbacks).for_each(|_| local.count(RarePath::RolledBack));
    }

    pub(super) fn forget(&mut self, player: PlayerId) {
        self.streams.remove(&player);
    }

    /// The last tick that `player` is known to have.
    pub(super) fn acknowledged(&self, player: PlayerId) -> Option<Tick> {
        self.streams.get(&player)?.acknowledged
    }

    /// How many ticks `player` is behind, or `None` while it has no state to speak of. Players who
    /// have yet to answer a new host are taken to be where it was.
    pub(super) fn lag(&self, player: PlayerId, local: &Local) -> Option<u64> {
        if player == local.me {
            return Some(0);
        }
        let inherited = || {
            let taken_at = self.takeover?.parent.tick;
            (local.replica.session.players.get(&player)?.joined <= taken_at).then_some(taken_at)
        };
        self.acknowledged(player)
            .or_else(inherited)
            .map(|tick| local.replica.tick().since(tick))
    }

    /// Whether `player` has acknowledged a tick later than `tick`, with every secret.
    pub(super) fn is_heir_after(&self, player: PlayerId, tick: Tick, local: &Local) -> bool {
        self.acknowledged(player) > Some(tick)
            && self.reaches(player, local)
            && local
                .answering(player)
                .is_some_and(|status| status.holds_secrets)
    }

    /// A player that has stopped taking frames altogether.
    pub(super) fn find_stuck(&self, local: &Local) -> Option<PlayerId> {
        let limit = local.settings.stall_timeout + local.settings.player_timeout;
        let is_old = |frame: &InFlight| local.waited(frame.sent_at) > limit;
        let mut streams = self.streams.iter();
        streams
            .find(|(_, stream)| stream.in_flight.front().is_some_and(is_old))
            .map(|(&id, _)| id)
    }

    /// Sends the tick that was just sealed.
    pub(super) fn send(
        &mut self,
        version: Version,
        handoff: Option<Handoff>,
        local: &mut Local,
    ) -> Result<(), CodecError> {
        let mut frames = Frames::new(version, handoff);
        let max_span = local.settings.ticks_in(MAX_DATAGRAM_SPAN).max(2);
        for (&player, stream) in &mut self.streams {
            let Some(peer) = local.links.peer(player) else {
                continue;
            };
            if Self::request(player, peer, local) != Some(stream.link_and_subscription) {
                continue;
            }
            if handoff.is_none() && !stream.has_room(peer, local) {
                local.count(RarePath::SlowPlayerSkipped);
                continue;
            }
            let was_heir = stream.heir_since.is_some();
            let is_heir = local.replica.session.heirs().contains(&player);
            let secrets = match (is_heir, was_heir) {
                (false, _) => Secrets::Own,
                (true, true) => Secrets::Changed,
                (true, false) => Secrets::All,
            };
            let takeover = self.takeover.filter(|_| !stream.is_in_term);
            let frame = frames.get(&mut local.replica, player, stream.base, secrets, takeover)?;
            let limit = local.settings.limits.max_message_bytes;
            if frame.len() > limit {
                local.refuse(
                    player,
                    Refusal::TooLarge {
                        bytes: frame.len(),
                        limit,
                    },
                );
                continue;
            }

            let fits = Delivery::quickest(&frame) == Delivery::Unreliable;
            if fits {
                local.send(player, Delivery::Unreliable, frame.clone());
            }
            let is_recent = stream
                .base
                .is_some_and(|base| version.tick.since(base) <= max_span);
            if fits && is_recent && is_heir == was_heir && handoff.is_none() {
                continue;
            }
            let (tick, bytes) = (version.tick, frame.len());
            stream.in_flight.push_back(InFlight {
                tick,
                bytes,
                sent_at: local.now,
            });
            stream.base = Some(tick);
            stream.heir_since = is_heir.then(|| stream.heir_since.unwrap_or(tick));
            local.send(player, Delivery::Reliable, frame);
        }
        Ok(())
    }
}

/// One tick's frames. Players with the same base and audience share the same bytes.
struct Frames {
    version: Version,
    handoff: Option<Handoff>,
    public_parts: BTreeMap<Option<Tick>, Vec<u8>>,
    shared: BTreeMap<(Option<Tick>, Secrets, bool), Arc<[u8]>>,
}

impl Frames {
    fn new(version: Version, handoff: Option<Handoff>) -> Self {
        Self {
            version,
            handoff,
            public_parts: BTreeMap::new(),
            shared: BTreeMap::new(),
        }
    }

    fn get(
        &mut self,
        replica: &mut Replica,
        player: PlayerId,
        base: Option<Tick>,
        secrets: Secrets,
        takeover: Option<Takeover>,
    ) -> Result<Arc<[u8]>, CodecError> {
        let has_own = secrets == Secrets::Own && replica.has_own_parts(base);
        let own = if has_own {
            replica.own_part(base, player)?
        } else {
            Vec::new()
        };
        let key = own
            .is_empty()
            .then_some((base, secrets, takeover.is_some()));
        if let Some(frame) = key.and_then(|key| self.shared.get(&key)) {
            return Ok(frame.clone());
        }
        let secret = match secrets {
            Secrets::Own => own,
            Secrets::Changed => replica.heirs_part(base)?,
            Secrets::All => replica.heirs_part(None)?,
        };
        let public = match self.public_parts.entry(base) {
            Entry::Occupied(part) => part.into_mut(),
            Entry::Vacant(part) => part.insert(replica.public_part(base)?),
        };
        let frame = Message::Frame(Frame {
            epoch: self.version.term.epoch,
            nonce: self.version.term.nonce,
            tick: self.version.tick,
            time: replica.time(),
            takeover,
            handoff: self.handoff,
            delta: Delta {
                base,
                secrets,
                public,
                secret: &secret,
            },
        })
        .encode();
        self.shared.extend(key.map(|key| (key, frame.clone())));
        Ok(frame)
    }
}
