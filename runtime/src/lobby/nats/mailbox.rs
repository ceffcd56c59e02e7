//! What the game's thread and the lobby's share.

use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::Instant,
};

use crate::lobby::{LobbyEvent, queue::EventQueue};

/// Counts a player's stays in rooms, so that late news of one is not taken for the next.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct StayNumber(u64);

#[derive(Default)]
struct Mail {
    stay: StayNumber,
    events: EventQueue,
    last_seen: Option<Instant>,
}

#[derive(Clone, Default)]
pub(super) struct Mailbox(Arc<Mutex<Mail>>);

impl Mailbox {
    fn lock(&self) -> MutexGuard<'_, Mail> {
        self.0.lock().expect("no holder panics")
    }

    /// The stay that the game wants now.
    pub(super) fn stay(&self) -> StayNumber {
        self.lock().stay
    }

    /// When the game last asked for anything.
    pub(super) fn last_seen(&self) -> Option<Instant> {
        self.lock().last_seen
    }

    pub(super) fn end_stay(&self) {
        let mut mail = self.lock();
        mail.stay.0 += 1;
        mail.last_seen = Some(Instant::now());
        mail.events.forget_room();
    }

    pub(super) fn post(&self, stay: StayNumber, event: LobbyEvent) {
        let mut mail = self.lock();
        if mail.stay == stay || matches!(event, LobbyEvent::Found(_)) {
            mail.events.push(event);
        }
    }

    pub(super) fn pop(&self) -> Option<LobbyEvent> {
        let mut mail = self.lock();
        mail.last_seen = Some(Instant::now());
        mail.events.pop()
    }
}
