#![deny(warnings)]

use torchpass::prelude::*;

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Round {
    wave: u32,
    depth: u32,
    flash: u32,
    shown: u32,
    glow: u32,
}

#[torchpass::methods]
impl Round {
    #[rpc(host)]
    pub fn restart(&mut self, cx: &mut Context) {
        self.advance();
        self.light_up();
        self.show();
        self.fade();
        Self::dig(self, 3);
        cx.each(Self::reset);
    }

    pub fn update(&mut self, cx: &Context) {
        if Self::leads(cx) {
            self.advance();
            self.wave = 0; //~ TP001
        }
    }

    #[rpc(all)]
    pub fn celebrate(&mut self, _: &mut Context) {
        self.light_up();
    }

    fn leads(cx: &Context) -> bool {
        cx.is_host()
    }

    fn advance(&mut self) {
        self.count();
    }

    fn count(&mut self) {
        self.wave += 1; //~ TP001
    }

    fn dig(&mut self, levels: u32) {
        self.depth += 1; //~ TP001
        if levels > 0 {
            self.dig(levels - 1);
        }
    }

    fn reset(&mut self, _: &mut Context) {
        self.wave = 0; //~ TP001
    }

    // Every machine calls this one.
    fn light_up(&mut self) {
        self.flash = 1;
    }

    // Anything may call this one.
    pub fn show(&mut self) {
        self.shown += 1;
    }

    // Every machine calls this one, from another item.
    fn fade(&mut self) {
        self.glow = 0;
    }
}

#[torchpass::check]
impl MigratableHooks for Round {
    fn on_host_update(&mut self, _: &mut Context, _: Duration) {
        self.advance();
    }

    fn on_spawn(&mut self, _: &mut Context) {
        self.fade();
    }
}

#[torchpass::check]
pub mod rules {
    use super::*;

    pub fn update(round: &mut Round, cx: &Context) {
        if cx.is_host() {
            advance(round);
            draw(round);
            #[torchpass(allow(TP001))]
            log(round);
        }
        draw(round);
    }

    fn advance(round: &mut Round) {
        round.wave += 1; //~ TP001
    }

    fn draw(round: &mut Round) {
        round.shown += 1;
    }

    fn log(round: &mut Round) {
        round.depth += 1;
    }
}

fn main() {}
