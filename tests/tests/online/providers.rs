//! Room codes, the lobby in memory, and the conformance suite itself.

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use torchpass::{
    Config, Identity, PlayerId,
    lobby::{
        Attributes, Capabilities, Lobby, LobbyEvent, MemoryLobby, MemoryService, NewRoom, Room,
        RoomCode, RoomCodeError, Visibility, check_conformance,
    },
    sim::Cluster,
};

use crate::game::game;

pub fn someone() -> PlayerId {
    Identity::generate().player()
}

pub fn every_mix_of_capabilities() -> impl Iterator<Item = Capabilities> {
    (0..16).map(|bits| {
        let mut can = Capabilities::NONE;
        [can.native_election, can.promote, can.attributes, can.events] =
            [1, 2, 4, 8].map(|bit| bits & bit != 0);
        can
    })
}

#[test]
fn a_room_code_ignores_case_spacing_and_look_alikes() {
    for text in [
        "K0M1XQ",
        "k0m 1xq",
        " “KOM-lXQ”.\r\n",
        "kom\u{200b}Ixq",
        "Ｋ０Ｍ１ＸＱ",
    ] {
        assert_eq!(
            text.parse::<RoomCode>().unwrap().as_str(),
            "K0M1XQ",
            "{text}"
        );
    }
}

#[test]
fn a_long_code_holds_100_bits_parses_as_any_other_and_stays_out_of_debug() {
    let code = RoomCode::long_from_random(0x0123_4567_89ab_cdef_0123_4567_89ab_cdef);
    let (start, end) = code.as_str().split_at(10);
    assert_eq!(
        format!(" {}-{end}\n", start.to_lowercase()).parse(),
        Ok(code.clone())
    );
    let each_bit: BTreeSet<_> = (0..=100)
        .map(|bit| RoomCode::long_from_random(1 << bit))
        .collect();
    assert_eq!(each_bit.len(), 101);

    let mut room = NewRoom::new(Visibility::Unlisted, 4);
    room.code = Some(code.clone());
    room.attributes.insert("ticket".into(), start.into());
    let shown = format!("{code:?} {room:?} {:?}", Room::new(code.clone()));
    assert!(!shown.contains(start), "{shown}");
}

#[test]
fn text_that_is_no_room_code_says_why() {
    let error = |text: &str| text.parse::<RoomCode>().unwrap_err();
    assert_eq!(error(" - "), RoomCodeError::Empty);
    assert_eq!(error("K0M/XQ"), RoomCodeError::Character("/".into()));
    assert_eq!(
        error("K\u{1b}"),
        RoomCodeError::Character("\u{fffd}".into())
    );
    assert_eq!(error(&"torch".repeat(30)), RoomCodeError::TooLong);
}

#[test]
fn the_lobby_in_memory_conforms_with_every_mix_of_capabilities() {
    for capabilities in every_mix_of_capabilities() {
        let service = MemoryService::new(capabilities);
        let outcome = check_conformance(|| (someone(), service.lobby()), Duration::from_secs(1));
        assert_eq!(outcome, Ok(()), "{capabilities:?}");
    }
}

/// Says that it can do everything, and counts the times that it is to clear a host's address.
struct Boaster(MemoryLobby, Arc<AtomicU32>);

impl Lobby for Boaster {
    fn capabilities(&self) -> Capabilities {
        Capabilities::ALL
    }
    fn create(&mut self, me: PlayerId, room: &NewRoom) {
        self.0.create(me, room);
    }
    fn join(&mut self, me: PlayerId, code: &RoomCode) {
        self.0.join(me, code);
    }
    fn leave(&mut self) {
        self.0.leave();
    }
    fn close(&mut self) {
        self.0.close();
    }
    fn set_attributes(&mut self, attributes: &Attributes) {
        self.0.set_attributes(attributes);
    }
    fn set_max_members(&mut self, members: u32) {
        self.0.set_max_members(members);
    }
    fn set_member_attributes(&mut self, attributes: &Attributes) {
        self.0.set_member_attributes(attributes);
    }
    fn promote(&mut self, member: PlayerId) {
        self.0.promote(member);
    }
    fn clear_host_address(&mut self) {
        self.1.fetch_add(1, Relaxed);
    }
    fn search(&mut self, key: &str, value: &str) {
        self.0.search(key, value);
    }
    fn poll(&mut self) -> Option<LobbyEvent> {
        self.0.poll()
    }
}

#[test]
fn conformance_catches_every_false_boast() {
    for capabilities in every_mix_of_capabilities() {
        let service = MemoryService::new(capabilities);
        let boaster = || (someone(), Boaster(service.lobby(), Arc::default()));
        let outcome = check_conformance(boaster, Duration::from_millis(50));
        assert_eq!(
            outcome.is_ok(),
            capabilities == Capabilities::ALL,
            "{capabilities:?}"
        );
    }
}

#[test]
fn only_a_rooms_new_owner_clears_the_old_hosts_address() {
    let (mut cluster, service) = (Cluster::new(7, game), MemoryService::new(Capabilities::ALL));
    let counts = [(); 3].map(|()| Arc::new(AtomicU32::new(0)));
    let [first, rest @ ..] =
        (counts.clone()).map(|count| Config::default().lobby(Boaster(service.lobby(), count)));
    let host = cluster.host_with(game(), first);
    let ticket = cluster.ticket(host);
    for config in rest {
        cluster.join_with(game(), &ticket, config);
        cluster.run_for(Duration::from_secs(2));
    }

    service.cut(host);
    cluster.crash(host);
    cluster.run_for(Duration::from_secs(5));

    assert_eq!(counts.map(|count| count.load(Relaxed))[1..], [1, 0]);
}
