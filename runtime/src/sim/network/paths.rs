use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::{Conditions, ids::Address};
use crate::ids::PlayerId;

/// Who can reach whom, and how well. It goes by player, so it outlasts a restart.
///
/// The maps are only looked up, never walked, so their order decides nothing.
#[derive(Default)]
pub(super) struct Paths {
    seed: u64,
    usual: Conditions,
    special: HashMap<(PlayerId, PlayerId), Conditions>,
    uplinks: HashMap<PlayerId, u64>,
    cuts: HashSet<(PlayerId, PlayerId)>,
    isolated: HashSet<PlayerId>,
}

impl Paths {
    pub(super) fn new(seed: u64) -> Self {
        Self {
            seed,
            ..Self::default()
        }
    }

    pub(super) fn conditions(&self, from: PlayerId, to: PlayerId) -> Conditions {
        let conditions = *self.special.get(&(from, to)).unwrap_or(&self.usual);
        self.uplinks
            .get(&from)
            .map_or(conditions, |&rate| conditions.uplink(rate))
    }

    /// Whether `sender` is in a burst of loss, which takes all its links at once.
    pub(super) fn is_in_burst(&self, sender: Address, path: &Conditions, now: Duration) -> bool {
        path.is_in_burst(self.seed ^ (sender.0 as u64) << 40, now)
    }

    pub(super) fn is_open(&self, from: PlayerId, to: PlayerId) -> bool {
        !(self.cuts.contains(&(from, to))
            || self.isolated.contains(&from)
            || self.isolated.contains(&to))
    }

    pub(super) fn set_all(&mut self, conditions: Conditions) {
        self.usual = conditions;
        self.special.clear();
        self.uplinks.clear();
    }

    pub(super) fn set_uplink(&mut self, player: PlayerId, bytes_per_second: u64) {
        self.uplinks.insert(player, bytes_per_second);
    }

    pub(super) fn set(&mut self, from: PlayerId, to: PlayerId, conditions: Conditions) {
        self.special.insert((from, to), conditions);
    }

    pub(super) fn cut(&mut self, from: PlayerId, to: PlayerId) {
        self.cuts.insert((from, to));
    }

    pub(super) fn isolate(&mut self, player: PlayerId) {
        self.isolated.insert(player);
    }

    pub(super) fn heal(&mut self) {
        self.cuts.clear();
        self.isolated.clear();
    }
}
