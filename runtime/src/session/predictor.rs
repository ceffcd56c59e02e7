//! Keeps a client's own objects ahead of its replica: checks each of the host's ticks against what was
//! predicted for the same input, and goes back to the host's word if they differ.

use std::{
    any::Any,
    collections::{BTreeMap, BTreeSet, VecDeque},
    mem,
};

use super::objects::{PendingHook, Predictions, Types, World};
use crate::{
    ids::{InputNumber, ObjectId},
    input::InputQueue,
    replica::{FieldKey, TypeIndex},
    schema::{FieldAccess, Handles},
    smoothing::Move,
};

/// The stepped components of this player's objects, each with only its predicted fields filled in.
type Checkpoint = BTreeMap<(TypeIndex, ObjectId), Box<dyn Any + Send + Sync>>;

#[derive(Default)]
pub(super) struct Predictor {
    /// After each of the latest inputs, in order.
    checkpoints: VecDeque<(InputNumber, Checkpoint)>,
    /// What the game last saw. It stays as it is through a replay.
    shown: Checkpoint,
    /// While there is a replay, the last input that it has run.
    replayed: Option<InputNumber>,
    /// If ticks have come since the last review, the objects that they teleported.
    unreviewed: Option<BTreeSet<ObjectId>>,
    corrections: u64,
}

impl Predictor {
    pub(super) fn corrections(&self) -> u64 {
        self.corrections
    }

    pub(super) fn handle_tick(&mut self, teleported: impl Iterator<Item = ObjectId>) {
        self.unreviewed.get_or_insert_default().extend(teleported);
    }

    /// Compares the replica, which has run this player's inputs up to `cursor`, with the prediction.
    pub(super) fn review(
        &mut self,
        cursor: InputNumber,
        inputs: &InputQueue,
        world: &mut World<'_>,
    ) {
        let Some(teleported) = self.unreviewed.take() else {
            return;
        };
        let had_refusals = settle_spawns(cursor, world);
        self.corrections += u64::from(had_refusals);
        let predicted = self
            .checkpoints
            .iter()
            .find(|(number, _)| *number == cursor);
        if settle_removals(cursor, world)
            && predicted.is_some_and(|(_, predicted)| is_hosts(predicted, world))
        {
            // The frame may have written whole rows.
            return put_back(&self.shown, world);
        }
        for object in teleported
            .into_iter()
            .filter(|&it| world.replica.session.owner(it) == Some(world.me))
        {
            world.objects.history.cut_own(object);
        }
        let predictions = &mut world.objects.predictions;
        predictions.doubted = predictions.spawns.keys().copied().collect();
        self.roll_back(inputs.settled(cursor), world);
        self.checkpoints.push_back((cursor, checkpoint(world)));
    }

    /// On a client that is about to host, undoes every prediction. The inputs past `cursor` then run for good.
    pub(super) fn give_way(
        &mut self,
        cursor: InputNumber,
        inputs: &InputQueue,
        world: &mut World<'_>,
    ) {
        // They are made again, since their spawn hooks have yet to do the host's part.
        settle_spawns(InputNumber(u64::MAX), world);
        self.roll_back(inputs.settled(cursor), world);
        self.unreviewed = None;
    }

    fn roll_back(&mut self, settled: InputNumber, world: &mut World<'_>) {
        let predictions = &mut world.objects.predictions;
        predictions.is_rolling_back = true;
        let (despawns, reshapes) = (
            mem::take(&mut predictions.despawns),
            mem::take(&mut predictions.reshapes),
        );
        let types = world.types;
        let despawned = despawns
            .into_keys()
            .flat_map(|object| types.indices().map(move |ty| (ty, object)));
        for (ty, object) in despawned.chain(reshapes.keys().copied()) {
            revive(ty, object, world);
        }
        for (ty, object) in reshapes.into_keys() {
            if world.replica.table(ty).slot(object).is_none() {
                world.remove(object, [ty]);
            }
        }
        let objects = world
            .stepped_by(world.me)
            .into_iter()
            .chain(self.shown.keys().map(|&(_, object)| object));
        for object in BTreeSet::from_iter(objects) {
            for ty in world.types.indices() {
                let is_shown = |&key: &FieldKey| world.replica.shows(world.audience(), key, object);
                let keys = Vec::from_iter(
                    world
                        .types
                        .predicted_fields(ty)
                        .iter()
                        .copied()
                        .filter(is_shown),
                );
                if let Some(slot) = world
                    .replica
                    .table(ty)
                    .slot(object)
                    .filter(|_| !keys.is_empty())
                {
                    world.restorer().overwrite(ty, &keys, &[slot]);
                }
            }
        }
        self.checkpoints.clear();
        self.replayed = Some(settled);
    }

    /// The next input to run again. If a replay has run its last, this ends it.
    pub(super) fn poll_replay(
        &mut self,
        inputs: &InputQueue,
        world: &mut World<'_>,
    ) -> Option<InputNumber> {
        let next = self.replayed.take()?.next();
        if next <= inputs.newest() {
            self.replayed = Some(next);
            return self.replayed;
        }
        let unmade = mem::take(&mut world.objects.predictions.doubted);
        for &object in &unmade {
            world.objects.predictions.spawns.remove(&object);
            world.remove_object(object);
        }
        self.corrections += u64::from(self.show(world) || !unmade.is_empty());
        world.move_own(&world.stepped_by(world.me), Move::Correction);
        None
    }

    /// Before a client's new step. One who has just joined or hosted starts from what it has.
    pub(super) fn begin_step(&mut self, inputs: &InputQueue, world: &mut World<'_>) {
        if self.checkpoints.is_empty() {
            self.checkpoints
                .push_back((inputs.newest(), checkpoint(world)));
            self.shown = checkpoint(world);
        }
    }

    /// After each of a client's steps, which has borrowed `borrowed`.
    pub(super) fn end_step(
        &mut self,
        number: InputNumber,
        borrowed: Vec<(TypeIndex, ObjectId)>,
        inputs: &InputQueue,
        world: &mut World<'_>,
    ) {
        undo_unpredicted(borrowed, world);
        let after = checkpoint(world);
        if self.replayed.is_some() {
            // A field may hold the handle of a double, which is about to go.
            put_back(&after, world);
        }
        self.checkpoints.push_back((number, after));
        while self
            .checkpoints
            .pop_front_if(|(it, _)| *it < inputs.oldest())
            .is_some()
        {}
        if self.replayed.is_none() {
            self.show(world);
        }
    }

    /// Notes what the game will now see, and queues its `on_change` methods. Says whether a field has changed.
    fn show(&mut self, world: &mut World<'_>) -> bool {
        let mut before = mem::replace(&mut self.shown, checkpoint(world));
        let mut has_changed = false;
        for (&(ty, object), value) in &self.shown {
            let Some(before) = before.get_mut(&(ty, object)) else {
                continue;
            };
            for &key in world.types.predicted_fields(ty) {
                let (field, mut old) = (world.types.catalog().field(key), Vec::new());
                // A host's are set off by its captures.
                let watched =
                    (world.types.is_watched(key) && world.controls.is_none()).then_some(&mut old);
                has_changed |= field.copy(&**value, &mut **before, &world.objects.handles, watched);
                if let Some(old) = old.pop() {
                    world
                        .objects
                        .hooks
                        .push(PendingHook::Change(key, object, old));
                }
            }
        }
        if world.controls.is_some() {
            self.shown.clear();
        }
        has_changed
    }
}

/// Copies the predicted fields, and says whether any differed.
fn copy(ty: TypeIndex, from: &dyn Any, to: &mut dyn Any, types: &Types, handles: &Handles) -> bool {
    let fields = types
        .predicted_fields(ty)
        .iter()
        .map(|&key| types.catalog().field(key));
    fields.fold(false, |differed, field| {
        field.copy(from, to, handles, None) | differed
    })
}

fn put_back(checkpoint: &Checkpoint, world: &mut World<'_>) {
    for (&(ty, object), value) in checkpoint {
        world.store.update(ty, object, &mut |live| {
            copy(ty, &**value, live, world.types, &world.objects.handles)
        });
    }
}

fn checked_types(world: &World<'_>) -> impl Iterator<Item = TypeIndex> {
    world.types.indices().filter(|&ty| {
        world.types.get(ty).is_stepped || !world.types.predicted_fields(ty).is_empty()
    })
}

fn checkpoint(world: &World<'_>) -> Checkpoint {
    let mut checkpoint = Checkpoint::new();
    for object in world.stepped_by(world.me) {
        for (ty, live) in
            checked_types(world).filter_map(|ty| Some((ty, world.store.get(ty, object)?)))
        {
            let mut value = (world.types.get(ty).new_default)();
            copy(ty, live, &mut *value, world.types, &world.objects.handles);
            checkpoint.insert((ty, object), value);
        }
    }
    checkpoint
}

/// Whether the replica has the same components, with the same predicted fields.
fn is_hosts(predicted: &Checkpoint, world: &World<'_>) -> bool {
    let (replica, types, handles) = (&*world.replica, world.types, &world.objects.handles);
    let rows = types
        .stepped()
        .iter()
        .flat_map(|&ty| replica.table(ty).rows());
    let mut matched = 0;
    for object in BTreeSet::from_iter(
        rows.map(|(_, object)| object)
            .filter(|&it| world.is_mine(it)),
    ) {
        for (ty, slot) in
            checked_types(world).filter_map(|ty| Some((ty, replica.table(ty).slot(object)?)))
        {
            let mut hosts = (types.get(ty).new_default)();
            for key in types.predicted_fields(ty) {
                replica
                    .table(ty)
                    .cells(key.index())
                    .overwrite(&mut [(slot, &mut *hosts)], handles);
            }
            if predicted
                .get(&(ty, object))
                .is_none_or(|ours| copy(ty, &**ours, &mut *hosts, types, handles))
            {
                return false;
            }
            matched += 1;
        }
    }
    matched == predicted.len()
}

/// Hands the spawns up to `cursor` over to the replica, and removes what that lacks of them. Says whether it lacked any.
fn settle_spawns(cursor: InputNumber, world: &mut World<'_>) -> bool {
    let predictions = &mut world.objects.predictions;
    predictions.doubted.clear();
    let settled = Vec::from_iter(
        predictions
            .spawns
            .extract_if(.., |_, number| *number <= cursor),
    );
    settled.into_iter().fold(false, |any, (object, _)| {
        let lacking = Vec::from_iter(world.types.indices().filter(|&ty| {
            world.replica.table(ty).slot(object).is_none() && !world.is_reshaped(ty, object)
        }));
        world.remove(object, lacking) | any
    })
}

/// Hands the despawns and reshapes up to `cursor` over to the replica. Says whether it has made them all.
fn settle_removals(cursor: InputNumber, world: &mut World<'_>) -> bool {
    let (replica, store) = (&*world.replica, &*world.store);
    let Predictions {
        despawns, reshapes, ..
    } = &mut world.objects.predictions;
    despawns.retain(|&object, number| *number > cursor || replica.has_object(object));
    reshapes.retain(|&(ty, object), number| {
        *number > cursor
            || replica.table(ty).slot(object).is_some() != store.get(ty, object).is_some()
    });
    despawns
        .values()
        .chain(reshapes.values())
        .all(|&number| number > cursor)
}

/// Brings back a component that a step removed, if the host still has it.
fn revive(ty: TypeIndex, object: ObjectId, world: &mut World<'_>) {
    let Some(slot) = world.replica.table(ty).slot(object) else {
        return;
    };
    if !world.insert_missing(ty, &[slot]).is_empty() && world.emit_spawned(ty, object) {
        world.objects.hooks.push(PendingHook::Spawn(ty, object));
    }
    world.restorer().restore_fields(ty, slot, |_| true);
}

/// No replay would undo what a step wrote to any other synced field, so that is left to the host.
fn undo_unpredicted(mut written: Vec<(TypeIndex, ObjectId)>, world: &mut World<'_>) {
    let (types, own) = (world.types, world.stepped_by(world.me));
    written.extend(
        own.iter()
            .flat_map(|&object| types.indices().map(move |ty| (ty, object))),
    );
    for (ty, object) in BTreeSet::from_iter(written) {
        let (is_mine, is_stepped) = (world.is_mine(object), own.contains(&object));
        let stands = |key| {
            let field = types.catalog().field(key);
            is_stepped && field.is_predicted || is_mine && field.access == FieldAccess::Owner
        };
        if let Some(slot) = world.replica.table(ty).slot(object) {
            world.restorer().restore_keys(ty, slot, |key| !stands(key));
        } else if !is_stepped && world.replica.has_object(object) {
            world.remove(object, [ty]);
        }
    }
}
