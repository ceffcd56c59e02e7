//! The host's decisions on who is in the game.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use super::{RarePath, links::Peer, local::Local, message::Refusal};
use crate::{
    ids::{Contact, LocalTime, PlayerId, ProcessId},
    replica::{LeaveReason, MAX_LISTED, MAX_PLAYER_ENTRIES, PlayerEntry, Presence},
};

/// A seat's record, and its request cursor, must outlast every request that may be sent again.
const MIN_RECORD_LIFE: Duration = Duration::from_secs(60);
/// The most records of absent players. Past this, the oldest go early.
const MAX_ABSENT: usize = 1024;

/// Something that the game's hooks should hear of. The ledger already shows it.
pub(crate) enum RosterChange {
    Joined(PlayerId),
    Restored(PlayerId),
    Left {
        player: PlayerId,
        reason: LeaveReason,
        was_host: bool,
    },
    /// An absent player's state will not be needed again.
    Expired(PlayerId),
}

#[derive(Default)]
pub(super) struct Roster {
    /// When each seated player was last known to follow this host.
    last_heard: BTreeMap<PlayerId, LocalTime>,
    /// Players to put out at the next chance, which is never in the middle of a hook.
    expelled: BTreeMap<PlayerId, LeaveReason>,
    pub(super) has_changed: bool,
}

fn wants_frames_from(peer: &Peer, host: PlayerId) -> bool {
    let subscription = peer
        .status
        .as_ref()
        .and_then(|status| status.subscription());
    subscription.is_some_and(|to| to.leader == host && to.wants_frames)
}

impl Roster {
    pub(super) fn expel(&mut self, player: PlayerId, reason: LeaveReason) {
        self.expelled.insert(player, reason);
    }

    pub(super) fn has_expulsions(&self) -> bool {
        !self.expelled.is_empty()
    }

    /// Seats the next player who asks and may come in, and refuses those who may not.
    pub(super) fn next_arrival(&mut self, local: &mut Local) -> Option<RosterChange> {
        loop {
            let session = &local.replica.session;
            let (player, peer) = local.links.peers().find(|&(player, peer)| {
                let entry = session.players.get(&player);
                let is_seated = entry.is_some_and(|s| s.is_present() && s.process == peer.process);
                !is_seated && wants_frames_from(peer, local.me) && local.answering(player).is_some()
            })?;
            let (contact, process) = (peer.contact.clone(), peer.process);
            let most = MAX_LISTED.min(session.current_rules().max_players as usize);
            let is_full = match session.players.get(&player) {
                Some(entry) if entry.is_present() => false,
                None if session.players.len() >= MAX_PLAYER_ENTRIES => true,
                _ => session.present().count() >= most,
            };
            match local
                .objection(player, process)
                .or(is_full.then_some(Refusal::Full))
            {
                Some(refusal) => local.refuse(player, refusal),
                None => return Some(self.entry(contact, process, local)),
            }
        }
    }

    pub(super) fn entry(
        &mut self,
        contact: Contact,
        process: ProcessId,
        local: &mut Local,
    ) -> RosterChange {
        let player = contact.player();
        let joined = local.replica.open_tick();
        let players = &mut local.replica.session.players;
        let order = players
            .iter()
            .map(|(_, entry)| entry.order.saturating_add(1))
            .max()
            .unwrap_or(0);
        let old = players.get(&player).cloned();
        let kept = old.clone().filter(PlayerEntry::keeps_state);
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
            permissions: kept
                .as_ref()
                .map_or_else(BTreeSet::new, |entry| entry.permissions.clone()),
            address: kept.as_ref().and_then(|entry| entry.address.clone()),
        };
        players.set(player, entry);
        self.last_heard.insert(player, local.now);
        self.has_changed = true;
        let Some(kept) = kept else {
            return RosterChange::Joined(player);
        };
        local.count(if kept.is_present() {
            RarePath::PlayerReplaced
        } else {
            RarePath::PlayerRestored
        });
        RosterChange::Restored(player)
    }

    /// Unseats the next player who was put out, said goodbye or has been silent for too long.
    pub(super) fn next_departure(&mut self, local: &mut Local) -> Option<RosterChange> {
        while let Some((player, reason)) = self.expelled.pop_first() {
            if reason.is_expulsion() {
                local.refuse(player, Refusal::Expelled(reason.clone()));
            } else {
                local.close(player);
            }
            if let Some(change) = self.unseat(player, reason, false, local) {
                return Some(change);
            }
        }
        let (player, reason) = local
            .replica
            .session
            .present()
            .find_map(|(player, entry)| {
                let said = local.links.departure(player, entry.process).cloned();
                let reason =
                    said.or_else(|| self.is_lost(player, local).then_some(LeaveReason::Lost));
                Some((player, reason.filter(|_| player != local.me)?))
            })?;
        self.unseat(player, reason, false, local)
    }

    fn is_lost(&mut self, player: PlayerId, local: &Local) -> bool {
        let last_heard = self.last_heard.entry(player).or_insert(local.now);
        // A hung game keeps its seat for as long as a hung host keeps its role.
        if let Some(peer) = local.links.peer(player)
            && peer
                .status
                .as_ref()
                .is_some_and(|s| s.hears_you && s.leader() == Some(local.me))
            && local.now - peer.status_at < local.settings.stall_timeout
        {
            *last_heard = peer.heard.max(*last_heard);
        }
        local.waited(*last_heard) >= local.settings.player_timeout
    }

    pub(super) fn unseat(
        &mut self,
        player: PlayerId,
        reason: LeaveReason,
        was_host: bool,
        local: &mut Local,
    ) -> Option<RosterChange> {
        let session = &mut local.replica.session;
        if !session.is_present(player) {
            return None;
        }
        let since = local.clock.now();
        let presence = Presence::Away {
            since,
            reason: reason.clone(),
            was_host,
            state_kept: true,
        };
        session
            .players
            .edit(&player, |entry| entry.presence = presence);
        session.pings.remove(&player);
        self.last_heard.remove(&player);
        self.has_changed = true;
        Some(RosterChange::Left {
            player,
            reason,
            was_host,
        })
    }

    /// Gives up on the next player whose time to rejoin is over, and drops records that are spent.
    pub(super) fn next_expiry(local: &mut Local) -> Option<RosterChange> {
        let session = &mut local.replica.session;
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
                local.clock.now() - since
            };
            if state_kept && age >= window {
                session.players.edit(&player, |entry| {
                    if let Presence::Away { state_kept, .. } = &mut entry.presence {
                        *state_kept = false;
                    }
                });
                return Some(RosterChange::Expired(player));
            }
            if age >= window.max(MIN_RECORD_LIFE) {
                session.players.remove(&player);
                session.last_processed.remove(&player);
            }
        }
        None
    }

    /// Copies what players say of themselves into their seats.
    pub(super) fn refresh_seats(local: &mut Local) {
        let players = &mut local.replica.session.players;
        let others = local.links.peers().filter_map(|(player, peer)| {
            Some((
                player,
                peer.process,
                &peer.contact,
                peer.status.as_ref()?.claim.fit_to_host,
            ))
        });
        let me = (local.me, local.process, &local.contact, local.fit_to_host);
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

    pub(super) fn publish_pings(local: &mut Local) {
        let session = &mut local.replica.session;
        let others = local
            .links
            .peers()
            .filter_map(|(id, peer)| Some((id, peer.round_trip?)));
        for (player, round_trip) in others.chain([(local.me, Duration::ZERO)]) {
            if session.is_present(player) {
                session.pings.set(
                    player,
                    round_trip.as_millis().try_into().unwrap_or(u16::MAX),
                );
            }
        }
    }
}
