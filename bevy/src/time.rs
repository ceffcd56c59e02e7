use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time};

/// The clock of `Time<Shared>`, which is the same on every machine.
///
/// It counts from the start of the game, through every migration, and stands still in a
/// [pause](torchpass::Context::set_paused). Outside a game it is zero. In the fixed schedules its
/// `delta` is the fixed step, or zero in a pause.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shared {
    is_running: bool,
    is_paused: bool,
    frame: Duration,
}

impl Shared {
    /// Call it once a frame, with the time and whether it is paused. A joiner's first frame takes no
    /// time, nor does one that goes back.
    pub(crate) fn follow(time: &mut Time<Self>, clock: Option<(Duration, bool)>) {
        let (elapsed, is_paused) = clock.unwrap_or_default();
        let frame = elapsed.saturating_sub(time.elapsed());
        *time.context_mut() = Self {
            is_running: clock.is_some(),
            is_paused,
            frame: Some(frame)
                .filter(|_| time.context().is_running)
                .unwrap_or_default(),
        };
        Self::set(time, elapsed, time.context().frame);
    }

    pub(crate) fn begin_fixed_step(mut time: ResMut<Time<Self>>, fixed: Option<Res<Time<Fixed>>>) {
        let (elapsed, clock) = (time.elapsed(), time.context());
        let step = fixed.filter(|_| clock.is_running && !clock.is_paused);
        Self::set(
            &mut time,
            elapsed,
            step.map_or(Duration::ZERO, |it| it.delta()),
        );
    }

    pub(crate) fn end_fixed_steps(mut time: ResMut<Time<Self>>) {
        let (elapsed, frame) = (time.elapsed(), time.context().frame);
        Self::set(&mut time, elapsed, frame);
    }

    fn set(time: &mut Time<Self>, elapsed: Duration, delta: Duration) {
        *time = Time::new_with(*time.context());
        time.advance_to(elapsed.saturating_sub(delta));
        time.advance_to(elapsed);
    }
}
