use torchpass::Migratable;

#[derive(Migratable, Default)]
struct Unit {
    #[sync(on_change = hurt)]
    health: u32,
}

fn main() {}
