use torchpass::Migratable;

#[derive(Migratable, Default)]
struct Unit {
    #[sync]
    #[local]
    health: u32,
}

fn main() {}
