//! The end of each update: which links to keep, and what to say on them.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use super::{
    Command, Delivery,
    message::Message,
    node::{Node, Role},
    status::{Claim, PeerRole, Status, Subscription},
};
use crate::{
    ids::{Contact, LocalTime, PlayerId},
    replica::{LeaveReason, Presence},
};

const REDIAL: Duration = Duration::from_millis(500);
const REINTRODUCE: Duration = Duration::from_secs(1);
/// When the host changes, a player who was on our side is usually on it again within this time.
const CATCH_UP: Duration = Duration::from_millis(300);
/// A link that neither end has wanted for this long is closed.
const IDLE_LINK: Duration = Duration::from_secs(3);
const GREETING_DEADLINE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Mesh {
    /// Whom this player follows or backs, and whether it takes their frames.
    leader: Option<(PlayerId, bool)>,
    subscriptions: u32,
    announced: Option<Claim>,
    statuses_sent: u64,
    next_heartbeat: LocalTime,
    is_hurried: bool,
    /// The players to keep a link to, each with the time to dial them next.
    wanted: BTreeMap<PlayerId, LocalTime>,
}

impl Mesh {
    /// Looks over the links at the end of this update, rather than at the next heartbeat.
    pub(super) fn hurry(&mut self) {
        self.is_hurried = true;
    }

    pub(super) fn wants(&self, player: PlayerId) -> bool {
        self.wanted.contains_key(&player)
    }
}

impl Node {
    pub(super) fn leader(&self) -> Option<PlayerId> {
        match &self.role {
            Role::Following(follow) => Some(follow.host),
            Role::Seeking(election) => Some(election.backing),
            _ => None,
        }
    }

    /// In manual mode a new host's frames wait for the game's word. The old host's need none.
    pub(super) fn wants_frames(&self) -> bool {
        self.migration().is_none() || self.steering.may_follow || self.leader() == self.host()
    }

    /// Call this whenever the leader may have changed, since frames from any other are ignored.
    pub(super) fn note_leader(&mut self) {
        let leader = self.leader().map(|leader| (leader, self.wants_frames()));
        if std::mem::replace(&mut self.upkeep.leader, leader) != leader {
            self.upkeep.subscriptions = self.upkeep.subscriptions.wrapping_add(1);
        }
    }

    /// Ends an update.
    pub(crate) fn flush(&mut self) {
        if self.has_ended() {
            return;
        }
        self.note_leader();
        let claim = self.claim();
        let is_news = self.upkeep.announced.as_ref() != Some(&claim);
        let is_heartbeat = self.local.now >= self.upkeep.next_heartbeat;
        if is_heartbeat {
            self.upkeep.next_heartbeat = self.local.now + self.local.settings.heartbeat();
        }
        if std::mem::take(&mut self.upkeep.is_hurried) || is_news || is_heartbeat {
            self.close_spent_links();
            self.dial_wanted();
            self.send_introductions();
        }
        self.send_statuses(&claim, is_news, is_heartbeat);
        self.upkeep.announced = Some(claim);
    }

    fn claim(&self) -> Claim {
        let attach = |leader| Subscription {
            leader,
            number: self.upkeep.subscriptions,
            wants_frames: self.wants_frames(),
        };
        let role = match &self.role {
            Role::Joining => PeerRole::Joining,
            Role::Hosting(_) => PeerRole::Hosting,
            Role::Following(follow) => PeerRole::Following(attach(follow.host)),
            Role::Seeking(election) => {
                let succession = self.local.replica.session.succession.get(&());
                PeerRole::Seeking {
                    backing: attach(election.backing),
                    elected: election.won_at.is_some(),
                    passed_over: election.passed_over,
                    succession: succession.filter(|_| election.named.is_none()).cloned(),
                }
            }
            Role::Leaving(_) | Role::Ended => PeerRole::Leaving,
        };
        Claim {
            role,
            fit_to_host: self.local.fit_to_host,
            stepped_down: self.stepped_down,
        }
    }

    fn send_statuses(&mut self, claim: &Claim, is_news: bool, is_heartbeat: bool) {
        let local = &mut self.local;
        for (player, peer) in local.links.peers_mut() {
            let is_first = peer.status.is_none() && peer.needs_status;
            if !(std::mem::take(&mut peer.needs_status) || is_news || is_heartbeat) {
                continue;
            }
            self.upkeep.statuses_sent += 1;
            let status = Message::Status(Status {
                number: self.upkeep.statuses_sent,
                claim: claim.clone(),
                version: local.replica.version(),
                holds_secrets: local.replica.holds_secrets(),
                hears_you: local.now - peer.heard.max(local.awoke) < local.settings.host_timeout,
                wants_link: peer.is_wanted,
                sent_at: local.now,
                echo: peer
                    .status
                    .as_ref()
                    .map(|last| (last.sent_at, local.now - peer.status_at)),
                clock: local.clock.now(),
                writes_taken: match &self.role {
                    Role::Hosting(host) => host.inbox.writes_taken(player, peer.process),
                    _ => 0,
                },
            })
            .encode();
            // News goes both ways: a datagram can be lost, and a stream can be held up. That a
            // player follows someone else can wait for the next heartbeat.
            let is_aside = matches!(claim.role, PeerRole::Following(to) if to.leader != player);
            let quickest = Delivery::quickest(&status);
            if (is_news && !is_aside || is_first) && quickest == Delivery::Unreliable {
                local
                    .commands
                    .push_back(Command::Send(player, Delivery::Reliable, status.clone()));
            }
            local
                .commands
                .push_back(Command::Send(player, quickest, status));
        }
    }

    fn wanted_players(&self) -> BTreeSet<PlayerId> {
        let session = &self.local.replica.session;
        let mut wanted: BTreeSet<PlayerId> = self.leader().into_iter().collect();
        wanted.extend(session.heirs().iter().chain(session.next_hosts().first()));
        let looks_for_everyone = match &self.role {
            Role::Joining | Role::Hosting(_) => true,
            Role::Seeking(election) => {
                wanted.extend(self.host());
                election.is_wide(self.local.now)
            }
            _ => false,
        };
        if looks_for_everyone {
            // The lost are dialled too: they may be the other side of a split.
            let may_play = session
                .players
                .iter()
                .filter(|(_, entry)| match &entry.presence {
                    Presence::Present => true,
                    Presence::Away { reason, .. } => *reason == LeaveReason::Lost,
                });
            wanted.extend(may_play.map(|(&player, _)| player));
            wanted.extend(self.local.links.introduced());
        }
        wanted.extend(
            self.join
                .iter()
                .flat_map(|join| join.leads())
                .map(Contact::player),
        );
        wanted.remove(&self.local.me);
        wanted
    }

    fn dial_wanted(&mut self) {
        let wanted = self.wanted_players();
        let local = &mut self.local;
        self.upkeep
            .wanted
            .retain(|player, _| wanted.contains(player));
        for (player, peer) in local.links.peers_mut() {
            peer.is_wanted = wanted.contains(&player);
            if peer.is_wanted || peer.status.as_ref().is_some_and(|status| status.wants_link) {
                peer.last_wanted = local.now;
            }
        }
        for player in wanted {
            let next_dial = self.upkeep.wanted.entry(player).or_default();
            if local.links.has(player) {
                local.send_hello(player);
            } else if local.now >= *next_dial {
                *next_dial = local.now + REDIAL;
                let leads = self.join.iter().flat_map(|join| join.leads());
                let lead = || leads.clone().find(|lead| lead.player() == player);
                let contact = local.contact_of(player).or_else(lead).cloned();
                local.commands.extend(contact.map(Command::Dial));
            }
        }
    }

    fn close_spent_links(&mut self) {
        let local = &mut self.local;
        local.links.forget_old_news(local.now);
        // A player that has restarted cannot be dialled until its dead link is closed.
        let silence = local.settings.host_timeout * 3 / 2;
        let peers = local.links.peers().filter(|(_, peer)| {
            local.now - peer.heard > silence || local.waited(peer.last_wanted) > IDLE_LINK
        });
        let strangers = local.links.strangers.iter();
        let strangers = strangers.filter(|(_, link)| local.waited(link.opened) > GREETING_DEADLINE);
        let spent = peers
            .map(|(player, _)| player)
            .chain(strangers.map(|(&player, _)| player));
        for player in spent.collect::<Vec<_>>() {
            local.close(player);
        }
    }

    /// Tells those who are not on our side whom to dial: a rival host hears of everyone, so that
    /// it can count us, and the rest hear of our host and its heirs.
    fn send_introductions(&mut self) {
        let local = &mut self.local;
        let host = match &self.role {
            Role::Following(follow) => follow.host,
            Role::Seeking(election) => election.backing,
            _ => local.me,
        };
        let mut outsiders = Vec::new();
        for (player, peer) in local.links.peers_mut() {
            let Some(status) = &peer.status else {
                continue;
            };
            if player == host || status.leader() == Some(host) && status.version.is_some() {
                peer.next_introduction = local.now + CATCH_UP;
            } else if local.now >= peer.next_introduction {
                peer.next_introduction = local.now + REINTRODUCE;
                outsiders.push((player, status.reign().is_some()));
            }
        }
        for (player, is_rival) in outsiders {
            let session = &local.replica.session;
            let count = if is_rival && host == local.me {
                usize::MAX
            } else {
                3
            };
            let ours = [host]
                .into_iter()
                .chain(session.next_hosts().iter().copied().take(count));
            let contacts = ours
                .filter(|&id| id != player)
                .filter_map(|id| local.contact_of(id));
            let introduction = Message::Introduction(contacts.cloned().collect());
            local.tell(player, &introduction);
        }
    }
}
