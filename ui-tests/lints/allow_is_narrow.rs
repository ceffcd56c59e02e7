#![deny(warnings)]

use torchpass::prelude::*;

#[derive(Migratable, Default)]
pub struct Round {
    wave: u32,
    #[torchpass(allow(TP001))]
    leader: PlayerId, //~ TP002
}

#[torchpass::check(host)]
pub fn update(round: &mut Round, cx: &Context) {
    #[torchpass(allow(TP001))]
    round.wave += 1;
    round.wave += 2; //~ TP001
    #[torchpass(allow(TP003))]
    round.wave += 3; //~ TP001
    round.leader = cx.sender();
}

fn main() {}
