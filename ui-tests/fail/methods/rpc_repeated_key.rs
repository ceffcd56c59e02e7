use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[rpc(host, permission = "admin", permission = "referee")]
    fn restart(&mut self, _: &mut Context) {}
}

fn main() {}
