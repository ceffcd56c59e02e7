use torchpass::Migratable;

#[derive(Migratable, Default)]
struct Unit {
    #[sync(on_change = hurt)]
    health: u32,
}

impl Unit {
    fn hurt(&mut self, _old: u32) {}
}

fn main() {}
