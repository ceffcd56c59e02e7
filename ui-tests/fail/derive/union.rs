use torchpass::Migratable;

#[derive(Migratable)]
union Number {
    whole: u32,
    real: f32,
}

fn main() {}
