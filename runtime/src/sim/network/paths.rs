use foldhash::{HashMap, HashSet};

use super::Conditions;
use crate::ids::PlayerId;

/// Who can reach whom, and how well. It goes by player, so it outlasts a restart.
///
/// The maps are only looked up, never walked, so their order decides nothing.
#[derive(Default)]
pub(super) struct Paths {
    usual: Conditions,
    special: HashMap<(PlayerId, PlayerId), Conditions>,
    cuts: HashSet<(PlayerId, PlayerId)>,
    isolated: HashSet<PlayerId>,
}

impl Paths {
    pub(super) fn conditions(&self, from: PlayerId, to: PlayerId) -> Conditions {
        *self.special.get(&(from, to)).unwrap_or(&self.usual)
    }

    pub(super) fn is_open(&self, from: PlayerId, to: PlayerId) -> bool {
        !(self.cuts.contains(&(from, to))
            || self.isolated.contains(&from)
            || self.isolated.contains(&to))
    }

    pub(super) fn set_all(&mut self, conditions: Conditions) {
        self.usual = conditions;
        self.special.clear();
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
