use torchpass::Migratable;

#[derive(Migratable, Default)]
struct Unit<'a> {
    #[sync]
    name: &'a str,
}

fn main() {}
