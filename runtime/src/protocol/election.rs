//! Choosing the next host.
//!
//! Nobody casts a vote that binds. Each seeker backs the best seeker that it can hear, and thinks
//! again whenever it hears more. If that ever yields two hosts, a merge settles it.

use std::{collections::BTreeSet, time::Duration};

use super::{
    RarePath,
    local::Local,
    merge::strongest,
    message::Handoff,
    settings::SETTLE,
    status::{PeerRole, Status},
};
use crate::{
    ids::{Epoch, LocalTime, PlayerId, Version},
    replica::Succession,
};

/// The heirs' links are warm. Only if they do not answer in this time is everyone dialled.
const WIDEN_AFTER: Duration = Duration::from_millis(250);
/// To open a link, greet, and hear a status.
const DIAL_ROUND_TRIPS: u32 = 3;

pub(super) struct ElectionRound {
    started: LocalTime,
    lost_host: PlayerId,
    /// The lost host's last word, if its last frame arrived.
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

pub(super) enum Verdict {
    Follower(PlayerId, Epoch),
    Host,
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
struct Poll<'a> {
    /// Best first.
    seekers: Vec<Seeker<'a>>,
    /// The succession in the newest of their replicas, less those who said goodbye.
    list: Vec<PlayerId>,
}

impl<'a> Poll<'a> {
    fn take(local: &'a Local, passed_over: bool) -> Self {
        let me = Seeker {
            player: local.me,
            version: local.replica.version(),
            succession: local.replica.session.succession.get(&()),
            backing: Some(local.me),
            holds_secrets: local.replica.holds_secrets(),
            fit_to_host: local.fit_to_host,
            passed_over,
        };
        let others = local
            .live_peers()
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
        let list: Vec<PlayerId> = listed.filter(|&player| !has_left(local, player)).collect();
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

fn has_left(local: &Local, player: PlayerId) -> bool {
    let entry = local.replica.session.players.get(&player);
    entry.is_some_and(|entry| local.links.departure(player, entry.process).is_some())
}

impl ElectionRound {
    pub(super) fn new(
        lost_host: PlayerId,
        named: Option<PlayerId>,
        handoff: Option<Handoff>,
        local: &Local,
    ) -> Self {
        Self {
            started: local.now,
            lost_host,
            handoff,
            named,
            backing: named.unwrap_or(local.me),
            backing_since: local.now,
            seekers_seen: BTreeSet::new(),
            last_hope: local.now,
            won_at: None,
            passed_over: false,
        }
    }

    /// Whether to dial every player rather than the likely hosts.
    pub(super) fn is_wide(&self, now: LocalTime) -> bool {
        self.named.is_none() && (self.handoff.is_some() || now - self.started >= WIDEN_AFTER)
    }

    pub(super) fn step(&mut self, local: &mut Local) -> Option<Verdict> {
        self.check_patience(local);
        let poll = Poll::take(local, self.passed_over);
        for seeker in &poll.seekers {
            if self.seekers_seen.insert(seeker.player) {
                self.last_hope = local.now;
            }
        }
        let backing = self.named.unwrap_or(poll.seekers[0].player);
        if backing != self.backing {
            (self.backing, self.backing_since, self.won_at) = (backing, local.now, None);
        }
        if self.named.is_some() || local.answering(backing).is_some_and(Status::is_elected) {
            self.last_hope = local.now;
        }

        let (verdict, path) = self
            .find_host(local, &poll)
            .or_else(|| self.win(local, &poll))?;
        let is_news = !matches!(verdict, Verdict::Host) || self.won_at.is_none();
        if let Some(path) = path.filter(|_| is_news) {
            local.count(path);
        }
        if matches!(verdict, Verdict::Host) {
            self.won_at.get_or_insert(local.now);
        }
        Some(verdict)
    }

    /// Gives up on a named successor, or on this player's own game, if it does not act.
    fn check_patience(&mut self, local: &mut Local) {
        let dithered = self
            .won_at
            .is_some_and(|at| local.waited(at) > local.settings.claim_timeout);
        if dithered && !self.passed_over {
            local.count(RarePath::ElectedPassedOver);
            (self.passed_over, self.named, self.won_at) = (true, None, None);
            self.last_hope = local.now;
        }
        if let Some(named) = self.named.filter(|&named| named != local.me) {
            let is_deciding = local.answering(named).is_some_and(Status::is_elected);
            let is_late = local.waited(self.started) >= local.settings.host_timeout;
            if has_left(local, named) || is_late && !is_deciding {
                local.count(RarePath::SuccessorFailed);
                self.named = None;
            }
        }
    }

    fn find_host(&self, local: &Local, poll: &Poll<'_>) -> Option<(Verdict, Option<RarePath>)> {
        let ended_term = self
            .handoff
            .and(local.replica.version())
            .map(|version| version.term);
        let is_current = |host: PlayerId, reign: Version| {
            // The lost host counts only by what it has said since.
            let spoke = local
                .links
                .peer(host)
                .is_some_and(|peer| peer.status_at > self.started);
            Some(reign.term) != ended_term && (host != self.lost_host || spoke)
        };
        let is_expected = |host: PlayerId| {
            let sought = local.links.peer(host).and_then(|peer| peer.seen_seeking);
            let is_fellow = sought.is_some_and(|at| self.started - at <= 2 * SETTLE);
            host == self.lost_host || Some(host) == self.named || is_fellow
        };
        if let Some(side) = strongest(local, |host, at| is_current(host, at) && is_expected(host)) {
            let path = (side.host == self.lost_host).then_some(RarePath::HostReturned);
            return Some((Verdict::Follower(side.host, side.epoch), path));
        }
        let side = strongest(local, is_current).filter(|side| side.size >= poll.seekers.len())?;
        (local.waited(self.started) >= SETTLE).then_some((
            Verdict::Follower(side.host, side.epoch),
            Some(RarePath::FollowedOtherHost),
        ))
    }

    fn win(&self, local: &Local, poll: &Poll<'_>) -> Option<(Verdict, Option<RarePath>)> {
        if let Some(named) = self.named {
            return (named == local.me).then_some((Verdict::Host, None));
        }
        if self.backing == local.me && poll.has_majority(local.me) {
            if poll.list.first() == Some(&local.me) {
                return Some((Verdict::Host, None));
            }
            if local.waited(self.backing_since) >= SETTLE {
                return Some((Verdict::Host, Some(RarePath::ElectedOutOfTurn)));
            }
        }
        let grace = if self.handoff.is_some() {
            // The host is surely gone, so the wait need only be long enough to dial the others.
            let ping = local.replica.session.pings.get(&local.me).copied();
            SETTLE + DIAL_ROUND_TRIPS * Duration::from_millis(ping.unwrap_or_default().into())
        } else {
            local.settings.minority_grace
        };
        let turn = poll
            .seekers
            .iter()
            .take_while(|seeker| seeker.player != local.me)
            .count();
        (local.waited(self.last_hope) >= grace + SETTLE * turn as u32)
            .then_some((Verdict::Host, Some(RarePath::ElectedByMinority)))
    }
}
