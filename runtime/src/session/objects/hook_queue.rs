//! The hooks that wait to run, and the loans that they wait for.

use std::{any::Any, collections::VecDeque, mem};

use super::types::{TypeEntry, Types};
use crate::{
    ids::ObjectId,
    replica::{FieldKey, OldValue, TypeIndex},
};

#[derive(Clone, Copy)]
pub(crate) enum HookKind {
    SessionStart,
    HostUpdate,
    PlayerJoined,
    PlayerLeft,
    PlayerRestored,
    BeforeCapture,
    AfterRestore,
    BecameHost,
    Spawn,
    Despawn,
    HostChanged,
    LostHost,
}

/// A hook that waits until nothing is lent, so that it can reach everything.
pub(crate) enum PendingHook {
    Spawn(TypeIndex, ObjectId),
    /// For a placed component whose state came before the level did.
    LateSpawn(TypeIndex, ObjectId),
    Despawn(TypeIndex, ObjectId, Box<dyn Any + Send>),
    Change(FieldKey, ObjectId, OldValue),
}

/// A component whose value is out on loan, with a default in its place.
struct Loan {
    component: (TypeIndex, ObjectId),
    end: LoanEnd,
}

/// Where a lent value goes back to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LoanEnd {
    Store,
    /// The store, with no touch: it went to a hook that turned out not to be overridden.
    StoreUntouched,
    /// It was removed. Its despawn hook, if it has one, waits at this place in the queue.
    Removed(Option<usize>),
}

impl Loan {
    fn is_of(&self, ty: TypeIndex, object: ObjectId) -> bool {
        self.component == (ty, object) && !matches!(self.end, LoanEnd::Removed(_))
    }
}

/// Keeps hooks waiting until it is [released](HookQueue::release).
#[must_use]
pub(crate) struct Hold {
    was_held: bool,
}

pub(crate) struct HookQueue {
    pending: VecDeque<PendingHook>,
    /// Innermost last.
    loans: Vec<Loan>,
    is_held: bool,
    /// By type, a bit for each hook that it may override. A default body reports itself when it
    /// first runs, and is never called again.
    overridden: Vec<u16>,
}

impl HookQueue {
    pub(super) fn new(types: &Types) -> Self {
        let bits = |(_, entry): (_, &TypeEntry)| if entry.has_hooks { u16::MAX } else { 0 };
        Self {
            pending: VecDeque::new(),
            loans: Vec::new(),
            is_held: false,
            overridden: types.iter().map(bits).collect(),
        }
    }

    #[inline]
    pub(crate) fn may_have(&self, ty: TypeIndex, kind: HookKind) -> bool {
        self.overridden[ty.index()] & 1 << kind as u16 != 0
    }

    pub(super) fn mark_absent(&mut self, ty: TypeIndex, kind: HookKind) {
        self.overridden[ty.index()] &= !(1 << kind as u16);
    }

    /// Returns its place in the queue.
    pub(crate) fn push(&mut self, hook: PendingHook) -> usize {
        self.pending.push_back(hook);
        self.pending.len() - 1
    }

    pub(crate) fn pop(&mut self) -> Option<PendingHook> {
        self.pending.pop_front()
    }

    /// Takes the `on_change` methods out, and leaves the rest in order.
    pub(crate) fn take_changes(&mut self) -> VecDeque<PendingHook> {
        let all = mem::take(&mut self.pending).into_iter();
        let (changes, rest) = all.partition(|hook| matches!(hook, PendingHook::Change(..)));
        self.pending = rest;
        changes
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    /// Whether there are hooks, and they may run now.
    #[inline]
    pub(crate) fn is_ready(&self) -> bool {
        !self.pending.is_empty() && !self.is_held && self.loans.is_empty()
    }

    pub(crate) fn hold(&mut self) -> Hold {
        Hold {
            was_held: mem::replace(&mut self.is_held, true),
        }
    }

    pub(crate) fn release(&mut self, hold: Hold) {
        self.is_held = hold.was_held;
    }

    /// The components that wait for their despawn hooks, each with its place in the queue.
    pub(crate) fn despawns(&self) -> impl Iterator<Item = ((TypeIndex, ObjectId), usize)> {
        self.pending
            .iter()
            .enumerate()
            .filter_map(|(place, hook)| match *hook {
                PendingHook::Despawn(ty, object, _) => Some(((ty, object), place)),
                _ => None,
            })
    }

    pub(crate) fn despawned_mut(&mut self, place: usize) -> &mut Box<dyn Any + Send> {
        match &mut self.pending[place] {
            PendingHook::Despawn(.., value) => value,
            _ => unreachable!("the queue only grows while a place in it is kept"),
        }
    }

    #[inline]
    pub(crate) fn is_lent(&self, ty: TypeIndex, object: ObjectId) -> bool {
        self.loans.iter().any(|loan| loan.is_of(ty, object))
    }

    pub(crate) fn begin_loan(&mut self, ty: TypeIndex, object: ObjectId) {
        self.loans.push(Loan {
            component: (ty, object),
            end: LoanEnd::Store,
        });
    }

    /// Ends the innermost loan.
    pub(crate) fn end_loan(&mut self) -> Option<LoanEnd> {
        self.loans.pop().map(|loan| loan.end)
    }

    pub(crate) fn mark_loan_untouched(&mut self) {
        if let Some(loan) = self
            .loans
            .last_mut()
            .filter(|loan| loan.end == LoanEnd::Store)
        {
            loan.end = LoanEnd::StoreUntouched;
        }
    }

    pub(super) fn mark_removed(&mut self, ty: TypeIndex, object: ObjectId, despawn: Option<usize>) {
        if let Some(loan) = self.loans.iter_mut().find(|loan| loan.is_of(ty, object)) {
            loan.end = LoanEnd::Removed(despawn);
        }
    }
}
