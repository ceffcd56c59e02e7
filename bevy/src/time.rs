use std::time::Duration;

use bevy_time::Time;

/// The clock of `Time<Shared>`, which is the same on every machine.
///
/// It counts from the start of the game, through every migration, and stands still in a
/// [pause](torchpass::Context::set_paused). Outside a game it is zero.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shared {
    is_running: bool,
}

impl Shared {
    /// Call it once a frame. A joiner's first frame takes no time, nor does one that goes back.
    pub(crate) fn follow(time: &mut Time<Self>, now: Option<Duration>) {
        let elapsed = now.unwrap_or_default();
        if !time.context().is_running || elapsed < time.elapsed() {
            *time = Time::default();
            time.advance_to(elapsed);
        }
        time.advance_to(elapsed);
        time.context_mut().is_running = now.is_some();
    }
}
