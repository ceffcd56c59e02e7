use torchpass::Migratable;

#[derive(Migratable, Default)]
struct Ship {
    #[sync(smooth)]
    gear: u8,
}

fn main() {}
