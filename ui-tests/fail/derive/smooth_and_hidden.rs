use torchpass::Migratable;

#[derive(Migratable, Default)]
struct Ship {
    #[sync(hidden, smooth)]
    at: f32,
}

fn main() {}
