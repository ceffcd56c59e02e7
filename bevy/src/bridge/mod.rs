//! Runs the session on Bevy's world.
//!
//! The session needs the whole world, and an observer may need the session. So the two never work at
//! once, and each *run* has three parts:
//!
//! 1. `collect` tells the session what the game's systems have done since the last run.
//! 2. The session works on a `WorldStore`. Values change in place, but components are neither added
//!    nor removed, so no observer fires.
//! 3. `settle` does that adding and removing. Observers then see the session, and final values.

mod collect;
mod lifecycle;
mod open_tick;
mod quitting;
mod run;
mod settle;
mod slot;
mod steps;
mod store;

pub use lifecycle::StartFailed;

pub(crate) use lifecycle::{
    begin_transition, end_transition, leave_on_exit, receive, send, simulate,
};
pub(crate) use open_tick::OpenTick;
pub(crate) use run::{Reading, run};
pub(crate) use slot::BridgeSlot;
