use torchpass::Migratable;

#[derive(Migratable, Default)]
struct Unit {
    #[sync(hidden = true)]
    seed: u64,
}

fn main() {}
