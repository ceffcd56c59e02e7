use torchpass::Migratable;

#[derive(Migratable, Default)]
struct Ship {
    #[sync(precision = 0.0)]
    speed: f32,
}

fn main() {}
