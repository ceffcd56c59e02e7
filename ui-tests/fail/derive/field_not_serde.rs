use torchpass::Migratable;

#[derive(Clone, PartialEq)]
struct Item(u16);

#[derive(Migratable, Default)]
struct Unit {
    #[sync]
    inventory: Vec<Item>,
}

fn main() {}
