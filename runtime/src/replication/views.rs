//! The frames of a game with views, which come to each player from its own projection.

use std::{mem, time::Duration};

use super::client::ClientState;
use crate::{
    ids::{PlayerId, Tick},
    membership::Settings,
    replica::{InView, Projection, Replica},
};

/// A short link first spaces frames by a round trip and this many ticks, which spares their parity. Then they shrink.
const SPARE_TICKS: u64 = 2;
const LONGEST_WANTED_GAP: Duration = Duration::from_millis(200);
/// A frame of this size is one datagram, which gains little from being smaller.
const LEAST_BYTES: usize = 900;
/// Whatever the size of the fields that cannot wait.
const LEAST_QUOTA: usize = 32;
/// However short the link, a frame takes one part in this many of what waits.
const LONGEST_ROUND: usize = 4;
/// Unless that is more than this, as for a view of the whole world. One's own pawn would then wait too.
const MOST_OWED: usize = 512;

pub(super) struct ViewFeed {
    projection: Projection,
    /// How much work the next frame may hold. `None` while the link takes it all.
    quota: Option<usize>,
    /// What the last frame held, and the ticks since then in which the link had no room for one.
    last_work: usize,
    last_bytes: usize,
    skipped: usize,
    wanted: usize,
    /// In ticks.
    wanted_gap: usize,
}

impl ViewFeed {
    pub(super) fn new(player: PlayerId, game: &Replica) -> Self {
        Self {
            projection: Projection::new(player, game),
            quota: None,
            last_work: 0,
            last_bytes: 0,
            skipped: 0,
            wanted: 0,
            wanted_gap: 1,
        }
    }

    pub(super) fn projection(&self) -> &Projection {
        &self.projection
    }

    /// Call it before each tick.
    pub(super) fn fit_link(&mut self, client: &ClientState, settings: &Settings) {
        self.last_bytes = client.baseline.last_bytes();
        let ticks = (settings.ticks_in(client.round_trip()) + SPARE_TICKS)
            .min(settings.ticks_in(LONGEST_WANTED_GAP));
        self.wanted_gap = ticks.max(SPARE_TICKS) as usize;
    }

    /// Call it for each tick, and say whether the player will be sent a frame of it.
    pub(super) fn handle_tick(
        &mut self,
        game: &Replica,
        in_view: &InView,
        takes_frame: bool,
        acknowledged: Option<Tick>,
    ) {
        if !takes_frame {
            self.skipped += 1;
            self.projection
                .follow(game, in_view, self.quota.map(|_| 0), acknowledged);
            return;
        }
        self.review_quota();
        let work = self
            .projection
            .follow(game, in_view, self.quota, acknowledged);
        (self.last_work, self.wanted) = (work.done, work.wanted);
    }

    fn review_quota(&mut self) {
        let gap = mem::take(&mut self.skipped) + 1;
        let fitting = self.last_work * LEAST_BYTES / self.last_bytes.max(1);
        let least = (self.wanted / LONGEST_ROUND)
            .max(fitting)
            .clamp(LEAST_QUOTA, MOST_OWED);
        let quota = match self.quota {
            // By half at most, since the gap may be an outage.
            _ if gap > self.wanted_gap && self.last_work > 0 => Some(
                (self.last_work * self.wanted_gap / gap)
                    .max(self.last_work / 2)
                    .max(least),
            ),
            Some(quota) if gap < self.wanted_gap => Some(quota + quota / 8),
            quota => quota.map(|quota| quota.max(least)),
        };
        // What is left out waits for a whole frame more, which a small saving is not worth.
        self.quota = quota.filter(|&quota| quota + quota / 2 < self.wanted);
    }
}
