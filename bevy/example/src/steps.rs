//! What a player's input does. It runs on their own machine at once, and on the host for good.

use bevy::prelude::*;
use bevy_torchpass::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Ember, FIELD, Pawn};

const WALKING: f32 = 170.0;
const FLYING: f32 = 420.0;
const REACH: f32 = 16.0;
const RELOAD_STEPS: u8 = 8;
const SPARK_STEPS: u8 = 16;

/// A player's controls.
#[derive(Input, Serialize, Deserialize, Clone, PartialEq, Default)]
pub struct Keys {
    /// Which way to walk.
    pub walk: Vec2,
    /// Which way to throw a spark, once.
    #[latch]
    pub throw: Option<Vec2>,
}

/// Catches the first ember that it meets, for its owner.
#[derive(Component, Migratable, Default)]
pub struct Spark {
    #[sync]
    heading: Vec2,
    #[sync(predicted)]
    age: u8,
}

pub(crate) fn plugin(app: &mut App) {
    app.add_input::<Keys>()
        .sync_component::<Spark>()
        .add_systems(InputStep, (walk, throw, fly, catch).chain());
}

fn walk(step: Res<Step<Keys>>, mut at: Single<&mut Transform, (With<Pawn>, With<Stepping>)>) {
    // The host takes no player's word for how long a stride is.
    let stride = step.input.walk.normalize_or_zero() * WALKING * step.dt.as_secs_f32();
    at.translation = (at.translation.xy() + stride)
        .clamp(-FIELD, FIELD)
        .extend(0.0);
}

fn throw(
    step: Res<Step<Keys>>,
    pawn: Single<(&mut Pawn, &Transform), With<Stepping>>,
    mut commands: Commands,
) {
    let (mut pawn, &at) = pawn.into_inner();
    pawn.reload = pawn.reload.saturating_sub(1);
    if let Some(heading) = step
        .input
        .throw
        .and_then(Vec2::try_normalize)
        .filter(|_| pawn.reload == 0)
    {
        pawn.reload = RELOAD_STEPS;
        commands.spawn((Synced, Spark { heading, age: 0 }, at));
    }
}

fn fly(
    sparks: Query<(Entity, &mut Spark, &mut Transform), With<Stepping>>,
    step: Res<Step<Keys>>,
    mut commands: Commands,
) {
    for (entity, mut spark, mut at) in sparks {
        at.translation += (spark.heading * FLYING * step.dt.as_secs_f32()).extend(0.0);
        spark.age += 1;
        if spark.age == SPARK_STEPS {
            commands.entity(entity).despawn();
        }
    }
}

type Flying = (With<Spark>, With<Stepping>);

/// The embers are where this player saw them, on the host too.
fn catch(
    sparks: Query<(Entity, &Transform), Flying>,
    embers: Query<Entity, With<Ember>>,
    seen: Seen<Transform>,
    mut pawn: Single<&mut Pawn, With<Stepping>>,
    session: Res<Session>,
    mut commands: Commands,
) {
    let mut embers = Vec::from_iter(
        embers
            .iter()
            .filter_map(|it| Some((it, seen.get(it)?.translation))),
    );
    for (spark, at) in sparks {
        let Some(place) = embers
            .iter()
            .position(|(_, it)| it.distance(at.translation) < REACH)
        else {
            continue;
        };
        commands.entity(spark).despawn();
        if session.is_host() {
            commands.entity(embers.swap_remove(place).0).despawn();
            pawn.score += 1;
        }
    }
}
