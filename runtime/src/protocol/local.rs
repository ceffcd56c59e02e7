//! What every role works with: this machine's replica, links and clocks, and its way out.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use super::{
    Delivery, EndReason, RarePath, Settings,
    clock::Clock,
    greeting::JoinSecret,
    links::{Links, Peer},
    message::{Message, Refusal},
    status::Status,
};
use crate::{
    ids::{Contact, Epoch, LocalTime, PlayerId, ProcessId, RequestId},
    replica::{Changes, LeaveReason, Presence, Replica},
};

/// What the transport should do. Carry each out before the node is given more news.
pub(crate) enum Command {
    Dial(Contact),
    Send(PlayerId, Delivery, Arc<[u8]>),
    Trust(PlayerId),
    Close(PlayerId),
    ShutDown,
}

/// What the session should act on, likewise before the node is given more news.
pub(crate) enum ProtocolEvent {
    /// The replica moved to a new tick.
    Applied {
        changes: Box<Changes>,
        /// The host of the tick before, or `None` for a joiner's first.
        previous_host: Option<PlayerId>,
        /// Whether this is the first frame after a break.
        resumed: bool,
    },
    Promoted {
        previous: PlayerId,
        /// Why the previous host leaves the roster, unless it stays.
        departure: Option<LeaveReason>,
        secrets_lost: bool,
    },
    Demoted,
    HostElected(PlayerId),
    HostReady(PlayerId),
    HandoverFailed,
    WritesTaken(u64),
    Unconfirmed(RequestId),
    Ended(EndReason),
}

/// A game whose every frame is long would seem to wake up for ever, and never miss anyone.
const MAX_JUMPS_IN_A_ROW: u32 = 3;

#[derive(Default)]
pub(super) struct Jumps {
    in_a_row: u32,
    last: LocalTime,
}

pub(super) struct Local {
    pub(super) me: PlayerId,
    pub(super) contact: Contact,
    pub(super) process: ProcessId,
    pub(super) settings: Settings,
    /// `None` for a joiner whose ticket has yet to come.
    pub(super) pass: Option<JoinSecret>,
    pub(super) replica: Replica,
    pub(super) links: Links,
    pub(super) clock: Clock,
    pub(super) now: LocalTime,
    /// When this machine's clock last jumped. Nobody is blamed for silence before it.
    pub(super) awoke: LocalTime,
    pub(super) jumps: Jumps,
    pub(super) highest_epoch: Epoch,
    pub(super) fit_to_host: bool,
    pub(super) entropy: blake3::OutputReader,
    pub(super) commands: VecDeque<Command>,
    pub(super) events: VecDeque<ProtocolEvent>,
    pub(super) rare_paths: BTreeMap<RarePath, u64>,
}

impl Local {
    pub(super) fn set_time(&mut self, now: LocalTime) {
        let (gap, timeout) = (now - self.now, self.settings.host_timeout);
        if gap > timeout / 2 {
            let is_fresh =
                self.now - self.jumps.last >= timeout || gap >= self.settings.player_timeout;
            let in_a_row = if is_fresh {
                1
            } else {
                self.jumps.in_a_row.saturating_add(1)
            };
            self.jumps = Jumps {
                in_a_row,
                last: now,
            };
            if in_a_row <= MAX_JUMPS_IN_A_ROW {
                self.awoke = now;
                self.count(RarePath::ClockJumped);
            }
        }
        self.now = self.now.max(now);
        self.clock.advance(self.now);
    }

    /// The time since `moment` for which this machine was listening.
    pub(super) fn waited(&self, moment: LocalTime) -> Duration {
        self.now - moment.max(self.awoke)
    }

    pub(super) fn random<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.entropy.fill(&mut bytes);
        bytes
    }

    pub(super) fn count(&mut self, path: RarePath) {
        *self.rare_paths.entry(path).or_default() += 1;
    }

    pub(super) fn send(&mut self, to: PlayerId, delivery: Delivery, message: Arc<[u8]>) {
        self.commands
            .push_back(Command::Send(to, delivery, message));
    }

    pub(super) fn tell(&mut self, to: PlayerId, message: &Message<'_>) {
        self.send(to, Delivery::Reliable, message.encode());
    }

    pub(super) fn close(&mut self, peer: PlayerId) {
        self.links.remove(peer);
        self.commands.push_back(Command::Close(peer));
    }

    pub(super) fn refuse(&mut self, peer: PlayerId, refusal: Refusal) {
        self.tell(peer, &Message::Refusal(refusal));
        self.close(peer);
    }

    /// When `player` was last heard, on a link where both ends hear each other.
    pub(super) fn last_heard(&self, player: PlayerId) -> Option<LocalTime> {
        self.links
            .peer(player)
            .filter(|peer| peer.hears_us())
            .map(|peer| peer.heard)
    }

    /// The status of `player`, if its game loop is running and the link is up.
    pub(super) fn answering(&self, player: PlayerId) -> Option<&Status> {
        self.fresh_status(self.links.peer(player)?)
    }

    fn fresh_status<'a>(&self, peer: &'a Peer) -> Option<&'a Status> {
        let is_fresh = self.now - peer.status_at < self.settings.host_timeout / 2;
        peer.status
            .as_ref()
            .filter(|status| is_fresh && status.hears_you)
    }

    /// Everyone who answers and has a say: a player that this game would not admit has none.
    pub(super) fn live_peers(&self) -> impl Iterator<Item = (PlayerId, &Status)> {
        self.links.peers().filter_map(|(player, peer)| {
            let status = self.fresh_status(peer)?;
            self.objection(player, peer.process)
                .is_none()
                .then_some((player, status))
        })
    }

    /// Why this run of a player's program may not be in the game, whatever room there is.
    pub(super) fn objection(&self, player: PlayerId, process: ProcessId) -> Option<Refusal> {
        let session = &self.replica.session;
        if let Some(why) = session.bans.get(&player) {
            return Some(Refusal::Expelled(LeaveReason::Banned(why.clone())));
        }
        let entry = session.players.get(&player)?;
        match &entry.presence {
            _ if entry.replaced == Some(process) => Some(Refusal::Replaced),
            Presence::Away { reason, .. } if reason.is_expulsion() && entry.process == process => {
                Some(Refusal::Expelled(reason.clone()))
            }
            _ => None,
        }
    }

    /// The freshest contact known for `player`.
    pub(super) fn contact_of(&self, player: PlayerId) -> Option<&Contact> {
        if player == self.me {
            return Some(&self.contact);
        }
        let linked = self.links.peer(player).map(|peer| &peer.contact);
        let seated = || {
            self.replica
                .session
                .players
                .get(&player)
                .map(|entry| &entry.contact)
        };
        linked
            .or_else(|| self.links.introduction(player))
            .or_else(seated)
    }
}
