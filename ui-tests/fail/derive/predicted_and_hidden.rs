use torchpass::Migratable;

#[derive(Migratable, Default)]
struct Ship {
    #[sync(predicted, hidden)]
    at: f32,
}

fn main() {}
