//! One warning from each macro.

use torchpass::prelude::*;

#[derive(Migratable, Default)]
pub struct Round {
    pub wave: u32,
    pub leader: PlayerId, //~ TP002
}

#[torchpass::methods]
impl Round {
    #[rpc(host)]
    pub fn restart(&mut self, _: &mut Context) {
        self.wave = 0; //~ TP001
        #[torchpass(allow(TP001))]
        self.wave += 1;
    }
}

#[torchpass::check(host)]
pub fn later(cx: &mut Context) {
    cx.invoke(Duration::ZERO, |_| {}); //~ TP004
}
