use std::{collections::VecDeque, mem::discriminant};

use super::LobbyEvent;

const MAX_DEPARTURES: usize = 256;

/// A provider's events, kept few while the game is not polling.
#[derive(Default)]
pub(super) struct EventQueue(VecDeque<LobbyEvent>);

impl EventQueue {
    pub(super) fn push(&mut self, event: LobbyEvent) {
        match event {
            LobbyEvent::MemberLeft(..) if self.0.len() >= MAX_DEPARTURES => return,
            LobbyEvent::MemberLeft(..) => {}
            _ => self
                .0
                .retain(|old| discriminant(old) != discriminant(&event)),
        }
        self.0.push_back(event);
    }

    pub(super) fn pop(&mut self) -> Option<LobbyEvent> {
        self.0.pop_front()
    }

    /// Drops every event about the room.
    pub(super) fn forget_room(&mut self) {
        self.0.retain(|event| matches!(event, LobbyEvent::Found(_)));
    }
}
