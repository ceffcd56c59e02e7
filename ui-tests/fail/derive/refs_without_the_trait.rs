use torchpass::Migratable;

#[derive(Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
struct Squad(Vec<u32>);

#[derive(Migratable, Default)]
struct Unit {
    #[sync(refs)]
    squad: Squad,
}

fn main() {}
