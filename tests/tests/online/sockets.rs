//! Players on real sockets and the real clock.

use torchpass::{Config, EndReason, Event, Phase, Session};

use crate::game::{ending, points, set_points};
pub use crate::waiting::until;

pub fn on_loopback() -> Config {
    Config::default()
        .identity(torchpass::Identity::generate())
        .bind(([127, 0, 0, 1], 0).into())
}

/// Updates every player until `done`, and returns all their events. None may drop out.
#[track_caller]
pub fn play(players: &mut [Session], mut done: impl FnMut(&mut [Session]) -> bool) -> Vec<Event> {
    let mut events = Vec::new();
    until(|| {
        for player in players.iter_mut() {
            events.extend(player.update());
            assert_eq!(ending(&events), None);
        }
        done(players)
    });
    events
}

#[track_caller]
pub fn play_until_all_have(players: &mut [Session], score: u32) {
    let has =
        |player: &mut Session| player.phase() == Phase::Playing && points(player) == Some(score);
    play(players, |players| players.iter_mut().all(has));
}

/// Waits for one of them to host, and shows that it reaches the rest.
#[track_caller]
pub fn score_under_new_host(players: &mut [Session], from: u32) {
    play(players, |players| {
        players.iter().any(|player| player.is_host())
    });
    let host = players.iter_mut().find(|player| player.is_host()).unwrap();
    assert_eq!(points(host), Some(from));
    set_points(host, from + 1);
    play_until_all_have(players, from + 1);
}

pub fn why_it_ends(mut session: Session) -> EndReason {
    let mut reason = None;
    until(|| {
        reason = ending(&session.update());
        reason.is_some()
    });
    reason.unwrap()
}
