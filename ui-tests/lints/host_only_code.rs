#![deny(warnings)]

use torchpass::prelude::*;

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Round {
    wave: u32,
}

#[torchpass::check]
pub mod conditions {
    use super::*;

    pub fn branches(round: &mut Round, cx: &Context, object: ObjectId, busy: bool) {
        if !cx.is_proxy(object) {
            round.wave = 1; //~ TP001
        }
        if busy && (cx.is_host() && round.wave > 0) {
            round.wave = 2; //~ TP001
        }
        if !cx.is_host() || busy {
            round.wave = 0;
        } else {
            round.wave = 3; //~ TP001
        }
        if cx.is_host() || !cx.is_proxy(object) {
            round.wave = 4; //~ TP001
        }
        let hosting = cx.is_host();
        if hosting != false {
            round.wave = 5; //~ TP001
        }
    }

    pub fn matches(round: &mut Round, cx: &Context, busy: bool) {
        match cx.is_host() {
            false => round.wave = 0,
            _ => round.wave = 1, //~ TP001
        }
        match (busy, cx.is_host()) {
            (_, true) => round.wave = 2, //~ TP001
            _ => round.wave = 0,
        }
        match round.wave {
            1 if cx.is_host() => round.wave = 3, //~ TP001
            _ => round.wave = 0,
        }
    }

    pub fn guards(round: &mut Round, cx: &Context, objects: &[ObjectId]) {
        for &object in objects {
            if cx.is_proxy(object) {
                continue;
            }
            round.wave = 1; //~ TP001
        }
        loop {
            if !cx.is_host() {
                break;
            }
            round.wave = 2; //~ TP001
        }
        round.wave = 0;
        match cx.is_host() {
            true => {}
            false => return,
        }
        round.wave = 3; //~ TP001
    }

    pub fn exits(round: &mut Round, cx: &Context) {
        if !cx.is_host() {
            std::process::exit(1);
        }
        round.wave = 1; //~ TP001
    }

    pub fn wrappers(round: &mut Round, cx: &Context) {
        on_the_host(cx, || round.wave = 1); //~ TP001
        also_offline(cx, true, || round.wave = 0);
    }

    fn on_the_host(cx: &Context, work: impl FnOnce()) {
        if cx.is_host() {
            work();
        }
    }

    fn also_offline(cx: &Context, is_offline: bool, mut work: impl FnMut()) {
        if cx.is_host() {
            work();
        } else if is_offline {
            work();
        }
    }

    pub fn rebuilding(round: &mut Round, cx: &Context, event: &Event) {
        if matches!(event, Event::BecameHost { .. }) && cx.is_host() {
            round.wave = 0;
        }
    }

    pub fn assertions(round: &mut Round, cx: &Context) {
        round.wave = 0;
        assert!(cx.is_host(), "only the host starts a round");
        round.wave = 1; //~ TP001
    }

    impl MigratableHooks for Round {
        fn on_player_joined(&mut self, _: &mut Context, _: PlayerId) {
            self.wave = 1; //~ TP001
        }

        fn on_player_restored(&mut self, _: &mut Context, _: PlayerId) {
            self.wave = 2; //~ TP001
        }

        fn on_before_capture(&mut self, cx: &mut Context) {
            if cx.is_proxy(cx.this::<Self>()) {
                self.wave = 3; //~ TP001
            }
        }
    }
}

fn main() {}
