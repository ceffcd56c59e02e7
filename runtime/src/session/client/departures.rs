//! The components whose removal a frame records. Each is kept aside until the calls that came before
//! its removal have run on it.

use std::{
    any::Any,
    collections::{BTreeMap, VecDeque},
};

use crate::{
    codec::DecodeBudget,
    ids::ObjectId,
    replica::{Incoming, TypeIndex, is_secret},
    rpc::Deliveries,
    schema::Packed,
    session::{
        context::Context,
        dispatch::Dispatcher,
        objects::{PendingHook, World},
    },
};

type Component = (TypeIndex, ObjectId);

#[derive(Default)]
pub(super) struct Departures(BTreeMap<Component, Departure>);

struct Departure {
    /// The last fields of each that went under this name, in order.
    last_fields: VecDeque<Option<Packed>>,
    /// The first of those, if this machine has it.
    value: Option<Box<dyn Any + Send>>,
    /// Whether the game has heard of that one.
    is_announced: bool,
}

impl Departures {
    /// Also drops from `incoming` the removals that this machine has seen to before.
    pub(super) fn expect(incoming: &mut Vec<Incoming>, deliveries: &mut Deliveries) -> Self {
        let mut all = Self::default();
        incoming.retain_mut(|item| {
            let Incoming::Removal(id, removal) = item else {
                return true;
            };
            let is_new = deliveries.handle_removal(removal.nonce, *id);
            if is_new {
                let new = || Departure {
                    last_fields: VecDeque::new(),
                    value: None,
                    is_announced: false,
                };
                let departure = all
                    .0
                    .entry((removal.ty, removal.object))
                    .or_insert_with(new);
                departure.last_fields.push_back(removal.fields.take());
            }
            is_new
        });
        all
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn is_expected(&self, ty: TypeIndex, object: ObjectId) -> bool {
        self.0.contains_key(&(ty, object))
    }

    /// Those that are live. Ask before the frame has added any.
    pub(super) fn live(&mut self, world: &World<'_>) -> Vec<Component> {
        self.0.retain(|&(ty, object), _| {
            ty.index() < world.types.catalog().types().len() && !object.is_local()
        });
        let all = self.0.keys().copied();
        all.filter(|&(ty, object)| world.store.get(ty, object).is_some())
            .collect()
    }

    /// Takes a live component out of the store.
    pub(super) fn set_aside(&mut self, (ty, object): Component, cx: &mut Context<'_>) {
        if let Some(departure) = self.0.get_mut(&(ty, object)) {
            departure.value = cx.world.store.remove(ty, object);
            departure.is_announced = !cx.world.objects.placed.dismiss_unannounced(ty, object);
            departure.take_last_fields(ty, cx);
        }
    }

    /// The component for a call that came before its removal. One that this machine never had, since it
    /// lived between two frames, is made for the call.
    pub(super) fn target(
        &mut self,
        (ty, object): Component,
        code: &Dispatcher,
        cx: &mut Context<'_>,
    ) -> Option<&mut dyn Any> {
        let departure = self.0.get_mut(&(ty, object))?;
        if departure.value.is_none() {
            departure.value = Some((cx.world.types.get(ty).new_default)());
            departure.take_last_fields(ty, cx);
            departure.is_announced = true;
            cx.world.emit_spawned(ty, object);
            code.run_detached_spawn_hook(
                &mut cx.scoped(object, cx.me()),
                ty,
                departure.value.as_deref_mut()?,
            );
            departure.take_last_fields(ty, cx);
        }
        Some(departure.value.as_deref_mut()?)
    }

    /// Carries out the next removal of a component. Says whether it was the last.
    pub(super) fn depart(
        &mut self,
        (ty, object): Component,
        code: &Dispatcher,
        cx: &mut Context<'_>,
    ) -> bool {
        let Some(departure) = self.0.get_mut(&(ty, object)) else {
            return false;
        };
        // Calls may have written to it.
        departure.take_last_fields(ty, cx);
        departure.last_fields.pop_front();
        match departure.value.take() {
            Some(value) if departure.is_announced => {
                cx.world.emit_despawned(ty, object);
                code.run(cx, PendingHook::Despawn(ty, object, value));
            }
            Some(mut value) => {
                cx.world.store.give_back(ty, object, &mut *value);
                cx.world.objects.placed.keep_spare(ty, object, value);
            }
            None => {}
        }
        departure.last_fields.is_empty() && self.0.remove(&(ty, object)).is_some()
    }
}

impl Departure {
    fn take_last_fields(&mut self, ty: TypeIndex, cx: &Context<'_>) {
        if let (Some(value), Some(Some(fields))) = (&mut self.value, self.last_fields.front()) {
            let (info, budget) = (
                cx.world.types.catalog().type_info(ty),
                DecodeBudget::new(cx.limits()),
            );
            if let Err(error) = info.unpack(
                fields,
                &mut **value,
                |field| !is_secret(field.access),
                cx.handles(),
                budget,
            ) {
                tracing::warn!(
                    "the last fields of a `{}` do not decode: {error}",
                    info.name
                );
            }
        }
    }
}
