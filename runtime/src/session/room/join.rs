//! A join by room code, until the first snapshot.

use std::time::Duration;

use crate::{
    ids::LocalTime,
    lobby::{Announcement, LobbyError, RoomMembership, merged_ticket},
    membership::Ticket,
};

/// How long a joiner waits in a room that names no host.
const TICKET_TIME: Duration = Duration::from_secs(5);

/// How long a joiner tries a full room, which may still count a member who has crashed.
const FULL_TIME: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct RoomJoin {
    found_full: Option<LocalTime>,
    entered: Option<LocalTime>,
    ticket: Option<Ticket>,
}

impl RoomJoin {
    /// Gives the joiner its ticket, and a newer one whenever the room has it.
    pub(super) fn poll_ticket(
        &mut self,
        membership: &mut RoomMembership,
        announcements: &[Announcement],
        now: LocalTime,
    ) -> Result<Option<&Ticket>, LobbyError> {
        match membership.error().filter(|_| self.ticket.is_none()) {
            // A room that closes may be opening again under a new host, so that is worth another try.
            None | Some(LobbyError::Closed) => {}
            Some(LobbyError::Full) if now - *self.found_full.get_or_insert(now) < FULL_TIME => {}
            Some(error) => return Err(error.clone()),
        }
        membership.enter(None);
        let Some(room) = membership.room() else {
            return Ok(None);
        };
        let entered = *self.entered.get_or_insert(now);
        match merged_ticket(announcements) {
            Some(ticket) if self.ticket.as_ref() != Some(&ticket) => {
                Ok(Some(self.ticket.insert(ticket)))
            }
            None if self.ticket.is_none() && now - entered > TICKET_TIME => {
                Err(LobbyError::NoGame(room.code.clone()))
            }
            _ => Ok(None),
        }
    }
}
