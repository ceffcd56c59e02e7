use torchpass::Migratable;

#[derive(Migratable, Default)]
struct Unit {
    #[sync(rename = hp)]
    health: u32,
}

fn main() {}
