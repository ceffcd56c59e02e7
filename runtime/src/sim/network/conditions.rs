use std::time::Duration;

use fastrand::Rng;

/// The longest that a reordered datagram is held back.
const MAX_HOLD_UP: Duration = Duration::from_millis(300);
/// What a sender waits for an acknowledgement, on top of the round trip.
const RESEND_SLACK: Duration = Duration::from_millis(30);
const MAX_RESEND_WAIT: Duration = Duration::from_secs(1);

/// What a path does to the messages on it, in one direction.
///
/// The default takes 10 ms and does nothing else.
///
/// ```
/// # use std::time::Duration;
/// let bad_wifi = torchpass::sim::Conditions::default()
///     .latency(Duration::from_millis(60))
///     .jitter(Duration::from_millis(40))
///     .loss(0.1);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Conditions {
    pub(super) latency: Duration,
    jitter: Duration,
    loss: f64,
    duplication: f64,
    reordering: f64,
    bytes_per_second: Option<u64>,
}

impl Default for Conditions {
    fn default() -> Self {
        Self {
            latency: Duration::from_millis(10),
            jitter: Duration::ZERO,
            loss: 0.0,
            duplication: 0.0,
            reordering: 0.0,
            bytes_per_second: None,
        }
    }
}

impl Conditions {
    /// The least time that a message takes, one way.
    pub fn latency(self, latency: Duration) -> Self {
        Self { latency, ..self }
    }

    /// The most that is added to the latency, at random.
    pub fn jitter(self, jitter: Duration) -> Self {
        Self { jitter, ..self }
    }

    /// The chance that a packet is lost. A reliable message is sent again, and holds up those
    /// behind it.
    ///
    /// # Panics
    /// Unless `chance` is from 0 to 1, as for the other chances.
    #[track_caller]
    pub fn loss(self, chance: f64) -> Self {
        let loss = checked(chance);
        Self { loss, ..self }
    }

    /// The chance that an unreliable message arrives twice.
    #[track_caller]
    pub fn duplication(self, chance: f64) -> Self {
        let duplication = checked(chance);
        Self {
            duplication,
            ..self
        }
    }

    /// The chance that an unreliable message is held back, for up to 300 ms, while others pass it.
    #[track_caller]
    pub fn reordering(self, chance: f64) -> Self {
        let reordering = checked(chance);
        Self { reordering, ..self }
    }

    /// The most that the path carries. Reliable messages queue; unreliable ones go first, and are
    /// dropped once too many wait.
    ///
    /// # Panics
    /// If `bytes_per_second` is zero: [cut](super::Network::cut) the path instead.
    #[track_caller]
    pub fn bandwidth(self, bytes_per_second: u64) -> Self {
        assert!(bytes_per_second > 0, "a bandwidth must be above zero");
        Self {
            bytes_per_second: Some(bytes_per_second),
            ..self
        }
    }

    pub(super) fn loses(&self, rng: &mut Rng) -> bool {
        happens(self.loss, rng)
    }

    pub(super) fn duplicates(&self, rng: &mut Rng) -> bool {
        happens(self.duplication, rng)
    }

    pub(super) fn flight_time(&self, rng: &mut Rng) -> Duration {
        self.latency + up_to(self.jitter, rng)
    }

    pub(super) fn hold_up(&self, rng: &mut Rng) -> Duration {
        if happens(self.reordering, rng) {
            up_to(MAX_HOLD_UP, rng)
        } else {
            Duration::ZERO
        }
    }

    pub(super) fn time_to_send(&self, bytes: usize) -> Duration {
        self.bytes_per_second.map_or(Duration::ZERO, |rate| {
            Duration::from_micros(bytes as u64 * 1_000_000 / rate)
        })
    }

    /// How long a sender waits before it sends again what it has already lost `losses` times.
    pub(super) fn resend_wait(&self, losses: u32) -> Duration {
        ((self.latency * 2 + RESEND_SLACK) * (1 << losses.min(5))).min(MAX_RESEND_WAIT)
    }
}

#[track_caller]
fn checked(chance: f64) -> f64 {
    assert!(
        (0.0..=1.0).contains(&chance),
        "a chance is from 0 to 1, not {chance}"
    );
    chance
}

fn happens(chance: f64, rng: &mut Rng) -> bool {
    chance > 0.0 && rng.f64() < chance
}

fn up_to(most: Duration, rng: &mut Rng) -> Duration {
    if most.is_zero() {
        return most;
    }
    Duration::from_micros(rng.u64(..=u64::try_from(most.as_micros()).unwrap_or(u64::MAX)))
}
