//! The rules and the state. Carry gems home before the round ends, and keep clear of angry units.
//!
//! Nothing here sends a packet or copies state to the next host. Whoever hosts runs the same hooks
//! on the same structs.

mod digest;
mod door;
mod fog;
pub mod level;
mod pawn;
mod pickup;
mod round;
mod swarm;
#[cfg(test)]
pub mod tests;

use torchpass::{StartError, prelude::*};

pub use digest::digest;
pub use door::Door;
pub use fog::{Fog, in_view};
pub use pawn::{Inventory, Pawn, walk};
pub use pickup::{Item, Pickup};
pub use round::Round;
pub use swarm::{Swarm, Unit};

/// Every synced type.
pub fn arena() -> Game {
    Game::new("arena", "1")
        .system::<Round>()
        .system::<Swarm>()
        .system::<Fog>()
        .player::<Pawn>()
        .player::<Inventory>()
        .player::<fog::Lantern>()
        .component::<Unit>()
        .component::<Door>()
        .component::<Pickup>()
}

/// Starts a new game.
#[torchpass::check(host)]
pub fn host(config: Config, units: u32) -> Result<Session, StartError> {
    let mut session = Session::host(arena(), config)?;
    if let Some(mut cx) = session.cx() {
        cx.with(Ref::<Swarm>::system(), |swarm, cx| swarm.release(cx, units));
    }
    Ok(session)
}

/// Starts a new game, in which each player sees only what is near.
#[torchpass::check(host)]
pub fn host_in_fog(config: Config, units: u32) -> Result<Session, StartError> {
    let mut session = host(config, units)?;
    if let Some(mut cx) = session.cx() {
        cx.with(Ref::<Fog>::system(), |fog, cx| fog.descend(cx));
    }
    Ok(session)
}

/// Does what every player must with an update's events, be it a person or a bot.
#[torchpass::check]
pub fn follow(events: &[Event], cx: &mut Context) {
    let is_new_level = |event| matches!(event, &Event::LevelChanged { .. });
    if events.iter().any(is_new_level) {
        level::load(cx);
    }
}
