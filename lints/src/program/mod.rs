//! What is known of all the code in sight: its functions, who calls them, and so who runs them.

mod callees;
mod function;
mod modules;
mod outline;
mod reach;
mod role;
mod types;
mod words;

use std::collections::{HashMap, HashSet};

use syn::Item;

use crate::{code::Allowed, walk::Summary};
use modules::{ModuleId, Modules};
use reach::Verdict;
use types::TypeTable;

pub(crate) use callees::{Callees, Certainty, Site};
pub(crate) use function::{Function, Gives};
pub(crate) use reach::{Call, Machine, Runs, Step};
pub use reach::{Chain, Link};
pub(crate) use role::Role;
pub(crate) use types::{Keeping, Types};

/// A crate's items, or a few of them, with every module inline.
pub struct Crate {
    /// What is at its root.
    pub items: Vec<Item>,
    /// The crates in sight that it depends on, by the names that it knows them by.
    pub dependencies: Vec<(String, CrateId)>,
    /// A test or a benchmark. It may call anything, which says nothing about the game.
    pub is_test: bool,
    /// All of it is under `#[torchpass::check(host)]`.
    pub is_host_only: bool,
    /// What is allowed in all of it.
    pub allowed: Allowed,
}

/// A crate, by its place in the list that was surveyed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CrateId(pub usize);

/// A function, by its place in a [`Program`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(usize);

/// How much of a game is in sight.
#[derive(Clone, Copy)]
pub enum Extent<'a> {
    /// All of it, and so every call.
    Whole,
    /// The item of a macro. An item within it that has a macro of its own is left to that.
    Item,
    /// One file, and these words from the modules below it, which can call its private functions.
    File(&'a HashSet<String>),
}

/// One of Bevy's system sets, in one schedule.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct SystemSet {
    schedule: String,
    /// Its type, if that is in sight.
    defined: Option<ModuleId>,
    /// The rest of how it is written.
    value: String,
}

/// The functions of some crates, and which machines run each.
#[derive(Default)]
pub struct Program {
    functions: Vec<Function>,
    by_name: HashMap<String, Vec<FunctionId>>,
    /// Each crate's first function. The rest follow, each after those that are nested in it.
    first_functions: Vec<FunctionId>,
    /// For each crate, those whose types it can meet.
    upstream: Vec<HashSet<CrateId>>,
    modules: Modules,
    types: TypeTable,
    /// Those that are defined in sight.
    traits: HashSet<String>,
    /// Of the functions that have anything to tell their callers.
    summaries: HashMap<FunctionId, Summary>,
    /// Those that run only on the host.
    host_sets: HashSet<SystemSet>,
    calls: Vec<Call>,
}

impl Program {
    pub(crate) fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.0]
    }

    /// Every function of a crate, and then those of the later ones.
    pub(crate) fn functions_from(
        &self,
        krate: CrateId,
    ) -> impl Iterator<Item = FunctionId> + use<> {
        (self.first_functions[krate.0].0..).map(FunctionId)
    }

    /// Returns whether this is news.
    pub(crate) fn learn_summary(&mut self, id: FunctionId, summary: Summary) -> bool {
        summary != Summary::default() && self.summaries.insert(id, summary) != Some(summary)
    }

    /// Returns whether this is news.
    pub(crate) fn learn_host_set(&mut self, set: SystemSet) -> bool {
        self.host_sets.insert(set)
    }

    pub(crate) fn is_host_set(&self, set: &SystemSet) -> bool {
        self.host_sets.contains(set)
    }

    fn ids(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.functions.len()).map(FunctionId)
    }

    fn named(&self, name: &str) -> impl Iterator<Item = FunctionId> {
        self.by_name.get(name).into_iter().flatten().copied()
    }
}
