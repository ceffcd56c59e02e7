use torchpass::prelude::*;

#[derive(Migratable, Default)]
pub struct Round {
    #[torchpass(deny(TP002))]
    pub leader: PlayerId,
}

#[torchpass::check]
#[torchpass(allow)]
fn main() {}
