//! Keeps a client's own `#[sync(owner)]` fields ahead of its replica, and sends them to the host.

use std::{collections::VecDeque, sync::Arc};

use crate::{
    codec::CodecError,
    ids::{LocalTime, ObjectId, Slot},
    membership::{Delivery, Payload, Settings},
    replica::{
        ColumnChanges, FieldKey, OwnerWrites, PendingOwnerWrites, Replica, TypeIndex, remove_sorted,
    },
    rpc::{Fence, FenceId, Fences},
    schema::{Rebound, SlotMove},
    session::objects::{Notify, PendingHook, Types, World},
};

const MAX_UPLOADING_BYTES: usize = 32 << 10;

/// Messages, and how to send each.
type Outbound = Vec<(Delivery, Arc<[u8]>)>;

/// A message too large for a datagram, which the host has not acknowledged.
#[derive(Clone, Copy)]
struct Upload {
    number: u64,
    bytes: usize,
    fence: FenceId,
    /// When it was last known to be on its way. A host drops what it has no room for, and says nothing.
    seen_at: LocalTime,
}

pub(super) struct OwnerWriter {
    uploads: VecDeque<Upload>,
    pending: PendingOwnerWrites,
    next_message: LocalTime,
}

impl OwnerWriter {
    pub(super) fn new(types: &Types, sent: u64) -> Self {
        Self {
            pending: PendingOwnerWrites::new(types.catalog(), sent),
            uploads: VecDeque::new(),
            next_message: LocalTime::default(),
        }
    }

    pub(super) fn pending(&self) -> &PendingOwnerWrites {
        &self.pending
    }

    pub(super) fn acknowledge(&mut self, number: u64) {
        self.pending.acknowledge(number);
        self.uploads.retain(|upload| upload.number > number);
    }

    pub(super) fn follow_moves(&mut self, ty: TypeIndex, moves: &[SlotMove]) {
        self.pending.follow_moves(ty, moves);
    }

    /// Writes go at the tick rate.
    pub(super) fn is_due(&self, now: LocalTime, settings: &Settings) -> bool {
        now + settings.tick_slack() >= self.next_message
    }

    pub(super) fn poll_timeout(&self) -> Option<LocalTime> {
        (!(self.pending.is_empty() && self.uploads.is_empty())).then_some(self.next_message)
    }

    /// Whether so much is on its way that nothing more should follow until it has arrived.
    pub(super) fn is_backed_up(&self) -> bool {
        self.uploads
            .iter()
            .map(|upload| upload.bytes)
            .sum::<usize>()
            >= MAX_UPLOADING_BYTES
    }

    /// What was on its way may be lost, so the next message has it all again.
    pub(super) fn rewind(&mut self) {
        self.uploads.clear();
    }

    /// `is_pressing` if something must follow the writes, and so cannot wait for them.
    pub(super) fn poll_message(
        &mut self,
        is_pressing: bool,
        fences: &mut Fences,
        replica: &Replica,
        now: LocalTime,
        settings: &Settings,
    ) -> Result<Outbound, CodecError> {
        for upload in self
            .uploads
            .iter_mut()
            .filter(|it| !fences.has_passed(it.fence))
        {
            upload.seen_at = now;
        }
        if self
            .uploads
            .front()
            .is_some_and(|upload| now - upload.seen_at >= settings.host_timeout)
        {
            self.rewind();
        }
        let last = self.uploads.back().copied();
        let writes = if self.is_backed_up() && !is_pressing {
            None
        } else {
            self.pending
                .message(last.map_or(0, |it| it.number), replica, now)?
        };
        let reminder = || Some(OwnerWrites::reminder(last?.number, replica.version()?, now));
        let Some(writes) = writes.or_else(reminder) else {
            return Ok(Vec::new());
        };
        self.next_message = now + settings.tick_interval();
        let message = writes.encode();
        if Delivery::quickest(&message) == Delivery::Unreliable {
            let delivery = if is_pressing {
                Delivery::Reliable
            } else {
                Delivery::Unreliable
            };
            return Ok(vec![(delivery, message)]);
        }
        let fence = fences.raise();
        self.uploads.push_back(Upload {
            number: writes.number,
            bytes: message.len(),
            fence,
            seen_at: now,
        });
        Ok([message, Fence::Ask(fence).encode()]
            .map(|it| (Delivery::Reliable, it))
            .into())
    }

    /// Offers the owner fields that have changed, on those of `touched` that are this player's.
    pub(super) fn offer_changes(
        &mut self,
        ty: TypeIndex,
        touched: &[ObjectId],
        world: &mut World<'_>,
    ) {
        let keys = world.types.owner_fields(ty);
        if keys.is_empty() {
            return;
        }
        for &object in touched {
            if let Some(slot) = world
                .replica
                .table(ty)
                .slot(object)
                .filter(|_| world.is_mine(object))
            {
                for &key in keys {
                    self.offer_if_changed(key, slot, Notify::Yes, world);
                }
            }
        }
    }

    pub(super) fn offer_teleports(&mut self, world: &mut World<'_>) {
        while let Some(object) = world.objects.predictions.teleports.pop_first() {
            self.pending.teleport(object);
        }
    }

    /// Offers every owner field that this player has, since the host may have seen none of them.
    pub(super) fn offer_all(&mut self, world: &mut World<'_>) {
        self.rewind();
        for (key, slot) in own_cells(owner_fields(world.types), world) {
            self.capture(key, slot, Notify::No, world);
            self.pending
                .offer(key, slot, world.replica.table(key.ty).object(slot));
        }
    }

    /// Writes what this player is offering into the live structs.
    pub(super) fn restore_pending(&self, world: &mut World<'_>) {
        let mut offered = own_cells(owner_fields(world.types), world);
        offered.retain(|&(key, slot)| self.pending.is_offering(key, slot));
        for (key, slot) in offered {
            let object = world.replica.table(key.ty).object(slot);
            world.store.update(key.ty, object, &mut |live| {
                self.pending
                    .restore(key, slot, live, &world.objects.handles)
            });
        }
    }

    fn offer_if_changed(
        &mut self,
        key: FieldKey,
        slot: Slot,
        notify: Notify,
        world: &mut World<'_>,
    ) {
        if self.capture(key, slot, notify, world) {
            self.pending
                .offer(key, slot, world.replica.table(key.ty).object(slot));
        }
    }

    /// Takes the live value as the host's, so that nothing of this cell is left to send.
    pub(super) fn restart(&mut self, key: FieldKey, slot: Slot, world: &mut World<'_>) {
        if world.types.catalog().field(key).has_refs {
            self.pending.copy_from(world.replica, key, slot);
        } else {
            self.capture(key, slot, Notify::No, world);
        }
        self.pending.withdraw(key, slot);
    }

    /// Copies an owner field from its live struct, and says whether it had changed.
    fn capture(
        &mut self,
        key: FieldKey,
        slot: Slot,
        notify: Notify,
        world: &mut World<'_>,
    ) -> bool {
        let object = world.replica.table(key.ty).object(slot);
        let Some(live) = world.store.get(key.ty, object) else {
            return false;
        };
        let mut old = Vec::new();
        let watched = notify.watches(key, world.types).then_some(&mut old);
        let changed = self
            .pending
            .capture(key, (slot, live), &world.objects.handles, watched);
        if let Some(old) = old.pop() {
            world
                .objects
                .hooks
                .push(PendingHook::Change(key, object, old));
        }
        changed
    }

    /// Restores what a frame changed of an owner field.
    pub(super) fn restore_column(&mut self, column: &ColumnChanges, world: &mut World<'_>) {
        let key = column.key;
        let is_own =
            |slot, world: &World<'_>| world.is_mine(world.replica.table(key.ty).object(slot));
        // An owner's own write is never echoed back: it may have moved on since.
        let mut slots = column.changed.clone();
        slots.retain(|&slot| !is_own(slot, world));
        slots.extend(&column.overridden);
        world.restorer().restore_cells(key, &slots, Notify::Yes);
        for &slot in &column.overridden {
            if is_own(slot, world) {
                self.restart(key, slot, world);
            } else {
                self.pending.withdraw(key, slot);
            }
        }
    }

    /// Rewrites the handles that stand for objects which have appeared or gone.
    pub(super) fn rewrite_holders(&mut self, world: &mut World<'_>) {
        self.rewrite_holders_except(&[], world);
    }

    /// The same, but for rows that were `filled` after the latest change to the handles.
    pub(super) fn rewrite_holders_except(
        &mut self,
        filled: &[(TypeIndex, Vec<Slot>)],
        world: &mut World<'_>,
    ) {
        let rebound = world.objects.handles.take_changed();
        if rebound.objects.is_empty() {
            return;
        }
        let holders = world.replica.holders_of(&rebound.objects);
        // This player's own fields come from its pending writes, which are newer than its replica even once
        // the host has acknowledged them.
        let own = self.own_holders(&rebound, world);
        for &(key, slot) in &own {
            self.offer_if_changed(key, slot, Notify::No, world);
            let object = world.replica.table(key.ty).object(slot);
            world.store.update(key.ty, object, &mut |live| {
                self.pending
                    .restore(key, slot, live, &world.objects.handles)
            });
            self.offer_if_changed(key, slot, Notify::No, world);
        }
        for (key, mut slots) in holders {
            if let Some((_, filled)) = filled.iter().find(|(ty, _)| *ty == key.ty) {
                let mut filled = filled.clone();
                filled.sort_unstable();
                remove_sorted(&mut slots, &filled);
            }
            if world.types.owner_fields(key.ty).contains(&key) {
                slots.retain(|&slot| !world.is_mine(world.replica.table(key.ty).object(slot)));
            }
            world.retain_unpredicted(key, &mut slots);
            world.restorer().restore_cells(key, &slots, Notify::No);
        }
        world.objects.handles.note_holders_rewritten();
    }

    /// This player's own cells that may hold a rebound handle, in order.
    fn own_holders(&mut self, rebound: &Rebound, world: &World<'_>) -> Vec<(FieldKey, Slot)> {
        let has_refs = |key: &FieldKey| world.types.catalog().field(*key).has_refs;
        let keys = owner_fields(world.types).filter(has_refs);
        let mut own = Vec::new();
        if rebound.has_stray || rebound.has_retired {
            // A live value may hold that handle where no cell names its object.
            own = own_cells(keys, world);
        } else {
            for key in keys {
                let mut slots = self.pending.holders_of(key, &rebound.objects);
                slots.retain(|&slot| world.is_mine(world.replica.table(key.ty).object(slot)));
                own.extend(slots.into_iter().map(|slot| (key, slot)));
            }
        }
        own.sort_unstable();
        own.dedup();
        own
    }
}

fn owner_fields(types: &Types) -> impl Iterator<Item = FieldKey> {
    types
        .indices()
        .flat_map(|ty| types.owner_fields(ty))
        .copied()
}

/// The cells of these owner fields on this player's objects.
fn own_cells(keys: impl Iterator<Item = FieldKey>, world: &World<'_>) -> Vec<(FieldKey, Slot)> {
    let mut owned = None;
    let mut cells = Vec::new();
    for key in keys {
        let owned = owned.get_or_insert_with(|| world.replica.session.owned_by(world.me));
        let slots = owned
            .iter()
            .filter_map(|&object| world.replica.table(key.ty).slot(object));
        cells.extend(slots.map(|slot| (key, slot)));
    }
    cells
}
