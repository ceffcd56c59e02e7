use torchpass::{Migratable, MigratableHooks};

#[derive(Migratable, Default)]
#[migratable(hook)]
struct Round;

impl MigratableHooks for Round {}

fn main() {}
