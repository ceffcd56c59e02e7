//! Members and browsers who ask of the lobby what sessions do. Any failure or ghost is a panic.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::{Duration, Instant},
};

use torchpass::{
    Identity,
    lobby::{Attributes, Lobby, LobbyEvent, NatsConfig, NatsLobby, NewRoom, RoomCode, Visibility},
};

/// The default.
pub const LEASE: Duration = Duration::from_secs(5);
const MEMBERS_PER_ROOM: usize = 4;
const GAME: (&str, &str) = ("torchpass.game", "load 1");
const PING_INTERVAL: Duration = Duration::from_secs(5);
const SEARCH_INTERVAL: Duration = Duration::from_secs(2);
/// How long after a room should be gone it counts as a ghost. Far less than it takes to expire.
const GRACE: Duration = Duration::from_secs(3);

/// The size of an announcement whose ticket names four players.
fn announcement() -> Attributes {
    Attributes::from([("torchpass.host".into(), "t".repeat(550))])
}

fn room_attributes(ping: u128) -> Attributes {
    let mut attributes = announcement();
    attributes.insert(GAME.0.into(), GAME.1.into());
    attributes.insert("the roster and the rest".into(), format!("{ping:300}"));
    attributes
}

struct Member {
    lobby: NatsLobby,
    asked: Instant,
    members_seen: usize,
}

impl Member {
    fn new(config: &NatsConfig) -> Self {
        Self {
            lobby: NatsLobby::new(config.clone()).unwrap(),
            asked: Instant::now(),
            members_seen: 0,
        }
    }
}

struct Party {
    /// The owner first.
    members: Vec<Member>,
    visibility: Visibility,
    code: Option<RoomCode>,
    pinged: Instant,
}

impl Party {
    fn update(&mut self, config: &NatsConfig, entry_times: &mut Vec<Duration>) {
        for member in &mut self.members {
            while let Some(event) = member.lobby.poll() {
                let LobbyEvent::Room(room) = event else {
                    panic!("a member lost its place, or got none: {event:?}");
                };
                if member.members_seen == 0 {
                    entry_times.push(member.asked.elapsed());
                }
                member.members_seen = room.members.len();
                self.code = Some(room.code);
            }
        }
        if let (Some(code), [owner]) = (&self.code, &mut self.members[..]) {
            owner.lobby.set_member_attributes(&announcement());
            for _ in 1..MEMBERS_PER_ROOM {
                let mut guest = Member::new(config);
                guest.lobby.join(Identity::generate().player(), code);
                self.members.push(guest);
            }
        }
        if self.pinged.elapsed() >= PING_INTERVAL {
            let attributes = room_attributes(self.members[0].asked.elapsed().as_millis());
            self.members[0].lobby.set_attributes(&attributes);
            self.pinged = Instant::now();
        }
    }
}

struct Browser {
    lobby: NatsLobby,
    asked: Instant,
    is_waiting: bool,
}

pub struct Crowd {
    config: NatsConfig,
    parties: VecDeque<Party>,
    opened: usize,
    /// Kept until they have said goodbye, since dropping a lobby waits for that.
    leaving: VecDeque<(Instant, Party)>,
    /// When each ended room becomes a ghost, if a search still finds it.
    ended: BTreeMap<RoomCode, Instant>,
    browsers: Vec<Browser>,
    last_found: BTreeSet<RoomCode>,
    entry_times: Vec<Duration>,
    search_times: Vec<Duration>,
}

impl Crowd {
    pub fn new(config: NatsConfig) -> Self {
        Self {
            config,
            parties: VecDeque::new(),
            opened: 0,
            leaving: VecDeque::new(),
            ended: BTreeMap::new(),
            browsers: Vec::new(),
            last_found: BTreeSet::new(),
            entry_times: Vec::new(),
            search_times: Vec::new(),
        }
    }

    /// Every other room is unlisted.
    pub fn open_room(&mut self) {
        let visibility = [Visibility::Listed, Visibility::Unlisted][self.opened % 2];
        self.opened += 1;
        let mut room = NewRoom::new(visibility, 12);
        room.attributes = room_attributes(0);
        let mut owner = Member::new(&self.config);
        owner.lobby.create(Identity::generate().player(), &room);
        self.parties.push_back(Party {
            members: vec![owner],
            visibility,
            code: None,
            pinged: Instant::now(),
        });
    }

    /// By turns: the members all leave, the owner closes the room, and they all crash.
    pub fn end_oldest_room(&mut self) {
        let mut party = self.parties.pop_front().unwrap();
        let (code, now) = (party.code.clone().unwrap(), Instant::now());
        let turn = self.ended.len() % 3;
        if turn == 2 {
            self.ended.insert(code, now + 2 * LEASE + GRACE);
            return drop(party);
        } else if turn == 1 {
            party.members[0].lobby.close();
        } else {
            party
                .members
                .iter_mut()
                .for_each(|member| member.lobby.leave());
        }
        self.ended.insert(code, now + GRACE);
        self.leaving.push_back((now + GRACE, party));
    }

    pub fn add_browser(&mut self) {
        let lobby = NatsLobby::new(self.config.clone()).unwrap();
        let asked = Instant::now() - SEARCH_INTERVAL.mul_f64(fastrand::f64());
        self.browsers.push(Browser {
            lobby,
            asked,
            is_waiting: false,
        });
    }

    pub fn update(&mut self) {
        for party in &mut self.parties {
            party.update(&self.config, &mut self.entry_times);
        }
        self.leaving.retain(|(until, _)| Instant::now() < *until);
        for browser in &mut self.browsers {
            if let Some(LobbyEvent::Found(found)) = browser.lobby.poll() {
                self.last_found = found.unwrap().into_iter().map(|room| room.code).collect();
                let is_ghost =
                    |code: &&RoomCode| self.ended.get(code).is_some_and(|&at| at < browser.asked);
                assert_eq!(self.last_found.iter().find(is_ghost), None, "a ghost room");
                self.search_times.push(browser.asked.elapsed());
                browser.is_waiting = false;
            } else if !browser.is_waiting && browser.asked.elapsed() >= SEARCH_INTERVAL {
                browser.lobby.search(GAME.0, GAME.1);
                (browser.asked, browser.is_waiting) = (Instant::now(), true);
            }
        }
    }

    pub fn searches(&self) -> usize {
        self.search_times.len()
    }

    /// Whether every member sees all of its party.
    pub fn is_seated(&self) -> bool {
        let mut members = self.parties.iter().flat_map(|party| &party.members);
        members.all(|member| member.members_seen == MEMBERS_PER_ROOM)
    }

    /// Whether the last search found every listed room, and no other.
    pub fn is_listed_exactly(&self) -> bool {
        let listed = self
            .parties
            .iter()
            .filter(|party| party.visibility == Visibility::Listed);
        self.last_found == listed.filter_map(|party| party.code.clone()).collect()
    }

    pub fn print_times(&mut self) {
        println!("{} rooms opened, {} ended", self.opened, self.ended.len());
        for (name, times) in [
            ("entries", &mut self.entry_times),
            ("searches", &mut self.search_times),
        ] {
            times.sort();
            let [median, p99] = [50, 99].map(|percent| times[times.len() * percent / 100]);
            println!(
                "{} {name}: median {median:.0?}, 99th percentile {p99:.0?}",
                times.len()
            );
        }
    }

    /// Everyone leaves, a party at a time.
    pub fn dismiss(mut self) {
        while let Some(mut party) = self.parties.pop_front() {
            party
                .members
                .iter_mut()
                .for_each(|member| member.lobby.leave());
        }
    }
}
