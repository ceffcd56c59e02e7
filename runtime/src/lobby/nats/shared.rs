//! What the game's thread and the lobby's share.

use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::Instant,
};

use crate::lobby::{LobbyEvent, queue::EventQueue};

/// Counts a player's room sessions, so that a late event of one is not taken for the next.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct RoomSessionId(u64);

#[derive(Default)]
struct LobbyState {
    session_id: RoomSessionId,
    events: EventQueue,
    last_seen: Option<Instant>,
}

#[derive(Clone, Default)]
pub(super) struct SharedLobbyState(Arc<Mutex<LobbyState>>);

impl SharedLobbyState {
    fn lock(&self) -> MutexGuard<'_, LobbyState> {
        self.0.lock().expect("no holder panics")
    }

    /// The room session that the game wants now.
    pub(super) fn session_id(&self) -> RoomSessionId {
        self.lock().session_id
    }

    /// When the game last asked for anything.
    pub(super) fn last_seen(&self) -> Option<Instant> {
        self.lock().last_seen
    }

    pub(super) fn end_session(&self) {
        let mut state = self.lock();
        state.session_id.0 += 1;
        state.last_seen = Some(Instant::now());
        state.events.forget_room();
    }

    pub(super) fn push(&self, session_id: RoomSessionId, event: LobbyEvent) {
        let mut state = self.lock();
        if state.session_id == session_id || matches!(event, LobbyEvent::Found(_)) {
            state.events.push(event);
        }
    }

    pub(super) fn pop(&self) -> Option<LobbyEvent> {
        let mut state = self.lock();
        state.last_seen = Some(Instant::now());
        state.events.pop()
    }
}
