#![deny(warnings)]

use torchpass::prelude::*;

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Unchecked; //~ TP008

impl MigratableHooks for Unchecked {
    fn on_spawn(&mut self, _: &mut Context) {}
    fn on_despawn(&mut self, _: &mut Context) {}
}

#[derive(Migratable, Default, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
#[migratable(hooks)]
pub enum Weather { //~ TP008
    #[default]
    Dry,
}

impl MigratableHooks for Weather {
    #[torchpass::check]
    fn on_spawn(&mut self, _: &mut Context) {}
    fn on_despawn(&mut self, _: &mut Context) {}
}

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct InAModule;

#[torchpass::check]
mod hooks {
    impl torchpass::MigratableHooks for super::InAModule {}

    #[cfg(false)]
    impl torchpass::MigratableHooks for super::Missing {}
}

#[derive(Migratable, Default)]
#[migratable(hooks)]
#[torchpass(allow(TP008))]
pub struct Allowed;

impl MigratableHooks for Allowed {
    fn on_spawn(&mut self, _: &mut Context) {}
}

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Pool<T>(#[local] pub Vec<T>);

#[torchpass::check]
impl<T: Copy + 'static> MigratableHooks for Pool<T> {}

fn main() {}
