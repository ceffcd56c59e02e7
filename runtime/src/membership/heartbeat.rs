//! Tells each peer where this player stands: at once when that changes, and ten times a second.

use std::mem;

use super::{
    links::Links,
    local_clock::Now,
    message::{Delivery, Message},
    settings::Settings,
    status::{Claim, History, Holding, PeerRole, Status, Subscription},
};
use crate::ids::{GameTime, LocalTime, PlayerId, Version};

#[derive(Default)]
pub(super) struct Heartbeat {
    /// Whom this player follows or backs, and whether it takes their frames.
    leader: Option<(PlayerId, bool)>,
    subscriptions: u32,
    announced: Option<Claim>,
    statuses_sent: u64,
    next_beat: LocalTime,
}

/// Why statuses go to everyone in this update, if they do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occasion {
    News,
    Beat,
    None,
}

/// What this player's statuses say on every link.
pub(super) struct Report<'a> {
    pub(super) unreached: &'a [PlayerId],
    pub(super) claim: Claim,
    pub(super) version: Option<Version>,
    pub(super) holding: Holding,
    pub(super) holds_secrets: bool,
    pub(super) history: Option<History>,
    pub(super) clock: GameTime,
}

impl Heartbeat {
    /// Call this whenever the leader may have changed, since frames from any other are ignored.
    pub(super) fn set_leader(&mut self, leader: Option<PlayerId>, wants_frames: bool) {
        let leader = leader.map(|leader| (leader, wants_frames));
        if mem::replace(&mut self.leader, leader) != leader {
            self.subscriptions = self.subscriptions.wrapping_add(1);
        }
    }

    pub(super) fn poll_timeout(&self) -> LocalTime {
        self.next_beat
    }

    pub(super) fn subscribe(&self, leader: PlayerId) -> Subscription {
        Subscription {
            leader,
            number: self.subscriptions,
            wants_frames: self.leader == Some((leader, true)),
        }
    }

    pub(super) fn handle_claim(
        &mut self,
        claim: &Claim,
        now: LocalTime,
        settings: &Settings,
    ) -> Occasion {
        let is_due = now >= self.next_beat;
        if is_due {
            self.next_beat = now + settings.heartbeat();
        }
        if self.announced.as_ref() != Some(claim) {
            self.announced = Some(claim.clone());
            Occasion::News
        } else if is_due {
            Occasion::Beat
        } else {
            Occasion::None
        }
    }

    pub(super) fn send(
        &mut self,
        report: &Report<'_>,
        occasion: Occasion,
        links: &mut Links,
        now: Now,
        settings: &Settings,
    ) {
        let mut messages = Vec::new();
        for (player, peer) in links.peers_mut() {
            let is_new_link = mem::take(&mut peer.needs_status);
            let is_first = is_new_link && peer.status.is_none();
            if !is_new_link && occasion == Occasion::None {
                continue;
            }
            self.statuses_sent += 1;
            let echo = |last: &Status| (last.sent_at, now.time - peer.status_at);
            let is_host =
                matches!(report.claim.role, PeerRole::Following(to) if to.leader == player);
            let status = Message::Status(Box::new(Status {
                number: self.statuses_sent,
                claim: report.claim.clone(),
                version: report.version,
                holding: report.holding,
                holds_secrets: report.holds_secrets,
                unreached: if is_host {
                    report.unreached.to_vec()
                } else {
                    Vec::new()
                },
                hears_you: now.waited(peer.heard) < settings.host_timeout,
                wants_link: peer.is_wanted,
                sent_at: now.time,
                echo: peer.status.as_ref().map(echo),
                history: report.history,
                clock: report.clock,
            }))
            .encode();
            // News goes both ways: a datagram can be lost, and a stream can be held up. That a
            // player follows someone else can wait for the next heartbeat.
            let is_aside = matches!(report.claim.role, PeerRole::Following(_)) && !is_host;
            let is_urgent = occasion == Occasion::News && !is_aside || is_first;
            let quickest = Delivery::quickest(&status);
            if is_urgent && quickest == Delivery::Unreliable {
                messages.push((player, Delivery::Reliable, status.clone()));
            }
            messages.push((player, quickest, status));
        }
        for (player, delivery, status) in messages {
            match delivery {
                Delivery::Reliable => links.send(player, delivery, status),
                Delivery::Unreliable => links.send_first(player, status),
            }
        }
    }
}
