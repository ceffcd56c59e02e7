//! The host's decisions on who is in the game.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use super::{RarePath, links::Peer, local::Local, message::Refusal};
use crate::{
    ids::{Contact, LocalTime, PlayerId, ProcessId},
    replica::{LeaveReason, MAX_LISTED, MAX_SEATS, Presence, Seat},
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
    let attachment = peer.status.as_ref().and_then(|status| status.attachment());
    attachment.is_some_and(|to| to.leader == host && to.wants_frames)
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
            let ledger = &local.replica.ledger;
            let (player, peer) = local.links.peers().find(|&(player, peer)| {
                let seat = ledger.seats.get(&player);
                let is_seated = seat.is_some_and(|s| s.is_present() && s.process == peer.process);
                !is_seated && wants_frames_from(peer, local.me) && local.answering(player).is_some()
            })?;
            let (contact, process) = (peer.contact.clone(), peer.process);
            let most = MAX_LISTED.min(ledger.current_rules().max_players as usize);
            let is_full = match ledger.seats.get(&player) {
                Some(seat) if seat.is_present() => false,
                None if ledger.seats.len() >= MAX_SEATS => true,
                _ => ledger.present().count() >= most,
            };
            match local
                .objection(player, process)
                .or(is_full.then_some(Refusal::Full))
            {
                Some(refusal) => local.refuse(player, refusal),
                None => return Some(self.seat(contact, process, local)),
            }
        }
    }

    pub(super) fn seat(
        &mut self,
        contact: Contact,
        process: ProcessId,
        local: &mut Local,
    ) -> RosterChange {
        let player = contact.player();
        let joined = local.replica.open_tick();
        let seats = &mut local.replica.ledger.seats;
        let order = seats
            .iter()
            .map(|(_, seat)| seat.order.saturating_add(1))
            .max()
            .unwrap_or(0);
        let old = seats.get(&player).cloned();
        let kept = old.clone().filter(Seat::keeps_state);
        let seat = Seat {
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
                .map_or_else(BTreeSet::new, |seat| seat.permissions.clone()),
            address: kept.as_ref().and_then(|seat| seat.address.clone()),
        };
        seats.set(player, seat);
        self.last_heard.insert(player, local.now);
        self.has_changed = true;
        let Some(kept) = kept else {
            return RosterChange::Joined(player);
        };
        local.count(if kept.is_present() {
            RarePath::SeatTakenOver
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
        let (player, reason) = local.replica.ledger.present().find_map(|(player, seat)| {
            let said = local.links.departure(player, seat.process).cloned();
            let reason = said.or_else(|| self.is_lost(player, local).then_some(LeaveReason::Lost));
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
        let ledger = &mut local.replica.ledger;
        if !ledger.is_present(player) {
            return None;
        }
        let since = local.clock.now();
        let presence = Presence::Away {
            since,
            reason: reason.clone(),
            was_host,
            state_kept: true,
        };
        ledger.seats.edit(&player, |seat| seat.presence = presence);
        ledger.pings.remove(&player);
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
        let ledger = &mut local.replica.ledger;
        let window = ledger.current_rules().rejoin_window;
        let absent = ledger
            .seats
            .iter()
            .filter_map(|(&player, seat)| match seat.presence {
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
                ledger.seats.edit(&player, |seat| {
                    if let Presence::Away { state_kept, .. } = &mut seat.presence {
                        *state_kept = false;
                    }
                });
                return Some(RosterChange::Expired(player));
            }
            if age >= window.max(MIN_RECORD_LIFE) {
                ledger.seats.remove(&player);
                ledger.cursors.remove(&player);
            }
        }
        None
    }

    /// Copies what players say of themselves into their seats.
    pub(super) fn refresh_seats(local: &mut Local) {
        let seats = &mut local.replica.ledger.seats;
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
            let is_stale = |seat: &Seat| seat.contact != *contact || seat.fit_to_host != fit;
            if seats
                .get(&player)
                .is_some_and(|seat| seat.process == process && is_stale(seat))
            {
                seats.edit(&player, |seat| {
                    (seat.contact, seat.fit_to_host) = (contact.clone(), fit)
                });
            }
        }
    }

    pub(super) fn publish_pings(local: &mut Local) {
        let ledger = &mut local.replica.ledger;
        let others = local
            .links
            .peers()
            .filter_map(|(id, peer)| Some((id, peer.round_trip?)));
        for (player, round_trip) in others.chain([(local.me, Duration::ZERO)]) {
            if ledger.is_present(player) {
                ledger.pings.set(
                    player,
                    round_trip.as_millis().try_into().unwrap_or(u16::MAX),
                );
            }
        }
    }
}
