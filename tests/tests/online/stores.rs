//! Providers with the limits that Steam's and Epic's SDKs state, over the lobby in memory.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use torchpass::{
    Browser, Config, Contact, Delivery, Phase, PlayerId, Session, Transport, TransportEvent,
    lobby::{
        Attributes, Capabilities, Lobby, LobbyEvent, MemoryLobby, MemoryService, NewRoom, RoomCode,
        check_conformance,
    },
    sim::{Cluster, Endpoint, Network},
};

use crate::{
    game::{game, points, set_points},
    providers::someone,
    rooms::{SECOND, without},
};

/// Where a member's keys are listed, since Steam can only be asked for one that is known.
const KEYS: &str = "keys";

#[derive(Clone, Copy)]
struct Limits {
    members: u32,
    attributes: usize,
    key_bytes: usize,
    value_bytes: usize,
    can_close: bool,
    lists_member_data: bool,
}

const STEAM: Limits = Limits {
    members: 250,
    attributes: usize::MAX,
    key_bytes: 254,
    value_bytes: 8191,
    can_close: false,
    lists_member_data: false,
};

const EPIC: Limits = Limits {
    members: 64,
    attributes: 64,
    key_bytes: 64,
    value_bytes: 1000,
    can_close: true,
    lists_member_data: true,
};

#[derive(Clone)]
struct Store {
    limits: Limits,
    service: MemoryService,
    last_lobby_id: Arc<Mutex<u64>>,
}

impl Store {
    fn new(limits: Limits) -> Self {
        let can = without(|can| (can.close, can.max_members) = (limits.can_close, limits.members));
        Self {
            limits,
            service: MemoryService::new(can),
            last_lobby_id: Arc::new(Mutex::new(109_775_240_917_000_000)),
        }
    }

    fn lobby(&self, login: Option<PlayerId>) -> StoreLobby {
        StoreLobby {
            inner: self.service.lobby(),
            store: self.clone(),
            login,
        }
    }
}

/// Panics at any request that the real service would refuse.
struct StoreLobby {
    inner: MemoryLobby,
    store: Store,
    login: Option<PlayerId>,
}

impl StoreLobby {
    fn check_login(&mut self, me: PlayerId) {
        assert_eq!(*self.login.get_or_insert(me), me, "one user a process");
    }

    fn check(&self, attributes: &Attributes) {
        let limits = self.store.limits;
        assert!(
            attributes.len() <= limits.attributes,
            "{} attributes",
            attributes.len()
        );
        for (key, value) in attributes {
            assert!(key.len() <= limits.key_bytes, "{key}");
            assert!(
                (1..=limits.value_bytes).contains(&value.len()),
                "{key} has {} bytes",
                value.len()
            );
        }
    }
}

impl Lobby for StoreLobby {
    fn capabilities(&self) -> Capabilities {
        self.inner.capabilities()
    }
    fn create(&mut self, me: PlayerId, room: &NewRoom) {
        self.check_login(me);
        self.check(&room.attributes);
        assert!(room.max_members <= self.store.limits.members);
        let mut id = self.store.last_lobby_id.lock().unwrap();
        *id += 1;
        let mut room = room.clone();
        room.code = Some(id.to_string().parse().unwrap());
        self.inner.create(me, &room);
    }
    fn join(&mut self, me: PlayerId, code: &RoomCode) {
        self.check_login(me);
        self.inner.join(me, code);
    }
    fn leave(&mut self) {
        self.inner.leave();
    }
    fn close(&mut self) {
        self.inner.close();
    }
    fn set_attributes(&mut self, attributes: &Attributes) {
        self.check(attributes);
        self.inner.set_attributes(attributes);
    }
    fn set_max_members(&mut self, members: u32) {
        assert!(members <= self.store.limits.members);
        self.inner.set_max_members(members);
    }
    fn set_member_attributes(&mut self, attributes: &Attributes) {
        let mut attributes = attributes.clone();
        if !self.store.limits.lists_member_data && !attributes.is_empty() {
            let keys: Vec<_> = attributes.keys().cloned().collect();
            attributes.insert(KEYS.into(), keys.join("\n"));
        }
        self.check(&attributes);
        self.inner.set_member_attributes(&attributes);
    }
    fn promote(&mut self, member: PlayerId) {
        self.inner.promote(member);
    }
    fn search(&mut self, key: &str, value: &str) {
        self.inner.search(key, value);
    }
    fn poll(&mut self) -> Option<LobbyEvent> {
        let mut event = self.inner.poll()?;
        if let LobbyEvent::Room(room) = &mut event
            && !self.store.limits.lists_member_data
        {
            for data in room.members.values_mut() {
                let keys = data.get(KEYS).into_iter().flat_map(|keys| keys.lines());
                *data = keys.map(|key| (key.into(), data[key].clone())).collect();
            }
        }
        Some(event)
    }
}

#[test]
fn providers_with_the_limits_of_steam_and_epic_conform() {
    for store in [STEAM, EPIC].map(Store::new) {
        let connect = || {
            let login = someone();
            (login, store.lobby(Some(login)))
        };
        check_conformance(connect, Duration::from_secs(1)).unwrap();
    }
}

fn play_64_through_a_migration(limits: Limits) {
    let (mut cluster, store) = (Cluster::new(7, game), Store::new(limits));
    let config = || Config::default().lobby(store.lobby(None));
    let host = cluster.host_with(game(), config());
    let value = "v".repeat(512);
    for key in (0..32).map(|key| format!("{key:k>64}")) {
        cluster
            .session(host)
            .set_room_attribute(&key, &value)
            .unwrap();
        cluster
            .session(host)
            .set_member_attribute(&key, &value)
            .unwrap();
    }
    set_points(cluster.session(host), 3);
    cluster.run_for(SECOND);
    let code = cluster.session(host).room().unwrap().code.clone();
    let join = |cluster: &mut Cluster| {
        cluster
            .launch(config(), |config| Session::join_room(game(), &code, config))
            .unwrap()
    };
    let shows_64_under_its_host = |cluster: &mut Cluster| {
        let [room] = store.service.rooms().try_into().unwrap();
        room.attributes["torchpass.players"] == "64"
            && room
                .attributes
                .values()
                .map(|value| value.matches(':').count())
                .sum::<usize>()
                == 2 * 64
            && cluster.hosts() == Vec::from_iter(room.owner)
    };
    let guests: Vec<_> = (1..64).map(|_| join(&mut cluster)).collect();
    cluster.run_until(shows_64_under_its_host);
    cluster.run_for(SECOND);

    // The service picks an owner of its own.
    store.service.cut(host);
    store.service.elect(guests[40]);
    cluster.crash(host);
    cluster.run_until(|cluster| cluster.hosts().len() == 1);
    let heir = cluster.current_host();
    cluster.cx(heir).set_max_players(65);
    let newcomer = join(&mut cluster);
    cluster.run_until(|cluster| cluster.session(newcomer).phase() != Phase::Joining);
    assert_eq!(points(cluster.session(newcomer)), Some(3));
    cluster.run_until(shows_64_under_its_host);

    let found = Browser::new(&game(), store.lobby(None)).poll();
    let [found] = found.unwrap().unwrap().try_into().unwrap();
    assert_eq!((found.code, found.attributes.len()), (code, 32));
}

#[test]
fn a_game_of_64_migrates_within_steams_limits() {
    play_64_through_a_migration(STEAM);
}

#[test]
fn a_game_of_64_migrates_within_epics_limits() {
    play_64_through_a_migration(EPIC);
}

/// A transport whose route is as long as any may be, like that of a machine with many addresses.
struct ManyAddresses(Endpoint);

impl Transport for ManyAddresses {
    fn contact(&self) -> Contact {
        let short = self.0.contact();
        let route = short
            .route()
            .iter()
            .copied()
            .cycle()
            .take(Contact::MAX_ROUTE_BYTES);
        Contact::new(short.key(), route.collect())
    }
    fn dial(&mut self, peer: &Contact) {
        let length = self.0.contact().route().len();
        self.0
            .dial(&Contact::new(peer.key(), peer.route()[..length].into()));
    }
    fn send(&mut self, peer: PlayerId, delivery: Delivery, message: Arc<[u8]>) {
        self.0.send(peer, delivery, message);
    }
    fn poll(&mut self) -> Option<TransportEvent> {
        self.0.poll()
    }
    fn close(&mut self, peer: PlayerId) {
        self.0.close(peer);
    }
    fn shut_down(&mut self) {
        self.0.shut_down();
    }
    fn keep_alive(&mut self, message: Arc<[u8]>, interval: Duration) {
        self.0.keep_alive(message, interval);
    }
    fn now(&self) -> Duration {
        self.0.now()
    }
}

#[test]
fn an_announcement_with_the_longest_routes_fits_epic_and_lets_players_in() {
    let (network, store) = (Network::new(7), Store::new(EPIC));
    let config = || {
        Config::default()
            .transport(ManyAddresses(network.endpoint()))
            .lobby(store.lobby(None))
    };
    let play = |players: &mut [Session]| {
        for _ in 0..500 {
            network.advance(Duration::from_millis(16));
            players.iter_mut().for_each(|player| drop(player.update()));
        }
        assert!(
            players
                .iter()
                .all(|player| player.phase() == Phase::Playing)
        );
    };
    let mut players = vec![Session::host(game(), config()).unwrap()];
    play(&mut players);
    let code = players[0].room().unwrap().code.clone();
    let join = || Session::join_room(game(), &code, config()).unwrap();
    players.extend([join(), join()]);
    play(&mut players);
    assert!(players[0].ticket().unwrap().to_string().len() > 2 * EPIC.value_bytes);

    players[0] = join();
    play(&mut players);
}
