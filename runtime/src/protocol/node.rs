//! One player's place in the game, and its moves from role to role.

use std::{collections::BTreeMap, sync::Arc};

use super::{
    Command, EndReason, MigrationReason, ProtocolEvent, RarePath, Secret, Settings, Ticket,
    calls::Delivered,
    clock::Clock,
    election::{ElectionRound, Verdict},
    follow::{Follower, Loss},
    greeting::JoinSecret,
    handover::Linger,
    host::Host,
    join::Join,
    links::Links,
    local::{Jumps, Local},
    message::{DisconnectReason, Handoff, Message, Takeover},
    requests::Requests,
    status::SteppedDown,
    steering::MigrationControl,
    upkeep::Mesh,
};
use crate::{
    ids::{Contact, Epoch, GameTime, LocalTime, PlayerId, ProcessId, SessionId, Term, Version},
    replica::{Catalog, LeaveReason, Replica, Rules},
};

pub(super) enum Role {
    Joining,
    Following(Follower),
    Seeking(ElectionRound),
    Hosting(Box<Host>),
    Leaving(Linger),
    Ended,
}

pub(crate) struct Node {
    pub(super) local: Local,
    pub(super) role: Role,
    pub(super) join: Option<Join>,
    pub(super) steering: MigrationControl,
    pub(super) upkeep: Mesh,
    pub(super) requests: Requests,
    pub(super) delivered: Delivered,
    pub(super) failures_heard: Delivered,
    pub(super) stepped_down: Option<SteppedDown>,
    /// Where the replica's term took over from its parent.
    pub(super) parent: Option<Version>,
}

impl Node {
    /// A node that is in no game yet. Give it a ticket, or found one.
    pub(crate) fn new(
        contact: Contact,
        catalog: Arc<Catalog>,
        settings: Settings,
        seed: &[u8],
        now: LocalTime,
    ) -> Self {
        let mut hasher = blake3::Hasher::new_derive_key("torchpass entropy 1");
        let mut local = Local {
            me: contact.player(),
            entropy: hasher
                .update(contact.key().as_bytes())
                .update(seed)
                .finalize_xof(),
            contact,
            process: ProcessId(0),
            settings,
            pass: None,
            replica: Replica::new(catalog),
            links: Links::default(),
            clock: Clock::unset(),
            now,
            awoke: now,
            jumps: Jumps::default(),
            highest_epoch: Epoch::default(),
            fit_to_host: true,
            commands: Default::default(),
            events: Default::default(),
            rare_paths: BTreeMap::new(),
        };
        local.process = ProcessId(u64::from_le_bytes(local.random()));
        Self {
            local,
            role: Role::Joining,
            join: Some(Join::new(now)),
            steering: MigrationControl::new(now),
            upkeep: Mesh::default(),
            requests: Requests::default(),
            delivered: Delivered::default(),
            failures_heard: Delivered::default(),
            stepped_down: None,
            parent: None,
        }
    }

    /// Takes the replica of a saved game, to [found](Node::found) a new one on.
    pub(crate) fn adopt(&mut self, replica: Replica) {
        let local = &mut self.local;
        local.highest_epoch = replica.version().unwrap_or_default().term.epoch;
        local.clock = Clock::starting_at(replica.time(), local.now);
        local.replica = replica;
    }

    /// Starts a new game, with its clock at `time`. This player has yet to [sit](Node::seat_self).
    pub(crate) fn found(&mut self, time: GameTime) {
        let local = &mut self.local;
        let pass = JoinSecret {
            session: SessionId::from_random(local.random()),
            secret: Secret(local.random()),
        };
        local.pass = Some(pass);
        local.clock = Clock::starting_at(time, local.now);
        let term = self.open_term();
        let settings = &self.local.settings;
        let rules = Rules {
            migrate: settings.migrate,
            max_players: settings.max_players,
            rejoin_window: settings.rejoin_window,
            password: settings
                .password
                .as_deref()
                .map(|text| pass.password_key(text)),
        };
        self.local.replica.session.rules.set((), rules);
        self.join = None;
        self.role = Role::Hosting(Box::new(Host::new(term, None, self.local.now)));
    }

    /// Gives a joiner its ticket, or a newer one.
    pub(crate) fn set_ticket(&mut self, ticket: &Ticket) {
        if let Some(join) = &mut self.join {
            self.local.pass = Some(JoinSecret {
                session: ticket.session,
                secret: ticket.secret,
            });
            join.set_leads(ticket.contacts.clone(), self.local.now);
            self.upkeep.hurry();
        }
    }

    /// Starts an update.
    pub(crate) fn set_time(&mut self, now: LocalTime) {
        self.local.set_time(now);
    }

    /// Acts on the time, and on all that has been heard.
    pub(crate) fn step(&mut self) {
        if let Some(reason) = self
            .join
            .as_mut()
            .and_then(|join| join.failure(&self.local))
        {
            return self.end(reason);
        }
        if self.steering.is_overdue(&self.local) {
            return self.end(EndReason::NoHost);
        }
        if let Role::Following(follow) = &mut self.role
            && let Some(loss) = follow.loss(&self.local)
        {
            let host = follow.host;
            self.lose_host(host, loss, None);
        }
        match &mut self.role {
            Role::Joining => {
                if let Some((host, epoch)) = Join::find_host(&self.local) {
                    self.follow(host, epoch);
                }
            }
            Role::Seeking(election) => match election.step(&mut self.local) {
                Some(Verdict::Follower(host, epoch)) => self.follow(host, epoch),
                Some(Verdict::Host) if self.steering.may_host => self.promote(),
                _ => {}
            },
            Role::Leaving(linger) if linger.is_over(&self.local) => self.end(EndReason::Left),
            _ => {}
        }
        self.note_leader();
        self.announce_progress();
    }

    pub(super) fn set_role(&mut self, role: Role) {
        self.role = role;
        self.note_leader();
    }

    pub(super) fn follow(&mut self, host: PlayerId, epoch: Epoch) {
        self.set_role(Role::Following(Follower::new(host, epoch, &self.local)));
    }

    pub(super) fn lose_host(&mut self, host: PlayerId, loss: Loss, handoff: Option<Handoff>) {
        let Some(version) = self.local.replica.version() else {
            self.local.count(RarePath::JoinerLostHost);
            return self.set_role(Role::Joining);
        };
        if !self.local.replica.session.current_rules().migrate {
            let left = loss.reason == MigrationReason::HostLeft;
            return self.end(if left {
                EndReason::HostLeft
            } else {
                EndReason::HostLost
            });
        }
        if loss.reason == MigrationReason::HostStalled {
            self.local.count(RarePath::HostStalled);
        }
        tracing::debug!(%host, reason = ?loss.reason, "looking for a new host");
        self.steering
            .begin(loss.reason, version.term.host, &self.local);
        self.set_role(Role::Seeking(ElectionRound::new(
            host,
            loss.named,
            handoff,
            &self.local,
        )));
    }

    fn open_term(&mut self) -> Term {
        let local = &mut self.local;
        local.highest_epoch = local.highest_epoch.next();
        let nonce = u32::from_le_bytes(local.random());
        let term = Term {
            epoch: local.highest_epoch,
            host: local.me,
            nonce,
        };
        local.replica.promote(term);
        term
    }

    fn promote(&mut self) {
        let (Role::Seeking(election), Some(parent)) = (&self.role, self.local.replica.version())
        else {
            return;
        };
        let handoff = election.handoff;
        let previous = parent.term.host;
        let secrets_lost = self.local.replica.lacks_secrets();
        let seen = self
            .local
            .live_peers()
            .filter_map(|(_, status)| status.version);
        let newest = seen
            .filter(|seen| seen.term == parent.term)
            .max()
            .unwrap_or(parent);
        let departure = match (handoff, self.steering.reason()) {
            (
                Some(Handoff {
                    host_stays: true, ..
                }),
                _,
            ) => None,
            _ if previous == self.local.me => None,
            (Some(_), _) | (_, Some(MigrationReason::HostLeft)) => Some(LeaveReason::Left),
            _ => Some(LeaveReason::Lost),
        };

        let term = self.open_term();
        let takeover = Takeover {
            parent,
            secrets_lost,
        };
        let mut host = Box::new(Host::new(term, Some(takeover), self.local.now));
        host.merge.ended_term = handoff.map(|_| parent.term);
        self.local.clock.take_over(self.local.now);
        self.parent = Some(parent);
        self.steering.finish(
            term,
            newest.tick.since(parent.tick),
            secrets_lost,
            &mut self.local,
        );
        self.local.events.push_back(ProtocolEvent::Promoted {
            previous,
            departure,
            secrets_lost,
        });
        if secrets_lost {
            self.local.count(RarePath::SecretsLost);
        }
        host.outbox.take_over(&mut self.local);
        self.requests.rewind(&mut self.local);
        self.set_role(Role::Hosting(host));
    }

    /// Ends the game for this player, with a goodbye on every link.
    pub(crate) fn end(&mut self, reason: EndReason) {
        if self.has_ended() {
            return;
        }
        let crashed = matches!(reason, EndReason::Panicked | EndReason::BadState(_));
        let goodbye = Message::Goodbye(if crashed {
            DisconnectReason::Crashed
        } else {
            DisconnectReason::Left
        });
        let peers: Vec<PlayerId> = self.local.links.peers().map(|(player, _)| player).collect();
        for player in peers {
            self.local.tell(player, &goodbye);
        }
        self.local.links = Links::default();
        self.local.commands.push_back(Command::ShutDown);
        self.local.events.push_back(ProtocolEvent::Ended(reason));
        self.steering.cancel();
        self.join = None;
        self.set_role(Role::Ended);
    }

    pub(crate) fn poll_command(&mut self) -> Option<Command> {
        self.local.commands.pop_front()
    }

    pub(crate) fn poll_event(&mut self) -> Option<ProtocolEvent> {
        self.local.events.pop_front()
    }
}
