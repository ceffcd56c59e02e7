//! The keys: those that play, and the switches that show what the netcode is hiding.

use std::time::Duration;

use bevy::prelude::*;
use bevy_torchpass::{
    prelude::*,
    sim::{BadLink, Conditions},
};
use embers::{Ember, Keys, Pawn, Screen};

/// How near an ember must be for the game to throw at it by itself.
const RANGE: f32 = 130.0;

#[derive(Resource, Default)]
pub struct Switches {
    pub link: BadLink,
    pub is_raw: bool,
}

impl Switches {
    pub fn config(&self) -> Config {
        Config::default().bad_link(&self.link)
    }
}

pub fn plugin(app: &mut App) {
    let is_smooth = |switches: Res<Switches>| !switches.is_raw;
    app.init_resource::<Switches>()
        .configure_sets(PostUpdate, SessionSystems::Smooth.run_if(is_smooth))
        .add_systems(
            Update,
            (play, switch, hand_over.run_if(is_host)).run_if(in_state(Screen::Field)),
        );
}

/// Until a key is pressed it plays by itself, for trying the game alone.
fn play(
    pawn: Single<&Transform, (With<Pawn>, With<Mine>)>,
    embers: Query<Entity, With<Ember>>,
    seen: Seen<Transform>,
    keys: Res<ButtonInput<KeyCode>>,
    mut facing: Local<Option<Vec2>>,
    mut commands: Commands,
) {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let walk = Vec2::new(
        axis(KeyCode::ArrowLeft, KeyCode::ArrowRight),
        axis(KeyCode::ArrowDown, KeyCode::ArrowUp),
    );
    let throws = keys.just_pressed(KeyCode::Space);
    *facing = walk
        .try_normalize()
        .or(*facing)
        .or(throws.then_some(Vec2::X));
    if facing.is_some() {
        return commands.set_input(Keys {
            walk,
            throw: facing.filter(|_| throws),
        });
    }
    let ways = embers
        .iter()
        .filter_map(|it| Some((seen.get(it)?.translation - pawn.translation).xy()));
    let way = ways
        .min_by(|a, b| a.length().total_cmp(&b.length()))
        .unwrap_or_default();
    let is_near = way.length() < RANGE;
    commands.set_input(Keys {
        walk: if is_near { way.perp() + way / 2.0 } else { way },
        throw: is_near.then_some(way),
    });
}

fn switch(keys: Res<ButtonInput<KeyCode>>, mut switches: ResMut<Switches>) {
    switches.is_raw ^= keys.just_pressed(KeyCode::KeyS);
    if keys.just_pressed(KeyCode::KeyB) {
        let bad = Conditions::default()
            .latency(Duration::from_millis(60))
            .jitter(Duration::from_millis(20))
            .loss(0.03);
        switches.link.set(switches.link.get().xor(Some(bad)));
    }
}

fn hand_over(keys: Res<ButtonInput<KeyCode>>, mut session: ResMut<Session>) {
    if keys.just_pressed(KeyCode::KeyH)
        && let Err(error) = session.driver().hand_over(None)
    {
        println!("{error}");
    }
}
