use torchpass::Migratable;

#[derive(Migratable, Default)]
struct Unit {
    #[sync(owner, owner)]
    aim: f32,
}

fn main() {}
