use torchpass::Migratable;

#[derive(Migratable, Default)]
struct Unit {
    #[sync(hiden)]
    seed: u64,
}

fn main() {}
