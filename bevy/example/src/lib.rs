//! The rules of Embers: catch the most with sparks before the round ends. They need no window.

mod steps;

use std::{f32::consts::TAU, time::Duration};

use bevy::prelude::*;
use bevy_torchpass::prelude::*;

pub use steps::{Keys, Spark};

/// From the middle of the field to its corner.
pub const FIELD: Vec2 = Vec2::new(270.0, 170.0);

const EMBERS: usize = 14;
const DRIFTING: f32 = 70.0;
const ROUND: Duration = Duration::from_secs(90);

/// What this player is looking at. Each has their own.
#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Screen {
    /// Out of the game, or on the way in.
    #[default]
    Menu,
    /// In the game. Going from here to the menu leaves it to the others.
    Field,
}

/// A player's piece. Its owner's input moves it, and the host keeps its score.
#[derive(Component, Migratable, Default)]
pub struct Pawn {
    /// Picks its name and colour.
    #[sync]
    pub seat: usize,
    /// Embers caught in this round.
    #[sync]
    pub score: u32,
    /// The steps until it can throw again.
    #[sync(predicted)]
    pub reload: u8,
}

/// Something to catch.
#[derive(Component, Migratable, Default)]
pub struct Ember {
    #[sync]
    velocity: Vec2,
}

/// The round under way.
#[derive(Resource, Migratable, Default)]
pub struct Round {
    /// From one.
    #[sync]
    pub number: u32,
    /// It goes on counting down through a migration.
    #[sync]
    pub ends: TimeUntil,
}

/// Adds the synced types, and the systems that run on whoever hosts.
pub fn rules(app: &mut App) {
    let hosting = (start_rounds, seat_players, scatter_embers, drift_embers);
    app.add_plugins((
        TorchpassPlugin::new("embers", "2").smooth_transforms(),
        steps::plugin,
    ))
    .sync_component::<Pawn>()
    .sync_component::<Ember>()
    .sync_resource::<Round>()
    .init_state::<Screen>()
    .add_systems(OnEnter(InGame), show(Screen::Field))
    .add_systems(OnExit(InGame), show(Screen::Menu))
    .add_systems(OnExit(Screen::Field), leave)
    .add_observer(scope_to_field)
    .add_systems(Update, hosting.chain().run_if(is_host));
}

fn show(screen: Screen) -> impl Fn(ResMut<NextState<Screen>>) {
    move |mut next| NextState::set_if_neq(&mut next, screen)
}

fn leave(session: Option<ResMut<Session>>) {
    if let Some(mut session) = session {
        session.leave();
    }
}

fn scope_to_field(add: On<Add, Synced>, mut commands: Commands) {
    commands
        .entity(add.entity)
        .insert(DespawnOnExit(Screen::Field));
}

fn anywhere() -> Transform {
    let unit = Vec2::new(fastrand::f32(), fastrand::f32()) * 2.0 - 1.0;
    Transform::from_translation((unit * FIELD).extend(0.0))
}

#[torchpass::check(host)]
fn start_rounds(session: Res<Session>, mut round: ResMut<Round>, pawns: Query<&mut Pawn>) {
    if round.ends.is_due(session.now()) {
        round.number += 1;
        round.ends = TimeUntil::after(session.now(), ROUND);
        for mut pawn in pawns {
            pawn.score = 0;
        }
    }
}

// It looks at the state rather than waiting for an event, so any host can pick up the job.
#[torchpass::check(host)]
fn seat_players(session: Res<Session>, pawns: Query<(&Pawn, &Owner)>, mut commands: Commands) {
    let has_pawn = |player: PlayerId| pawns.iter().any(|(_, owner)| **owner == player);
    let free_seats = (0..).filter(|&seat| pawns.iter().all(|(pawn, _)| pawn.seat != seat));
    let standing = session
        .players()
        .iter()
        .filter(|&&player| !has_pawn(player));
    for (&player, seat) in standing.zip(free_seats) {
        let pawn = (Synced, Pawn { seat, ..default() }, anywhere());
        commands.spawn(pawn).set_owner(player, Orphan::Despawn);
    }
}

#[torchpass::check(host)]
fn scatter_embers(embers: Query<(), With<Ember>>, mut commands: Commands) {
    for _ in embers.count()..EMBERS {
        let velocity = Vec2::from_angle(fastrand::f32() * TAU) * DRIFTING;
        commands.spawn((Synced, Ember { velocity }, anywhere()));
    }
}

#[torchpass::check(host)]
fn drift_embers(embers: Query<(&mut Ember, &mut Transform)>, time: Res<Time<Shared>>) {
    for (mut ember, mut at) in embers {
        let place = at.translation.xy() + ember.velocity * time.delta_secs();
        at.translation = place.clamp(-FIELD, FIELD).extend(0.0);
        if place != at.translation.xy() {
            ember.velocity =
                Vec2::select(place.abs().cmpgt(FIELD), -ember.velocity, ember.velocity);
        }
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/bevy.md")]
#[doc = include_str!("../../../docs/from-replicon.md")]
mod manual {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/lints.md")]
mod lints {}
