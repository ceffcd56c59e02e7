//! The protocol with no sockets, on a clock of its own.

use std::time::{Duration, Instant};

use super::{
    announcer::Announcer,
    beacon::{Beacon, Claim, Presence, RoomKey, RoomState},
    directory::{Directory, MAX_BYTES, MAX_SENDERS},
    mailbox::Mailbox,
    page::{MAX_PAGES, PAGE_BYTES, Page, SenderId},
    peer::{Peer, Request},
};
use crate::{
    ids::{PlayerId, PlayerKey},
    lobby::{Attributes, Departure, LobbyError, LobbyEvent, NewRoom, Room, RoomCode, Visibility},
};

const STEP: Duration = Duration::from_millis(50);
const SENDER: SenderId = SenderId(7);

fn player(n: usize) -> PlayerId {
    PlayerKey::from_bytes([n as u8; 32]).player()
}

fn through_txt(page: &Page) -> Option<Page> {
    let txt = page.to_txt();
    assert!(txt.iter().all(|(key, value)| key.len() + value.len() < 255));
    Page::from_txt(|key| Some(&txt.iter().find(|(it, _)| *it == key)?.1[..]))
}

fn page(sender: u64, room: &str) -> Page {
    Page {
        room: room.into(),
        sender: SenderId(sender),
        beat: 1,
        version: 1,
        index: 0,
        count: MAX_PAGES,
        bytes: vec![1; PAGE_BYTES],
    }
}

fn beacon(attributes: Attributes) -> Beacon {
    Beacon {
        player: player(0),
        presence: Presence::In,
        claim: Claim::default(),
        attributes: Attributes::new(),
        room: Some(RoomState {
            attributes,
            ..RoomState::empty()
        }),
    }
}

fn noise(count: usize) -> Attributes {
    let mut rng = fastrand::Rng::with_seed(count as u64);
    let mut text = |length| (0..length).map(|_| rng.char('\0'..='\x7f')).collect();
    (0..count).map(|_| (text(64), text(1000))).collect()
}

/// Players who each hear all the others, unless they are muted.
struct Lan {
    now: Instant,
    peers: Vec<Peer>,
    muted: Vec<usize>,
    events: Vec<Vec<LobbyEvent>>,
}

impl Lan {
    /// Player 0 owns a room, and the others are not in it yet.
    fn new(players: usize, max_members: u32) -> (Self, RoomCode) {
        let now = Instant::now();
        let mut lan = Self {
            now,
            peers: (0..players).map(|_| Peer::new(now)).collect(),
            muted: Vec::new(),
            events: vec![Vec::new(); players],
        };
        let mut room = NewRoom::new(Visibility::Listed, max_members);
        room.attributes.insert("game".into(), "go".into());
        lan.ask(0, Request::Create(player(0), room));
        lan.run(1);
        let code = lan.room(0).code.clone();
        (lan, code)
    }

    fn ask(&mut self, n: usize, request: Request) {
        self.peers[n].handle_request(request, self.now);
    }

    fn run(&mut self, seconds: u64) {
        let end = self.now + Duration::from_secs(seconds);
        while self.now < end {
            self.now += STEP;
            for n in 0..self.peers.len() {
                self.events[n].extend(self.peers[n].poll_events(self.now));
                let pages = self.peers[n].poll_pages(self.now);
                for page in pages.iter().filter(|_| !self.muted.contains(&n)) {
                    for peer in &mut self.peers {
                        peer.handle_page(through_txt(page).unwrap(), self.now);
                    }
                }
            }
        }
    }

    #[track_caller]
    fn room(&self, n: usize) -> &Room {
        match self.events[n].last() {
            Some(LobbyEvent::Room(room)) => room,
            other => panic!("player {n} last heard {other:?}"),
        }
    }

    fn listed(&mut self, n: usize) -> usize {
        self.ask(n, Request::Search("game".into(), "go".into()));
        self.run(1);
        match self.events[n].pop() {
            Some(LobbyEvent::Found(Ok(rooms))) => rooms.len(),
            other => panic!("player {n} last heard {other:?}"),
        }
    }
}

#[test]
fn a_page_that_is_cut_or_out_of_bounds_is_ignored() {
    let sound = page(u64::MAX, &"f".repeat(32));
    assert!(through_txt(&sound).as_ref() == Some(&sound));
    let flaws: [fn(&mut Page); 4] = [
        |page| page.index = page.count,
        |page| page.count += 1,
        |page| page.bytes.push(0),
        |page| page.room.push('f'),
    ];
    for flaw in flaws {
        let mut page = sound.clone();
        flaw(&mut page);
        assert!(through_txt(&page).is_none());
    }
    let first = &sound.to_txt()[0].1;
    assert!(Page::from_txt(|key| (key == "a").then_some(first)).is_none());
    assert!(Page::from_txt(|_| None).is_none());
}

#[test]
fn an_unlisted_beacon_is_read_only_whole_with_its_code_and_from_its_sender() {
    let [key, other] = [1, 2].map(|bits| RoomKey::new(RoomCode::long_from_random(bits)));
    let said = beacon(Attributes::from([("ticket".into(), "secret".into())]));
    let sealed = key.write(SENDER, &said, Visibility::Unlisted);
    assert!(key.read(SENDER, &sealed) == Some((said, Visibility::Unlisted)));
    assert!(RoomKey::shown_in(&sealed).is_none());
    assert!(other.read(SENDER, &sealed).is_none());
    assert!(key.read(SenderId(8), &sealed).is_none());
    assert!((0..sealed.len()).all(|end| key.read(SENDER, &sealed[..end]).is_none()));
}

#[test]
fn the_largest_beacon_arrives_in_any_order_and_a_larger_one_is_ignored() {
    let key = RoomKey::new(RoomCode::from_random(1));
    let write = |beacon: &Beacon| key.write(SENDER, beacon, Visibility::Listed);
    let mut largest = beacon(noise(56));
    largest.attributes = noise(33);
    let (mut announcer, now) = (Announcer::new(key.name(), SENDER), Instant::now());
    announcer.say(write(&largest), STEP);
    let mut directory = Directory::default();
    for page in announcer.poll(now).iter().rev() {
        directory.hear(through_txt(page).unwrap(), None, now);
    }
    let (_, sender) = directory.senders().next().unwrap();
    let read = key.read(SENDER, &sender.message.as_ref().unwrap().bytes);
    assert!(read == Some((largest, Visibility::Listed)));

    let bomb = Attributes::from([("key".into(), "0".repeat(1 << 20))]);
    for attributes in [noise(57), bomb] {
        assert!(key.read(SENDER, &write(&beacon(attributes))).is_none());
    }
}

#[test]
fn a_flood_takes_bounded_memory_and_spares_the_own_room() {
    let (mut directory, now) = (Directory::default(), Instant::now());
    directory.hear(page(0, "ours"), Some("ours"), now);
    for (senders, pages) in [(1..2000, 1), (2000..2100, MAX_PAGES - 1)] {
        for (sender, index) in senders.flat_map(|n| (0..pages).map(move |index| (n, index))) {
            let mut page = page(sender, "junk");
            page.index = index;
            directory.hear(page, Some("ours"), now + STEP);
        }
        assert!(directory.senders().count() <= MAX_SENDERS);
        assert!(directory.senders().map(|(_, it)| it.bytes()).sum::<usize>() <= MAX_BYTES);
        assert!(directory.senders().any(|(_, it)| it.room == "ours"));
    }
}

#[test]
fn a_cached_record_does_not_keep_a_crashed_game_listed() {
    let (mut lan, _) = Lan::new(2, 4);
    assert_eq!(lan.listed(1), 1);
    lan.muted.push(0);
    let last_words = lan.peers[0].poll_pages(lan.now + Duration::from_secs(3));
    for _ in 0..8 {
        lan.peers[1].handle_page(last_words[0].clone(), lan.now);
        lan.run(1);
    }
    assert_eq!(lan.listed(1), 0);
}

#[test]
fn a_game_stays_listed_as_its_owner_crashes_and_two_owners_become_one() {
    let (mut lan, code) = Lan::new(3, 4);
    lan.ask(1, Request::Join(player(1), code));
    lan.run(3);
    lan.muted.push(0);
    for _ in 0..9 {
        assert_eq!(lan.listed(2), 1);
    }
    let lost = LobbyEvent::MemberLeft(player(0), Departure::Lost);
    assert!(lan.events[1].contains(&lost));
    assert_eq!(lan.room(1).owner, None);

    lan.muted.push(1);
    lan.ask(1, Request::Promote(player(1)));
    lan.run(1);
    assert_ne!(lan.room(0).owner, lan.room(1).owner);
    lan.muted.clear();
    lan.run(5);
    assert_eq!(lan.room(0), lan.room(1));
    assert_eq!(lan.room(0).owner, Some(player(1)));
    assert_eq!(lan.room(0).attributes["game"], "go");
}

#[test]
fn one_of_two_gets_the_last_place_and_gets_it_back_after_a_crash() {
    let (mut lan, code) = Lan::new(4, 2);
    for n in [1, 2] {
        lan.ask(n, Request::Join(player(n), code.clone()));
    }
    lan.run(3);
    let full = [LobbyEvent::Out(LobbyError::Full)];
    let (winner, loser) = if lan.events[1] == full {
        (2, 1)
    } else {
        (1, 2)
    };
    assert_eq!(lan.events[loser], full);
    assert_eq!(lan.room(winner), lan.room(0));

    lan.muted.push(winner);
    lan.ask(3, Request::Join(player(winner), code));
    lan.run(3);
    assert_eq!(lan.room(3).members.len(), 2);
}

#[test]
fn news_of_a_room_that_was_left_is_dropped_and_a_hung_game_is_noticed() {
    let (mut mailbox, now) = (Mailbox::default(), Instant::now());
    let news = || vec![LobbyEvent::Out(LobbyError::Closed)];
    mailbox.report(news());
    mailbox.ask(Request::Leave, now);
    mailbox.report(news());
    assert_eq!(mailbox.next_event(now), None);
    mailbox.take_requests();
    mailbox.report(news());
    assert_eq!(mailbox.next_event(now), news().pop());

    assert!(!mailbox.is_hung(now + Duration::from_secs(29)));
    assert!(mailbox.is_hung(now + Duration::from_secs(31)));
}
