#![deny(warnings)]

use serde::{Deserialize, Serialize};
use torchpass::{Context, Migratable, Ref, RewriteRefs, SyncMap, SyncVec};

#[derive(Migratable, Default)]
struct Marker;

#[derive(Migratable, Default)]
struct Score(#[sync] u32, #[sync(hidden, rename = "bonus")] u32);

#[derive(Migratable, Default)]
#[migratable(rename = "Creature", alias = "Monster", alias = "Mob")]
struct Unit {
    #[sync(owner, on_change = turned)]
    r#type: u8,
    #[sync(private, on_change = self::renamed)]
    name: String,
    #[sync]
    leader: Option<Ref<Self>>,
    #[sync]
    #[cfg(any())]
    left_out: NoSuchType,
    #[sync]
    notes: SyncMap<u8, String>,
}

impl Unit {
    fn turned(&mut self, _: &mut Context, _: u8) {}
}

fn renamed(_: &mut Unit, _: &mut Context, _: String) {}

#[derive(Migratable, Default)]
struct Bag<T, Link: Copy, const SLOTS: usize = 4>
where
    T: Clone,
{
    #[sync]
    items: SyncVec<T>,
    #[sync(refs)]
    link: Option<Link>,
}

#[derive(Migratable, RewriteRefs, Default, Clone, PartialEq, Serialize, Deserialize)]
#[sync(hidden)]
enum Plan<T> {
    #[default]
    Wait,
    Then(T, Box<Self>),
}

#[derive(RewriteRefs)]
enum Never {}

fn main() {
    assert_eq!(Marker::stable_name(), "Marker");
    assert_eq!(Score::stable_name(), "Score");
    assert_eq!(Unit::stable_name(), "Creature");
    assert_eq!(Unit::aliases(), ["Monster", "Mob"]);
    assert_eq!(Bag::<String, u8, 2>::stable_name(), "Bag<String, u8, 2>");
    assert_eq!(Plan::<Vec<Ref<Unit>>>::stable_name(), "Plan<Vec<Ref<Unit>>>");
    assert_eq!(size_of::<Never>(), 0);
}
