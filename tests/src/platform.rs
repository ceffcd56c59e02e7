//! Transports with the limits of Steam's and Epic's, as their headers give them, on the simulator's network.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use torchpass::{
    Contact, Delivery, PlayerId, Transport, TransportCapabilities, TransportEvent, sim::Endpoint,
};

/// What a platform's networking allows.
#[derive(Clone, Copy, Debug)]
pub struct Platform {
    /// A longer message closes its link.
    pub max_message_bytes: usize,
    /// So does more than this waiting, unless it is unreliable.
    pub buffer_bytes: usize,
    /// What one link's lane lets out in a second.
    pub bytes_per_second: u32,
    /// What it tells the session.
    pub declares: TransportCapabilities,
}

impl Platform {
    /// Large messages, in one slow lane. It can be used from another thread, and so can keep alive.
    pub fn steam() -> Self {
        let mut declares = TransportCapabilities::NONE;
        declares.keep_alive = true;
        Self {
            max_message_bytes: 512 << 10,
            buffer_bytes: 512 << 10,
            bytes_per_second: 256 << 10,
            declares,
        }
    }

    /// Small messages, on the game's thread alone. The game sizes its queue, and the rate is that of a slow home.
    pub fn epic() -> Self {
        Self {
            max_message_bytes: 1170,
            buffer_bytes: 512 << 10,
            bytes_per_second: 125_000,
            declares: TransportCapabilities::NONE,
        }
    }

    /// One player's transport.
    pub fn on(self, endpoint: Endpoint) -> OneLane {
        OneLane {
            platform: self,
            endpoint,
            lanes: BTreeMap::new(),
            broken: Vec::new(),
        }
    }
}

/// Every message to a player, reliable or not, waits its turn in one queue.
pub struct OneLane {
    platform: Platform,
    endpoint: Endpoint,
    lanes: BTreeMap<PlayerId, Lane>,
    broken: Vec<PlayerId>,
}

#[derive(Default)]
struct Lane {
    /// Each with the time at which it has left.
    queue: VecDeque<(Duration, Delivery, Arc<[u8]>)>,
    free_at: Duration,
}

impl OneLane {
    fn let_out(&mut self, peer: PlayerId, until: Duration) {
        while let Some(lane) = self.lanes.get_mut(&peer)
            && let Some((_, delivery, message)) =
                lane.queue.pop_front_if(|(left_at, ..)| *left_at <= until)
        {
            self.endpoint.send(peer, delivery, message);
        }
    }

    fn peers(&self) -> Vec<PlayerId> {
        self.lanes.keys().copied().collect()
    }
}

impl Transport for OneLane {
    fn capabilities(&self) -> TransportCapabilities {
        self.platform.declares
    }

    fn contact(&self) -> Contact {
        self.endpoint.contact()
    }

    fn dial(&mut self, peer: &Contact) {
        self.endpoint.dial(peer);
    }

    fn send(&mut self, peer: PlayerId, delivery: Delivery, message: Arc<[u8]>) {
        let (now, limits) = (self.now(), self.platform);
        let Some(lane) = self.lanes.get_mut(&peer) else {
            return;
        };
        let time_for = |bytes: usize| Duration::from_secs(bytes as u64) / limits.bytes_per_second;
        let starts_at = lane.free_at.max(now);
        let left_at = starts_at + time_for(message.len());
        if message.len() <= limits.max_message_bytes
            && left_at - now <= time_for(limits.buffer_bytes)
        {
            lane.free_at = left_at;
            lane.queue.push_back((left_at, delivery, message));
            // Time passes only between updates, so a millisecond's worth leaves at once.
            self.let_out(peer, now + Duration::from_millis(1));
        } else if delivery == Delivery::Reliable {
            self.lanes.remove(&peer);
            self.endpoint.close(peer);
            self.broken.push(peer);
        }
    }

    fn poll(&mut self) -> Option<TransportEvent> {
        if let Some(peer) = self.broken.pop() {
            return Some(TransportEvent::Disconnected(peer));
        }
        let event = self.endpoint.poll();
        match event {
            Some(TransportEvent::Connected(peer)) => drop(self.lanes.insert(peer, Lane::default())),
            Some(TransportEvent::Disconnected(peer)) => drop(self.lanes.remove(&peer)),
            Some(_) => {}
            None => self
                .peers()
                .into_iter()
                .for_each(|peer| self.let_out(peer, self.now())),
        }
        event
    }

    fn close(&mut self, peer: PlayerId) {
        self.let_out(peer, Duration::MAX);
        self.lanes.remove(&peer);
        self.endpoint.close(peer);
    }

    fn shut_down(&mut self) {
        self.peers().into_iter().for_each(|peer| self.close(peer));
        self.endpoint.shut_down();
    }

    fn keep_alive(&mut self, message: Arc<[u8]>, interval: Duration) {
        if self.platform.declares.keep_alive {
            self.endpoint.keep_alive(message, interval);
        }
    }

    fn trust(&mut self, peer: PlayerId) {
        self.endpoint.trust(peer);
    }

    fn now(&self) -> Duration {
        self.endpoint.now()
    }
}
