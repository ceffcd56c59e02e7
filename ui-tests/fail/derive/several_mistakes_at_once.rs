use torchpass::Migratable;

#[derive(Migratable, Default)]
struct Unit {
    #[sync(hiden)]
    seed: u64,
    #[sync(owner, private, rename)]
    aim: f32,
    #[sync]
    born: Option<std::time::Instant>,
}

fn main() {}
