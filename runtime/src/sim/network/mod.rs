//! A network in memory, with its own clock.

mod agenda;
mod bad_link;
mod bottleneck;
mod conditions;
mod dispatch;
mod end;
mod endpoint;
mod happening;
mod ids;
mod link;
mod outbox;
mod paths;
mod process;
mod stream;
mod tap;
mod traffic;
mod transit;
mod wires;

use std::{fmt, sync::MutexGuard, time::Duration};

use self::{
    process::{DriftingClock, Health},
    wires::{SharedWires, Wires},
};
use crate::{
    ids::{PlayerId, PlayerKey},
    membership::Delivery,
};

pub use bad_link::BadLink;
pub use conditions::Conditions;
pub use endpoint::Endpoint;
pub use traffic::{Packet, Traffic};

/// A seeded network in memory, on which time passes only when you say.
///
/// Give each session an [`Endpoint`] as its transport, then take turns at updating the sessions and
/// calling [`advance`](Self::advance). Clones are handles to the same network. Each machine's clock
/// starts hours from the others'.
///
/// To hang a game's loop, stop updating its session: its keep-alives go on.
///
/// # Panics
/// Methods that act on a player's process panic if it has never been on this network.
#[derive(Clone)]
pub struct Network(SharedWires);

impl Network {
    /// An empty network. The same seed and the same calls give the same results.
    pub fn new(seed: u64) -> Self {
        Self(SharedWires::new(seed))
    }

    fn wires(&self) -> MutexGuard<'_, Wires> {
        self.0.lock()
    }

    /// Adds a machine, with a new player's key.
    pub fn endpoint(&self) -> Endpoint {
        let mut key = [0; 32];
        self.wires().rng.fill(&mut key);
        self.start(PlayerKey::from_bytes(key))
    }

    fn start(&self, key: PlayerKey) -> Endpoint {
        Endpoint {
            wires: self.0.clone(),
            address: self.wires().start(key),
        }
    }

    /// The time since the network was made.
    pub fn now(&self) -> Duration {
        self.wires().now
    }

    /// Lets time pass, and delivers what arrives in it.
    pub fn advance(&self, time: Duration) {
        let mut wires = self.wires();
        let until = wires.now + time;
        wires.run_until(until);
    }

    /// Sets the conditions on every path, and with them every uplink. Cuts stay.
    pub fn set_conditions(&self, conditions: Conditions) {
        self.wires().paths.set_all(conditions);
    }

    /// Sets the conditions on one path, in one direction.
    pub fn set_path(&self, from: PlayerId, to: PlayerId, conditions: Conditions) {
        self.wires().paths.set(from, to, conditions);
    }

    /// Gives one player an [uplink](Conditions::uplink) of its own, whatever the conditions say.
    ///
    /// # Panics
    /// If `bytes_per_second` is zero.
    #[track_caller]
    pub fn set_uplink(&self, player: PlayerId, bytes_per_second: u64) {
        let rate = conditions::checked_rate(bytes_per_second);
        self.wires().paths.set_uplink(player, rate);
    }

    /// Lets nothing pass between two players, including what is on its way.
    ///
    /// Reliable messages wait for [`heal`](Self::heal). A link that is cut for 10 s closes.
    pub fn cut(&self, a: PlayerId, b: PlayerId) {
        self.cut_one_way(a, b);
        self.cut_one_way(b, a);
    }

    /// Lets nothing pass from one player to another. The way back stays open.
    pub fn cut_one_way(&self, from: PlayerId, to: PlayerId) {
        self.wires().paths.cut(from, to);
    }

    /// Cuts every path between two groups. A player in neither still reaches both.
    pub fn split(&self, one_side: &[PlayerId], other_side: &[PlayerId]) {
        for &a in one_side {
            for &b in other_side {
                self.cut(a, b);
            }
        }
    }

    /// Cuts a player off from everyone, including those who come later.
    pub fn isolate(&self, player: PlayerId) {
        self.wires().paths.isolate(player);
    }

    /// Undoes every cut. Conditions stay.
    pub fn heal(&self) {
        self.wires().paths.heal();
    }

    /// Kills a player's process without a word to anyone. What had already left it still arrives.
    ///
    /// Do this before dropping its session, which would otherwise say goodbye.
    #[track_caller]
    pub fn crash(&self, player: PlayerId) {
        let mut wires = self.wires();
        let address = wires.address(player);
        wires.crash(address);
    }

    /// Starts a new process with a player's key, on a new route. The old one crashes, unless it has
    /// shut down.
    #[track_caller]
    pub fn restart(&self, player: PlayerId) -> Endpoint {
        let mut wires = self.wires();
        let old = wires.address(player);
        if !wires[old].is_shut_down {
            wires.crash(old);
        }
        let (key, tap) = (wires[old].key, wires[old].tap.take());
        drop(wires);
        let endpoint = self.start(key);
        self.wires()[endpoint.address].tap = tap;
        endpoint
    }

    /// Stops a player's whole process, keep-alives included, as a debugger or a closed lid does. Its
    /// clock runs on. Do not update its session until you [`resume`](Self::resume) it.
    #[track_caller]
    pub fn freeze(&self, player: PlayerId) {
        let mut wires = self.wires();
        let process = wires.process(player);
        if process.is_running() {
            process.health = Health::Frozen;
        }
    }

    /// Lets a frozen process run again.
    #[track_caller]
    pub fn resume(&self, player: PlayerId) {
        let mut wires = self.wires();
        let address = wires.address(player);
        wires.resume(address);
    }

    /// Makes a player's clock gain this many microseconds a second, or lose them if negative.
    ///
    /// # Panics
    /// If the clock would stop or run backwards.
    #[track_caller]
    pub fn set_clock_drift(&self, player: PlayerId, parts_per_million: i32) {
        assert!(parts_per_million > -1_000_000, "a clock must run forwards");
        let mut wires = self.wires();
        let now = wires.now;
        let clock = &mut wires.process(player).clock;
        *clock = DriftingClock::new(now, clock.read(now), parts_per_million);
    }

    /// What a player's current process has sent and received.
    #[track_caller]
    pub fn traffic(&self, player: PlayerId) -> Traffic {
        self.wires().process(player).traffic
    }

    /// Starts to record every message sent to a player, whether or not it arrives.
    ///
    /// A frame that travels in pieces, perhaps compressed, is also recorded whole after them, so that
    /// a search for a secret finds it.
    #[track_caller]
    pub fn tap(&self, player: PlayerId) {
        self.wires().process(player).tap.get_or_insert_default();
    }

    /// Takes what has been recorded since [`tap`](Self::tap), or since the last call.
    ///
    /// # Panics
    /// If the player is not tapped, since finding nothing would prove nothing.
    #[track_caller]
    pub fn take_tapped(&self, player: PlayerId) -> Vec<Packet> {
        match &mut self.wires().process(player).tap {
            Some(tap) => tap.take(),
            None => panic!("player {player:.8} is not tapped: call `tap` first"),
        }
    }

    /// Sends any bytes as if `from` had, and says whether it has a link to send them on.
    ///
    /// # Panics
    /// If they are too many for an unreliable message.
    #[track_caller]
    #[must_use = "nothing is sent without a link"]
    pub fn inject(&self, from: PlayerId, to: PlayerId, delivery: Delivery, bytes: &[u8]) -> bool {
        endpoint::check_size(delivery, bytes);
        let mut wires = self.wires();
        let address = wires.address(from);
        wires.send(address, to, delivery, bytes.into())
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Network")
            .field("now", &self.now())
            .finish_non_exhaustive()
    }
}
