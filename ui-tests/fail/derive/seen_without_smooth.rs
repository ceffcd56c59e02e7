use torchpass::prelude::*;

#[derive(Migratable, Default)]
struct Ship {
    #[sync]
    at: f32,
}

fn is_drawn(cx: &Context, ship: Ref<Ship>) -> bool {
    cx.seen(ship).is_some()
}

fn main() {}
