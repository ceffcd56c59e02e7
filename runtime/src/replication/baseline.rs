//! What one player has of the game, and so what its next frame builds on and how it travels.
//!
//! A small frame is one datagram from a base that the player is sure to have, so a lost one costs
//! only its own tick. Larger ones form a chain, each from the one before, and parity keeps the chain
//! whole. If it breaks past mending, it starts again from the sure base. A reliable frame always builds on that,
//! and becomes it.

use std::{collections::VecDeque, time::Duration};

use super::shards::MAX_SHARDED_BYTES;
use crate::{
    codec::motion::Gait,
    ids::Tick,
    membership::{Delivery, Settings},
    replica::Secrets,
};

/// A frame this small is never worth a chain.
const SMALL_BYTES: usize = 256;
/// A chain that saves less than half is tried again after this.
const CHAIN_RETRIAL: Duration = Duration::from_secs(2);
/// Lone datagrams that go unacknowledged for this long are backed by a reliable frame.
const MAX_LONE_SPAN: Duration = Duration::from_millis(350);
/// A chain that breaks this often in a row gives way to a reliable frame.
const MAX_BREAKS: u32 = 2;
const MAX_CHAIN: usize = 1024;
/// A frame of this size, and many times the last, is a one-off that is worth deflating.
const SPIKE_BYTES: usize = 16 << 10;
const SPIKE_RATIO: usize = 8;
/// A frame of a view that follows a lost one is often just over one datagram.
const MAX_SPARSE_BYTES: usize = 2 * Delivery::MAX_UNRELIABLE_BYTES;
const ALWAYS_SHARDED_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Carriage {
    Lone,
    Chained,
    Reliable,
}

/// What a link's frames are of.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Cargo {
    #[default]
    Game,
    View,
    Backups {
        /// The last two ticks that any heir was sent one of, the older first.
        rounds: [Option<Tick>; 2],
    },
}

#[derive(Default)]
pub(super) struct Baseline {
    /// What the player has, or will once the reliable frames have arrived.
    sure: Option<Tick>,
    /// The chained frames after that, oldest first.
    chain: VecDeque<Tick>,
    /// The size of the frame that began it, and how many have followed.
    first_link_bytes: usize,
    later_links: u32,
    lone_for_ticks: u64,
    breaks: u32,
    /// The last frame's base, if all of it had one, and its tick.
    last_sent: Option<(Option<Tick>, Tick)>,
    pub(super) cargo: Cargo,
    last_bytes: usize,
    acknowledged: Option<Tick>,
    is_in_term: bool,
    /// As of the tick that it acknowledged.
    holds_secrets: bool,
    /// The tick that made it an heir.
    heir_since: Option<Tick>,
    /// The last frame, under any subscription, that would make it drop the secrets.
    disinherited_at: Option<Tick>,
}

/// What a frame builds on.
#[derive(Clone, Copy)]
pub(super) struct Footing {
    pub(super) base: Option<Tick>,
    pub(super) gait: Gait,
    pub(super) secrets: Secrets,
    pub(super) must_arrive: bool,
}

impl Baseline {
    /// For a new subscription, of a player who is at `place` in our history or outside it.
    pub(super) fn restarted(&self, place: Option<Tick>, holds_secrets: bool) -> Self {
        Self {
            heir_since: place.filter(|_| holds_secrets && self.disinherited_at <= place),
            disinherited_at: self.disinherited_at,
            ..Self::default()
        }
    }

    pub(super) fn sure(&self) -> Option<Tick> {
        self.sure
    }

    pub(super) fn acknowledged(&self) -> Option<Tick> {
        self.acknowledged
    }

    pub(super) fn last_bytes(&self) -> usize {
        self.last_bytes
    }

    pub(super) fn holds_secrets(&self) -> bool {
        self.holds_secrets
    }

    pub(super) fn is_in_term(&self) -> bool {
        self.is_in_term
    }

    /// The player is at `tick` of our history, or outside it. Says whether that is further than before.
    pub(super) fn acknowledge(
        &mut self,
        tick: Option<Tick>,
        is_in_term: bool,
        holds_secrets: bool,
    ) -> bool {
        if tick < self.acknowledged {
            return false;
        }
        let is_further = tick > self.acknowledged;
        (self.acknowledged, self.is_in_term, self.holds_secrets) =
            (tick, is_in_term, holds_secrets);
        self.sure = self.sure.max(tick);
        while self
            .chain
            .pop_front_if(|link| Some(*link) <= tick)
            .is_some()
        {}
        if is_further {
            self.breaks = 0;
        }
        if !holds_secrets && self.heir_since <= tick {
            self.heir_since = None;
        }
        is_further
    }

    /// The first link of the chain that the player has neither acknowledged nor got `in_hand`.
    pub(super) fn first_link(&self, in_hand: Option<Tick>) -> Option<Tick> {
        self.chain
            .iter()
            .copied()
            .find(|&link| Some(link) > in_hand)
    }

    /// No tick before `first` is of the replica that its frames now come from.
    pub(super) fn start_from(&mut self, first: Tick) {
        self.sure = self.sure.filter(|&tick| tick >= first);
        self.chain.retain(|&link| link >= first);
    }

    pub(super) fn break_chain(&mut self) {
        self.chain.clear();
        self.breaks += 1;
    }

    pub(super) fn footing(&self, is_heir: bool, is_vital: bool) -> Footing {
        let was_heir = self.heir_since.is_some();
        let must_arrive = is_vital
            || is_heir != was_heir
            || self.sure.is_none()
            || self.breaks >= MAX_BREAKS
            || self.chain.len() >= MAX_CHAIN;
        let tip = self.chain.back().copied().filter(|_| !must_arrive);
        let base = tip.or(self.sure);
        Footing {
            base,
            gait: base.map(|base| self.gait(base)).unwrap_or_default(),
            secrets: match (is_heir, was_heir) {
                (false, _) => Secrets::Own,
                (true, true) => Secrets::Changed,
                (true, false) => Secrets::All,
            },
            must_arrive,
        }
    }

    fn gait(&self, base: Tick) -> Gait {
        let [earlier_round, last_round] = match self.cargo {
            Cargo::Backups { rounds } => rounds,
            _ => [None; 2],
        };
        let is_stride = last_round == Some(base);
        let came_from = self
            .last_sent
            .filter(|&(_, tick)| tick == base)
            .and_then(|(from, _)| from);
        Gait {
            is_stride,
            is_steady: came_from.is_some_and(|from| {
                if is_stride {
                    earlier_round == Some(from)
                } else {
                    from.next() == base
                }
            }),
        }
    }

    /// Whether the last frame was a view's snapshot, which the player is not yet known to have.
    pub(super) fn awaits_view(&self) -> bool {
        self.cargo == Cargo::View
            && self
                .last_sent
                .is_some_and(|(base, tick)| base.is_none() && self.acknowledged < Some(tick))
    }

    /// How a frame of this size travels. `None` if it cannot from that footing.
    pub(super) fn carriage(
        &self,
        footing: Footing,
        tick: Tick,
        bytes: usize,
        window: usize,
        settings: &Settings,
    ) -> Option<Carriage> {
        let is_spike =
            self.last_bytes > 0 && bytes >= SPIKE_BYTES.max(self.last_bytes * SPIKE_RATIO);
        let is_on_sure = footing.base == self.sure;
        // To lose a frame that takes over two round trips to send costs more than to wait for a resend.
        let is_slow = bytes > (2 * window).clamp(ALWAYS_SHARDED_BYTES, MAX_SHARDED_BYTES);
        // A backup that is out of its stride is far larger than the uplink is used to, and the transport paces parts.
        let is_outsize = matches!(self.cargo, Cargo::Backups { .. })
            && !(footing.gait.is_stride && footing.gait.is_steady)
            && bytes > ALWAYS_SHARDED_BYTES;
        if footing.must_arrive || is_spike || is_slow || is_outsize {
            return is_on_sure.then_some(Carriage::Reliable);
        }
        let max_span = settings.ticks_in(MAX_LONE_SPAN).max(2);
        let is_recent = footing
            .base
            .is_some_and(|base| tick.since(base) <= max_span);
        // A short link spaces a view's frames so that each can build on one that has been answered. Parity would halve them again.
        let is_sparse = self.cargo == Cargo::View
            && self.last_sent.is_some_and(|(_, last)| {
                tick.since(last)
                    > if Some(last) <= self.acknowledged {
                        1
                    } else {
                        2
                    }
            });
        if is_sparse && bytes <= MAX_SPARSE_BYTES {
            return Some(Carriage::Lone);
        }
        let stays_lone = self.lone_for_ticks > 0 && bytes <= Delivery::MAX_UNRELIABLE_BYTES;
        Some(match (is_on_sure, is_recent) {
            (true, true) if bytes <= SMALL_BYTES || stays_lone => Carriage::Lone,
            (true, false) if bytes <= SMALL_BYTES => Carriage::Reliable,
            _ => Carriage::Chained,
        })
    }

    pub(super) fn note_sent(
        &mut self,
        footing: Footing,
        carriage: Carriage,
        tick: Tick,
        bytes: usize,
        settings: &Settings,
    ) {
        let is_heir = footing.secrets.are_an_heirs();
        if !is_heir {
            self.disinherited_at = Some(tick);
        }
        self.last_sent = Some((
            footing.base.filter(|_| footing.secrets != Secrets::All),
            tick,
        ));
        self.last_bytes = bytes;
        self.lone_for_ticks = self.lone_for_ticks.saturating_sub(1);
        match carriage {
            Carriage::Lone => {}
            Carriage::Reliable => {
                self.chain.clear();
                (self.sure, self.breaks) = (Some(tick), 0);
                self.heir_since = is_heir.then(|| self.heir_since.unwrap_or(tick));
            }
            Carriage::Chained if self.chain.is_empty() => {
                (self.first_link_bytes, self.later_links) = (bytes, 0);
                self.chain.push_back(tick);
            }
            Carriage::Chained => {
                self.later_links = self.later_links.saturating_add(1);
                // It takes two links for motion to be foreseen.
                let saves_little = self.later_links == 2
                    && self.first_link_bytes <= Delivery::MAX_UNRELIABLE_BYTES.min(2 * bytes);
                if saves_little || bytes <= SMALL_BYTES / 4 {
                    self.chain.clear();
                    self.lone_for_ticks = settings.ticks_in(CHAIN_RETRIAL);
                } else {
                    self.chain.push_back(tick);
                }
            }
        }
    }
}
