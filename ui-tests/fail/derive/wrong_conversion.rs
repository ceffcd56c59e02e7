use torchpass::Migratable;

mod percent {
    pub fn to_wire(share: f32) -> u8 {
        (share * 100.0) as u8
    }

    pub fn from_wire(percent: u8) -> f32 {
        f32::from(percent) / 100.0
    }
}

#[derive(Migratable, Default)]
struct Unit {
    #[sync(with = percent)]
    charge: f32,
}

fn main() {}
