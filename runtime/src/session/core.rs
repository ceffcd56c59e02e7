//! The state of a session that a [`Context`](super::Context) reaches, beside the live structs.

use std::{any::Any, collections::VecDeque};

use super::{
    Event, hooks::AbsentHooks, registry::Registry, scenery::PlacedObjects, scribbles::LocalEdits,
    task::Tasks,
};
use crate::{
    ids::{GameTime, ObjectId},
    protocol::Node,
    replica::{FieldKey, OldValue, PendingOwnerWrites, TypeIndex},
    schema::Handles,
};

pub(super) struct Core {
    pub(super) node: Node,
    pub(super) handles: Handles,
    pub(super) events: Vec<Event>,
    pub(super) tasks: Tasks,
    pub(super) owner_writes: PendingOwnerWrites,
    pub(super) scenery: PlacedObjects,
    /// By type.
    pub(super) absent_hooks: Vec<AbsentHooks>,
    /// By type.
    pub(super) scribbles: Vec<LocalEdits>,
    /// Innermost last.
    pub(super) lent: Vec<Lent>,
    pub(super) deferred: VecDeque<Deferred>,
    /// Whether deferred hooks must go on waiting, though nothing is lent.
    pub(super) is_deferring: bool,
    pub(super) locals_made: u64,
    /// No timer is due before this.
    pub(super) next_timer: GameTime,
    pub(super) next_capture: GameTime,
}

/// A component whose value is out on loan, with a default in its place.
pub(super) struct Lent {
    pub(super) ty: TypeIndex,
    pub(super) object: ObjectId,
    pub(super) was_removed: bool,
    /// Where its despawn hook waits in the queue, with a default until the loan ends.
    pub(super) despawn_at: Option<usize>,
    /// It went to a hook that turned out not to be overridden.
    pub(super) is_untouched: bool,
}

/// A hook that waits until nothing is lent, so that it can reach everything.
pub(super) enum Deferred {
    Spawn(TypeIndex, ObjectId),
    /// For a placed component whose state came before the level did.
    LateSpawn(TypeIndex, ObjectId),
    Despawn(TypeIndex, ObjectId, Box<dyn Any + Send>),
    Change(FieldKey, ObjectId, OldValue),
}

impl Core {
    pub(super) fn new(node: Node, registry: &Registry) -> Self {
        let types = registry.catalog.types().len();
        Self {
            node,
            handles: Handles::default(),
            events: Vec::new(),
            tasks: Tasks::default(),
            owner_writes: PendingOwnerWrites::new(&registry.catalog),
            scenery: PlacedObjects::default(),
            absent_hooks: vec![AbsentHooks::default(); types],
            scribbles: vec![LocalEdits::default(); types],
            lent: Vec::new(),
            deferred: VecDeque::new(),
            is_deferring: false,
            locals_made: 0,
            next_timer: GameTime::default(),
            next_capture: GameTime::default(),
        }
    }
}
