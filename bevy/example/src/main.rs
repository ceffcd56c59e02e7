//! Embers, in a window. With no argument it opens at its menu; with a ticket it joins.

mod menu;
mod view;

use bevy::prelude::*;
use bevy_torchpass::prelude::*;
use embers::{Ember, FIELD, Pawn, Screen};

const SPEED: f32 = 220.0;

fn main() -> AppExit {
    let ticket = match std::env::args()
        .nth(1)
        .map(|it| it.parse::<Ticket>())
        .transpose()
    {
        Ok(ticket) => ticket,
        Err(error) => {
            eprintln!("{error}\nusage: embers [TICKET]");
            return AppExit::error();
        }
    };
    let window = Window {
        title: "Embers".into(),
        resolution: view::SIZE.into(),
        ..default()
    };
    let windows = WindowPlugin {
        primary_window: Some(window),
        ..default()
    };

    let mut app = App::new();
    app.add_plugins((
        DefaultPlugins.set(windows),
        embers::rules,
        view::plugin,
        menu::plugin,
    ))
    .insert_resource(menu::Invitation(ticket))
    .add_systems(
        Update,
        (steer, hand_over.run_if(is_host)).run_if(in_state(Screen::Field)),
    );
    app.run()
}

/// Moves this player's pawn. Until a key is pressed it plays by itself, for trying the game alone.
fn steer(
    mut pawn: Single<&mut Transform, (With<Pawn>, With<Mine>)>,
    embers: Query<&GlobalTransform, With<Ember>>,
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    mut is_steered: Local<bool>,
) {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let pressed = Vec2::new(
        axis(KeyCode::ArrowLeft, KeyCode::ArrowRight),
        axis(KeyCode::ArrowDown, KeyCode::ArrowUp),
    );
    *is_steered |= pressed != Vec2::ZERO;

    let at = pawn.translation.xy();
    let velocity = if *is_steered {
        pressed.normalize_or_zero() * SPEED
    } else {
        let ways = embers.iter().map(|ember| ember.translation().xy() - at);
        let nearest = ways.min_by(|a, b| a.length().total_cmp(&b.length()));
        nearest.unwrap_or_default().normalize_or_zero() * SPEED / 4.0
    };
    pawn.translation = (at + velocity * time.delta_secs())
        .clamp(-FIELD, FIELD)
        .extend(0.0);
}

fn hand_over(keys: Res<ButtonInput<KeyCode>>, mut session: ResMut<Session>) {
    if keys.just_pressed(KeyCode::KeyH)
        && let Err(error) = session.driver().hand_over(None)
    {
        println!("{error}");
    }
}
