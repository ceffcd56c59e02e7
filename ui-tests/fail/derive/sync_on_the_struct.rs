use torchpass::Migratable;

#[derive(Migratable, Default)]
#[sync]
struct Unit {
    health: u32,
}

fn main() {}
