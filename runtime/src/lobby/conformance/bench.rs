//! The players with which the rules are tried.

use std::{
    thread,
    time::{Duration, Instant},
};

use crate::{
    ids::PlayerId,
    lobby::{
        Attributes, Capabilities, Departure, Lobby, LobbyError, LobbyEvent, NewRoom, Room,
        RoomCode, Visibility,
    },
};

const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The first promise of [`Lobby`] that a provider was seen to break.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the provider breaks the rule that {rule}: {expected} did not happen (last seen: {seen})")]
pub struct ConformanceError {
    rule: &'static str,
    expected: &'static str,
    seen: String,
}

pub(super) type Outcome<T = ()> = Result<T, ConformanceError>;

pub(super) struct Bench<'a> {
    pub(super) connect: &'a mut dyn FnMut() -> (PlayerId, Box<dyn Lobby>),
    pub(super) patience: Duration,
    pub(super) rule: &'static str,
}

impl Bench<'_> {
    pub(super) fn player(&mut self) -> Player {
        let (id, lobby) = (self.connect)();
        Player {
            id,
            can: lobby.capabilities(),
            lobby,
            patience: self.patience,
            rule: self.rule,
            room: None,
            out: None,
            found: None,
            departures: Vec::new(),
        }
    }

    pub(super) fn owner(&mut self, attributes: &Attributes) -> Outcome<(Player, RoomCode)> {
        self.owner_of(&new_room(Visibility::Listed, attributes))
    }

    pub(super) fn owner_of(&mut self, room: &NewRoom) -> Outcome<(Player, RoomCode)> {
        let mut owner = self.player();
        owner.lobby.create(owner.id, room);
        let code = owner.until("entering a new room", |p| {
            Some(p.room.as_ref()?.code.clone())
        })?;
        Ok((owner, code))
    }

    pub(super) fn guest(&mut self, code: &RoomCode) -> Outcome<Player> {
        let mut guest = self.player();
        let id = guest.id;
        guest.lobby.join(id, code);
        guest.sees("joining by code", |room| room.members.contains_key(&id))?;
        Ok(guest)
    }

    pub(super) fn expect_gone(&mut self, code: &RoomCode) -> Outcome {
        let mut late = self.player();
        late.lobby.join(late.id, code);
        let unknown = Some(LobbyError::UnknownCode(code.clone()));
        late.until("the code becoming unknown", |late| {
            if late.room.take().is_some() {
                late.lobby.join(late.id, code);
            }
            (late.out == unknown).then_some(())
        })
    }
}

pub(super) struct Player {
    pub(super) id: PlayerId,
    pub(super) lobby: Box<dyn Lobby>,
    pub(super) can: Capabilities,
    patience: Duration,
    rule: &'static str,
    pub(super) room: Option<Room>,
    pub(super) out: Option<LobbyError>,
    pub(super) found: Option<Result<Vec<Room>, LobbyError>>,
    pub(super) departures: Vec<Departure>,
}

impl Player {
    pub(super) fn until<T>(
        &mut self,
        expected: &'static str,
        mut test: impl FnMut(&mut Self) -> Option<T>,
    ) -> Outcome<T> {
        let started = Instant::now();
        loop {
            if !self.can.events {
                self.lobby.refresh();
            }
            while let Some(event) = self.lobby.poll() {
                match event {
                    LobbyEvent::Room(room) => self.room = Some(room),
                    LobbyEvent::MemberLeft(_, how) => self.departures.push(how),
                    LobbyEvent::Out(error) => (self.room, self.out) = (None, Some(error)),
                    LobbyEvent::Found(found) => self.found = Some(found),
                }
            }
            if let Some(outcome) = test(self) {
                return Ok(outcome);
            }
            if started.elapsed() > self.patience {
                return Err(ConformanceError {
                    rule: self.rule,
                    expected,
                    seen: format!("{:?}, {:?}", self.room, self.out),
                });
            }
            thread::sleep(POLL_INTERVAL);
        }
    }

    pub(super) fn sees(&mut self, expected: &'static str, test: impl Fn(&Room) -> bool) -> Outcome {
        self.until(expected, |player| {
            player.room.as_ref().is_some_and(&test).then_some(())
        })
    }

    pub(super) fn is_put_out(&mut self) -> Outcome {
        let closed = Some(LobbyError::Closed);
        self.until("hearing that the room closed", |player| {
            (player.out == closed).then_some(())
        })
    }
}

/// A room with a place for every player that a rule connects.
pub(super) fn new_room(visibility: Visibility, attributes: &Attributes) -> NewRoom {
    NewRoom {
        attributes: attributes.clone(),
        ..NewRoom::new(visibility, 4)
    }
}
