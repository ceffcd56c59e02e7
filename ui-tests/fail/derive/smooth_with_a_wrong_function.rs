use torchpass::Migratable;

fn turn(from: f32, to: f32) -> f32 {
    from.midpoint(to)
}

#[derive(Migratable, Default)]
struct Ship {
    #[sync(smooth = turn)]
    angle: f32,
}

fn main() {}
