use torchpass::{Migratable, RewriteRefs};

#[derive(RewriteRefs, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
struct Body(u32);

#[derive(Clone, PartialEq, serde::Serialize, serde::Deserialize)]
struct Grip(f32);

#[derive(Migratable, Default)]
struct Hand {
    #[sync]
    holding: Option<(Body, Grip)>,
}

fn main() {}
