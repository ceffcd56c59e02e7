//! A congestion controller for home connections, which lose packets without being full.
//!
//! Cubic takes every loss for congestion, and holds a link with 1% of it near 1.3 Mbit/s. BBR does
//! not, but it paces at the rate that it has seen and empties the path now and then, and either
//! delays a game's bursts. So BBR rules only past a least window, or once a queue shows.

use std::{any::Any, sync::Arc, time::Duration};

use noq_proto::{
    RttEstimator,
    congestion::{Bbr3Config, Controller, ControllerFactory, ControllerMetrics},
};

// The standard one, except in a browser.
use web_time::Instant;

const LEAST_WINDOW_BYTES: u64 = 128 << 10;
/// More than the sender of frames lets build up, so this is for what it does not pace.
const QUEUE: Duration = Duration::from_millis(80);

pub(super) struct Factory;

impl ControllerFactory for Factory {
    fn build(self: Arc<Self>, now: Instant, mtu: u16) -> Box<dyn Controller> {
        Box::new(FlooredBbr {
            bbr: Arc::new(Bbr3Config::default()).build(now, mtu),
            has_queue: false,
        })
    }
}

#[derive(Debug)]
struct FlooredBbr {
    bbr: Box<dyn Controller>,
    has_queue: bool,
}

impl FlooredBbr {
    fn is_on_floor(&self) -> bool {
        !self.has_queue && self.bbr.window() < LEAST_WINDOW_BYTES
    }
}

impl Controller for FlooredBbr {
    fn window(&self) -> u64 {
        self.metrics().congestion_window
    }

    fn metrics(&self) -> ControllerMetrics {
        let mut metrics = self.bbr.metrics();
        if self.is_on_floor() {
            // With no rate, QUIC spreads the window over a round trip.
            metrics = ControllerMetrics::default();
            metrics.congestion_window = LEAST_WINDOW_BYTES;
        }
        metrics
    }

    fn on_ack(
        &mut self,
        now: Instant,
        sent: Instant,
        bytes: u64,
        number: u64,
        is_app_limited: bool,
        rtt: &RttEstimator,
    ) {
        self.has_queue = rtt.get() > rtt.min() + QUEUE;
        self.bbr
            .on_ack(now, sent, bytes, number, is_app_limited, rtt);
    }

    fn on_sent(&mut self, now: Instant, bytes: u64, largest: u64) {
        self.bbr.on_sent(now, bytes, largest);
    }

    fn on_packet_sent(&mut self, now: Instant, bytes: u16, number: u64) {
        self.bbr.on_packet_sent(now, bytes, number);
    }

    fn on_cwnd_limited(&mut self) {
        self.bbr.on_cwnd_limited();
    }

    fn on_end_acks(
        &mut self,
        now: Instant,
        in_flight: u64,
        is_app_limited: bool,
        largest: Option<u64>,
    ) {
        self.bbr
            .on_end_acks(now, in_flight, is_app_limited, largest);
    }

    fn on_congestion_event(
        &mut self,
        now: Instant,
        sent: Instant,
        is_persistent: bool,
        is_ecn: bool,
        lost_bytes: u64,
        largest_lost: u64,
    ) {
        self.bbr
            .on_congestion_event(now, sent, is_persistent, is_ecn, lost_bytes, largest_lost);
    }

    fn on_packet_lost(&mut self, bytes: u16, number: u64, now: Instant) {
        self.bbr.on_packet_lost(bytes, number, now);
    }

    fn on_spurious_congestion_event(&mut self) {
        self.bbr.on_spurious_congestion_event();
    }

    fn on_mtu_update(&mut self, mtu: u16) {
        self.bbr.on_mtu_update(mtu);
    }

    fn on_ack_frequency_update(&mut self, threshold: u64, max_ack_delay: Duration) {
        self.bbr.on_ack_frequency_update(threshold, max_ack_delay);
    }

    fn initial_window(&self) -> u64 {
        LEAST_WINDOW_BYTES
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(Self {
            bbr: self.bbr.clone_box(),
            has_queue: self.has_queue,
        })
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}
