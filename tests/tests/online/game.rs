//! The smallest game whose state shows whether anything was lost.

use torchpass::{Event, Game, Migratable, Ref, Session, lobby::RoomEvent};

#[derive(Migratable, Default)]
pub struct Score {
    #[sync]
    points: u32,
}

pub fn game() -> Game {
    Game::new("online", "1").system::<Score>()
}

pub fn points(session: &mut Session) -> Option<u32> {
    Some(session.cx()?.get(Ref::<Score>::system())?.points)
}

pub fn set_points(host: &mut Session, points: u32) {
    assert!(host.is_host());
    host.cx()
        .unwrap()
        .get_mut(Ref::<Score>::system())
        .unwrap()
        .points = points;
}

pub fn room_events(events: &[Event]) -> impl Iterator<Item = &RoomEvent> {
    events.iter().filter_map(|event| match event {
        Event::Room(event) => Some(event),
        _ => None,
    })
}

pub fn ending(events: &[Event]) -> Option<torchpass::EndReason> {
    match events.last()? {
        Event::Ended { reason, .. } => Some(reason.clone()),
        _ => None,
    }
}
