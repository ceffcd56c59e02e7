use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[rpc(host, permission)]
    fn restart(&mut self, _: &mut Context) {}

    #[rpc(host, permission = "")]
    fn pause(&mut self, _: &mut Context) {}
}

fn main() {}
