use torchpass::Migratable;

#[derive(Migratable, Default)]
struct Ship {
    #[sync(owner, predicted)]
    at: f32,
}

fn main() {}
