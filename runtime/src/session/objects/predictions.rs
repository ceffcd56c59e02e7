//! The step that is running, and what this player's steps have done that no host has confirmed.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use crate::{
    ids::{GameTime, InputNumber, LocalTime, ObjectId, PlayerId, ProcessId, RequestId},
    input::InputValues,
    replica::TypeIndex,
};

/// One input of one player, while it is being run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// Whose input it is.
    pub player: PlayerId,
    /// The time that it stands for, which is the same for the whole game.
    pub dt: Duration,
    /// See [`Context::is_replay`](crate::Context::is_replay).
    pub is_replay: bool,
    /// What it is to move.
    pub objects: Vec<ObjectId>,
}

pub(crate) struct OpenStep {
    pub(crate) step: Step,
    pub(crate) process: ProcessId,
    /// With when it begins, by its player's clock. `None` for a silent player's default.
    pub(crate) number: Option<(InputNumber, LocalTime)>,
    pub(crate) values: InputValues,
    /// The time that was on that player's screen, unless it is out of reach.
    pub(crate) seen: Option<GameTime>,
    /// What it has spawned, and has not moved.
    pub(crate) born: Vec<ObjectId>,
    /// How many of each kind it has spawned.
    pub(crate) spawn_counts: BTreeMap<RequestId, u64>,
}

impl OpenStep {
    /// Names it on every machine, and under every host.
    pub(crate) fn id(&self) -> Option<RequestId> {
        Some(RequestId::derived(&(
            self.step.player,
            self.process,
            self.number?.0,
        )))
    }

    /// Names the next object that `parent` makes of these components. Each kind is counted apart, so that
    /// what only the host spawns does not shift the rest.
    pub(super) fn name_spawn(&mut self, parent: ObjectId, types: &[TypeIndex]) -> Option<ObjectId> {
        let kind = RequestId::derived(&(self.id()?, parent, types));
        let count = self.spawn_counts.entry(kind).or_default();
        *count += 1;
        Some(RequestId::derived(&(kind, *count)).object())
    }
}

#[derive(Default)]
pub(crate) struct Predictions {
    pub(crate) step: Option<OpenStep>,
    /// On a client, each with the input that did it.
    pub(crate) spawns: BTreeMap<ObjectId, InputNumber>,
    pub(crate) despawns: BTreeMap<ObjectId, InputNumber>,
    /// Components that were added to stepped objects, or taken off.
    pub(crate) reshapes: BTreeMap<(TypeIndex, ObjectId), InputNumber>,
    /// Set while the hooks of a rollback run.
    pub(crate) is_rolling_back: bool,
    /// The spawns that a replay has yet to make again. They stay live meanwhile, and go if it does not.
    pub(crate) doubted: BTreeSet<ObjectId>,
    /// The objects whose owner fields this client has teleported, until its writes are next collected.
    pub(crate) teleports: BTreeSet<ObjectId>,
}

impl Predictions {
    /// Whether the object is here, or gone, ahead of the replica.
    #[inline]
    pub(crate) fn covers(&self, object: ObjectId) -> bool {
        self.spawns.contains_key(&object) || self.despawns.contains_key(&object)
    }
}
