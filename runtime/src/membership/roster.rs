//! The host's decisions on who is in the game.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use super::{
    links::Links,
    mesh::MAX_LOST_DIALLED,
    message::Refusal,
    peers::Peers,
    rare::{RarePath, RarePaths},
    settings::Settings,
    status::Status,
};
use crate::{
    ids::{Contact, GameTime, LocalTime, PlayerId, ProcessId},
    replica::{
        LeaveReason, MAX_LISTED, MAX_PLAYER_ENTRIES, PlayerEntry, Presence, Replica, SessionState,
    },
};

/// How long a lost player's place in a full game is held.
const HOLD_PLACE_FOR: Duration = Duration::from_secs(60);
/// The most absent players whose state is kept. Past this, the longest absent is forgotten.
pub(crate) const MAX_ABSENT: usize = 4096;
/// The most entries of players who are forgotten.
const MAX_FORGOTTEN: usize = 4096;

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
    /// Absent players to forget at the next chance, each with whoever gets their state.
    doomed: BTreeMap<PlayerId, Option<PlayerId>>,
}

impl Roster {
    pub(crate) fn expel(&mut self, player: PlayerId, reason: LeaveReason) {
        self.expelled.insert(player, reason);
    }

    pub(crate) fn is_expelling(&self, player: PlayerId) -> bool {
        self.expelled.contains_key(&player)
    }

    pub(crate) fn forget_soon(&mut self, player: PlayerId, heir: Option<PlayerId>) {
        self.doomed.insert(player, heir);
    }

    /// Whether the game has already asked for `player`'s state to go anywhere but to `heir`.
    pub(crate) fn is_promised_elsewhere(&self, player: PlayerId, heir: Option<PlayerId>) -> bool {
        self.doomed.get(&player).is_some_and(|&asked| asked != heir)
    }

    pub(crate) fn poll_doomed(&mut self) -> Option<(PlayerId, Option<PlayerId>)> {
        self.doomed.pop_first()
    }

    /// Whether the game has asked for a change that has yet to be made.
    pub(crate) fn has_orders(&self) -> bool {
        !(self.expelled.is_empty() && self.doomed.is_empty())
    }

    pub(crate) fn poll_expulsion(&mut self) -> Option<(PlayerId, LeaveReason)> {
        self.expelled.pop_first()
    }

    pub(crate) fn next_arrival(peers: Peers<'_>) -> Option<Arrival> {
        let session = peers.session;
        let (player, peer) = peers.links.peers().find(|&(player, peer)| {
            // A host whose key has joined from another program never asks, and must be told.
            let is_replaced = || {
                matches!(
                    peers.objection(player, peer.process),
                    Some(Refusal::Replaced)
                )
            };
            let asks = |status: &Status| {
                status.subscription_to(peers.me).is_some()
                    || status.reign().is_some() && is_replaced()
            };
            !session.is_present_as(player, peer.process)
                && peers.answering(player).is_some_and(asks)
        })?;
        let most = MAX_LISTED.min(session.current_rules().max_players as usize);
        let recent = session
            .roster
            .lost
            .iter()
            .rev()
            .take_while(|(since, _)| peers.time - *since < HOLD_PLACE_FOR);
        let is_held = |other| {
            other != player
                && session
                    .players
                    .get(&other)
                    .is_some_and(PlayerEntry::is_lost)
        };
        let held = recent.filter(|&&(_, other)| is_held(other)).count();
        let has_left = peers.links.departure(player, peer.process) == Some(&LeaveReason::Left);
        let is_full = match session.players.get(&player) {
            Some(entry) if entry.is_present() => false,
            None if session.players.len() >= MAX_PLAYER_ENTRIES => true,
            _ => session.present().count() + held >= most,
        };
        Some(
            match peers
                .objection(player, peer.process)
                .or(has_left.then_some(Refusal::Dismissed))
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
        let returned = replica
            .session
            .keeps_state_of(player)
            .then(|| replica.make_id());
        let players = &replica.session.players;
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
            returned,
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
        // The same run of the program may send again the inputs that it has sent before.
        let carried = old
            .filter(|old| old.process == process)
            .map(|_| replica.session.cursor(player));
        replica.session.remove_cursor(player);
        replica.session.set_player(player, Some(entry));
        replica
            .session
            .edit_cursor(player, |it| *it = carried.unwrap_or_default());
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
        if peers.links.outage.excuses(player) {
            *last_heard = peers.now.time;
        }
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
        // A player who was lost, and is then put out, must hear of it on coming back.
        let old = session
            .players
            .get(&player)
            .filter(|old| old.is_present() || old.is_lost() && reason.is_expulsion())?;
        let entry = PlayerEntry {
            presence: Presence::Away {
                since,
                reason,
                was_host,
                state_kept: old.keeps_state(),
            },
            ..old.clone()
        };
        let change = RosterChange::between(player, Some(old), Some(&entry));
        session.set_player(player, Some(entry));
        session.pings.remove(&player);
        self.last_heard.remove(&player);
        change
    }

    /// The next absent player whose time to rejoin is over, or for whom there is no room.
    pub(crate) fn next_expiry(session: &SessionState, now: GameTime) -> Option<PlayerId> {
        let (kept, window) = (&session.roster.kept, session.current_rules().rejoin_window);
        let &(since, player) = kept.first()?;
        (kept.len() > MAX_ABSENT || now - since >= window).then_some(player)
    }

    /// Records that an absent player's state is gone.
    pub(crate) fn mark_forgotten(player: PlayerId, session: &mut SessionState) {
        let mut entry = session.players.get(&player).cloned();
        if let Some(Presence::Away { state_kept, .. }) =
            entry.as_mut().map(|entry| &mut entry.presence)
        {
            *state_kept = false;
        }
        session.set_player(player, entry);
    }

    /// Drops the entries of forgotten players, once no request of theirs can come again and they
    /// are not being dialled.
    pub(crate) fn drop_spent_entries(
        session: &mut SessionState,
        now: GameTime,
        settings: &Settings,
    ) {
        let index = &session.roster;
        let excess = index.forgotten.len().saturating_sub(MAX_FORGOTTEN);
        let is_old = |&(place, &(since, _)): &(usize, &(GameTime, _))| {
            place < excess || now - since >= settings.request_memory()
        };
        let is_dialled = |absentee| {
            index
                .lost
                .iter()
                .rev()
                .take(MAX_LOST_DIALLED)
                .any(|it| it == absentee)
        };
        let old = index.forgotten.iter().enumerate().take_while(is_old);
        let spent = old
            .filter(|&(_, absentee)| !is_dialled(absentee))
            .map(|(_, &(_, player))| player);
        for player in spent.collect::<Vec<_>>() {
            session.remove_cursor(player);
            session.set_player(player, None);
            session.last_processed.remove(&player);
        }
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
