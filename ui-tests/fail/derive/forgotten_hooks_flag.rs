use torchpass::{Migratable, MigratableHooks};

#[derive(Migratable, Default)]
struct Round;

impl MigratableHooks for Round {}

fn main() {}
