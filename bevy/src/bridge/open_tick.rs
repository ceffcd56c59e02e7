//! When a host keeps its tick open for another frame, so that no call is sent as done before the game
//! has acted on it.

use bevy_app::FixedUpdate;
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time, Virtual};

use crate::synced_state::SyncedStates;

/// A fixed step is waited for this long, in frames.
const MAX_WAIT: u32 = 32;
/// Anything else needs one frame, and may lead to another such thing.
const MAX_CHAIN: u32 = 2;

#[derive(Resource, Default)]
pub(crate) struct OpenTick {
    awaits_fixed_step: bool,
    frames_held: u32,
}

impl OpenTick {
    /// The tick's logic has passed something to the game's systems, which may be in `FixedUpdate`.
    pub(super) fn note_commands(world: &mut World) {
        let fixed = world.resource::<Schedules>().get(FixedUpdate);
        world.resource_mut::<Self>().awaits_fixed_step = fixed
            .is_some_and(|it| it.systems_len() > 0)
            && world.contains_resource::<Time<Fixed>>()
            && world
                .get_resource::<Time<Virtual>>()
                .is_some_and(|it| it.effective_speed() > 0.0);
    }

    pub(crate) fn note_fixed_step(mut tick: ResMut<Self>) {
        tick.awaits_fixed_step = false;
    }

    /// Whether it must stay open: for certain, and if more is passed to the systems now.
    pub(super) fn must_wait(world: &World) -> (bool, bool) {
        let tick = world.resource::<Self>();
        let may_chain = tick.frames_held < MAX_CHAIN;
        let must = tick.awaits_fixed_step && tick.frames_held < MAX_WAIT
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
