//! A game's own `States`, which follow the host's.

use std::{any::type_name, marker::PhantomData};

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_state::{prelude::*, state::FreelyMutableState};
use torchpass::Migratable;

use crate::{
    session::Session,
    warnings::{Mistake, Warnings},
};

#[derive(Resource, Migratable, Clone, PartialEq)]
#[migratable(rename = "State")]
pub(crate) struct SyncedState<S: States> {
    /// `None` for a sub-state that is not there.
    #[sync]
    state: Option<S>,
    /// Counts transitions, so that one from a state to itself is seen.
    #[sync]
    entries: u64,
}

impl<S: States> Default for SyncedState<S> {
    fn default() -> Self {
        Self {
            state: None,
            entries: 0,
        }
    }
}

/// The mirror of a component `C` that names a state.
#[derive(Component, Migratable)]
pub(crate) struct Scope<C: Component, S: States> {
    #[sync]
    pub(crate) state: Option<S>,
    #[local]
    component: PhantomData<C>,
}

impl<C: Component, S: States> Default for Scope<C, S> {
    fn default() -> Self {
        Self {
            state: None,
            component: PhantomData,
        }
    }
}

#[derive(Resource)]
struct Follower<S: States> {
    /// What this machine has last acted on.
    shown: SyncedState<S>,
    /// The state that the app began in, once it has begun.
    first: Option<Option<S>>,
}

/// The systems with which a host copies its states for the others, after each transition.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PublishStates;

#[derive(Clone, Copy)]
struct Erased {
    follow: fn(&mut World, &mut Warnings) -> bool,
    is_pending: fn(&World) -> bool,
    reset: fn(&mut World),
}

#[derive(Resource, Default)]
pub(crate) struct SyncedStates(Vec<Erased>);

impl SyncedStates {
    /// Sets each next state to the host's. Says whether any is news.
    pub(crate) fn follow(world: &mut World, warnings: &mut Warnings) -> bool {
        let all = world.resource::<Self>().0.clone();
        all.iter()
            .fold(false, |any, it| (it.follow)(world, warnings) | any)
    }

    /// Whether the game has set a state that it has yet to enter.
    pub(crate) fn is_any_pending(world: &World) -> bool {
        world
            .resource::<Self>()
            .0
            .iter()
            .any(|it| (it.is_pending)(world))
    }

    pub(crate) fn reset(world: &mut World) {
        for erased in world.resource::<Self>().0.clone() {
            (erased.reset)(world);
        }
    }
}

pub(crate) fn add<S: FreelyMutableState>(app: &mut App) {
    let world = app.world_mut();
    if world.contains_resource::<Follower<S>>() {
        return;
    }
    world.insert_resource(Follower::<S> {
        shown: SyncedState::default(),
        first: None,
    });
    world.get_resource_or_init::<SyncedStates>().0.push(Erased {
        follow: follow::<S>,
        is_pending: is_pending::<S>,
        reset: reset::<S>,
    });
    app.add_systems(StateTransition, publish::<S>.in_set(PublishStates));
}

fn current<S: States>(world: &World) -> Option<&S> {
    world.get_resource().map(State::get)
}

fn publish<S: FreelyMutableState>(
    mut transitions: MessageReader<StateTransitionEvent<S>>,
    state: Option<Res<State<S>>>,
    session: Option<Res<Session>>,
    mut synced: ResMut<SyncedState<S>>,
    mut follower: ResMut<Follower<S>>,
) {
    let state = state.as_deref().map(State::get);
    follower.first.get_or_insert_with(|| state.cloned());
    let is_entry =
        |it: &&StateTransitionEvent<S>| it.entered != it.exited || it.allow_same_state_transitions;
    let has_entered = transitions.read().filter(is_entry).count() > 0;
    // A saved game's state is yet to be followed.
    let is_in_charge = session.is_some_and(|it| it.is_host()) && follower.shown == *synced;
    if is_in_charge && (has_entered || synced.state.as_ref() != state) {
        (synced.state, synced.entries) = (state.cloned(), synced.entries.wrapping_add(1));
        follower.shown = synced.clone();
    }
}

fn follow<S: FreelyMutableState>(world: &mut World, warnings: &mut Warnings) -> bool {
    let synced = world.resource::<SyncedState<S>>().clone();
    let shown = std::mem::replace(
        &mut world.resource_mut::<Follower<S>>().shown,
        synced.clone(),
    );
    let (is_news, current) = (synced != shown, current::<S>(world).cloned());
    let (Some(state), Some(mut next)) = (synced.state, world.get_resource_mut::<NextState<S>>())
    else {
        return false;
    };
    let is_restart = shown.state.as_ref() == Some(&state) && synced.entries > shown.entries;
    if current.as_ref() == Some(&state) && !is_restart {
        // A joiner may have guessed at the game's first state.
        if shown.state.is_none() {
            next.reset();
        }
        return false;
    }
    if !is_news && current.is_some() {
        warnings.warn(
            Mistake::StateSetOnClient,
            type_name::<S>(),
            format_args!("{state:?}"),
        );
    }
    next.set(state);
    is_news
}

fn is_pending<S: FreelyMutableState>(world: &World) -> bool {
    match world.get_resource() {
        Some(NextState::<S>::Pending(next) | NextState::PendingIfNeq(next)) => {
            current(world) != Some(next)
        }
        _ => false,
    }
}

fn reset<S: FreelyMutableState>(world: &mut World) {
    let mut follower = world.resource_mut::<Follower<S>>();
    let (shown, first) = (
        std::mem::take(&mut follower.shown),
        follower.first.clone().flatten(),
    );
    if let Some(first) =
        first.filter(|_| shown.state.as_ref() == current(world) && !is_pending::<S>(world))
    {
        NextState::set_if_neq(&mut world.resource_mut(), first);
    }
}
