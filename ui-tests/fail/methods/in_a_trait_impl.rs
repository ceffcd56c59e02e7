use torchpass::prelude::*;

pub trait Prize {
    fn claim(&mut self, cx: &mut Context);
}

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Prize for Round {
    #[rpc(host)]
    fn claim(&mut self, _: &mut Context) {}
}

fn main() {}
