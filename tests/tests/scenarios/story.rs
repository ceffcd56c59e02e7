//! The words that the stories are told in.

use torchpass::{
    Phase, RequestError,
    prelude::*,
    sim::{Cluster, Conditions},
};

use crate::town::{Glimpse, Seen, TOWN, Thing, Town, game};

pub const TICK: Duration = Duration::from_micros(33_334);

pub const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

pub const fn millis(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

pub fn town() -> Cluster {
    Cluster::new(1, game)
}

/// How a host goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Going {
    Leaves,
    Crashes,
}

impl Going {
    pub fn reason(self) -> LeaveReason {
        match self {
            Self::Leaves => LeaveReason::Left,
            Self::Crashes => LeaveReason::Lost,
        }
    }
}

/// Tells a story once for each way of going.
pub fn each_way(story: impl Fn(Going)) {
    for going in [Going::Leaves, Going::Crashes] {
        println!("the host {going:?}");
        story(going);
    }
}

/// Tells a story on a perfect network, and on a few home connections.
pub fn each_link(game: fn() -> Game, story: impl Fn(Cluster)) {
    let home = Conditions::default()
        .latency(millis(40))
        .jitter(millis(30))
        .loss(0.05);
    for (seed, conditions) in [(1, Conditions::default()), (2, home), (3, home)] {
        let cluster = Cluster::new(seed, game);
        cluster.network().set_conditions(conditions);
        story(cluster);
    }
}

/// The same, for each way of going.
pub fn each_link_and_way(game: fn() -> Game, story: impl Fn(Cluster, Going)) {
    each_way(|going| each_link(game, |cluster| story(cluster, going)));
}

pub trait Story {
    /// Starts a game, and waits until the host has ranked everyone.
    fn gather<const PLAYERS: usize>(&mut self) -> [PlayerId; PLAYERS];
    fn await_stranded(&mut self, player: PlayerId);
    /// Waits until a player is stranded, and has it host.
    fn play_on(&mut self, player: PlayerId);
    /// Lets a long time pass, with few updates.
    fn idle_for(&mut self, time: Duration);
    fn count_events(&self, player: PlayerId, wanted: impl Fn(&Event) -> bool) -> usize;
    fn go(&mut self, player: PlayerId, going: Going);
    /// Lets everything arrive, has the host go, and returns the next once all agree.
    fn migrate(&mut self, going: Going) -> PlayerId;
    /// Runs until a host other than `old` is agreed on.
    fn await_successor(&mut self, old: PlayerId) -> PlayerId;
    /// Lets everything arrive, and checks that all agree.
    fn settle(&mut self);
    fn read<T: Migratable, R>(
        &mut self,
        player: PlayerId,
        target: Ref<T>,
        read: impl FnOnce(&T) -> R,
    ) -> R;
    fn edit<T: Migratable, R>(
        &mut self,
        player: PlayerId,
        target: Ref<T>,
        edit: impl FnOnce(&mut T) -> R,
    ) -> R;
    fn spawn_owned(&mut self, value: u32, owner: PlayerId, orphan: Orphan) -> Ref<Thing>;
    fn coins(&mut self, player: PlayerId) -> u32;
    /// The values of a player's things, sorted.
    fn values(&mut self, player: PlayerId) -> Vec<u32>;
    fn hooks(&mut self, player: PlayerId) -> Vec<Seen>;
    fn glimpse(&mut self, player: PlayerId, hook: &Seen) -> Glimpse;
    /// Clears everyone's hooks and events.
    fn forget_the_past(&mut self);
    fn failures(&self, player: PlayerId) -> Vec<RequestError>;
    /// Runs until the game ends for a player.
    fn ending(&mut self, player: PlayerId) -> EndReason;
    /// Whether any byte string that was sent to a tapped player holds `text`.
    fn was_sent(&mut self, player: PlayerId, text: &str) -> bool;
    fn assert_progress(&mut self);
}

fn end_reason(events: &[Event]) -> Option<EndReason> {
    match events.last()? {
        Event::Ended { reason, .. } => Some(reason.clone()),
        _ => None,
    }
}

impl Story for Cluster {
    fn gather<const PLAYERS: usize>(&mut self) -> [PlayerId; PLAYERS] {
        let players = self.start();
        self.settle();
        players
    }

    fn await_stranded(&mut self, player: PlayerId) {
        self.run_until(|cluster| cluster.session(player).phase() == Phase::Stranded);
    }

    fn play_on(&mut self, player: PlayerId) {
        self.await_stranded(player);
        self.session(player).play_on().unwrap();
        self.run_until(|cluster| cluster.session(player).is_host());
    }

    fn idle_for(&mut self, time: Duration) {
        let players = self.players();
        players
            .iter()
            .for_each(|&player| self.set_frame_rate(player, 4));
        self.run_for(time);
        players
            .iter()
            .for_each(|&player| self.set_frame_rate(player, 60));
    }

    fn count_events(&self, player: PlayerId, wanted: impl Fn(&Event) -> bool) -> usize {
        self.events(player)
            .iter()
            .filter(|event| wanted(event))
            .count()
    }

    fn go(&mut self, player: PlayerId, going: Going) {
        match going {
            Going::Leaves => self.leave(player),
            Going::Crashes => self.crash(player),
        }
    }

    fn migrate(&mut self, going: Going) -> PlayerId {
        self.settle();
        let old = self.current_host();
        self.go(old, going);
        self.await_successor(old)
    }

    fn await_successor(&mut self, old: PlayerId) -> PlayerId {
        self.run_until(|cluster| cluster.hosts().iter().any(|&host| host != old));
        self.settle();
        self.current_host()
    }

    fn settle(&mut self) {
        self.run_for(millis(600));
        self.assert_agreement();
    }

    fn read<T: Migratable, R>(
        &mut self,
        player: PlayerId,
        target: Ref<T>,
        read: impl FnOnce(&T) -> R,
    ) -> R {
        read(self.cx(player).get(target).expect("the target is there"))
    }

    fn edit<T: Migratable, R>(
        &mut self,
        player: PlayerId,
        target: Ref<T>,
        edit: impl FnOnce(&mut T) -> R,
    ) -> R {
        edit(
            self.cx(player)
                .get_mut(target)
                .expect("the target is there"),
        )
    }

    fn spawn_owned(&mut self, value: u32, owner: PlayerId, orphan: Orphan) -> Ref<Thing> {
        let host = self.current_host();
        let mut cx = self.cx(host);
        let thing = cx.spawn(Thing::worth(value));
        cx.set_owner(thing, Some(owner), orphan);
        thing
    }

    fn coins(&mut self, player: PlayerId) -> u32 {
        self.read(player, TOWN, |town| town.coins)
    }

    fn values(&mut self, player: PlayerId) -> Vec<u32> {
        let mut values: Vec<u32> = self
            .cx(player)
            .iter::<Thing>()
            .map(|(_, thing)| thing.value)
            .collect();
        values.sort_unstable();
        values
    }

    fn hooks(&mut self, player: PlayerId) -> Vec<Seen> {
        self.read(player, TOWN, |town| {
            town.seen.iter().map(|(seen, _)| seen.clone()).collect()
        })
    }

    fn glimpse(&mut self, player: PlayerId, hook: &Seen) -> Glimpse {
        let all = self.read(player, TOWN, |town| town.seen.clone());
        let found = all.into_iter().find(|(seen, _)| seen == hook);
        found.unwrap_or_else(|| panic!("{hook:?} never ran")).1
    }

    fn forget_the_past(&mut self) {
        for player in self.players() {
            self.edit(player, TOWN, |town| town.seen.clear());
            self.take_events(player);
        }
    }

    fn failures(&self, player: PlayerId) -> Vec<RequestError> {
        let failures = self.events(player).iter().filter_map(|event| match event {
            Event::RequestFailed { error, .. } => Some(error.clone()),
            _ => None,
        });
        failures.collect()
    }

    fn ending(&mut self, player: PlayerId) -> EndReason {
        self.run_until(|cluster| end_reason(cluster.events(player)).is_some());
        end_reason(self.events(player)).expect("the game ended")
    }

    fn was_sent(&mut self, player: PlayerId, text: &str) -> bool {
        let packets = self.network().take_tapped(player);
        assert!(!packets.is_empty(), "the player is not tapped");
        packets.iter().any(|packet| {
            packet
                .bytes
                .windows(text.len())
                .any(|bytes| bytes == text.as_bytes())
        })
    }

    fn assert_progress(&mut self) {
        self.settle();
        let (host, players) = (self.current_host(), self.players());
        let expected = self.coins(host) + players.len() as u32;
        for &player in &players {
            self.cx(player).send(TOWN, Town::add_coins(1));
        }
        self.run_until(|cluster| {
            players
                .iter()
                .all(|&player| cluster.coins(player) == expected)
        });
    }
}
