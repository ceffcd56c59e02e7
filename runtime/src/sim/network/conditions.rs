use std::time::Duration;

use fastrand::Rng;

/// The longest that a reordered datagram is held back.
const MAX_HOLD_UP: Duration = Duration::from_millis(300);
/// What a sender waits for an acknowledgement, on top of the round trip.
const RESEND_SLACK: Duration = Duration::from_millis(30);
const MAX_RESEND_WAIT: Duration = Duration::from_secs(1);

const MEGABIT: u64 = 125_000;

/// What a path does to the packets on it, in one direction.
///
/// A packet has up to 1,200 bytes, of which 60 are headers. The default takes 10 ms and does nothing
/// else. Judge a game on [`wifi`](Self::wifi) or [`mobile`](Self::mobile).
///
/// ```
/// # use std::time::Duration;
/// let bad_wifi = torchpass::sim::Conditions::wifi()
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
    burst_share: f64,
    burst_length: Duration,
    pub(super) bandwidth: Option<u64>,
    pub(super) uplink: Option<u64>,
}

impl Default for Conditions {
    fn default() -> Self {
        Self {
            latency: Duration::from_millis(10),
            jitter: Duration::ZERO,
            loss: 0.0,
            duplication: 0.0,
            reordering: 0.0,
            burst_share: 0.0,
            burst_length: Duration::ZERO,
            bandwidth: None,
            uplink: None,
        }
    }
}

impl Conditions {
    /// A wired home: 15 ms with 2 ms of jitter, 0.1% loss, and an uplink of 20 Mbit/s.
    pub fn good_line() -> Self {
        Self::default()
            .latency(Duration::from_millis(15))
            .jitter(Duration::from_millis(2))
            .loss(0.001)
            .uplink(20 * MEGABIT)
    }

    /// A home on Wi-Fi: 30 ms with 15 ms of jitter, 1% loss and 1% more in bursts of 40 ms, and an
    /// uplink of 5 Mbit/s.
    pub fn wifi() -> Self {
        Self::default()
            .latency(Duration::from_millis(30))
            .jitter(Duration::from_millis(15))
            .loss(0.01)
            .bursts(0.01, Duration::from_millis(40))
            .uplink(5 * MEGABIT)
    }

    /// Mobile data: 50 ms with 40 ms of jitter, 2% loss and 2% more in bursts of 150 ms, and an
    /// uplink of 2 Mbit/s.
    pub fn mobile() -> Self {
        Self::default()
            .latency(Duration::from_millis(50))
            .jitter(Duration::from_millis(40))
            .loss(0.02)
            .bursts(0.02, Duration::from_millis(150))
            .uplink(2 * MEGABIT)
    }

    /// The least time that a message takes, one way.
    pub fn latency(self, latency: Duration) -> Self {
        Self { latency, ..self }
    }

    /// The most that is added to the latency, at random.
    pub fn jitter(self, jitter: Duration) -> Self {
        Self { jitter, ..self }
    }

    /// The chance that a packet is lost. One of a reliable message is sent again a round trip later,
    /// and holds up all behind it.
    ///
    /// # Panics
    /// Unless `chance` is from 0 to 1, as for the other chances.
    #[track_caller]
    pub fn loss(self, chance: f64) -> Self {
        let loss = checked(chance);
        Self { loss, ..self }
    }

    /// Loses all that a machine sends for `share` of the time, in bursts of `length`.
    #[track_caller]
    pub fn bursts(self, share: f64, length: Duration) -> Self {
        Self {
            burst_share: checked(share),
            burst_length: length,
            ..self
        }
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

    /// The most that the sender's line carries, headers included, over all its links together.
    /// Packets queue for it in order, and are dropped if they would wait more than 100 ms.
    ///
    /// # Panics
    /// If `bytes_per_second` is zero: [cut](super::Network::cut) the path instead.
    #[track_caller]
    pub fn uplink(self, bytes_per_second: u64) -> Self {
        let uplink = Some(checked_rate(bytes_per_second));
        Self { uplink, ..self }
    }

    /// The same for this path alone, such as the receiver's downlink.
    #[track_caller]
    pub fn bandwidth(self, bytes_per_second: u64) -> Self {
        let bandwidth = Some(checked_rate(bytes_per_second));
        Self { bandwidth, ..self }
    }

    /// It goes by the time alone, so bursts do not depend on how much is sent.
    pub(super) fn is_in_burst(&self, seed: u64, now: Duration) -> bool {
        let stretch = now.as_micros().checked_div(self.burst_length.as_micros());
        stretch.is_some_and(|stretch| {
            let mixed = Rng::with_seed(seed ^ stretch as u64).u64(..);
            happens(self.burst_share, &mut Rng::with_seed(mixed))
        })
    }

    pub(super) fn is_local(&self) -> bool {
        self.latency < Duration::from_millis(2)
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

#[track_caller]
pub(super) fn checked_rate(bytes_per_second: u64) -> u64 {
    assert!(bytes_per_second > 0, "a bandwidth must be above zero");
    bytes_per_second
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
