//! Choosing the next host.
//!
//! Nobody casts a vote that binds. Each seeker backs the best seeker that it can hear, and thinks
//! again whenever it hears more. If that ever yields two hosts, a merge settles it.

use std::{collections::BTreeSet, time::Duration};

use super::{
    follower::Loss,
    handover::Handoff,
    merge::strongest,
    peers::Peers,
    rare::{RarePath, RarePaths},
    settings::SETTLE,
    status::{PeerRole, Status},
};
use crate::{
    ids::{Epoch, LocalTime, PlayerId, Version},
    replica::Succession,
};

/// The heirs' links are warm. Only if they do not answer in this time is everyone dialled.
const WIDEN_AFTER: Duration = Duration::from_millis(250);
/// To open a link, shake hands, and hear a status.
const DIAL_ROUND_TRIPS: u32 = 3;

pub(super) struct ElectionRound {
    started: LocalTime,
    lost_host: PlayerId,
    /// How the lost host's term ended, if its last frame arrived.
    pub(super) handoff: Option<Handoff>,
    /// The player whom the lost host named, for as long as they may yet host.
    pub(super) named: Option<PlayerId>,
    pub(super) backing: PlayerId,
    backing_since: LocalTime,
    seekers_seen: BTreeSet<PlayerId>,
    /// A minority's wait starts again whenever there is cause to hope for more.
    last_hope: LocalTime,
    /// When this player won. Only a game in manual mode lets time pass after that.
    pub(super) won_at: Option<LocalTime>,
    pub(super) passed_over: bool,
}

#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    Follow(PlayerId, Epoch),
    Host,
}

/// What this player brings to an election.
#[derive(Clone, Copy)]
pub(super) struct Standing {
    pub(super) version: Option<Version>,
    pub(super) holds_secrets: bool,
    pub(super) fit_to_host: bool,
}

/// What a seeker says of itself.
struct Seeker<'a> {
    player: PlayerId,
    version: Option<Version>,
    succession: Option<&'a Succession>,
    backing: Option<PlayerId>,
    holds_secrets: bool,
    fit_to_host: bool,
    passed_over: bool,
}

/// The seekers that this machine can hear, and the list that they go by.
struct Ballot<'a> {
    /// Best first.
    seekers: Vec<Seeker<'a>>,
    /// The succession in the newest of their replicas, less those who said goodbye.
    list: Vec<PlayerId>,
}

impl<'a> Ballot<'a> {
    fn take(own: Standing, peers: Peers<'a>, passed_over: bool) -> Self {
        let me = Seeker {
            player: peers.me,
            version: own.version,
            succession: peers.session.succession.get(&()),
            backing: Some(peers.me),
            holds_secrets: own.holds_secrets,
            fit_to_host: own.fit_to_host,
            passed_over,
        };
        let others = peers
            .live()
            .filter_map(|(player, status)| match &status.claim.role {
                PeerRole::Seeking {
                    succession,
                    passed_over,
                    ..
                } if status.is_seeking() => Some(Seeker {
                    player,
                    version: status.version,
                    succession: succession.as_ref(),
                    backing: status.leader(),
                    holds_secrets: status.holds_secrets,
                    fit_to_host: status.claim.fit_to_host,
                    passed_over: *passed_over,
                }),
                _ => None,
            });
        let mut seekers: Vec<Seeker<'a>> = others.chain([me]).collect();

        let with_lists = seekers.iter().filter(|seeker| seeker.succession.is_some());
        let newest = with_lists.max_by_key(|seeker| seeker.version);
        let succession = newest.and_then(|seeker| seeker.succession);
        let heirs = succession.map_or(&[][..], Succession::heirs);
        let listed = succession
            .iter()
            .flat_map(|succession| &succession.order)
            .copied();
        let list: Vec<PlayerId> = listed.filter(|&player| !peers.has_left(player)).collect();
        seekers.sort_by_cached_key(|seeker| {
            let is_heir = seeker.holds_secrets && heirs.contains(&seeker.player);
            let place = list.iter().position(|&listed| listed == seeker.player);
            (
                seeker.passed_over,
                !seeker.fit_to_host,
                !is_heir,
                place.unwrap_or(usize::MAX),
                seeker.player,
            )
        });
        Self { seekers, list }
    }

    fn has_majority(&self, candidate: PlayerId) -> bool {
        let backs = |seeker: &&Seeker<'_>| seeker.backing == Some(candidate);
        let votes = self
            .seekers
            .iter()
            .filter(backs)
            .filter(|s| self.list.contains(&s.player));
        votes.count() * 2 > self.list.len()
    }
}

impl ElectionRound {
    pub(super) fn new(loss: Loss, me: PlayerId, now: LocalTime) -> Self {
        Self {
            started: now,
            lost_host: loss.host,
            handoff: loss.handoff,
            named: loss.named,
            backing: loss.named.unwrap_or(me),
            backing_since: now,
            seekers_seen: BTreeSet::new(),
            last_hope: now,
            won_at: None,
            passed_over: false,
        }
    }

    /// Whether to dial every player rather than the likely hosts.
    pub(super) fn is_wide(&self, now: LocalTime) -> bool {
        self.named.is_none() && (self.handoff.is_some() || now - self.started >= WIDEN_AFTER)
    }

    pub(super) fn poll_verdict(
        &mut self,
        own: Standing,
        peers: Peers<'_>,
        rare: &RarePaths,
    ) -> Option<Verdict> {
        self.check_patience(peers, rare);
        let ballot = Ballot::take(own, peers, self.passed_over);
        for seeker in &ballot.seekers {
            if self.seekers_seen.insert(seeker.player) {
                self.last_hope = peers.now.time;
            }
        }
        let backing = self.named.unwrap_or(ballot.seekers[0].player);
        if backing != self.backing {
            (self.backing, self.backing_since, self.won_at) = (backing, peers.now.time, None);
        }
        if self.named.is_some() || peers.answering(backing).is_some_and(Status::is_elected) {
            self.last_hope = peers.now.time;
        }

        let (verdict, path) = self
            .find_host(own, peers, &ballot)
            .or_else(|| self.win(peers, &ballot))?;
        let is_news = !matches!(verdict, Verdict::Host) || self.won_at.is_none();
        if let Some(path) = path.filter(|_| is_news) {
            rare.count(path);
        }
        if matches!(verdict, Verdict::Host) {
            self.won_at.get_or_insert(peers.now.time);
        }
        Some(verdict)
    }

    /// Gives up on a named successor, or on this player's own game, if it does not act.
    fn check_patience(&mut self, peers: Peers<'_>, rare: &RarePaths) {
        let dithered = self
            .won_at
            .is_some_and(|at| peers.now.waited(at) > peers.settings.claim_timeout);
        if dithered && !self.passed_over {
            rare.count(RarePath::ElectedPassedOver);
            (self.passed_over, self.named, self.won_at) = (true, None, None);
            self.last_hope = peers.now.time;
        }
        if let Some(named) = self.named.filter(|&named| named != peers.me) {
            let is_deciding = peers.answering(named).is_some_and(Status::is_elected);
            let is_late = peers.now.waited(self.started) >= peers.settings.host_timeout;
            if peers.has_left(named) || is_late && !is_deciding {
                rare.count(RarePath::SuccessorFailed);
                self.named = None;
            }
        }
    }

    fn find_host(
        &self,
        own: Standing,
        peers: Peers<'_>,
        ballot: &Ballot<'_>,
    ) -> Option<(Verdict, Option<RarePath>)> {
        let ended_term = self.handoff.and(own.version).map(|version| version.term);
        let is_current = |host: PlayerId, reign: Version| {
            // The lost host counts only by what it has said since.
            let spoke = peers
                .links
                .peer(host)
                .is_some_and(|peer| peer.status_at > self.started);
            Some(reign.term) != ended_term && (host != self.lost_host || spoke)
        };
        let is_expected = |host: PlayerId| {
            let sought = peers.links.peer(host).and_then(|peer| peer.seen_seeking);
            let is_fellow = sought.is_some_and(|at| self.started - at <= 2 * SETTLE);
            host == self.lost_host || Some(host) == self.named || is_fellow
        };
        if let Some(side) = strongest(peers, |host, at| is_current(host, at) && is_expected(host)) {
            let path = (side.host == self.lost_host).then_some(RarePath::HostReturned);
            return Some((Verdict::Follow(side.host, side.epoch), path));
        }
        let side = strongest(peers, is_current).filter(|side| side.size >= ballot.seekers.len())?;
        (peers.now.waited(self.started) >= SETTLE).then_some((
            Verdict::Follow(side.host, side.epoch),
            Some(RarePath::FollowedOtherHost),
        ))
    }

    fn win(&self, peers: Peers<'_>, ballot: &Ballot<'_>) -> Option<(Verdict, Option<RarePath>)> {
        if let Some(named) = self.named {
            return (named == peers.me).then_some((Verdict::Host, None));
        }
        if self.backing == peers.me && ballot.has_majority(peers.me) {
            if ballot.list.first() == Some(&peers.me) {
                return Some((Verdict::Host, None));
            }
            if peers.now.waited(self.backing_since) >= SETTLE {
                return Some((Verdict::Host, Some(RarePath::ElectedOutOfTurn)));
            }
        }
        let grace = if self.handoff.is_some() {
            // The host is surely gone, so the wait need only be long enough to dial the others.
            let ping = peers.session.pings.get(&peers.me).copied();
            SETTLE + DIAL_ROUND_TRIPS * Duration::from_millis(ping.unwrap_or_default().into())
        } else {
            peers.settings.minority_grace
        };
        let turn = ballot
            .seekers
            .iter()
            .take_while(|seeker| seeker.player != peers.me)
            .count();
        (peers.now.waited(self.last_hope) >= grace + SETTLE * turn as u32)
            .then_some((Verdict::Host, Some(RarePath::ElectedByMinority)))
    }
}
