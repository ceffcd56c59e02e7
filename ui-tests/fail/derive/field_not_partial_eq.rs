use torchpass::Migratable;

#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
struct Item(u16);

#[derive(Migratable, Default)]
struct Unit {
    #[sync]
    weapon: Item,
}

fn main() {}
