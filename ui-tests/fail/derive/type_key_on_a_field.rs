use torchpass::Migratable;

#[derive(Migratable, Default)]
struct Unit {
    #[sync(hooks)]
    health: u32,
}

fn main() {}
