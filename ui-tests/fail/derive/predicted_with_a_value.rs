use torchpass::Migratable;

#[derive(Migratable, Default)]
struct Ship {
    #[sync(predicted = true)]
    at: f32,
}

fn main() {}
