//! What passes between the game's thread and the lobby's.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use super::peer::Request;
use crate::lobby::{LobbyEvent, queue::EventQueue};

const MAX_REQUESTS: usize = 256;

/// A game that has not called for this long is taken for hung, and its player falls silent.
const HUNG_AFTER: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Mailbox {
    requests: VecDeque<Request>,
    events: EventQueue,
    last_call: Option<Instant>,
    is_dropped: bool,
}

impl Mailbox {
    pub(super) fn ask(&mut self, request: Request, now: Instant) {
        self.last_call = Some(now);
        if request.ends_stay() {
            self.events.forget_room();
        }
        if self.requests.len() == MAX_REQUESTS {
            self.requests.pop_front();
        }
        self.requests.push_back(request);
    }

    pub(super) fn next_event(&mut self, now: Instant) -> Option<LobbyEvent> {
        self.last_call = Some(now);
        self.events.pop()
    }

    pub(super) fn take_requests(&mut self) -> VecDeque<Request> {
        std::mem::take(&mut self.requests)
    }

    /// Drops news of a room that the game has meanwhile asked to leave.
    pub(super) fn report(&mut self, events: Vec<LobbyEvent>) {
        let is_stale = self.requests.iter().any(Request::ends_stay);
        for event in events {
            if !is_stale || matches!(event, LobbyEvent::Found(_)) {
                self.events.push(event);
            }
        }
    }

    pub(super) fn is_hung(&self, now: Instant) -> bool {
        self.last_call.is_some_and(|at| now - at > HUNG_AFTER)
    }

    pub(super) fn set_dropped(&mut self) {
        self.is_dropped = true;
    }

    pub(super) fn is_dropped(&self) -> bool {
        self.is_dropped
    }
}
