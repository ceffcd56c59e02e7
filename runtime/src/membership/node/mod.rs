//! One player's place in the game: the parts of membership, and what the session asks of them.

mod leave;
mod receive;
mod roles;
mod steer;

use std::{collections::VecDeque, mem};

use super::{
    control::MigrationControl,
    credentials::JoinSecret,
    entropy::Entropy,
    event::ProtocolEvent,
    game_clock::GameClock,
    guesses::Guesses,
    heartbeat::{Heartbeat, Occasion, Report},
    join::Join,
    links::{Command, Links},
    local_clock::{LocalClock, Now},
    mesh::{
        Mesh, SUCCESSORS_NAMED, close_spent_links, introduction, take_outsiders, wanted_players,
    },
    message::Message,
    peers::Peers,
    rare::RarePaths,
    reach::Reach,
    role::{Leaver, Role},
    settings::{ANSWER_POLL, Settings},
    status::{Claim, History, Holding, SteppedDown, Subscription},
    ticket::Ticket,
};
use crate::{
    ids::{Contact, Epoch, GameTime, LocalTime, PlayerId, ProcessId},
    replica::{Replica, SessionState},
};

pub(crate) struct Node {
    me: PlayerId,
    process: ProcessId,
    fit_to_host: bool,
    is_in_background: bool,
    settings: Settings,
    entropy: Entropy,
    clock: LocalClock,
    game_clock: GameClock,
    /// `None` for a joiner whose ticket has yet to come.
    secret: Option<JoinSecret>,
    guesses: Guesses,
    links: Links,
    mesh: Mesh,
    reach: Reach,
    heartbeat: Heartbeat,
    role: Role,
    join: Option<Join>,
    migration: MigrationControl,
    /// Whoever made the last tick that this machine has.
    host: Option<PlayerId>,
    highest_epoch: Epoch,
    stepped_down: Option<SteppedDown>,
    leaving: Option<Leaver>,
    ended_seeking: bool,
    events: VecDeque<ProtocolEvent>,
    rare: RarePaths,
}

impl Node {
    /// A node that is in no game yet. Give it a ticket, or found one.
    pub(crate) fn new(contact: Contact, settings: Settings, seed: &[u8], now: LocalTime) -> Self {
        let mut entropy = Entropy::new(contact.key(), seed);
        Self {
            me: contact.player(),
            process: ProcessId(u64::from_le_bytes(entropy.bytes())),
            fit_to_host: true,
            is_in_background: false,
            settings,
            entropy,
            clock: LocalClock::new(now),
            game_clock: GameClock::unset(),
            secret: None,
            guesses: Guesses::default(),
            links: Links::new(contact),
            mesh: Mesh::default(),
            reach: Reach::default(),
            heartbeat: Heartbeat::default(),
            role: Role::Joining,
            join: Some(Join::new(now)),
            migration: MigrationControl::new(now),
            host: None,
            highest_epoch: Epoch::default(),
            stepped_down: None,
            leaving: None,
            ended_seeking: false,
            events: VecDeque::new(),
            rare: RarePaths::default(),
        }
    }

    pub(crate) fn me(&self) -> PlayerId {
        self.me
    }

    pub(crate) fn process(&self) -> ProcessId {
        self.process
    }

    pub(crate) fn is_fit_to_host(&self) -> bool {
        self.fit_to_host && !self.is_in_background && self.leaving.is_none()
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    pub(crate) fn now(&self) -> Now {
        self.clock.now()
    }

    /// The session's clock, which does not stop for a pause.
    pub(crate) fn game_time(&self) -> GameTime {
        self.game_clock.now()
    }

    pub(crate) fn highest_epoch(&self) -> Epoch {
        self.highest_epoch
    }

    pub(crate) fn rare_paths(&self) -> &RarePaths {
        &self.rare
    }

    pub(crate) fn links(&self) -> &Links {
        &self.links
    }

    pub(crate) fn links_mut(&mut self) -> &mut Links {
        &mut self.links
    }

    pub(crate) fn peers<'a>(&'a self, session: &'a SessionState) -> Peers<'a> {
        Peers {
            me: self.me,
            now: self.now(),
            time: self.game_time(),
            settings: &self.settings,
            links: &self.links,
            session,
        }
    }

    pub(crate) fn is_host(&self) -> bool {
        matches!(self.role, Role::Hosting(_))
    }

    pub(crate) fn has_ended(&self) -> bool {
        matches!(self.role, Role::Ended)
    }

    /// The subscription to a host that is linked, and whose frames are arriving.
    pub(crate) fn upstream(&self) -> Option<Subscription> {
        match &self.role {
            Role::Following(to) if to.in_step && self.links.peer(to.host).is_some() => {
                Some(self.heartbeat.subscribe(to.host))
            }
            _ => None,
        }
    }

    pub(crate) fn ticket(&self, session: &SessionState) -> Option<Ticket> {
        let host = self
            .host
            .filter(|_| !matches!(self.role, Role::Leaving(_) | Role::Ended))?;
        let mut players = vec![host];
        for &next in session
            .next_hosts()
            .iter()
            .take(SUCCESSORS_NAMED)
            .chain([&self.me])
        {
            if !players.contains(&next) {
                players.push(next);
            }
        }
        let peers = self.peers(session);
        let contacts = players
            .into_iter()
            .filter_map(|player| peers.contact_of(player));
        let JoinSecret { session, secret } = self.secret?;
        Some(Ticket {
            session,
            secret,
            contacts: contacts.cloned().collect(),
        })
    }

    /// Starts an update.
    pub(crate) fn set_time(&mut self, time: LocalTime) {
        self.clock.advance(time, &self.settings, &self.rare);
        self.game_clock.advance(self.now().time);
    }

    /// Ends an update: sees to the links, and sends the statuses that are due.
    pub(crate) fn flush(&mut self, replica: &Replica) {
        if self.has_ended() {
            return;
        }
        self.note_leader();
        let claim = Claim {
            role: self
                .role
                .announce(|leader| self.heartbeat.subscribe(leader), replica),
            fit_to_host: self.is_fit_to_host(),
            stepped_down: self.stepped_down,
        };
        let now = self.now();
        let occasion = self
            .heartbeat
            .handle_claim(&claim, now.time, &self.settings);
        if self.mesh.take_hurry() || occasion != Occasion::None {
            self.maintain_links(replica);
        }
        let report = Report {
            unreached: self.reach.unreached(),
            claim,
            version: replica.version(),
            holding: Holding::of(replica),
            holds_secrets: replica.game().is_some_and(Replica::holds_secrets),
            history: match &self.role {
                Role::Hosting(leader) => Some(leader.merge.claim(History::of(replica))),
                _ => None,
            },
            clock: self.game_time(),
        };
        self.heartbeat
            .send(&report, occasion, &mut self.links, now, &self.settings);
    }

    fn maintain_links(&mut self, replica: &Replica) {
        let (now, session) = (self.now(), &replica.session);
        close_spent_links(&mut self.links, now, &self.settings);
        self.handshake(replica).answer_challenges();
        if self.is_host()
            && let Some(debts) = self.guesses.poll_news()
        {
            self.links.tell_all(&Message::GuessDebts(debts));
        }

        let followed = self.role.leader().filter(|&host| self.role.follows(host));
        let mut reach = mem::take(&mut self.reach);
        reach.review(followed, self.peers(session));
        self.reach = reach;

        let leads = self.leads().iter().map(Contact::player);
        let also = leads.chain(self.reach.unreached().iter().copied());
        let wanted = wanted_players(&self.role, self.host, also, self.peers(session));
        for player in self
            .mesh
            .want(wanted, &mut self.links, now.time)
            .into_keys()
        {
            let lead = || self.leads().iter().find(|lead| lead.player() == player);
            if self.links.has(player) {
                self.handshake(replica).send_hello(player);
            } else if let Some(contact) = self.peers(session).contact_of(player).or_else(lead) {
                self.links.dial(contact.clone());
            }
        }

        let host = self.role.leader().unwrap_or(self.me);
        for outsider in take_outsiders(&mut self.links, host, now.time) {
            let contacts = introduction(outsider, host, self.peers(session));
            self.links.tell(outsider, &Message::Introduction(contacts));
        }
    }

    fn leads(&self) -> &[Contact] {
        self.join.as_ref().map_or(&[], Join::leads)
    }

    /// When [`handle_timeout`](Self::handle_timeout) or [`flush`](Self::flush) next has work.
    pub(crate) fn poll_timeout(&self) -> LocalTime {
        let (now, heartbeat) = (self.now(), self.heartbeat.poll_timeout());
        heartbeat.min(match &self.role {
            Role::Following(follower) if follower.in_step && self.leaving.is_none() => {
                follower.poll_timeout(now, &self.settings)
            }
            Role::Hosting(leader) if leader.handover.is_none() => heartbeat,
            Role::Seeking(election) if election.is_stranded && !election.plays_on => heartbeat,
            // Each step of a join, an election or a handover waits on another player.
            _ => now.time + ANSWER_POLL,
        })
    }

    pub(crate) fn poll_command(&mut self) -> Option<Command> {
        self.links.poll_command()
    }

    pub(crate) fn poll_event(&mut self) -> Option<ProtocolEvent> {
        self.events.pop_front()
    }
}
