use torchpass::Migratable;

#[derive(Migratable, Default)]
struct Unit {
    #[sync]
    health: u32,
    #[sync(alias = "health")]
    shield: u32,
}

fn main() {}
