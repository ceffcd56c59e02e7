//! The hooks that wait to run, and the loans that they wait for.

use std::{
    any::{Any, TypeId},
    cell::Cell,
    collections::{BTreeSet, VecDeque},
    mem,
};

use super::types::{TypeEntry, Types};
use crate::{
    ids::{ObjectId, PlayerId},
    replica::{FieldKey, OldValue, TypeIndex},
    rpc::{Cause, RequestBody},
};

#[derive(Clone, Copy)]
pub(crate) enum HookKind {
    SessionStart,
    HostUpdate,
    PlayerJoined,
    PlayerLeft,
    PlayerRestored,
    PlayerForgotten,
    BeforeCapture,
    AfterRestore,
    BecameHost,
    Spawn,
    Despawn,
    HostChanged,
    LostHost,
    Veto,
}

/// A hook that waits until nothing is lent, so that it can reach everything.
pub(crate) enum PendingHook {
    Spawn(TypeIndex, ObjectId),
    /// For a placed component whose state came before the level did.
    LateSpawn(TypeIndex, ObjectId),
    Despawn(TypeIndex, ObjectId, Box<dyn Any + Send>),
    Change(FieldKey, ObjectId, OldValue),
    Call(Box<OwnCall>),
}

/// A call that the host has made, which runs in its place among the hooks.
pub(crate) struct OwnCall {
    pub(crate) id: Cause,
    pub(crate) body: RequestBody,
    /// Its object's, when it was sent. The object may have gone by the time that it runs.
    pub(crate) owner: Option<PlayerId>,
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
    popped: usize,
    calls_waiting: usize,
    /// The despawn hooks that wait behind a call, each with how many hooks came before it.
    despawned_behind_calls: BTreeSet<(TypeIndex, ObjectId, usize)>,
    /// Innermost last.
    loans: Vec<Loan>,
    is_held: bool,
    /// By type, a bit for each hook that it may override. A default body reports itself when it
    /// first runs, and is never called again.
    overridden: Vec<u16>,
    /// The type whose default veto has just run. That has no `&mut` by which to clear its bit.
    default_veto: Cell<Option<TypeId>>,
    own_vetoes: BTreeSet<TypeIndex>,
}

impl HookQueue {
    pub(super) fn new(types: &Types) -> Self {
        let bits = |(_, entry): (_, &TypeEntry)| if entry.has_hooks { u16::MAX } else { 0 };
        Self {
            pending: VecDeque::new(),
            popped: 0,
            calls_waiting: 0,
            despawned_behind_calls: BTreeSet::new(),
            loans: Vec::new(),
            is_held: false,
            overridden: types.iter().map(bits).collect(),
            default_veto: Cell::new(None),
            own_vetoes: BTreeSet::new(),
        }
    }

    #[inline]
    pub(crate) fn may_have(&self, ty: TypeIndex, kind: HookKind) -> bool {
        self.overridden[ty.index()] & 1 << kind as u16 != 0
    }

    pub(super) fn mark_absent(&mut self, ty: TypeIndex, kind: HookKind) {
        self.overridden[ty.index()] &= !(1 << kind as u16);
    }

    pub(crate) fn note_default_veto(&self, id: TypeId) {
        self.default_veto.set(Some(id));
    }

    pub(crate) fn has_own_veto(&self, ty: TypeIndex) -> bool {
        self.own_vetoes.contains(&ty)
    }

    /// Call it once a type's veto has first been asked.
    pub(crate) fn settle_veto(&mut self, ty: TypeIndex, id: TypeId) {
        if self.default_veto.take() == Some(id) {
            self.mark_absent(ty, HookKind::Veto);
        } else {
            self.own_vetoes.insert(ty);
        }
    }

    /// Returns its place in the queue.
    pub(crate) fn push(&mut self, hook: PendingHook) -> usize {
        let place = self.pending.len();
        match hook {
            PendingHook::Call(_) => self.calls_waiting += 1,
            PendingHook::Despawn(ty, object, _) if self.has_calls() => {
                self.despawned_behind_calls
                    .insert((ty, object, self.popped + place));
            }
            _ => {}
        }
        self.pending.push_back(hook);
        place
    }

    pub(crate) fn pop(&mut self) -> Option<PendingHook> {
        let hook = self.pending.pop_front()?;
        match hook {
            PendingHook::Call(_) => self.calls_waiting -= 1,
            PendingHook::Despawn(ty, object, _) => {
                self.despawned_behind_calls
                    .remove(&(ty, object, self.popped));
            }
            _ => {}
        }
        self.popped += 1;
        Some(hook)
    }

    pub(crate) fn has_calls(&self) -> bool {
        self.calls_waiting > 0
    }

    /// The place of a component that was removed after the call that has just been taken was sent.
    pub(crate) fn despawned_since_call(&self, ty: TypeIndex, object: ObjectId) -> Option<usize> {
        let mut its = self
            .despawned_behind_calls
            .range((ty, object, 0)..=(ty, object, usize::MAX));
        its.next().map(|&(.., before)| before - self.popped)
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
