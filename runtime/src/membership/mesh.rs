//! Which links to keep, whom to dial, and whom to tell of each other.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    time::Duration,
};

use super::{links::Links, local_clock::Now, peers::Peers, role::Role, settings::Settings};
use crate::{
    ids::{Contact, LocalTime, PlayerId},
    replica::PlayerEntry,
};

const REDIAL: Duration = Duration::from_millis(500);
const SLOWEST_REDIAL: Duration = Duration::from_secs(30);
/// A player who has been lost for this many times some interval is dialled at that interval.
const REDIALS_IN_AN_ABSENCE: u32 = 16;
/// One member of a lost side leads to the rest, so only the latest are dialled.
pub(super) const MAX_LOST_DIALLED: usize = 64;
/// A player who was put out may not have heard, and be hosting. After this they are left in peace.
const DIAL_EXPELLED_FOR: Duration = Duration::from_secs(5 * 60);
const REINTRODUCE: Duration = Duration::from_secs(1);
/// When the host changes, a player who was on our side is usually on it again within this time.
const CATCH_UP: Duration = Duration::from_millis(300);
/// A link that neither end has wanted for this long is closed.
const IDLE_LINK: Duration = Duration::from_secs(3);
const HANDSHAKE_DEADLINE: Duration = Duration::from_secs(5);
/// A ticket or an introduction names the host, and this many in line.
pub(super) const SUCCESSORS_NAMED: usize = 3;

/// Players to keep a link to, each with how often to dial them.
type Wanted = BTreeMap<PlayerId, Duration>;

#[derive(Default)]
pub(super) struct Mesh {
    is_hurried: bool,
    /// The players to keep a link to, each with the time to dial them next.
    wanted: BTreeMap<PlayerId, LocalTime>,
}

impl Mesh {
    /// Looks over the links at the end of this update, rather than at the next heartbeat.
    pub(super) fn hurry(&mut self) {
        self.is_hurried = true;
    }

    pub(super) fn take_hurry(&mut self) -> bool {
        mem::take(&mut self.is_hurried)
    }

    pub(super) fn wants(&self, player: PlayerId) -> bool {
        self.wanted.contains_key(&player)
    }

    /// Keeps links to `wanted` from now on. Returns those who have one, or are due to be dialled.
    pub(super) fn want(&mut self, mut wanted: Wanted, links: &mut Links, now: LocalTime) -> Wanted {
        self.wanted.retain(|player, _| wanted.contains_key(player));
        for (player, peer) in links.peers_mut() {
            peer.is_wanted = wanted.contains_key(&player);
            if peer.is_wanted || peer.status.as_ref().is_some_and(|status| status.wants_link) {
                peer.last_wanted = now;
            }
        }
        wanted.retain(|&player, &mut redial| {
            let next_dial = self.wanted.entry(player).or_default();
            *next_dial = (now + redial).min(*next_dial);
            let is_due = !links.has(player) && now >= *next_dial;
            if is_due {
                *next_dial = now + redial;
            }
            is_due || links.has(player)
        });
        wanted
    }
}

/// The players that someone in `role` keeps a link to. `host` made its last tick.
pub(super) fn wanted_players(
    role: &Role,
    host: Option<PlayerId>,
    also: impl Iterator<Item = PlayerId>,
    peers: Peers<'_>,
) -> Wanted {
    let session = peers.session;
    let mut wanted = BTreeSet::from_iter(role.leader());
    wanted.extend(session.heirs().iter().chain(session.next_hosts().first()));
    let looks_for_everyone = match role {
        Role::Joining | Role::Hosting(_) => true,
        Role::Seeking(election) => {
            wanted.extend(host);
            election.is_wide(peers.now.time)
        }
        _ => false,
    };
    let mut all = Wanted::new();
    if looks_for_everyone {
        wanted.extend(session.present().map(|(player, _)| player));
        wanted.extend(peers.links.introduced());
        // The lost are dialled too: they may be the other side of a split.
        for &(since, player) in session.roster.lost.iter().rev().take(MAX_LOST_DIALLED) {
            let absence = peers.time - since;
            if absence < DIAL_EXPELLED_FOR
                || session
                    .players
                    .get(&player)
                    .is_some_and(PlayerEntry::is_lost)
            {
                all.insert(
                    player,
                    (absence / REDIALS_IN_AN_ABSENCE).clamp(REDIAL, SLOWEST_REDIAL),
                );
            }
        }
    }
    wanted.extend(also);
    all.extend(wanted.into_iter().map(|player| (player, REDIAL)));
    all.remove(&peers.me);
    all
}

pub(super) fn close_spent_links(links: &mut Links, now: Now, settings: &Settings) {
    links.forget_old_news(now.time);
    // A player that has restarted cannot be dialled until its dead link is closed.
    let silence = settings.host_timeout * 3 / 2;
    let peers = links.peers().filter(|(_, peer)| {
        now.time - peer.heard > silence || now.waited(peer.last_wanted) > IDLE_LINK
    });
    let strangers = links
        .strangers()
        .filter(|(_, link)| now.waited(link.opened) > HANDSHAKE_DEADLINE);
    let spent = peers
        .map(|(player, _)| player)
        .chain(strangers.map(|(player, _)| player));
    for player in spent.collect::<Vec<_>>() {
        links.close(player);
    }
}

/// The peers who are not on the side of `host`, and are due to be told whom to dial.
pub(super) fn take_outsiders(links: &mut Links, host: PlayerId, now: LocalTime) -> Vec<PlayerId> {
    let mut outsiders = Vec::new();
    for (player, peer) in links.peers_mut() {
        let Some(status) = &peer.status else {
            continue;
        };
        if player == host || status.leader() == Some(host) && status.version.is_some() {
            peer.next_introduction = now + CATCH_UP;
        } else if now >= peer.next_introduction {
            peer.next_introduction = now + REINTRODUCE;
            outsiders.push(player);
        }
    }
    outsiders
}

/// A rival host hears of everyone, so that it can count us. The rest hear of our host and its heirs.
pub(super) fn introduction(outsider: PlayerId, host: PlayerId, peers: Peers<'_>) -> Vec<Contact> {
    let status = peers
        .links
        .peer(outsider)
        .and_then(|peer| peer.status.as_ref());
    let is_rival = status.is_some_and(|status| status.reign().is_some());
    let count = if is_rival && host == peers.me {
        usize::MAX
    } else {
        SUCCESSORS_NAMED
    };
    let in_line = peers.session.next_hosts().iter().copied().take(count);
    let ours = [host]
        .into_iter()
        .chain(in_line)
        .filter(|&player| player != outsider);
    ours.filter_map(|player| peers.contact_of(player))
        .cloned()
        .collect()
}
