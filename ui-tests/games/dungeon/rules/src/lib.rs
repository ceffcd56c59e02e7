//! A game with no lint attributes. `client` is a second crate, which calls into it.
#![allow(deprecated, unused)]

mod combat;
pub mod main_loop; pub mod net;
#[cfg(feature = "siege")]
mod siege;
pub mod waves;
#[path = "elsewhere/weather.rs"]
mod weather;

use torchpass::prelude::*;

pub use waves::advance as next_wave;

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Horde {
    #[sync(on_change = on_score)]
    pub score: u32,
    pub wave: u32,
    pub shake: u32,
    pub leader: Option<PlayerId>, //~ TP002
    #[local]
    pub bosses: Vec<combat::Boss>,
}

impl MigratableHooks for Horde {
    fn on_host_update(&mut self, cx: &mut Context, _: Duration) {
        next_wave(self);
        waves::shake(self);
        waves::announce(self);
        self.on_score(cx, 0);
        combat::fight(self, cx);
        weather::change(self);
        #[cfg(feature = "siege")]
        siege::begin(self);
    }

    fn on_session_start(&mut self, cx: &mut Context) {
        waves::start_clock(cx);
    }

    fn on_became_host(&mut self, cx: &mut Context, _: PlayerId) {
        waves::start_clock(cx);
    }
}

impl Horde {
    fn on_score(&mut self, _: &mut Context, _: u32) {
        self.shake = 3;
    }
}
