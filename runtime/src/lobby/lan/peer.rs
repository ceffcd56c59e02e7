//! The whole protocol for one player, with no socket and no clock.

use std::time::{Duration, Instant};

use super::{
    announcer::Announcer,
    directory::Directory,
    page::{Page, SenderId},
    search,
    stay::Stay,
    timing::{ROLL_CALL, SEARCH_TIME},
};
use crate::{
    ids::PlayerId,
    lobby::{Attributes, LobbyError, LobbyEvent, NewRoom, RoomCode},
};

const MAX_FAREWELLS: usize = 4;

/// A search reads every beacon, and a game may ask for one each frame.
const SEARCH_GAP: Duration = Duration::from_millis(200);

/// A call of a [`Lobby`](crate::lobby::Lobby) method.
pub(super) enum Request {
    Create(PlayerId, NewRoom),
    Join(PlayerId, RoomCode),
    Leave,
    Close,
    SetAttributes(Attributes),
    SetMaxMembers(u32),
    SetMemberAttributes(Attributes),
    Promote(PlayerId),
    Search(String, String),
}

impl Request {
    pub(super) fn ends_stay(&self) -> bool {
        matches!(
            self,
            Self::Create(..) | Self::Join(..) | Self::Leave | Self::Close
        )
    }
}

pub(super) struct Peer {
    directory: Directory,
    listening_since: Instant,
    stay: Option<Stay>,
    /// Why the last stay could not start, until that is reported.
    failure: Option<LobbyError>,
    farewells: Vec<Announcer>,
    search: Option<(String, String)>,
    search_at: Instant,
}

impl Peer {
    pub(super) fn new(now: Instant) -> Self {
        Self {
            directory: Directory::default(),
            listening_since: now,
            stay: None,
            failure: None,
            farewells: Vec::new(),
            search: None,
            search_at: now + ROLL_CALL,
        }
    }

    pub(super) fn handle_request(&mut self, request: Request, now: Instant) {
        if request.ends_stay() {
            self.end_stay(matches!(request, Request::Close));
        }
        match (request, &mut self.stay) {
            (Request::Create(me, room), _) => self.start_stay(Stay::open(me, room, now)),
            (Request::Join(me, code), _) => self.stay = Some(Stay::join(me, code, now)),
            (Request::Search(key, value), _) => self.search = Some((key, value)),
            (Request::Leave | Request::Close, _) | (_, None) => {}
            (Request::SetAttributes(new), Some(stay)) => stay.set_attributes(new),
            (Request::SetMaxMembers(new), Some(stay)) => stay.set_max_members(new),
            (Request::SetMemberAttributes(new), Some(stay)) => stay.set_member_attributes(new),
            (Request::Promote(member), Some(stay)) => stay.promote(member),
        }
    }

    pub(super) fn handle_page(&mut self, page: Page, now: Instant) {
        let own_room = self.stay.as_ref().map(Stay::room_name);
        self.directory.hear(page, own_room, now);
    }

    pub(super) fn poll_events(&mut self, now: Instant) -> Vec<LobbyEvent> {
        self.directory.expire(now);
        let outcome = match &mut self.stay {
            Some(stay) => stay.update(&self.directory, now),
            None => self.failure.take().map_or(Ok(Vec::new()), Err),
        };
        let mut events = outcome.unwrap_or_else(|error| {
            self.end_stay(false);
            vec![LobbyEvent::Out(error)]
        });

        if let Some((key, value)) = self.search.as_ref().filter(|_| now >= self.search_at) {
            self.search_at = now + SEARCH_GAP;
            let rooms = search::find(&self.directory, key, value, now);
            if !rooms.is_empty() || now - self.listening_since >= SEARCH_TIME {
                self.search = None;
                events.push(LobbyEvent::Found(Ok(rooms)));
            }
        }
        events
    }

    /// The pages to send now.
    pub(super) fn poll_pages(&mut self, now: Instant) -> Vec<Page> {
        self.farewells.retain(|farewell| !farewell.is_finished());
        let current = self.stay.as_mut().map(|stay| &mut stay.announcer);
        let announcers = self.farewells.iter_mut().chain(current);
        announcers.flat_map(|it| it.poll(now)).collect()
    }

    /// Whether a page that was sent should still be given to those who ask.
    pub(super) fn has_page(&self, sender: SenderId, index: u8) -> bool {
        let current = self.stay.as_ref().map(|stay| &stay.announcer);
        let mut announcers = self.farewells.iter().chain(current);
        announcers.any(|it| it.has_page(sender, index))
    }

    pub(super) fn is_saying_farewell(&self) -> bool {
        !self.farewells.is_empty()
    }

    fn start_stay(&mut self, stay: Result<Stay, LobbyError>) {
        match stay {
            Ok(stay) => self.stay = Some(stay),
            Err(error) => self.failure = Some(error),
        }
    }

    fn end_stay(&mut self, closing: bool) {
        self.failure = None;
        let farewell = self.stay.take().and_then(|stay| stay.end(closing));
        self.farewells.extend(farewell);
        if self.farewells.len() > MAX_FAREWELLS {
            self.farewells.remove(0);
        }
    }
}
