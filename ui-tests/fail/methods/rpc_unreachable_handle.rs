use torchpass::prelude::*;
use torchpass::{Handle, RewriteRefs};

#[derive(RewriteRefs, Clone, Copy, serde::Serialize, serde::Deserialize)]
struct Body(u64);

impl Handle for Body {
    fn null() -> Self {
        Self(0)
    }

    fn to_bits(self) -> u64 {
        self.0
    }

    fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Tagged<T>(T);

#[derive(Migratable, Default)]
struct Round;

#[torchpass::methods]
impl Round {
    #[rpc(host)]
    fn aim(&mut self, _: &mut Context, _at: Tagged<Body>) {}
}

fn main() {
    let _ = Round::aim(Tagged(Body(1)));
}
