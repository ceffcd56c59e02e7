use torchpass::Migratable;

#[derive(Migratable)]
struct Unit {
    #[sync]
    health: u32,
}

fn main() {}
