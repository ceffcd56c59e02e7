//! The players' transports, and what each has reported.

use std::{sync::Arc, time::Duration};

use crate::{
    ids::{Contact, PlayerId},
    membership::Delivery,
    net::{Transport, TransportEvent},
};

pub(super) const STEP: Duration = Duration::from_millis(5);
const PATIENCE: Duration = Duration::from_secs(30);
const MAX_EVENTS_PER_STEP: usize = 1 << 16;

/// Fails with what went wrong.
pub(super) type Outcome = Result<(), String>;

pub(super) struct End {
    pub(super) transport: Box<dyn Transport>,
    pub(super) is_linked: bool,
    pub(super) links_opened: usize,
    pub(super) links_lost: usize,
    pub(super) times_heard: usize,
    pub(super) messages: Vec<Arc<[u8]>>,
    /// Its game is in a long frame.
    pub(super) is_busy: bool,
    clock: Duration,
}

impl End {
    fn new(transport: Box<dyn Transport>) -> Self {
        Self {
            clock: transport.now(),
            transport,
            is_linked: false,
            links_opened: 0,
            links_lost: 0,
            times_heard: 0,
            messages: Vec::new(),
            is_busy: false,
        }
    }

    pub(super) fn has(&self, message: &[u8]) -> bool {
        self.messages.iter().any(|it| **it == *message)
    }

    fn poll(&mut self, other: PlayerId, bystander: Option<PlayerId>) -> Outcome {
        let now = self.transport.now();
        if now < std::mem::replace(&mut self.clock, now) {
            return Err("its clock went back".into());
        }
        for _ in 0..MAX_EVENTS_PER_STEP {
            match self.transport.poll() {
                None => return Ok(()),
                Some(
                    TransportEvent::Connected(player)
                    | TransportEvent::Heard(player)
                    | TransportEvent::Message(player, _),
                ) if Some(player) == bystander => {}
                Some(TransportEvent::Connected(player)) if player == other => {
                    (self.is_linked, self.links_opened) = (true, self.links_opened + 1);
                }
                Some(TransportEvent::Disconnected(player)) if player == other && self.is_linked => {
                    (self.is_linked, self.links_lost) = (false, self.links_lost + 1);
                }
                Some(TransportEvent::Message(player, bytes))
                    if player == other && self.is_linked =>
                {
                    self.messages.push(bytes)
                }
                Some(TransportEvent::Heard(player)) if player == other && self.is_linked => {
                    self.times_heard += 1
                }
                Some(
                    TransportEvent::ContactChanged
                    | TransportEvent::RelayChanged(_)
                    | TransportEvent::Replaced,
                ) => {}
                Some(TransportEvent::Connected(_)) => {
                    return Err("a link names a player whose key is not the other end's".into());
                }
                Some(_) => return Err("something was reported from a link that is not open".into()),
            }
        }
        Err("its events have no end".into())
    }
}

pub(super) struct Bench<'a> {
    pub(super) ends: [End; 2],
    /// A third player, who has a link to the first.
    pub(super) bystander: Option<End>,
    open: &'a mut dyn FnMut(usize) -> Box<dyn Transport>,
    wait: &'a mut dyn FnMut(Duration),
}

impl<'a> Bench<'a> {
    pub(super) fn new(
        open: &'a mut dyn FnMut(usize) -> Box<dyn Transport>,
        wait: &'a mut dyn FnMut(Duration),
    ) -> Self {
        Self {
            ends: [0, 1].map(|player| End::new(open(player))),
            bystander: None,
            open,
            wait,
        }
    }

    /// The contact of the end that is not `end`.
    pub(super) fn peer_of(&self, end: usize) -> Contact {
        self.ends[1 - end].transport.contact()
    }

    /// Returns the old transport, which has said no goodbye.
    pub(super) fn restart(&mut self, end: usize) -> Box<dyn Transport> {
        std::mem::replace(&mut self.ends[end], End::new((self.open)(end))).transport
    }

    pub(super) fn add_bystander(&mut self) -> Outcome {
        self.bystander = Some(End::new((self.open)(2)));
        let first = self.ends[0].transport.contact();
        self.until("a third player's link opening", |bench| {
            bench.bystander.as_mut().is_some_and(|it| {
                it.transport.dial(&first);
                it.is_linked
            })
        })
    }

    pub(super) fn dial(&mut self, from: usize) {
        let peer = self.peer_of(from);
        self.ends[from].transport.dial(&peer);
    }

    pub(super) fn send(&mut self, from: usize, delivery: Delivery, message: &[u8]) {
        let peer = self.peer_of(from).player();
        self.ends[from]
            .transport
            .send(peer, delivery, message.into());
    }

    pub(super) fn close(&mut self, end: usize) {
        let peer = self.peer_of(end).player();
        self.ends[end].transport.close(peer);
        self.ends[end].is_linked = false;
    }

    /// Dials until both ends have a new link, and has them trust each other.
    pub(super) fn connect(&mut self, from: usize) -> Outcome {
        let before = self.ends.each_ref().map(|end| end.links_opened);
        self.until("a link opening at both ends", |bench| {
            bench.dial(from);
            bench
                .ends
                .iter()
                .zip(before)
                .all(|(end, before)| end.is_linked && end.links_opened > before)
        })?;
        for end in 0..2 {
            let peer = self.peer_of(end).player();
            self.ends[end].transport.trust(peer);
        }
        Ok(())
    }

    /// Shows that the link works, in both directions.
    pub(super) fn converse(&mut self, word: &[u8]) -> Outcome {
        self.send(0, Delivery::Reliable, word);
        self.send(1, Delivery::Reliable, word);
        self.until("a message arriving at each end", |bench| {
            bench.ends.iter().all(|end| end.has(word))
        })
    }

    pub(super) fn until(
        &mut self,
        expected: &str,
        mut is_done: impl FnMut(&mut Self) -> bool,
    ) -> Outcome {
        for _ in 0..PATIENCE.as_millis() / STEP.as_millis() {
            if is_done(self) {
                return Ok(());
            }
            self.run_for(STEP)?;
        }
        Err(format!("{expected} did not happen"))
    }

    pub(super) fn run_for(&mut self, time: Duration) -> Outcome {
        for _ in 0..time.as_millis() / STEP.as_millis() {
            (self.wait)(STEP);
            let third = self
                .bystander
                .as_ref()
                .map(|it| it.transport.contact().player());
            for end in 0..2 {
                let other = self.peer_of(end).player();
                if !self.ends[end].is_busy {
                    self.ends[end].poll(other, third)?;
                }
            }
            if let Some(bystander) = &mut self.bystander {
                bystander.poll(self.ends[0].transport.contact().player(), None)?;
            }
        }
        Ok(())
    }
}
