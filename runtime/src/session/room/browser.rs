use std::{fmt, mem};

use super::attributes::{MAX_PLAYERS_KEY, PASSWORD_KEY, PLAYERS_KEY, RESERVED, game_label};
use crate::{
    lobby::{Announcement, Attributes, GAME_KEY, Lobby, LobbyError, LobbyEvent, Room, RoomCode},
    session::game::Game,
};

/// Lists the open games on a lobby service, without joining any.
pub struct Browser {
    lobby: Box<dyn Lobby>,
    label: String,
    is_searching: bool,
}

impl Browser {
    /// Starts to look for games with the name and version of `game`.
    pub fn new(game: &Game, lobby: impl Lobby) -> Self {
        let mut browser = Self {
            lobby: Box::new(lobby),
            label: game_label(&game.name, &game.version),
            is_searching: false,
        };
        browser.refresh();
        browser
    }

    /// Looks again, unless the last answer has yet to be [polled](Self::poll). It is safe to call in every
    /// frame: a built-in lobby puts off a search that comes too soon.
    pub fn refresh(&mut self) {
        if !mem::replace(&mut self.is_searching, true) {
            self.lobby.search(GAME_KEY, &self.label);
        }
    }

    /// The answer, once, when it has come. This never blocks.
    pub fn poll(&mut self) -> Option<Result<Vec<OpenGame>, LobbyError>> {
        loop {
            if let LobbyEvent::Found(found) = self.lobby.poll()? {
                self.is_searching = false;
                return Some(
                    found.map(|rooms| rooms.into_iter().filter_map(OpenGame::of).collect()),
                );
            }
        }
    }
}

impl fmt::Debug for Browser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Browser").field(&self.label).finish()
    }
}

/// A game that a [`Browser`] found, as its room describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OpenGame {
    /// For [`Session::join_room`](crate::Session::join_room).
    pub code: RoomCode,
    /// How many are playing.
    pub players: u32,
    /// How many may.
    pub max_players: u32,
    /// Whether a joiner needs [`Config::password`](crate::Config::password).
    pub has_password: bool,
    /// What its hosts gave [`set_room_attribute`](crate::Driver::set_room_attribute).
    pub attributes: Attributes,
}

impl OpenGame {
    fn of(room: Room) -> Option<Self> {
        let Room {
            code,
            mut attributes,
            ..
        } = room.cleaned();
        Announcement::among(&attributes)?;
        let players = attributes.get(PLAYERS_KEY)?.parse().ok()?;
        let max_players = attributes.get(MAX_PLAYERS_KEY)?.parse().ok()?;
        let has_password = attributes.get(PASSWORD_KEY)?.parse().ok()?;
        attributes.retain(|key, _| !key.starts_with(RESERVED));
        Some(Self {
            code,
            players,
            max_players,
            has_password,
            attributes,
        })
    }
}
