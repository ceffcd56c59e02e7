//! The shooter of `cargo bench --bench play`, for a short while.

use std::time::Duration;

use crate::rig::{
    shooter::{Feel, Link, Shooter},
    simulated::Ending,
};

#[test]
fn the_shooter_feels_instant_through_a_handover() {
    let feel = Shooter::new(1, Link::Bad, 60).measure(
        Duration::from_secs(4),
        Some(Ending::Handover),
        Feel::default(),
    );
    assert_eq!((feel.frames_to_move, feel.frames_to_rocket), (1, 1));
    assert_eq!(
        (feel.corrections, feel.inputs_miscounted, feel.own_freeze),
        (0, 0, Duration::ZERO)
    );
    assert!(feel.still_enemies.percent() < 1.0 && feel.hits.percent() > 90.0);
}
