//! The tests that every provider should pass.

use std::{
    thread,
    time::{Duration, Instant},
};

use super::{Attributes, Capabilities, Departure, Lobby, LobbyError, LobbyEvent, Room, RoomCode};
use crate::ids::{PlayerId, PlayerKey};

const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The first promise of [`Lobby`] that a provider was seen to break.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the provider breaks the rule that {rule}: {expected} did not happen (last seen: {seen})")]
pub struct ConformanceError {
    rule: &'static str,
    expected: &'static str,
    seen: String,
}

type Outcome<T = ()> = Result<T, ConformanceError>;
type Rule = (&'static str, fn(&mut Bench<'_>) -> Outcome);

const RULES: [Rule; 9] = [
    ("members see each other", members_meet),
    ("a room closes when it is left empty", empty_rooms_close),
    ("only the owner closes a room", the_owner_closes),
    ("a code names one room", codes_are_unique),
    ("a search finds the rooms that match", search_matches),
    ("attributes reach every member", attributes_spread),
    ("only the owner promotes", the_owner_promotes),
    ("a room outlives an owner who leaves", |bench| {
        owner_goes(bench, Departure::Left)
    }),
    ("a room outlives an owner who crashes", |bench| {
        owner_goes(bench, Departure::Lost)
    }),
];

/// Checks that a provider keeps the promises of [`Lobby`], for the capabilities that it declares.
///
/// `connect` makes a connection to one and the same service, for a new player each time. No more
/// than four are open at once. `patience` is the longest that anything may take, including noticing
/// a crash. This blocks, so call it from a test.
///
/// # Errors
///
/// The first rule that the provider broke.
pub fn check_conformance<L: Lobby>(
    mut connect: impl FnMut() -> L,
    patience: Duration,
) -> Result<(), ConformanceError> {
    let mut bench = Bench {
        connect: &mut || Box::new(connect()),
        patience,
        rule: "",
        players: 0,
    };
    RULES.into_iter().try_for_each(|(rule, check)| {
        bench.rule = rule;
        check(&mut bench)
    })
}

struct Bench<'a> {
    connect: &'a mut dyn FnMut() -> Box<dyn Lobby>,
    patience: Duration,
    rule: &'static str,
    players: u8,
}

impl Bench<'_> {
    fn player(&mut self) -> Player {
        self.players += 1;
        let lobby = (self.connect)();
        Player {
            id: PlayerKey::from_bytes([self.players; 32]).player(),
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

    fn owner(&mut self, attributes: &Attributes) -> Outcome<(Player, RoomCode)> {
        let mut owner = self.player();
        owner.lobby.create(owner.id, None, attributes);
        let code = owner.until("entering a new room", |p| {
            Some(p.room.as_ref()?.code.clone())
        })?;
        Ok((owner, code))
    }

    fn guest(&mut self, code: &RoomCode) -> Outcome<Player> {
        let mut guest = self.player();
        let id = guest.id;
        guest.lobby.join(id, code);
        guest.sees("joining by code", |room| room.members.contains_key(&id))?;
        Ok(guest)
    }

    fn expect_gone(&mut self, code: &RoomCode) -> Outcome {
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

struct Player {
    id: PlayerId,
    lobby: Box<dyn Lobby>,
    can: Capabilities,
    patience: Duration,
    rule: &'static str,
    room: Option<Room>,
    out: Option<LobbyError>,
    found: Option<Result<Vec<Room>, LobbyError>>,
    departures: Vec<Departure>,
}

impl Player {
    fn until<T>(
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

    fn sees(&mut self, expected: &'static str, test: impl Fn(&Room) -> bool) -> Outcome {
        self.until(expected, |player| {
            player.room.as_ref().is_some_and(&test).then_some(())
        })
    }

    fn is_put_out(&mut self) -> Outcome {
        let closed = Some(LobbyError::Closed);
        self.until("hearing that the room closed", |player| {
            (player.out == closed).then_some(())
        })
    }
}

fn attributes(key: &str, value: &str) -> Attributes {
    Attributes::from([(key.into(), value.into())])
}

fn members_meet(bench: &mut Bench<'_>) -> Outcome {
    let largest = attributes(&"k".repeat(255), &"é".repeat(4096));
    let (mut owner, code) = bench.owner(&largest)?;
    let mut guest = bench.guest(&code)?;
    let id = owner.id;
    guest.sees("the creator owning the room", |room| room.owner == Some(id))?;
    guest.sees("the first attributes arriving", |room| {
        room.attributes == largest
    })?;
    guest.sees("the guest seeing both members", |room| {
        room.members.len() == 2
    })?;
    owner.sees("the owner seeing both members", |room| {
        room.members.len() == 2
    })?;
    guest.lobby.leave();
    owner.sees("the guest leaving", |room| room.members.keys().eq([&id]))
}

fn empty_rooms_close(bench: &mut Bench<'_>) -> Outcome {
    let (mut owner, code) = bench.owner(&Attributes::new())?;
    owner.lobby.leave();
    drop(owner);
    bench.expect_gone(&code)
}

fn the_owner_closes(bench: &mut Bench<'_>) -> Outcome {
    let (mut owner, code) = bench.owner(&Attributes::new())?;
    let (mut rude, mut guest) = (bench.guest(&code)?, bench.guest(&code)?);
    rude.lobby.close();
    guest.sees("a guest's close being a leave", |room| {
        room.members.len() == 2
    })?;
    owner.lobby.close();
    guest.is_put_out()?;
    bench.expect_gone(&code)
}

fn codes_are_unique(bench: &mut Bench<'_>) -> Outcome {
    let (_owner, code) = bench.owner(&Attributes::new())?;
    let mut rival = bench.player();
    rival
        .lobby
        .create(rival.id, Some(&code), &Attributes::new());
    let taken = Some(LobbyError::CodeTaken(code.clone()));
    rival.until("a refusal or another code", |rival| {
        let renamed = rival.room.as_ref().is_some_and(|room| room.code != code);
        (renamed || rival.out == taken).then_some(())
    })
}

fn search_matches(bench: &mut Bench<'_>) -> Outcome {
    let (_chess, chess) = bench.owner(&attributes("conformance", "chess"))?;
    let (_go, go) = bench.owner(&attributes("conformance", "go"))?;
    let mut seeker = bench.player();
    seeker.lobby.search("conformance", "chess");
    seeker.until("finding one room and not the other", |seeker| {
        let found = seeker.found.take()?.unwrap_or_default();
        seeker.lobby.search("conformance", "chess");
        let has = |code: &RoomCode| {
            found
                .iter()
                .any(|room| room.code == *code && !room.attributes.is_empty())
        };
        (has(&chess) && !has(&go)).then_some(())
    })
}

fn attributes_spread(bench: &mut Bench<'_>) -> Outcome {
    let (mut owner, code) = bench.owner(&attributes("map", "docks"))?;
    if !owner.can.attributes {
        return Ok(());
    }
    let mut guest = bench.guest(&code)?;
    let (mode, team, id) = (
        attributes("mode", "duel"),
        attributes("team", "red"),
        guest.id,
    );
    owner.lobby.set_attributes(&mode);
    guest.sees("new attributes replacing the old", |room| {
        room.attributes == mode
    })?;
    guest.lobby.set_attributes(&team);
    guest.lobby.set_member_attributes(&team);
    owner.sees(
        "a guest changing its own attributes, and not the room's",
        |room| room.members.get(&id) == Some(&team) && room.attributes == mode,
    )
}

fn the_owner_promotes(bench: &mut Bench<'_>) -> Outcome {
    let (mut owner, code) = bench.owner(&Attributes::new())?;
    if !owner.can.promote {
        return Ok(());
    }
    let (mut upstart, mut heir) = (bench.guest(&code)?, bench.guest(&code)?);
    let id = heir.id;
    upstart.lobby.promote(upstart.id);
    owner.sees("the owner seeing all members", |room| {
        room.members.len() == 3
    })?;
    owner.lobby.promote(id);
    for member in [&mut heir, &mut owner, &mut upstart] {
        member.sees("the owner's choice becoming owner", |room| {
            room.owner == Some(id)
        })?;
    }
    Ok(())
}

fn owner_goes(bench: &mut Bench<'_>, how: Departure) -> Outcome {
    let map = attributes("map", "docks");
    let (mut owner, code) = bench.owner(&map)?;
    let (mut first, mut second) = (bench.guest(&code)?, bench.guest(&code)?);
    let (can, gone) = (owner.can, owner.id);
    owner.sees("the owner seeing all members", |room| {
        room.members.len() == 3
    })?;
    if how == Departure::Left {
        owner.lobby.leave();
    }
    drop(owner);

    if !can.native_election && !can.promote {
        return first.is_put_out();
    }
    if !can.native_election {
        second.sees("the room losing its owner", |room| room.owner.is_none())?;
        second.lobby.promote(second.id);
    }
    let heir = second.until("a new owner", |p| {
        p.room.as_ref()?.owner.filter(|&id| id != gone)
    })?;
    first.sees("the members agreeing on it", |room| {
        room.owner == Some(heir) && room.members.len() == 2 && room.attributes == map
    })?;
    first.until("a true reason, if any", |first| {
        let is_true = |&told: &Departure| told == how || told == Departure::Unknown;
        first.departures.iter().all(is_true).then_some(())
    })?;
    bench.guest(&code).map(drop)
}
