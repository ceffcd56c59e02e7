use std::time::Duration;

use super::policy::Election;
use crate::codec::Limits;

/// How long a claim must stand before it is acted on, so that news in flight can overturn it.
pub(super) const SETTLE: Duration = Duration::from_millis(500);

/// How soon to look again when an answer is expected, since nothing wakes a program that sleeps.
pub(crate) const ANSWER_POLL: Duration = Duration::from_millis(5);

/// The protocol's share of the game's `Config`.
#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) tick_rate: u32,
    pub(crate) migrate: bool,
    pub(crate) manual: bool,
    /// Nobody can join, or be joined.
    pub(crate) offline: bool,
    pub(crate) election: Election,
    pub(crate) heirs: usize,
    pub(crate) max_players: u32,
    pub(crate) password: Option<String>,
    pub(crate) host_timeout: Duration,
    pub(crate) stall_timeout: Duration,
    pub(crate) player_timeout: Duration,
    pub(crate) minority_grace: Duration,
    pub(crate) claim_timeout: Duration,
    pub(crate) join_timeout: Duration,
    pub(crate) stranded_timeout: Duration,
    pub(crate) rejoin_window: Duration,
    pub(crate) capture_interval: Duration,
    pub(crate) max_rewind: Duration,
    pub(crate) max_prediction: Duration,
    /// In bytes a second.
    pub(crate) uplink: Option<u64>,
    pub(crate) limits: Limits,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            tick_rate: 30,
            migrate: true,
            manual: false,
            offline: false,
            election: Election::default(),
            heirs: 2,
            max_players: 64,
            password: None,
            host_timeout: Duration::from_secs(2),
            stall_timeout: Duration::from_secs(15),
            player_timeout: Duration::from_secs(10),
            minority_grace: Duration::from_secs(5),
            claim_timeout: Duration::from_secs(5),
            join_timeout: Duration::from_secs(8),
            stranded_timeout: Duration::from_secs(5 * 60),
            rejoin_window: Duration::MAX,
            capture_interval: Duration::from_secs(1),
            max_rewind: Duration::from_millis(300),
            max_prediction: Duration::from_secs(1),
            uplink: None,
            limits: Limits::default(),
        }
    }
}

impl Settings {
    pub(crate) fn tick_interval(&self) -> Duration {
        Duration::from_secs(1) / self.tick_rate
    }

    /// How early a tick may be, so that a game that runs at the tick rate misses none to jitter.
    pub(crate) fn tick_slack(&self) -> Duration {
        self.tick_interval() / 8
    }

    pub(crate) fn ticks_in(&self, span: Duration) -> u64 {
        (span.as_micros() * u128::from(self.tick_rate) / 1_000_000) as u64
    }

    /// How long a sender keeps a request, counting only the time in which it has a host.
    pub(crate) fn request_life(&self) -> Duration {
        let seconds = Duration::from_secs;
        (self.host_timeout + seconds(8)).clamp(seconds(10), seconds(50))
    }

    /// The same by the clock: through the longest wait for a host.
    pub(crate) fn longest_request_life(&self) -> Duration {
        self.stranded_timeout + self.stall_timeout + self.minority_grace + Duration::from_secs(60)
    }

    /// How long it is remembered that a request ran: for longer than it can be sent again.
    pub(crate) fn request_memory(&self) -> Duration {
        self.longest_request_life() + Duration::from_secs(10)
    }

    /// How often each link carries a status.
    pub(crate) fn heartbeat(&self) -> Duration {
        (self.host_timeout / 10).min(Duration::from_millis(100))
    }
}
