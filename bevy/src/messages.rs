//! Messages and events between machines. Each type is an RPC on a synced resource of its own.

use std::{any::type_name, marker::PhantomData, ops::Deref};

use bevy_ecs::{
    event::{EntityTrigger, GlobalTrigger, PropagateEntityTrigger},
    prelude::*,
    traversal::Traversal,
};
use serde::{Serialize, de::DeserializeOwned};
use torchpass::{Context, Migratable, ObjectId, PlayerId, Ref};

use crate::{context::ContextExt, queue::Job, views::ActiveViewers};

/// What can be sent as a message or an event. Derive `Serialize` and `Deserialize`. Each `Entity` in it
/// arrives as the receiver's own.
pub trait Payload: Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<M: Serialize + DeserializeOwned + Send + Sync + 'static> Payload for M {}

/// What a player has [sent to the host](crate::SessionCommandsExt::send_to_host). Observe it, or read it
/// in `FixedUpdate` or `Update`: what those do about it is kept or lost together with the message.
#[derive(Message, Event, Clone, Debug, PartialEq, Eq)]
pub struct FromPlayer<M: Payload> {
    /// Who sent it.
    pub sender: PlayerId,
    /// What they sent.
    pub message: M,
}

impl<M: Payload> Deref for FromPlayer<M> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.message
    }
}

#[derive(Resource, Migratable)]
pub(crate) struct ToHost<M: Payload>(#[local] PhantomData<M>);

impl<M: Payload> Default for ToHost<M> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

#[torchpass::methods]
impl<M: Payload> ToHost<M> {
    #[rpc(host)]
    fn send(&mut self, cx: &mut Context, message: M) {
        let sender = cx.sender();
        cx.queue(move |world: &mut World| {
            let mut message = FromPlayer { sender, message };
            world.trigger_ref(&mut message);
            world.write_message(message);
        });
    }
}

#[derive(Resource, Migratable)]
pub(crate) struct ToPlayers<M: Payload>(#[local] PhantomData<M>);

impl<M: Payload> Default for ToPlayers<M> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

#[torchpass::methods]
impl<M: Payload> ToPlayers<M> {
    #[rpc(all, from_host)]
    fn send(&mut self, cx: &mut Context, mut message: M) {
        cx.queue(move |world: &mut World| {
            let &OnArrival { trigger, write, .. } = world.resource::<OnArrival<M>>();
            trigger(world, &mut message);
            write(world, message);
        });
    }
}

/// A type may be an event, a message or both.
#[derive(Resource)]
struct OnArrival<M: Payload> {
    trigger: fn(&mut World, &mut M),
    write: fn(&mut World, M),
    target: fn(&M) -> Option<Entity>,
}

impl<M: Payload> Default for OnArrival<M> {
    fn default() -> Self {
        Self {
            trigger: |_, _| (),
            write: |_, _| (),
            target: |_| None,
        }
    }
}

pub(crate) fn write_on_arrival<M: Payload + Message>(world: &mut World) {
    world.get_resource_or_init::<OnArrival<M>>().write =
        |world, message| _ = world.write_message(message);
}

/// The trigger of an event that can be sent: that of `#[derive(Event)]`, or of `#[derive(EntityEvent)]`.
pub trait Aim<E>: Default {
    /// The entity that the event is for, if it is for one.
    fn target(event: &E) -> Option<Entity>;
}

impl<E> Aim<E> for GlobalTrigger {
    fn target(_: &E) -> Option<Entity> {
        None
    }
}

impl<E: EntityEvent> Aim<E> for EntityTrigger {
    fn target(event: &E) -> Option<Entity> {
        Some(event.event_target())
    }
}

impl<const AUTO: bool, E: EntityEvent, T: Traversal<E>> Aim<E>
    for PropagateEntityTrigger<AUTO, E, T>
{
    fn target(event: &E) -> Option<Entity> {
        Some(event.event_target())
    }
}

pub(crate) fn trigger_on_arrival<E: Payload + for<'a> Event<Trigger<'a>: Aim<E>>>(
    world: &mut World,
) {
    let mut on_arrival = world.get_resource_or_init::<OnArrival<E>>();
    on_arrival.target = |event| E::Trigger::target(event);
    on_arrival.trigger = |world, event| {
        let is_unseen = E::Trigger::target(event) == Some(Entity::PLACEHOLDER)
            && world.contains_resource::<ActiveViewers>();
        if !is_unseen {
            world.trigger_ref(event);
        }
    };
}

pub(crate) fn to_host<M: Payload>(world: &World, message: M) -> Job {
    assert!(
        world.contains_resource::<ToHost<M>>(),
        "`{}` cannot be sent to the host: register it with `add_message_to_host`",
        type_name::<M>()
    );
    Box::new(|cx| _ = cx.send(Ref::system(), ToHost::send(message)))
}

/// To everyone, if no `players` are chosen.
pub(crate) fn to_players<M: Payload>(
    world: &World,
    players: Option<Vec<PlayerId>>,
    message: M,
) -> Job {
    assert!(
        world.contains_resource::<ToPlayers<M>>(),
        "`{}` cannot be sent to players: register it with `add_message_to_players` or `add_event_to_players`",
        type_name::<M>()
    );
    let target = (world.resource::<OnArrival<M>>().target)(&message)
        .filter(|_| world.contains_resource::<ActiveViewers>());
    Box::new(move |cx| {
        let about = target.map(|entity| cx.object_of(entity).unwrap_or(ObjectId::NULL));
        let call = ToPlayers::send(message).__about(about);
        match players {
            Some(players) => cx.send_to(players, Ref::system(), call),
            None => cx.send(Ref::system(), call),
        };
    })
}
