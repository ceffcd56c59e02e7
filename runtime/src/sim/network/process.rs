use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use super::{
    Traffic,
    bottleneck::Bottleneck,
    happening::Happening,
    ids::{Address, EndId},
    tap::Tap,
};
use crate::{
    ids::{Contact, PlayerId, PlayerKey},
    net::TransportEvent,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Health {
    Running,
    Frozen,
    Crashed,
}

pub(super) struct Process {
    pub(super) player: PlayerId,
    pub(super) key: PlayerKey,
    pub(super) health: Health,
    pub(super) is_shut_down: bool,
    pub(super) clock: DriftingClock,
    pub(super) links: BTreeMap<PlayerId, EndId>,
    /// When each dial under way gives up.
    pub(super) dials: BTreeMap<PlayerId, Duration>,
    pub(super) inbox: VecDeque<TransportEvent>,
    pub(super) keep_alive: Option<(Arc<[u8]>, Duration)>,
    /// What fell due while it was frozen.
    pub(super) backlog: Vec<Happening>,
    pub(super) uplink: Bottleneck,
    pub(super) traffic: Traffic,
    pub(super) tap: Option<Tap>,
}

impl Process {
    pub(super) fn new(key: PlayerKey, clock: DriftingClock) -> Self {
        Self {
            player: key.player(),
            key,
            health: Health::Running,
            is_shut_down: false,
            clock,
            links: BTreeMap::new(),
            dials: BTreeMap::new(),
            inbox: VecDeque::new(),
            keep_alive: None,
            backlog: Vec::new(),
            uplink: Bottleneck::default(),
            traffic: Traffic::default(),
            tap: None,
        }
    }

    pub(super) fn contact(&self, address: Address) -> Contact {
        Contact::new(self.key, (address.0 as u32).to_le_bytes().to_vec())
    }

    pub(super) fn is_running(&self) -> bool {
        self.health == Health::Running
    }

    pub(super) fn takes_links(&self) -> bool {
        self.is_running() && !self.is_shut_down
    }
}

/// A machine's own clock, as a function of the network's.
pub(super) struct DriftingClock {
    set_at: Duration,
    set_to: Duration,
    drift_ppm: i32,
}

impl DriftingClock {
    pub(super) fn new(now: Duration, reading: Duration, drift_ppm: i32) -> Self {
        Self {
            set_at: now,
            set_to: reading,
            drift_ppm,
        }
    }

    pub(super) fn read(&self, now: Duration) -> Duration {
        let passed = now - self.set_at;
        if self.drift_ppm == 0 {
            return self.set_to + passed;
        }
        let rate = (1_000_000 + i64::from(self.drift_ppm)).unsigned_abs();
        let micros = passed.as_secs() * rate + u64::from(passed.subsec_micros()) * rate / 1_000_000;
        self.set_to + Duration::from_micros(micros)
    }
}
