use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Pool<T>(Vec<T>);

#[torchpass::methods]
impl<T> Pool<T> {
    #[rpc(host)]
    fn drain(&mut self, _: &mut Context) {}
}

fn main() {
    let _ = Pool::<u8>::drain();
}
