use std::{
    collections::BTreeMap,
    ops::{Index, IndexMut},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use fastrand::Rng;

use super::{
    agenda::Agenda,
    end::End,
    happening::Happening,
    ids::{Address, EndId},
    paths::Paths,
    process::{DriftingClock, Health, Process},
};
use crate::ids::{PlayerId, PlayerKey};

/// Clocks start anywhere in this span, so that nothing can come to rely on their agreeing.
const CLOCK_SPREAD: Duration = Duration::from_secs(24 * 60 * 60);
/// After a freeze, the game's thread may run before the network's has caught up.
const WAKE_UP: Duration = Duration::from_millis(20);

/// The handle that a network and each of its endpoints hold.
#[derive(Clone)]
pub(super) struct SharedWires(Arc<Mutex<Wires>>);

impl SharedWires {
    pub(super) fn new(seed: u64) -> Self {
        Self(Arc::new(Mutex::new(Wires::new(seed))))
    }

    // A failed test still drops its endpoints, and must not panic a second time.
    pub(super) fn lock(&self) -> MutexGuard<'_, Wires> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// All that a network and its endpoints share.
pub(super) struct Wires {
    pub(super) now: Duration,
    pub(super) rng: Rng,
    pub(super) agenda: Agenda<Happening>,
    pub(super) paths: Paths,
    pub(super) processes: Vec<Process>,
    pub(super) ends: Vec<End>,
    latest: BTreeMap<PlayerId, Address>,
}

impl Wires {
    fn new(seed: u64) -> Self {
        Self {
            now: Duration::ZERO,
            rng: Rng::with_seed(seed),
            agenda: Agenda::new(),
            paths: Paths::new(seed),
            processes: Vec::new(),
            ends: Vec::new(),
            latest: BTreeMap::new(),
        }
    }

    pub(super) fn start(&mut self, key: PlayerKey) -> Address {
        let reading = Duration::from_millis(self.rng.u64(..CLOCK_SPREAD.as_secs() * 1000));
        let process = Process::new(key, DriftingClock::new(self.now, reading, 0));
        let address = Address(self.processes.len());
        self.latest.insert(process.player, address);
        self.processes.push(process);
        address
    }

    /// A player's latest process.
    #[track_caller]
    pub(super) fn address(&self, player: PlayerId) -> Address {
        match self.latest.get(&player) {
            Some(&address) => address,
            None => panic!("player {player:.8} has never been on this network"),
        }
    }

    #[track_caller]
    pub(super) fn process(&mut self, player: PlayerId) -> &mut Process {
        let address = self.address(player);
        &mut self[address]
    }

    pub(super) fn crash(&mut self, address: Address) {
        let process = &mut self[address];
        process.health = Health::Crashed;
        process.links.clear();
        process.inbox.clear();
        process.backlog.clear();
    }

    pub(super) fn resume(&mut self, address: Address) {
        if self[address].health == Health::Frozen {
            self[address].health = Health::Running;
            for happening in std::mem::take(&mut self[address].backlog) {
                self.agenda.add(self.now + WAKE_UP, happening);
            }
        }
    }
}

impl Index<Address> for Wires {
    type Output = Process;

    fn index(&self, address: Address) -> &Process {
        &self.processes[address.0]
    }
}

impl IndexMut<Address> for Wires {
    fn index_mut(&mut self, address: Address) -> &mut Process {
        &mut self.processes[address.0]
    }
}

impl Index<EndId> for Wires {
    type Output = End;

    fn index(&self, end: EndId) -> &End {
        &self.ends[end.0]
    }
}

impl IndexMut<EndId> for Wires {
    fn index_mut(&mut self, end: EndId) -> &mut End {
        &mut self.ends[end.0]
    }
}
