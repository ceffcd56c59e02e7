//! The host's decisions on who is in the game.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use super::{
    links::Links,
    message::Refusal,
    peers::Peers,
    rare::{RarePath, RarePaths},
    status::Status,
};
use crate::{
    ids::{Contact, GameTime, LocalTime, PlayerId, ProcessId},
    replica::{
        LeaveReason, MAX_LISTED, MAX_PLAYER_ENTRIES, PlayerEntry, Presence, Replica, SessionState,
    },
};

/// A player's entry, and its last processed request, must outlast every request that may be sent again.
const MIN_RECORD_LIFE: Duration = Duration::from_secs(60);
/// The most records of absent players. Past this, the oldest go early.
const MAX_ABSENT: usize = 1024;

/// Something that the game's hooks should hear of. The replica already shows it.
#[derive(Clone)]
pub(crate) enum RosterChange {
    Joined(PlayerId),
    Restored(PlayerId),
    Left {
        player: PlayerId,
        reason: LeaveReason,
        was_host: bool,
    },
}

impl RosterChange {
    /// What it means that a player's entry went from `old` to `new`, on the host and elsewhere.
    pub(crate) fn between(
        player: PlayerId,
        old: Option<&PlayerEntry>,
        new: Option<&PlayerEntry>,
    ) -> Option<Self> {
        let was_present = old.is_some_and(PlayerEntry::is_present);
        let left = |reason: &LeaveReason, was_host| {
            was_present.then(|| Self::Left {
                player,
                reason: reason.clone(),
                was_host,
            })
        };
        let Some(new) = new else {
            return left(&LeaveReason::Lost, false);
        };
        match (&new.presence, old) {
            (
                Presence::Away {
                    reason, was_host, ..
                },
                _,
            ) => left(reason, *was_host),
            (Presence::Present, Some(old)) if was_present && old.process == new.process => None,
            (Presence::Present, Some(old)) if old.keeps_state() => Some(Self::Restored(player)),
            (Presence::Present, _) => Some(Self::Joined(player)),
        }
    }
}

/// A player who asks to come in, and the answer.
pub(crate) enum Arrival {
    Admitted(Contact, ProcessId),
    Refused(PlayerId, Refusal),
}

#[derive(Default)]
pub(crate) struct Roster {
    /// When each player who is present was last known to follow this host.
    last_heard: BTreeMap<PlayerId, LocalTime>,
    /// Players to put out at the next chance, which is never in the middle of a hook.
    expelled: BTreeMap<PlayerId, LeaveReason>,
}

impl Roster {
    pub(crate) fn expel(&mut self, player: PlayerId, reason: LeaveReason) {
        self.expelled.insert(player, reason);
    }

    pub(crate) fn has_expulsions(&self) -> bool {
        !self.expelled.is_empty()
    }

    pub(crate) fn poll_expulsion(&mut self) -> Option<(PlayerId, LeaveReason)> {
        self.expelled.pop_first()
    }

    pub(crate) fn next_arrival(peers: Peers<'_>) -> Option<Arrival> {
        let session = peers.session;
        let (player, peer) = peers.links.peers().find(|&(player, peer)| {
            let asks = |status: &Status| status.subscription_to(peers.me).is_some();
            !session.is_present_as(player, peer.process)
                && peers.answering(player).is_some_and(asks)
        })?;
        let most = MAX_LISTED.min(session.current_rules().max_players as usize);
        let is_full = match session.players.get(&player) {
            Some(entry) if entry.is_present() => false,
            None if session.players.len() >= MAX_PLAYER_ENTRIES => true,
            _ => session.present().count() >= most,
        };
        Some(
            match peers
                .objection(player, peer.process)
                .or(is_full.then_some(Refusal::Full))
            {
                Some(refusal) => Arrival::Refused(player, refusal),
                None => Arrival::Admitted(peer.contact.clone(), peer.process),
            },
        )
    }

    pub(crate) fn add(
        &mut self,
        contact: Contact,
        process: ProcessId,
        replica: &mut Replica,
        now: LocalTime,
        rare: &RarePaths,
    ) -> Option<RosterChange> {
        let player = contact.player();
        let joined = replica.open_tick();
        let players = &mut replica.session.players;
        let order = players
            .iter()
            .map(|(_, entry)| entry.order.saturating_add(1))
            .max()
            .unwrap_or(0);
        let old = players.get(&player);
        let kept = old.filter(|old| old.keeps_state());
        let entry = PlayerEntry {
            contact,
            process,
            replaced: old.and_then(|old| {
                if old.process == process {
                    old.replaced
                } else {
                    Some(old.process)
                }
            }),
            presence: Presence::Present,
            order,
            joined,
            fit_to_host: true,
            permissions: kept.map_or_else(BTreeSet::new, |entry| entry.permissions.clone()),
            address: kept.and_then(|entry| entry.address.clone()),
        };
        match kept {
            Some(kept) if kept.is_present() => rare.count(RarePath::PlayerReplaced),
            Some(_) => rare.count(RarePath::PlayerRestored),
            None => {}
        }
        let change = RosterChange::between(player, old, Some(&entry));
        players.set(player, entry);
        self.last_heard.insert(player, now);
        change
    }

    /// The next player who said goodbye, or has been silent for too long.
    pub(crate) fn poll_departure(&mut self, peers: Peers<'_>) -> Option<(PlayerId, LeaveReason)> {
        let mut others = peers
            .session
            .present()
            .filter(|&(player, _)| player != peers.me);
        others.find_map(|(player, entry)| {
            let said = peers.links.departure(player, entry.process).cloned();
            let reason = said.or_else(|| self.is_lost(player, peers).then_some(LeaveReason::Lost));
            Some((player, reason?))
        })
    }

    fn is_lost(&mut self, player: PlayerId, peers: Peers<'_>) -> bool {
        let last_heard = self.last_heard.entry(player).or_insert(peers.now.time);
        // A hung game keeps its place for as long as a hung host keeps its role.
        if let Some(peer) = peers.links.peer(player)
            && peer
                .status
                .as_ref()
                .is_some_and(|s| s.hears_you && s.leader() == Some(peers.me))
            && peers.now.time - peer.status_at < peers.settings.stall_timeout
        {
            *last_heard = peer.heard.max(*last_heard);
        }
        peers.now.waited(*last_heard) >= peers.settings.player_timeout
    }

    pub(crate) fn remove(
        &mut self,
        player: PlayerId,
        reason: LeaveReason,
        was_host: bool,
        session: &mut SessionState,
        since: GameTime,
    ) -> Option<RosterChange> {
        let old = session
            .players
            .get(&player)
            .filter(|old| old.is_present())?;
        let entry = PlayerEntry {
            presence: Presence::Away {
                since,
                reason,
                was_host,
                state_kept: true,
            },
            ..old.clone()
        };
        let change = RosterChange::between(player, Some(old), Some(&entry));
        session.players.set(player, entry);
        session.pings.remove(&player);
        self.last_heard.remove(&player);
        change
    }

    /// Gives up on the next player whose time to rejoin is over, and drops records that are spent.
    pub(crate) fn expire_next(session: &mut SessionState, now: GameTime) -> Option<PlayerId> {
        let window = session.current_rules().rejoin_window;
        let absent = session
            .players
            .iter()
            .filter_map(|(&player, entry)| match entry.presence {
                Presence::Away {
                    since, state_kept, ..
                } => Some((since, player, state_kept)),
                Presence::Present => None,
            });
        let mut absent: Vec<_> = absent.collect();
        absent.sort_unstable();
        let excess = absent.len().saturating_sub(MAX_ABSENT);
        for (index, (since, player, state_kept)) in absent.into_iter().enumerate() {
            let age = if index < excess {
                Duration::MAX
            } else {
                now - since
            };
            if state_kept && age >= window {
                session.players.edit(&player, |entry| {
                    if let Presence::Away { state_kept, .. } = &mut entry.presence {
                        *state_kept = false;
                    }
                });
                return Some(player);
            }
            if age >= window.max(MIN_RECORD_LIFE) {
                session.players.remove(&player);
                session.last_processed.remove(&player);
            }
        }
        None
    }

    /// Copies what players say of themselves into their entries. `own` is what this one says.
    pub(crate) fn publish_profiles(
        links: &Links,
        own: (ProcessId, bool),
        session: &mut SessionState,
    ) {
        let players = &mut session.players;
        let others = links.peers().filter_map(|(player, peer)| {
            Some((
                player,
                peer.process,
                &peer.contact,
                peer.status.as_ref()?.claim.fit_to_host,
            ))
        });
        let (contact, (process, fit_to_host)) = (links.own_contact(), own);
        let me = (contact.player(), process, contact, fit_to_host);
        for (player, process, contact, fit) in others.chain([me]) {
            let is_stale =
                |entry: &PlayerEntry| entry.contact != *contact || entry.fit_to_host != fit;
            if players
                .get(&player)
                .is_some_and(|entry| entry.process == process && is_stale(entry))
            {
                players.edit(&player, |entry| {
                    (entry.contact, entry.fit_to_host) = (contact.clone(), fit)
                });
            }
        }
    }

    pub(crate) fn publish_pings(links: &Links, session: &mut SessionState) {
        let others = links
            .peers()
            .filter_map(|(id, peer)| Some((id, peer.round_trip?)));
        for (player, round_trip) in others.chain([(links.own_contact().player(), Duration::ZERO)]) {
            if session.is_present(player) {
                session.pings.set(
                    player,
                    round_trip.as_millis().try_into().unwrap_or(u16::MAX),
                );
            }
        }
    }
}
