use std::fmt;

use serde::{Deserialize, Serialize};

use super::PlayerId;

/// The number of a host's reign. The first host's is 1.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Epoch(u32);

impl Epoch {
    /// The epoch with this number.
    pub const fn new(number: u32) -> Self {
        Self(number)
    }

    /// The number.
    pub const fn get(self) -> u32 {
        self.0
    }

    pub(crate) fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }
}

impl fmt::Display for Epoch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The number of one whole step of the game. A new host counts on from the last tick it had.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Tick(pub(crate) u64);

impl Tick {
    /// The number.
    pub const fn get(self) -> u64 {
        self.0
    }

    pub(crate) fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }

    /// How many ticks this is after `earlier`, or zero.
    pub(crate) fn since(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }
}

impl fmt::Display for Tick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One host's reign. The epoch alone is not enough: both sides of a split can pick the same one.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct Term {
    pub(crate) epoch: Epoch,
    pub(crate) host: PlayerId,
    pub(crate) nonce: u32,
}

/// One whole state of the game. Ticks compare only within a term.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct Version {
    pub(crate) term: Term,
    pub(crate) tick: Tick,
}

impl Version {
    /// This version's tick, if it is part of the history of `term`, which took over at `parent`.
    pub(crate) fn place_in(self, term: Term, parent: Option<Version>) -> Option<Tick> {
        let inherited = parent.is_some_and(|at| at.term == self.term && self.tick <= at.tick);
        (self.term == term || inherited).then_some(self.tick)
    }
}
