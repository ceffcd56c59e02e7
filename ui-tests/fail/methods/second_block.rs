use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[rpc(host)]
    fn claim(&mut self, _: &mut Context) {}
}

#[torchpass::methods]
impl Round {
    #[rpc(host)]
    fn restart(&mut self, _: &mut Context) {}
}

fn main() {
    let _ = (Round::claim(), Round::restart());
}
