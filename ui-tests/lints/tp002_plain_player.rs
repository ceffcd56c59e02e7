#![deny(warnings)]

use std::collections::{BTreeSet, HashMap};
use torchpass::prelude::*;

type Killer = Option<PlayerId>;
type Scores = HashMap<PlayerId, u32>;

/// Like a list from another crate.
#[derive(Default)]
pub struct Ring<T>(Vec<T>);

impl<T> IntoIterator for Ring<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

#[derive(Migratable, Default)]
pub struct Round {
    pub leader: PlayerId, //~ TP002
    pub killer: Killer, //~ TP002
    pub queue: Vec<PlayerId>, //~ TP002
    pub scores: Scores, //~ TP002
    pub teams: HashMap<String, BTreeSet<PlayerId>>, //~ TP002
    pub targets: HashMap<PlayerId, PlayerId>, //~ TP002
    pub hits: Vec<(u32, f32, Option<PlayerId>)>, //~ TP002
    pub recent: Ring<PlayerId>, //~ TP002
}

#[derive(Migratable, Default)]
pub struct Carrier<T>(pub T, pub PlayerId); //~ TP002

fn main() {}
