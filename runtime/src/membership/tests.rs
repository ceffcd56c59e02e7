//! One election round on its own: statuses in, a verdict out.

use super::{
    election::{ElectionRound, Standing, Verdict},
    follower::Loss,
    links::Links,
    peers::Peers,
    status::{Claim, History, Subscription},
    *,
};
use crate::{
    ids::{GameTime, PlayerId},
    replica::{
        Replica,
        tests::{PROCESS, contact, hosted, player},
    },
};

/// One of players 1 to 3, whose host has gone.
struct Voter {
    me: PlayerId,
    replica: Replica,
    links: Links,
    round: ElectionRound,
    /// What the others keep saying.
    heard: Vec<(u8, PeerRole)>,
    millis: u64,
}

impl Voter {
    fn new(me: u8, loss: Loss) -> Self {
        Self {
            me: player(me),
            replica: hosted(4),
            links: Links::new(contact(me)),
            round: ElectionRound::new(loss, player(me), true, Now::at_millis(0).time),
            heard: Vec::new(),
            millis: 0,
        }
    }

    fn after_crash(me: u8) -> Self {
        Self::new(me, Loss::of(player(0), MigrationReason::HostLost))
    }

    fn hears(mut self, from: u8, role: PeerRole) -> Self {
        self.links
            .admit(contact(from), PROCESS, Now::at_millis(0).time);
        self.heard.push((from, role));
        self
    }

    /// Polls ten times a second, and returns the first verdict with its time.
    fn verdict_by(&mut self, millis: u64) -> Option<(Verdict, u64)> {
        while self.millis < millis {
            self.millis += 100;
            let (now, version) = (Now::at_millis(self.millis), self.replica.version());
            for (from, role) in self.heard.clone() {
                let status = Status {
                    unreached: Vec::new(),
                    number: self.millis,
                    claim: Claim {
                        role,
                        fit_to_host: true,
                        stepped_down: None,
                    },
                    version,
                    holding: super::Holding::Game,
                    holds_secrets: from == 1,
                    hears_you: true,
                    wants_link: true,
                    sent_at: now.time,
                    echo: None,
                    history: None,
                    clock: GameTime::default(),
                };
                self.links
                    .peer_mut(player(from))
                    .unwrap()
                    .take_status(status, now.time);
            }
            let own = Standing {
                version,
                game: version,
                holds_secrets: self.me == player(1),
                fit_to_host: true,
                history: History::default(),
            };
            let peers = Peers {
                me: self.me,
                now,
                time: GameTime::default(),
                settings: &Settings::default(),
                links: &self.links,
                session: &self.replica.session,
            };
            if let Some(verdict) = self.round.poll_verdict(own, peers, &RarePaths::default()) {
                return Some((verdict, self.millis));
            }
        }
        None
    }
}

fn backs(candidate: u8) -> PeerRole {
    PeerRole::Seeking {
        backing: Subscription {
            leader: player(candidate),
            number: 1,
            wants_frames: true,
        },
        elected: false,
        is_whole: true,
        passed_over: false,
        succession: None,
    }
}

#[test]
fn the_first_in_line_hosts_as_soon_as_a_majority_backs_it() {
    let mut voter = Voter::after_crash(1).hears(2, backs(1));
    assert_eq!(voter.verdict_by(1000), Some((Verdict::Host, 100)));
}

#[test]
fn a_later_player_backs_the_heir_and_waits() {
    let mut voter = Voter::after_crash(2).hears(1, backs(1)).hears(3, backs(2));
    assert_eq!(voter.verdict_by(4000), None);
    assert_eq!(voter.round.backing, player(1));
}

#[test]
fn a_winner_out_of_turn_waits_half_a_second_for_the_heir() {
    let mut voter = Voter::after_crash(2).hears(3, backs(2));
    assert_eq!(voter.verdict_by(1000), Some((Verdict::Host, 500)));
}

#[test]
fn a_host_that_is_heard_again_is_followed() {
    let mut voter = Voter::after_crash(1)
        .hears(0, PeerRole::Hosting)
        .hears(2, backs(1));
    let epoch = voter.replica.version().unwrap().term.epoch;
    assert_eq!(
        voter.verdict_by(1000),
        Some((Verdict::Follow(player(0), epoch), 100))
    );
}

#[test]
fn a_named_successor_is_backed_until_it_has_been_silent_for_the_host_timeout() {
    let handoff = Handoff {
        successor: player(3),
        host_stays: false,
    };
    let mut voter = Voter::new(1, Loss::by_handoff(player(0), handoff)).hears(2, backs(1));
    assert_eq!(voter.verdict_by(1900), None);
    assert_eq!(voter.round.backing, player(3));
    assert_eq!(voter.verdict_by(3000), Some((Verdict::Host, 2000)));
}

#[test]
fn a_player_who_hears_nobody_is_stranded_and_hosts_only_after_five_minutes() {
    let mut voter = Voter::after_crash(1);
    assert_eq!(voter.verdict_by(300_000), None);
    assert!(voter.round.is_stranded);
    assert_eq!(voter.verdict_by(400_000), Some((Verdict::Host, 305_100)));
}

#[test]
fn a_named_successor_who_lacks_the_secrets_is_stranded_rather_than_reset_them() {
    let handoff = Handoff {
        successor: player(2),
        host_stays: false,
    };
    let loss = Loss::by_handoff(player(0), handoff);
    let mut voter = Voter::new(2, loss);
    voter.round = ElectionRound::new(loss, voter.me, false, Now::at_millis(0).time);
    assert_eq!(voter.verdict_by(10_000), None);
    assert!(voter.round.is_stranded);
}
