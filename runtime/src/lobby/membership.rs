//! Gets a player into a room, and back in after whatever puts them out.

use std::{mem::discriminant, time::Duration};

use super::{
    Attributes, Capabilities, Departure, Lobby, LobbyError, LobbyEvent, NewRoom, Room, RoomCode,
    RoomEvent, news::member_changes,
};
use crate::ids::{LocalTime, PlayerId};

const ANSWER_TIME: Duration = Duration::from_secs(10);

/// Between refreshes, and before a change that has not shown up is asked for again.
const ASK_AGAIN: Duration = Duration::from_secs(1);
const FIRST_RETRY: Duration = Duration::from_millis(250);
const SLOWEST_RETRY: Duration = Duration::from_secs(4);
const MAX_EVENTS_PER_POLL: usize = 256;

/// What the service last said of the code.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Code {
    Usable,
    Free,
    /// It names a room that this game cannot use.
    Lost,
}

enum State {
    Out { retry_at: LocalTime },
    Entering { deadline: LocalTime },
    In(Room),
}

/// The last change of one kind that was asked for.
struct Asked<T>(Option<(T, LocalTime)>);

impl<T: Clone + PartialEq> Asked<T> {
    /// Whether to ask for `wanted` now: at once if it is new, and now and then if it is not.
    fn is_due(&mut self, wanted: &T, now: LocalTime) -> bool {
        let is_recent = self
            .0
            .as_ref()
            .is_some_and(|(asked, at)| asked == wanted && now - *at < ASK_AGAIN);
        if !is_recent {
            self.0 = Some((wanted.clone(), now));
        }
        !is_recent
    }
}

pub(crate) struct RoomMembership {
    lobby: Box<dyn Lobby>,
    pub(crate) can: Capabilities,
    me: PlayerId,
    now: LocalTime,
    state: State,
    /// The room to be in. `None` until one is created.
    code: Option<RoomCode>,
    code_is: Code,
    retry_delay: Duration,
    reported: Option<LobbyError>,
    departures: Vec<(PlayerId, Departure)>,
    refresh: Asked<()>,
    attributes: Asked<Attributes>,
    member_attributes: Asked<Attributes>,
    max_members: Asked<u32>,
    promotion: Asked<PlayerId>,
}

impl RoomMembership {
    pub(crate) fn new(lobby: Box<dyn Lobby>, me: PlayerId) -> Self {
        Self {
            can: lobby.capabilities(),
            lobby,
            me,
            now: LocalTime::default(),
            state: State::Out {
                retry_at: LocalTime::default(),
            },
            code: None,
            code_is: Code::Usable,
            retry_delay: FIRST_RETRY,
            reported: None,
            departures: Vec::new(),
            refresh: Asked(None),
            attributes: Asked(None),
            member_attributes: Asked(None),
            max_members: Asked(None),
            promotion: Asked(None),
        }
    }

    pub(crate) fn room(&self) -> Option<&Room> {
        match &self.state {
            State::In(room) => Some(room),
            _ => None,
        }
    }

    /// Why this player is not in the room, if something has gone wrong.
    pub(crate) fn error(&self) -> Option<&LobbyError> {
        self.reported.as_ref()
    }

    /// Takes the provider's news, and says whether the room looks different. A room that fails
    /// `is_ours` is another game's, which took the code during an outage.
    pub(crate) fn poll(
        &mut self,
        now: LocalTime,
        is_ours: impl Fn(&Room) -> bool,
        events: &mut Vec<RoomEvent>,
    ) -> bool {
        self.now = now;
        if !self.can.events && self.room().is_some() && self.refresh.is_due(&(), now) {
            self.lobby.refresh();
        }
        let mut has_changed = false;
        for _ in 0..MAX_EVENTS_PER_POLL {
            match self.lobby.poll() {
                None => break,
                Some(_) if matches!(self.state, State::Out { .. }) => {}
                Some(LobbyEvent::Room(room)) if is_ours(&room) => {
                    has_changed |= self.see(room.cleaned(), events)
                }
                Some(LobbyEvent::Room(room)) => {
                    self.put_out(LobbyError::CodeTaken(room.code), events);
                    self.code_is = Code::Lost;
                }
                Some(LobbyEvent::MemberLeft(member, how)) => {
                    self.departures.truncate(MAX_EVENTS_PER_POLL);
                    self.departures.push((member, how));
                }
                Some(LobbyEvent::Out(error)) => self.put_out(error, events),
                Some(LobbyEvent::Found(_)) => {}
            }
        }
        if matches!(self.state, State::Entering { deadline } if now >= deadline) {
            self.put_out(LobbyError::no_answer(), events);
        }
        has_changed
    }

    fn see(&mut self, room: Room, events: &mut Vec<RoomEvent>) -> bool {
        match self.room() {
            Some(before) if *before == room => return false,
            Some(before) => events.extend(member_changes(before, &room, &self.departures)),
            None => events.push(RoomEvent::Entered {
                code: room.code.clone(),
            }),
        }
        self.departures
            .retain(|(member, _)| room.members.contains_key(member));
        (self.code_is, self.retry_delay, self.reported) = (Code::Usable, FIRST_RETRY, None);
        self.code = Some(room.code.clone());
        self.state = State::In(room);
        true
    }

    fn put_out(&mut self, error: LobbyError, events: &mut Vec<RoomEvent>) {
        self.lobby.leave();
        self.departures.clear();
        self.code_is = match error {
            LobbyError::UnknownCode(_) => Code::Free,
            _ => Code::Usable,
        };
        // A service that says so is up, and the room is about to be made again.
        if self.code_is == Code::Free && self.reported.as_ref().is_some_and(|last| *last != error) {
            self.retry_delay = FIRST_RETRY;
        }
        self.state = State::Out {
            retry_at: self.now + self.retry_delay,
        };
        self.retry_delay = (self.retry_delay * 2).min(SLOWEST_RETRY);
        let last = self.reported.replace(error.clone());
        let is_step_back_in =
            matches!(error, LobbyError::UnknownCode(_) | LobbyError::CodeTaken(_));
        if last.is_none_or(|last| discriminant(&last) != discriminant(&error) && !is_step_back_in) {
            events.push(RoomEvent::Unavailable { error });
        }
    }

    /// Moves to the room with this code, unless this player is there or on the way.
    pub(crate) fn aim_at(&mut self, code: &RoomCode) {
        if self.code.as_ref() != Some(code) {
            self.lobby.leave();
            (self.code, self.code_is) = (Some(code.clone()), Code::Usable);
            self.state = State::Out { retry_at: self.now };
        }
    }

    /// Tries to get in, if it is time. A host says what to create if the room is missing.
    pub(crate) fn enter(&mut self, founding: Option<NewRoom>) {
        if !matches!(self.state, State::Out { retry_at } if self.now >= retry_at) {
            return;
        }
        match (&self.code, self.code_is, founding) {
            (Some(code), Code::Free, Some(room)) => {
                let code = Some(code.clone());
                self.lobby.create(self.me, &NewRoom { code, ..room })
            }
            (None, _, Some(room)) | (_, Code::Lost, Some(room)) => {
                self.lobby.create(self.me, &room)
            }
            (Some(code), ..) => self.lobby.join(self.me, code),
            (None, _, None) => return,
        }
        self.state = State::Entering {
            deadline: self.now + ANSWER_TIME,
        };
    }

    /// Closes the room and makes it again, for a service that cannot change attributes.
    pub(crate) fn reopen(&mut self, room: NewRoom) {
        self.lobby.close();
        self.code_is = if self.can.close {
            Code::Free
        } else {
            Code::Lost
        };
        self.state = State::Out { retry_at: self.now };
        self.enter(Some(room));
    }

    /// Closes the room for the host to make again.
    pub(crate) fn close(&mut self) {
        self.lobby.close();
        self.state = State::Out {
            retry_at: self.now + FIRST_RETRY,
        };
    }

    pub(crate) fn leave(&mut self, closing: bool) {
        if closing {
            self.lobby.close()
        } else {
            self.lobby.leave()
        }
        self.state = State::Out {
            retry_at: LocalTime(u64::MAX),
        };
    }

    pub(crate) fn clear_host_address(&mut self) {
        self.lobby.clear_host_address();
    }

    pub(crate) fn want_attributes(&mut self, wanted: &Attributes) {
        let differs = self.room().is_some_and(|room| room.attributes != *wanted);
        if self.can.attributes && differs && self.attributes.is_due(wanted, self.now) {
            self.lobby.set_attributes(wanted);
        }
    }

    pub(crate) fn want_max_members(&mut self, wanted: u32) {
        let size = self.room().and_then(|room| room.max_members);
        let differs = size.is_some_and(|size| size != wanted);
        if self.can.attributes && differs && self.max_members.is_due(&wanted, self.now) {
            self.lobby.set_max_members(wanted);
        }
    }

    pub(crate) fn want_member_attributes(&mut self, wanted: &Attributes) {
        let differs = self
            .room()
            .is_some_and(|room| room.members.get(&self.me) != Some(wanted));
        if self.can.attributes && differs && self.member_attributes.is_due(wanted, self.now) {
            self.lobby.set_member_attributes(wanted);
        }
    }

    pub(crate) fn want_owner(&mut self, wanted: PlayerId) {
        let differs = self
            .room()
            .is_some_and(|room| room.owner != Some(wanted) && room.members.contains_key(&wanted));
        if self.can.promote && differs && self.promotion.is_due(&wanted, self.now) {
            self.lobby.promote(wanted);
        }
    }
}
