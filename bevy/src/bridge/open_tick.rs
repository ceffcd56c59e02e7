//! When a host puts off a tick or keeps it open for another frame, so that no call is sent as done
//! before the game has acted on it.

use std::time::Duration;

use bevy_app::FixedUpdate;
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time, Virtual};

use crate::synced_state::SyncedStates;

/// Fixed steps that are further apart are not waited for.
const MAX_WAIT: Duration = Duration::from_millis(250);
/// Anything else needs one frame, and may lead to another such thing.
const MAX_CHAIN: u32 = 2;

#[derive(Resource, Default)]
pub(crate) struct OpenTick {
    awaits_fixed_step: bool,
    frames_held: u32,
}

/// The fixed clock and what this frame adds to it, if the game has fixed systems that are about to run.
fn fixed_clock(world: &World) -> Option<(&Time<Fixed>, Duration)> {
    let systems = world.resource::<Schedules>().get(FixedUpdate)?;
    let (fixed, time) = (
        world.get_resource::<Time<Fixed>>()?,
        world.get_resource::<Time<Virtual>>()?,
    );
    let is_soon =
        fixed.timestep().as_secs_f64() <= MAX_WAIT.as_secs_f64() * time.effective_speed_f64();
    (systems.systems_len() > 0 && is_soon && !time.delta().is_zero())
        .then_some((fixed, time.delta()))
}

impl OpenTick {
    /// Whether the game's fixed systems sit this frame out. Ask before the fixed loop.
    pub(super) fn is_between_fixed_steps(world: &World) -> bool {
        fixed_clock(world).is_some_and(|(fixed, delta)| fixed.overstep() + delta < fixed.timestep())
    }

    /// The tick's logic has passed something to the game's systems, which may be in `FixedUpdate`.
    pub(super) fn note_commands(world: &mut World) {
        world.resource_mut::<Self>().awaits_fixed_step = true;
    }

    pub(crate) fn note_fixed_step(mut tick: ResMut<Self>) {
        tick.awaits_fixed_step = false;
    }

    /// Whether it must stay open: for certain, and if more is passed to the systems now.
    pub(super) fn must_wait(world: &World) -> (bool, bool) {
        let tick = world.resource::<Self>();
        let may_chain = tick.frames_held < MAX_CHAIN;
        let must = tick.awaits_fixed_step && fixed_clock(world).is_some()
            || may_chain && SyncedStates::is_any_pending(world);
        (must, may_chain)
    }

    pub(super) fn end_frame(world: &mut World, was_held: bool) {
        let mut tick = world.resource_mut::<Self>();
        match was_held {
            true => tick.frames_held += 1,
            false => *tick = Self::default(),
        }
    }
}
