//! What a type's samples tell of the handles in it, as a session starts.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
};

use serde::{Serialize, de::DeserializeOwned};

use super::{RefRewriter, Rewrite, Route, Spotter, census::Census, registry::Registry};
use crate::codec::{
    cbor,
    samples::{self, Coverage},
};

/// How often each type occurs in a sample, by its name.
type Counts = BTreeMap<&'static str, usize>;

#[derive(Default)]
pub(crate) struct Survey {
    /// serde finds handles that `RewriteRefs` does not.
    pub(in super::super) needs_serde: bool,
    /// The samples leave out a part of the type, so only its real values can tell.
    pub(in super::super) is_blind: bool,
    /// The types that occur where nothing would rewrite them. Most are no handles.
    pub(crate) unreached: BTreeSet<&'static str>,
}

impl Survey {
    pub(crate) fn of<T: Serialize + DeserializeOwned>(by_trait: Rewrite<T>) -> Self {
        let mut survey = Self::default();
        let zero_refusals = &Registry::get().zero_refusals;
        let coverage = samples::for_each(zero_refusals, &mut |mut sample: T, met| {
            let mut reached = Census::default();
            by_trait(&mut sample, &mut RefRewriter::counting(&mut reached));
            let (spotter, written) = (Spotter::beside(&reached), RefCell::new(Counts::new()));
            let note = |name| {
                *written.borrow_mut().entry(name).or_default() += 1;
                spotter.kind_of(name)
            };
            match cbor::append_marked(&sample, &note, &mut Vec::new()) {
                Ok(_) => survey.compare(&reached, &written.into_inner(), met),
                Err(_) => survey.is_blind = true,
            }
        });
        survey.is_blind |= coverage == Coverage::Partial;
        survey
    }

    pub(crate) fn route<T>(&self, by_trait: Rewrite<T>) -> Route<T> {
        let mut route = Route::both(by_trait);
        route.asks_serde = self.needs_serde || self.is_blind;
        route
    }

    /// Compares what `RewriteRefs` reached in one sample, what was in sight as it was written, and
    /// what was asked for as it was built.
    fn compare(&mut self, reached: &Census, written: &Counts, met: &[&'static str]) {
        let registry = Registry::get();
        let mut rewritten: Counts = reached.tallies().map(|it| (it.name, it.all)).collect();
        for (&name, &count) in written {
            if count <= rewritten.get(name).copied().unwrap_or(0) {
                continue;
            }
            if registry.find(name).is_some() {
                self.needs_serde = true;
                rewritten.insert(name, count);
            } else {
                self.unreached.insert(name);
            }
        }

        // A handle accounts for the types that it is made of, which may be handles too. Those of an
        // unregistered one are not known, so it gets the benefit of the doubt.
        let (mut accounted, mut doubtful) = (Counts::new(), 0);
        for (name, count) in rewritten {
            let Some(kind) = registry.find(name) else {
                doubtful += count;
                continue;
            };
            for part in (registry.entries[kind].parts)(&registry.zero_refusals) {
                *accounted.entry(part).or_default() += count;
            }
        }
        let mut built = Counts::new();
        for &name in met {
            *built.entry(name).or_default() += 1;
        }
        for (name, count) in built {
            if count > accounted.get(name).copied().unwrap_or(0) + doubtful {
                self.unreached.insert(name);
            }
        }
    }
}
