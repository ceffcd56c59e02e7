use torchpass::Migratable;

#[derive(Migratable, Default)]
struct Ship {
    #[sync(smooth = 0.5)]
    at: f32,
}

fn main() {}
