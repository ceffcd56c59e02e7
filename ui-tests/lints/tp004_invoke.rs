#![deny(warnings)]

use torchpass::prelude::*;

const DELAY: Duration = Duration::from_secs(5);

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Door;

#[torchpass::check]
impl MigratableHooks for Door {
    fn on_session_start(&mut self, cx: &mut Context) {
        cx.invoke(DELAY, |_| {}); //~ TP004
    }
}

#[torchpass::methods]
impl Door {
    #[rpc(host)]
    pub fn open(&mut self, game: &mut Context) {
        game.invoke(DELAY, |game| { //~ TP004
            game.invoke(DELAY, |_| {});
        });
    }
}

#[torchpass::check]
pub fn main_loop(session: &mut Session) {
    if session.is_host() {
        session.cx().unwrap().invoke(DELAY, |_| {}); //~ TP004
    }
    if let Some(mut owned) = session.cx()
        && owned.is_host()
    {
        owned.invoke(DELAY, |_| {}); //~ TP004
    }
}

fn main() {}
