//! The moves from role to role.

use super::Node;
use crate::{
    ids::{Epoch, GameTime, PlayerId, SessionId, Term, Version},
    membership::{
        credentials::JoinSecret,
        election::{ElectionRound, Standing, Verdict},
        event::{AppliedTick, Exit, Promotion, ProtocolEvent, Rollback, Takeover},
        follower::{Follower, Loss},
        game_clock::GameClock,
        handover::{Handoff, Handover, Linger, Progress},
        merge::strongest,
        message::{DisconnectReason, Messages},
        migration::{MigrationReason, Phase},
        peers::{Peers, SubscriptionId},
        rare::{RarePath, RarePaths},
        role::Role,
        status::{History, SteppedDown},
        ticket::{Secret, Ticket},
    },
    replica::{LeaveReason, PasswordKeys, Replica, Rules, SessionState},
};

impl Node {
    /// Gives a joiner its ticket, or a newer one.
    pub(crate) fn set_ticket(&mut self, ticket: &Ticket) {
        if let Some(join) = &mut self.join {
            self.secret = Some(JoinSecret {
                session: ticket.session,
                secret: ticket.secret,
            });
            join.set_leads(ticket.contacts.clone(), self.clock.now().time);
            self.mesh.hurry();
        }
    }

    /// Takes the epoch and the time of a saved game, to [found](Node::found) a new one on.
    pub(crate) fn continue_from(&mut self, epoch: Epoch, time: GameTime) {
        self.highest_epoch = epoch;
        self.game_clock = GameClock::starting_at(time, self.now().time);
    }

    /// Starts a new game. Returns its first term, and the rules for every host to keep.
    pub(crate) fn found(&mut self, secret_losses: u32) -> (Term, Rules) {
        let secret = JoinSecret {
            session: SessionId::from_random(self.entropy.bytes()),
            secret: Secret::new(self.entropy.bytes(), self.settings.password.is_some()),
        };
        (self.secret, self.join) = (Some(secret), None);
        self.role = Role::hosting(None);
        let term = self.open_term();
        let rules = Rules {
            migrate: self.settings.migrate,
            max_players: self.settings.max_players,
            rejoin_window: self.settings.rejoin_window,
            step: self.settings.tick_interval(),
            password: self
                .settings
                .password
                .as_ref()
                .map(|password| PasswordKeys {
                    password: secret.password_key(password),
                    members: self.entropy.bytes(),
                }),
            secret_losses,
            dynasty: term.nonce,
        };
        (term, rules)
    }

    /// Acts on the time, and on all that has been heard.
    pub(crate) fn handle_timeout(&mut self, replica: &Replica) {
        let own = Standing {
            version: replica.version(),
            game: replica.game().and_then(Replica::version),
            holds_secrets: replica.game().is_some_and(Replica::holds_secrets),
            fit_to_host: self.is_fit_to_host(),
            history: History::of(replica),
        };
        let (now, has_ticket) = (self.now(), self.secret.is_some());
        if let Some(join) = &mut self.join
            && let Some(exit) = join.poll_failure(has_ticket, &self.links, now, &self.settings)
        {
            return self.exit(exit);
        }
        let was_stranded = self.phase() == Phase::Stranded;
        if was_stranded {
            self.migration.excuse_delay(now.time);
        }
        if self.migration.is_overdue(now, &self.settings) {
            return self.exit(Exit::NoHost);
        }
        if let Role::Leaving(linger) = &mut self.role {
            linger.resend(&mut self.links);
        }
        if let (Role::Following(follower), peers, _) = self.split(&replica.session)
            && let Some(loss) = follower.poll_loss(peers)
        {
            self.lose_host(loss, replica);
        }
        match self.split(&replica.session) {
            (Role::Joining, peers, _) => {
                if let Some(side) = strongest(peers, |_, _| true) {
                    self.follow(side.host, side.epoch);
                }
            }
            (Role::Seeking(election), peers, rare) => match election.poll_verdict(own, peers, rare)
            {
                Some(Verdict::Follow(host, epoch)) => self.follow(host, epoch),
                Some(Verdict::Host) if self.migration.may_host() => self.promote(replica),
                Some(Verdict::GiveUp) => self.exit(Exit::StateLost),
                _ => {}
            },
            (Role::Leaving(linger), peers, _) if linger.is_over(peers) => {
                if !linger.is_succeeded(peers) {
                    self.events.push_back(ProtocolEvent::Unsucceeded);
                }
                self.exit(Exit::Left)
            }
            _ => {}
        }
        if !was_stranded && self.phase() == Phase::Stranded {
            self.rare.count(RarePath::Stranded);
            self.events.push_back(ProtocolEvent::Stranded {
                is_whole: replica.is_whole(),
                can_play_on: replica.game().is_some(),
            });
        }
        self.note_leader();
        self.announce_progress();
    }

    /// The role, beside what it decides by.
    pub(super) fn split<'a>(
        &'a mut self,
        session: &'a SessionState,
    ) -> (&'a mut Role, Peers<'a>, &'a RarePaths) {
        let peers = Peers {
            me: self.me,
            now: self.now(),
            time: self.game_time(),
            settings: &self.settings,
            links: &self.links,
            session,
        };
        (&mut self.role, peers, &self.rare)
    }

    /// Whose frames to take, and under which subscription, while there is a link to them.
    pub(crate) fn frame_source(&self) -> Option<(PlayerId, SubscriptionId)> {
        let leader = self.role.leader().filter(|_| self.wants_frames())?;
        let subscription = SubscriptionId {
            link: self.links.peer(leader)?.link_number,
            number: self.heartbeat.subscribe(leader).number,
        };
        Some((leader, subscription))
    }

    /// Where this player's leader would take over, or has just done so.
    pub(crate) fn leaders_fork(&self) -> Option<Version> {
        let leader = self.role.leader().filter(|_| self.upstream().is_none())?;
        let (at, version) = self.links.peer(leader)?.seen_seeking?;
        (self.now().time - at < self.settings.host_timeout).then_some(version)
    }

    /// More of a streamed frame has come, so nothing that waits for it should give up.
    pub(crate) fn handle_download(&mut self) {
        let now = self.now().time;
        if let Role::Following(follower) = &mut self.role {
            follower.handle_progress(now);
        }
        if let Some(join) = &mut self.join {
            join.handle_progress(now);
        }
        self.migration.excuse_delay(now);
    }

    /// Follows up a frame that the replica has taken. Says whether it was the first after a break.
    pub(crate) fn handle_tick_applied(&mut self, tick: AppliedTick) -> bool {
        let (term, now) = (tick.term, self.now().time);
        self.host = Some(term.host);
        if !matches!(self.role, Role::Following(_)) {
            self.follow(term.host, term.epoch);
        }
        let mut resumed = tick.is_fresh_start;
        if let Role::Following(follower) = &mut self.role {
            resumed |= !follower.in_step;
            follower.handle_frame(term.epoch, now);
        }
        if let Some(rollback) = tick.rollback {
            self.finish_migration(term, rollback);
        }
        self.migration.cancel();
        self.migration.handle_tick(now);
        self.join = None;
        self.highest_epoch = self.highest_epoch.max(term.epoch);
        self.game_clock.reach(tick.time, now);
        if resumed {
            self.mesh.hurry();
        }
        resumed
    }

    /// The tick that was just applied is the last that `host` will make.
    pub(crate) fn handle_handoff(&mut self, host: PlayerId, handoff: Handoff, replica: &Replica) {
        self.lose_host(Loss::by_handoff(host, handoff), replica);
    }

    /// The host has sent a tick, with its term this far along. This is the only moment at which
    /// it stops hosting, so its replica is always a whole tick when it does.
    pub(crate) fn handle_tick_sent(
        &mut self,
        last: Version,
        progress: Progress,
        successors_frame: Option<Messages>,
        replica: &Replica,
    ) {
        self.migration.handle_tick(self.now().time);
        let host = self.me;
        match progress {
            Progress::Ready(handoff) => self.step_down(
                last,
                Loss::by_handoff(host, handoff),
                successors_frame,
                replica,
            ),
            Progress::Unsucceeded => self.exit(Exit::Left),
            Progress::Playing | Progress::Failed => {}
            Progress::Yielding(winner) => {
                self.rare.count(RarePath::MergeLost);
                if self.handover().is_some_and(Handover::is_leaving) {
                    return self.exit(Exit::Left);
                }
                let loss = Loss {
                    named: Some(winner),
                    ..Loss::of(host, MigrationReason::Merged)
                };
                self.step_down(last, loss, None, replica);
            }
        }
    }

    fn step_down(&mut self, last: Version, loss: Loss, frame: Option<Messages>, replica: &Replica) {
        let epoch = last.term.epoch;
        self.stepped_down = Some(SteppedDown {
            epoch,
            successor: loss.handoff.map(|handoff| handoff.successor),
        });
        self.events.push_back(ProtocolEvent::Demoted);
        match loss.handoff {
            Some(Handoff {
                successor,
                host_stays: false,
            }) => {
                tracing::info!(new = %successor, %epoch, "handed over and leaving");
                self.set_role(Role::Leaving(Linger::new(
                    last,
                    successor,
                    frame,
                    &self.links,
                    self.now().time,
                )));
            }
            _ => self.lose_host(loss, replica),
        }
    }

    fn set_role(&mut self, role: Role) {
        self.role = role;
        self.note_leader();
    }

    pub(super) fn note_leader(&mut self) {
        self.heartbeat
            .set_leader(self.role.leader(), self.wants_frames());
    }

    /// In manual mode a new host's frames wait for the game's word. The old host's need none.
    pub(super) fn wants_frames(&self) -> bool {
        self.migration.may_follow() || self.role.leader() == self.host
    }

    fn follow(&mut self, host: PlayerId, epoch: Epoch) {
        let follower = Follower::new(host, epoch, &self.links, self.now().time);
        self.set_role(Role::Following(follower));
    }

    fn lose_host(&mut self, loss: Loss, replica: &Replica) {
        let Some(previous) = self.host else {
            self.rare.count(RarePath::JoinerLostHost);
            return self.set_role(Role::Joining);
        };
        if !replica.session.current_rules().migrate {
            let left = loss.reason == MigrationReason::HostLeft;
            return self.exit(if left { Exit::HostLeft } else { Exit::HostLost });
        }
        if loss.reason == MigrationReason::HostStalled {
            self.rare.count(RarePath::HostStalled);
        }
        tracing::debug!(host = %loss.host, reason = ?loss.reason, "looking for a new host");
        let now = self.now().time;
        self.migration
            .begin(loss.reason, previous, now, self.settings.manual);
        self.set_role(Role::Seeking(ElectionRound::new(
            loss,
            self.me,
            replica.is_whole(),
            now,
        )));
    }

    fn open_term(&mut self) -> Term {
        self.highest_epoch = self.highest_epoch.next();
        self.host = Some(self.me);
        self.game_clock.take_over(self.now().time);
        Term {
            epoch: self.highest_epoch,
            host: self.me,
            nonce: u32::from_le_bytes(self.entropy.bytes()),
        }
    }

    fn promote(&mut self, replica: &Replica) {
        let (Role::Seeking(election), Some(game), Some(previous)) =
            (&self.role, replica.game(), replica.host())
        else {
            return;
        };
        let parent = game.version().unwrap_or_default();
        let handoff = election.handoff;
        let reason = self.migration.current().map(|migration| migration.reason);
        let departure = match (handoff, reason) {
            (Some(handoff), _) if handoff.host_stays => None,
            _ if previous == self.me => None,
            (Some(_), _) | (_, Some(MigrationReason::HostLeft)) => Some(LeaveReason::Left),
            _ => Some(LeaveReason::Lost),
        };
        let seen = self
            .peers(&replica.session)
            .live()
            .filter_map(|(_, status)| status.version);
        let newest = seen
            .chain(replica.version())
            .filter(|seen| seen.term == parent.term)
            .max();
        let ticks_lost = newest.map_or(0, |newest| newest.tick.since(parent.tick));
        let secrets_lost = game.lacks_secrets();
        if replica.is_view() {
            self.rare.count(RarePath::HostedFromBackup);
        }
        if secrets_lost {
            self.rare.count(RarePath::SecretsLost);
        }

        if self.leaving.is_some() {
            self.rare.count(RarePath::HostedToLeave);
        }
        let term = self.open_term();
        self.finish_migration(
            term,
            Rollback {
                ticks_lost,
                secrets_lost,
            },
        );
        self.events.push_back(ProtocolEvent::Promoted(Promotion {
            term,
            takeover: Takeover {
                parent,
                secrets_lost,
            },
            departure,
            previous,
            was_named: handoff.is_some_and(|handoff| handoff.successor == self.me),
        }));
        self.set_role(Role::hosting(
            handoff.and(replica.version()).map(|last| last.term),
        ));
    }

    pub(super) fn exit(&mut self, exit: Exit) {
        if self.shut_down(DisconnectReason::Left) {
            self.events.push_back(ProtocolEvent::Ended(exit));
        }
    }

    /// Ends the game for this player, with a goodbye on every link. False if it had ended already.
    pub(crate) fn shut_down(&mut self, reason: DisconnectReason) -> bool {
        if self.has_ended() {
            return false;
        }
        self.links.shut_down(reason, self.stepped_down);
        self.migration.cancel();
        self.join = None;
        self.ended_seeking = matches!(self.role, Role::Seeking(_));
        self.set_role(Role::Ended);
        true
    }
}
