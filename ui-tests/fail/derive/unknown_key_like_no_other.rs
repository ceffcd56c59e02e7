use torchpass::Migratable;

#[derive(Migratable, Default)]
struct Unit {
    #[sync(interpolate)]
    position: f32,
}

fn main() {}
