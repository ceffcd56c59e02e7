//! What is known of all the code in sight: its functions, who calls them, and so who runs them.

mod callees;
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
use types::{Placeholders, TypeTable};

pub(crate) use callees::{Callees, Certainty, Site};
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

/// What a function's result may be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gives {
    /// That of a host check.
    Outcome,
    /// One of Bevy's run conditions.
    Condition,
    Other,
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

pub(crate) struct Function {
    pub(crate) name: String,
    /// The type of its `impl`, or the trait that declares it.
    pub(crate) owner: Option<String>,
    pub(crate) role: Role,
    /// By the attributes on it and around it.
    pub(crate) allowed: Allowed,
    /// Another macro will check it.
    pub(crate) is_deferred: bool,
    pub(crate) gives: Gives,
    /// It waits for a thread's end somewhere.
    pub(crate) joins_a_thread: bool,
    /// The work that the `on_became_host` beside it starts.
    pub(crate) restarted: crate::rules::Restarted,
    /// The trait that it is part of.
    implements: Option<String>,
    module: ModuleId,
    krate: CrateId,
    is_private: bool,
    is_test: bool,
    is_async: bool,
    /// It takes what only Bevy's `InputStep` has.
    takes_a_step: bool,
    /// How many arguments follow `self`, if it has one.
    arity: Option<usize>,
    takes_mut: bool,
    returns: Types,
    placeholders: Placeholders,
    verdict: Verdict,
}

impl Function {
    /// Its name, under that of its type.
    fn title(&self) -> String {
        match &self.owner {
            Some(owner) => format!("{owner}::{}", self.name),
            None => self.name.clone(),
        }
    }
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
