//! The promises of a provider, each as a short story.

use super::bench::{Bench, Outcome, new_room};
use crate::lobby::{
    Attributes, Departure, GAME_KEY, LobbyError, MAX_KEY_BYTES, MAX_ROOM_ATTRIBUTES,
    MAX_VALUE_BYTES, NewRoom, RoomCode, Visibility,
};

const CHESS: &str = "conformance chess";

type Rule = (&'static str, fn(&mut Bench<'_>) -> Outcome);

pub(super) const RULES: [Rule; 11] = [
    ("members see each other", members_meet),
    ("a room closes when it is left empty", empty_rooms_close),
    ("only the owner closes a room", the_owner_closes),
    ("a code names one room", codes_are_unique),
    ("a search finds the rooms that match", search_matches),
    ("only its code finds an unlisted room", unlisted_rooms_hide),
    ("a room holds no more than its size", rooms_fill),
    ("attributes reach every member", attributes_spread),
    ("only the owner promotes", the_owner_promotes),
    ("a room outlives an owner who leaves", |bench| {
        owner_goes(bench, Departure::Left)
    }),
    ("a room outlives an owner who crashes", |bench| {
        owner_goes(bench, Departure::Lost)
    }),
];

fn attributes(key: &str, value: &str) -> Attributes {
    Attributes::from([(key.into(), value.into())])
}

fn members_meet(bench: &mut Bench<'_>) -> Outcome {
    let largest: Attributes = (0..MAX_ROOM_ATTRIBUTES)
        .map(|n| {
            (
                format!("{n:k>MAX_KEY_BYTES$}"),
                "é".repeat(MAX_VALUE_BYTES / 2),
            )
        })
        .collect();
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
    if !owner.can.close && (owner.can.native_election || owner.can.promote) {
        return guest.sees("the owner's close being a leave", |room| {
            room.members.len() == 1
        });
    }
    guest.is_put_out()?;
    bench.expect_gone(&code)
}

fn codes_are_unique(bench: &mut Bench<'_>) -> Outcome {
    let (_owner, code) = bench.owner(&Attributes::new())?;
    let mut rival = bench.player();
    let mut same = new_room(Visibility::Listed, &Attributes::new());
    same.code = Some(code.clone());
    rival.lobby.create(rival.id, &same);
    let taken = Some(LobbyError::CodeTaken(code.clone()));
    rival.until("a refusal or another code", |rival| {
        let renamed = rival.room.as_ref().is_some_and(|room| room.code != code);
        (renamed || rival.out == taken).then_some(())
    })
}

fn search_matches(bench: &mut Bench<'_>) -> Outcome {
    let (_go, go) = bench.owner(&attributes(GAME_KEY, "conformance go"))?;
    search_misses(bench, &go)
}

fn unlisted_rooms_hide(bench: &mut Bench<'_>) -> Outcome {
    let unlisted = new_room(Visibility::Unlisted, &attributes(GAME_KEY, CHESS));
    let (_owner, code) = bench.owner_of(&unlisted)?;
    search_misses(bench, &code)?;
    bench.guest(&code).map(drop)
}

/// A search finds a newer game of chess, and not the room `missed`.
fn search_misses(bench: &mut Bench<'_>, missed: &RoomCode) -> Outcome {
    let (_chess, chess) = bench.owner(&attributes(GAME_KEY, CHESS))?;
    let mut seeker = bench.player();
    seeker.lobby.search(GAME_KEY, CHESS);
    let mut has_leaked = false;
    seeker.until("finding one room and not the other", |seeker| {
        let found = seeker.found.take()?.unwrap_or_default();
        seeker.lobby.search(GAME_KEY, CHESS);
        has_leaked |= found.iter().any(|room| room.code == *missed);
        let is_found = found
            .iter()
            .any(|room| room.code == chess && !room.attributes.is_empty());
        (is_found && !has_leaked).then_some(())
    })
}

fn rooms_fill(bench: &mut Bench<'_>) -> Outcome {
    let (mut owner, code) = bench.owner_of(&NewRoom::new(Visibility::Listed, 2))?;
    let mut guest = bench.guest(&code)?;
    let mut late = bench.player();
    late.lobby.join(late.id, &code);
    late.until("a refusal of one too many", |late| {
        (late.out == Some(LobbyError::Full)).then_some(())
    })?;
    drop(late);
    guest.lobby.leave();
    drop(guest);
    owner.sees("a place coming free", |room| room.members.len() == 1)?;
    let _second = bench.guest(&code)?;

    let tells_size = owner
        .room
        .as_ref()
        .is_some_and(|room| room.max_members.is_some());
    if !owner.can.attributes || !tells_size {
        return Ok(());
    }
    owner.lobby.set_max_members(3);
    owner.sees("the room growing", |room| room.max_members == Some(3))?;
    bench.guest(&code).map(drop)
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
