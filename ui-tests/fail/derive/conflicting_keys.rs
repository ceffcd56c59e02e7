use torchpass::Migratable;

#[derive(Migratable, Default)]
struct Unit {
    #[sync(private, hidden)]
    hand: Vec<u8>,
}

fn main() {}
