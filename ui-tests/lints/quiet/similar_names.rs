//! A game's own types, named like ours.
#![deny(warnings)]

use torchpass::Migratable;

#[derive(Default)]
pub struct PlayerId;

#[derive(Default)]
pub struct TimeUntil;

pub struct Context;

impl Context {
    fn is_host(&self) -> bool {
        true
    }

    fn invoke(&self, run: impl FnOnce()) {
        run();
    }

    fn spawn_task(&self, _: u32) {}

    fn spawn(&self, _: u32) {}
}

#[derive(Migratable, Default)]
pub struct Round {
    pub leader: Option<PlayerId>,
    ends: TimeUntil,
    wave: u32,
}

/// Not `Migratable`, but with the same field.
pub struct Hud {
    wave: u32,
    fade: torchpass::TimeUntil,
}

async fn wait() {}

#[torchpass::check(host)]
pub fn on_the_host(round: &Round, hud: &mut Hud, cx: &Context) {
    let _ = (&round.ends, hud.fade);
    hud.wave += 1;
    cx.invoke(|| {});
    cx.spawn_task(1);
    cx.spawn(2);
}

#[torchpass::check]
pub async fn under_another_is_host(round: &mut Round, cx: &Context, players: &[Context]) {
    if cx.is_host() {
        round.wave += 1;
        let later = wait();
        later.await;
    }
    for player in players {
        if player.is_host() {
            round.wave += 1;
            [&mut *round].into_iter().for_each(|round| round.wave += 1);
        }
    }
}

fn main() {}
