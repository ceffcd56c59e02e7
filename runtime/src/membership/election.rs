//! Choosing the next host.
//!
//! Nobody casts a vote that binds. Each seeker backs the best seeker that it can hear, and thinks
//! again whenever it hears more. If that ever yields two hosts, a merge settles it.

use std::{collections::BTreeSet, time::Duration};

use super::{
    follower::Loss,
    handover::{Handoff, MAX_TRANSFER},
    merge::{HEAD_START, Side, strongest},
    peers::Peers,
    rare::{RarePath, RarePaths},
    settings::SETTLE,
    status::{History, PeerRole, Status},
};
use crate::{
    ids::{Epoch, LocalTime, PlayerId, Version},
    replica::Succession,
};

/// The heirs' links are warm. Only if they do not answer in this time is everyone dialled.
const WIDEN_AFTER: Duration = Duration::from_millis(250);
/// To open a link, shake hands, and hear a status.
const DIAL_ROUND_TRIPS: u32 = 3;
/// A player who has heard no other seeker for this long may have been offline. When it hears one, the
/// host's link may be about to come back too, and is given as long again.
const REUNION: Duration = Duration::from_millis(1500);

/// A seeker who is this far behind another, who could host, gives way to it.
const MAX_LAG: Duration = Duration::from_millis(300);

pub(super) struct ElectionRound {
    started: LocalTime,
    pub(super) lost_host: PlayerId,
    /// How the lost host's term ended, if its last frame arrived.
    pub(super) handoff: Option<Handoff>,
    /// The player whom the lost host named, for as long as they may yet host.
    pub(super) named: Option<PlayerId>,
    /// The epoch of the last goodbye that named one. It must rise, since two may have named each other.
    named_after: Epoch,
    pub(super) backing: PlayerId,
    backing_since: LocalTime,
    seekers_seen: BTreeSet<PlayerId>,
    /// When it first heard another seeker.
    met_at: Option<LocalTime>,
    /// A minority's wait starts again whenever there is cause to hope for more.
    last_hope: LocalTime,
    /// When this player won. Only a game in manual mode lets time pass after that.
    pub(super) won_at: Option<LocalTime>,
    pub(super) passed_over: bool,
    /// Whether this player holds the whole game.
    pub(super) is_whole: bool,
    /// When it first found that it may not host, and nobody else will.
    stranded_at: Option<LocalTime>,
    pub(super) is_stranded: bool,
    /// The game has said to host all the same.
    pub(super) plays_on: bool,
}

#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    Follow(PlayerId, Epoch),
    Host,
    /// Nobody with the whole game came in time.
    GiveUp,
}

/// What this player brings to an election.
#[derive(Clone, Copy)]
pub(super) struct Standing {
    pub(super) version: Option<Version>,
    /// What it would host from, which with views is its backup.
    pub(super) game: Option<Version>,
    pub(super) holds_secrets: bool,
    pub(super) fit_to_host: bool,
    pub(super) history: History,
}

/// What a seeker says of itself.
struct Seeker<'a> {
    player: PlayerId,
    version: Option<Version>,
    game: Option<Version>,
    succession: Option<&'a Succession>,
    backing: Option<PlayerId>,
    holds_secrets: bool,
    is_whole: bool,
    fit_to_host: bool,
    passed_over: bool,
}

/// The seekers that this machine can hear, and the list that they go by.
struct Ballot<'a> {
    /// Best first.
    seekers: Vec<Seeker<'a>>,
    /// The succession in the newest of their replicas, less those who said goodbye.
    list: Vec<PlayerId>,
    /// Whether this player is far behind one who may yet come to seek.
    is_behind: bool,
}

impl<'a> Ballot<'a> {
    fn take(own: Standing, round: &ElectionRound, peers: Peers<'a>) -> Self {
        let me = Seeker {
            player: peers.me,
            version: own.version,
            game: own.game,
            succession: peers.session.succession.get(&()),
            backing: Some(peers.me),
            holds_secrets: own.holds_secrets,
            fit_to_host: own.fit_to_host,
            is_whole: round.is_whole,
            passed_over: round.passed_over,
        };
        let others = peers
            .live()
            .filter_map(|(player, status)| match &status.claim.role {
                PeerRole::Seeking {
                    succession,
                    is_whole,
                    passed_over,
                    ..
                } if status.is_seeking() => Some(Seeker {
                    player,
                    version: status.version,
                    game: status.game(),
                    succession: succession.as_ref(),
                    backing: status.leader(),
                    holds_secrets: status.holds_secrets,
                    fit_to_host: status.claim.fit_to_host,
                    is_whole: *is_whole,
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
        let max_lag = peers.settings.ticks_in(MAX_LAG).max(2);
        let trails = |ours: Option<Version>, theirs: Option<Version>| {
            let both = ours
                .zip(theirs)
                .filter(|(ours, theirs)| ours.term == theirs.term);
            both.is_some_and(|(ours, theirs)| theirs.tick.since(ours.tick) > max_lag)
        };
        let able = seekers
            .iter()
            .filter(|it| it.is_whole && it.fit_to_host && !it.passed_over);
        let furthest = able.filter_map(|seeker| seeker.game).max();
        let is_behind = peers
            .live()
            .any(|(player, status)| player != round.lost_host && trails(own.game, status.game()));
        seekers.sort_by_cached_key(|seeker| {
            let is_heir = seeker.holds_secrets && heirs.contains(&seeker.player);
            // Its last host never sent it a backup.
            let is_outdated = seeker.game.map(|it| it.term) != seeker.version.map(|it| it.term);
            let place = list.iter().position(|&listed| listed == seeker.player);
            (
                !seeker.is_whole,
                seeker.passed_over,
                !seeker.fit_to_host,
                is_outdated,
                trails(seeker.game, furthest),
                !is_heir,
                place.unwrap_or(usize::MAX),
                seeker.player,
            )
        });
        Self {
            seekers,
            list,
            is_behind,
        }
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
    pub(super) fn new(loss: Loss, me: PlayerId, is_whole: bool, now: LocalTime) -> Self {
        // Being named is no leave to reset the secrets.
        let named = loss.named.filter(|&named| named != me || is_whole);
        Self {
            started: now,
            lost_host: loss.host,
            handoff: loss.handoff,
            named,
            named_after: Epoch::default(),
            backing: named.unwrap_or(me),
            backing_since: now,
            seekers_seen: BTreeSet::new(),
            met_at: None,
            last_hope: now,
            won_at: None,
            passed_over: false,
            is_whole,
            stranded_at: None,
            is_stranded: false,
            plays_on: false,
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
        self.check_patience(own, peers, rare);
        let ballot = Ballot::take(own, self, peers);
        for seeker in &ballot.seekers {
            if self.seekers_seen.insert(seeker.player) {
                self.last_hope = peers.now.time;
            }
        }
        if ballot.seekers.len() > 1 {
            self.met_at.get_or_insert(peers.now.time);
        }
        let backing = self.named.unwrap_or(ballot.seekers[0].player);
        if backing != self.backing {
            (self.backing, self.backing_since, self.won_at) = (backing, peers.now.time, None);
        }
        if self.named.is_some() || peers.answering(backing).is_some_and(Status::is_elected) {
            self.last_hope = peers.now.time;
        }

        let rival = self.strongest_host(own, peers, |_| true);
        let may_host = self.is_whole && (rival.is_some() || !self.is_alone(peers, &ballot));
        self.is_stranded &= !may_host
            && !ballot
                .seekers
                .iter()
                .any(|it| it.is_whole && it.player != peers.me);
        let (verdict, path) = self
            .find_host(own, peers, &ballot, rival)
            .or_else(|| self.win(peers, &ballot, may_host))
            .or_else(|| self.wait_for_others(peers, &ballot))?;
        let is_news = !matches!(verdict, Verdict::Host) || self.won_at.is_none();
        if let Some(path) = path.filter(|_| is_news) {
            rare.count(path);
        }
        if matches!(verdict, Verdict::Host) {
            self.won_at.get_or_insert(peers.now.time);
            self.is_stranded = false;
        }
        Some(verdict)
    }

    /// Gives up on a named successor, or on this player's own game, if it does not act.
    fn check_patience(&mut self, own: Standing, peers: Peers<'_>, rare: &RarePaths) {
        let dithered = self
            .won_at
            .is_some_and(|at| peers.now.waited(at) > peers.settings.claim_timeout);
        if dithered && !self.passed_over {
            rare.count(RarePath::ElectedPassedOver);
            (self.passed_over, self.named, self.won_at) = (true, None, None);
            self.last_hope = peers.now.time;
        }
        if let Some(named) = self.named.filter(|&named| named != peers.me) {
            // Its last frame may be large, and it stops following once none of that comes.
            let is_receiving = |status: &Status| {
                status.follows(self.lost_host) && peers.now.waited(self.started) < MAX_TRANSFER
            };
            let is_deciding = peers
                .answering(named)
                .is_some_and(|it| it.is_elected() || is_receiving(it));
            let is_late = peers.now.waited(self.started.max(self.backing_since))
                >= peers.settings.host_timeout;
            // One who lingers may have a last frame on its way.
            let has_gone = peers.has_left(named) && peers.links.peer(named).is_none();
            if has_gone || is_late && !is_deciding {
                // It may have hosted for a moment, and handed over in its turn.
                let later = own
                    .version
                    .unwrap_or_default()
                    .term
                    .epoch
                    .max(self.named_after)
                    .next();
                let next = peers.links.successor_of(named, later);
                let next = next.filter(|&(next, _)| next != peers.me && next != named);
                (self.named, self.named_after) =
                    next.map_or((None, later), |(next, epoch)| (Some(next), epoch));
                rare.count(if self.named.is_some() {
                    RarePath::SuccessorPassedOn
                } else {
                    RarePath::SuccessorFailed
                });
            }
        }
    }

    /// The strongest host that is `wanted`, of those whose word is not out of date.
    fn strongest_host(
        &self,
        own: Standing,
        peers: Peers<'_>,
        wanted: impl Fn(PlayerId) -> bool,
    ) -> Option<Side> {
        let ended_term = self.handoff.and(own.version).map(|version| version.term);
        strongest(peers, |host, reign| {
            // The lost host counts only by what it has said since.
            let spoke = peers
                .links
                .peer(host)
                .is_some_and(|peer| peer.status_at > self.started);
            Some(reign.term) != ended_term && (host != self.lost_host || spoke) && wanted(host)
        })
    }

    fn find_host(
        &self,
        own: Standing,
        peers: Peers<'_>,
        ballot: &Ballot<'_>,
        rival: Option<Side>,
    ) -> Option<(Verdict, Option<RarePath>)> {
        let rival = rival?;
        // The side that these seekers would be, if one of them hosted now.
        let history = own.history;
        let ours = Side::new(
            PlayerId::default(),
            Epoch::default(),
            ballot.seekers.len(),
            history,
        );
        // To follow a host that has lost secrets which this player holds would lose them for good.
        let is_safe = |side: &Side| !self.is_whole || side.secret_losses >= ours.secret_losses;

        let is_expected = |host: PlayerId| {
            let sought = peers.links.peer(host).and_then(|peer| peer.seen_seeking);
            let is_fellow = sought.is_some_and(|(at, _)| self.started - at <= 2 * SETTLE);
            let is_descendant = peers.answering(host).is_some_and(|status| {
                status
                    .history
                    .is_some_and(|theirs| theirs.dynasty == history.dynasty)
                    && status.version.map(|it| it.term.epoch) > own.version.map(|it| it.term.epoch)
            });
            // One who was cut off long before this player has not taken over the same game.
            let is_current = peers
                .answering(host)
                .and_then(|status| status.history)
                .is_some_and(|theirs| {
                    theirs
                        .play
                        .plus(HEAD_START, peers.session.present().count())
                        >= history.play
                });
            host == self.lost_host
                || Some(host) == self.named
                || (is_fellow || is_descendant) && is_current
        };
        if let Some(side) = self.strongest_host(own, peers, is_expected).filter(is_safe) {
            let path = (side.host == self.lost_host).then_some(RarePath::HostReturned);
            return Some((Verdict::Follow(side.host, side.epoch), path));
        }
        let has_no_better = rival >= ours || !ballot.seekers[0].is_whole;
        (is_safe(&rival) && has_no_better && peers.now.waited(self.started) >= SETTLE).then_some((
            Verdict::Follow(rival.host, rival.epoch),
            Some(RarePath::FollowedOtherHost),
        ))
    }

    /// Whether this player hears no other seeker, though two or more others may be playing on.
    fn is_alone(&self, peers: Peers<'_>, ballot: &Ballot<'_>) -> bool {
        let quiet = peers
            .session
            .succession
            .get(&())
            .map_or(&[][..], |it| &it.quiet);
        let host_left = self.handoff.is_some_and(|handoff| !handoff.host_stays);
        let mut playing = peers.session.present().filter(|&(player, _)| {
            let is_gone = peers.has_left(player)
                || peers.has_restarted(player)
                || host_left && player == self.lost_host;
            player != peers.me && !is_gone && !quiet.contains(&player)
        });
        ballot.seekers.len() == 1 && playing.nth(1).is_some()
    }

    fn is_just_reunited(&self, peers: Peers<'_>) -> bool {
        let is_late = |at: LocalTime| at - self.started >= REUNION;
        self.handoff.is_none()
            && self
                .met_at
                .is_some_and(|at| is_late(at) && peers.now.waited(at) < REUNION)
    }

    fn win(
        &self,
        peers: Peers<'_>,
        ballot: &Ballot<'_>,
        may_host: bool,
    ) -> Option<(Verdict, Option<RarePath>)> {
        if let Some(named) = self.named {
            return (named == peers.me).then_some((Verdict::Host, None));
        }
        if self.plays_on {
            return Some((Verdict::Host, None));
        } else if !may_host || self.is_just_reunited(peers) {
            return None;
        }
        if self.backing == peers.me && ballot.has_majority(peers.me) {
            if ballot.list.first() == Some(&peers.me) && !ballot.is_behind {
                return Some((Verdict::Host, None));
            }
            if peers.now.waited(self.backing_since) >= SETTLE {
                return Some((Verdict::Host, Some(RarePath::ElectedOutOfTurn)));
            }
        }
        self.is_out_of_hope(peers, ballot)
            .then_some((Verdict::Host, Some(RarePath::ElectedByMinority)))
    }

    /// Whether everyone ahead of this player has had their turn to host without a majority.
    fn is_out_of_hope(&self, peers: Peers<'_>, ballot: &Ballot<'_>) -> bool {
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
        peers.now.waited(self.last_hope) >= grace + SETTLE * turn as u32
    }

    /// For a player who has not won. One whose turn has come is stranded, since it may not take it.
    fn wait_for_others(
        &mut self,
        peers: Peers<'_>,
        ballot: &Ballot<'_>,
    ) -> Option<(Verdict, Option<RarePath>)> {
        if self.named.is_some()
            || self.is_just_reunited(peers)
            || !(self.is_stranded || self.is_out_of_hope(peers, ballot))
        {
            return None;
        }
        self.is_stranded = true;
        let since = *self.stranded_at.get_or_insert(peers.now.time);
        let verdict = if self.is_whole {
            (Verdict::Host, Some(RarePath::StrandedTimedOut))
        } else {
            (Verdict::GiveUp, None)
        };
        (peers.now.waited(since) >= peers.settings.stranded_timeout).then_some(verdict)
    }
}
