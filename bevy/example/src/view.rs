//! All that is drawn. None of it is synced, and a migration leaves it alone.

use std::cmp::Reverse;

use bevy::{ecs::system::SystemParam, prelude::*, sprite::Anchor};
use bevy_torchpass::prelude::*;
use embers::{Ember, FIELD, Pawn, Round, Screen, Spark};

use crate::controls::Switches;

pub const SIZE: UVec2 = UVec2::new(800, 400);

pub const MIDDLE: Vec2 = Vec2::new(102.0, 0.0);

const NIGHT: Color = Color::srgb_u8(14, 16, 26);
const GROUND: Color = Color::srgb_u8(24, 28, 44);
pub const FLAME: Color = Color::srgb_u8(255, 166, 61);
pub const INK: Color = Color::srgb_u8(226, 230, 242);
pub const FAINT: Color = Color::srgb_u8(132, 141, 170);
const SEATS: [(&str, Color); 6] = [
    ("Coral", Color::srgb_u8(255, 112, 122)),
    ("Teal", Color::srgb_u8(64, 214, 190)),
    ("Violet", Color::srgb_u8(176, 142, 255)),
    ("Sky", Color::srgb_u8(102, 178, 255)),
    ("Lime", Color::srgb_u8(176, 226, 92)),
    ("Pink", Color::srgb_u8(255, 150, 216)),
];

/// The glow around the host's pawn.
#[derive(Component)]
struct Torch;

#[derive(Component, Clone, Copy)]
enum Line {
    Round,
    Rank(usize),
    Status,
    Keys,
}

#[derive(Resource)]
struct Disc(Handle<Mesh>);

#[derive(Resource, Default)]
struct LastMigration(String);

pub fn plugin(app: &mut App) {
    let disc = app
        .world_mut()
        .add_asset(Circle::new(1.0).mesh().resolution(64));
    app.insert_resource(ClearColor(NIGHT))
        .insert_resource(Disc(disc))
        .init_resource::<LastMigration>()
        .add_systems(Startup, |mut commands: Commands| {
            commands.spawn((Camera2d, Transform::from_translation(MIDDLE.extend(0.0))));
        })
        .add_systems(OnEnter(Screen::Field), set_stage)
        .add_systems(Update, (pass_torch, write_panel).run_if(in_state(InGame)))
        .add_observer(dress_pawn)
        .add_observer(dress_ember)
        .add_observer(dress_spark)
        .add_observer(note_migration);
}

fn seat(pawn: &Pawn) -> (&'static str, Color) {
    SEATS[pawn.seat % SEATS.len()]
}

pub fn text(words: &str, size: f32, color: Color, at: Vec2) -> impl Bundle + use<> {
    let at = Transform::from_translation(at.extend(9.0));
    (
        Text2d::new(words),
        TextFont::from_font_size(size),
        TextColor(color),
        at,
    )
}

#[derive(SystemParam)]
struct Brush<'w> {
    disc: Res<'w, Disc>,
    materials: ResMut<'w, Assets<ColorMaterial>>,
}

impl Brush<'_> {
    fn disc(&mut self, radius: f32, color: Color, z: f32) -> impl Bundle + use<> {
        let at = Transform::from_xyz(0.0, 0.0, z).with_scale(Vec3::splat(radius));
        (
            Mesh2d(self.disc.0.clone()),
            MeshMaterial2d(self.materials.add(color)),
            at,
        )
    }
}

fn set_stage(mut commands: Commands) {
    commands.insert_resource(LastMigration::default());
    commands.spawn((
        DespawnOnExit(Screen::Field),
        Sprite::from_color(GROUND, FIELD * 2.0 + 24.0),
        Transform::from_xyz(0.0, 0.0, -1.0),
    ));

    let row = |y, words, size, color| {
        (
            text(words, size, color, Vec2::new(304.0, y)),
            Anchor::TOP_LEFT,
            DespawnOnExit(Screen::Field),
        )
    };
    commands.spawn(row(184.0, "EMBERS", 28.0, FLAME));
    commands.spawn((row(146.0, "", 15.0, INK), Line::Round));
    for rank in 0..SEATS.len() {
        commands.spawn((
            row(104.0 - 24.0 * rank as f32, "", 15.0, INK),
            Line::Rank(rank),
        ));
    }
    commands.spawn((row(-46.0, "", 13.0, INK), Line::Status));
    commands.spawn((row(-88.0, "", 13.0, FAINT), Line::Keys));
}

fn dress_pawn(
    add: On<Add, Pawn>,
    pawns: Query<&Pawn>,
    mut brush: Brush,
    mut commands: Commands,
) -> Result {
    let (name, color) = seat(pawns.get(add.entity)?);
    let glow =
        [70.0, 54.0, 40.0, 28.0].map(|radius| brush.disc(radius, FLAME.with_alpha(0.035), 0.0));
    commands.entity(add.entity).insert((
        Visibility::default(),
        children![
            (
                Torch,
                Transform::default(),
                Visibility::Hidden,
                Children::spawn(SpawnIter(glow.into_iter()))
            ),
            brush.disc(15.0, NIGHT, 3.0),
            brush.disc(12.0, color, 4.0),
            text(name, 13.0, color, Vec2::new(0.0, -27.0)),
        ],
    ));
    Ok(())
}

fn dress_ember(add: On<Add, Ember>, mut brush: Brush, mut commands: Commands) {
    let layers = children![
        brush.disc(9.0, FLAME.with_alpha(0.06), 1.0),
        brush.disc(3.5, FLAME, 2.0)
    ];
    commands
        .entity(add.entity)
        .insert((Visibility::default(), layers));
}

fn dress_spark(add: On<Add, Spark>, mut brush: Brush, mut commands: Commands) {
    let layers = children![
        brush.disc(8.0, INK.with_alpha(0.08), 1.0),
        brush.disc(3.0, INK, 2.0)
    ];
    commands
        .entity(add.entity)
        .insert((Visibility::default(), layers));
}

fn keys(switches: &Switches) -> String {
    let word = |is_on| if is_on { "on" } else { "off" };
    format!(
        "arrows  walk\nspace   throw\nB       bad link {}\nS       smoothing {}\nH       pass the torch\nEsc     quit to the menu",
        word(switches.link.get().is_some()),
        word(!switches.is_raw),
    )
}

fn pass_torch(
    session: Res<Session>,
    torches: Query<(&ChildOf, &mut Visibility), With<Torch>>,
    owners: Query<&Owner>,
) {
    for (pawn, mut visibility) in torches {
        let is_lit = owners
            .get(pawn.parent())
            .is_ok_and(|owner| session.host() == Some(**owner));
        visibility.set_if_neq(if is_lit {
            Visibility::Inherited
        } else {
            Visibility::Hidden
        });
    }
}

fn note_migration(event: On<SessionEvent>, session: Res<Session>, mut last: ResMut<LastMigration>) {
    if let SessionEvent::BecameHost { .. } | SessionEvent::HostChanged { .. } = *event {
        let seconds = session.now().as_duration().as_secs();
        last.0 = format!("The torch passed\n{seconds} s into the game.");
    }
}

fn write_panel(
    lines: Query<(&Line, &mut Text2d, &mut TextColor)>,
    pawns: Query<(&Pawn, &Owner)>,
    session: Res<Session>,
    phase: Res<State<SessionPhase>>,
    round: Res<Round>,
    last_migration: Res<LastMigration>,
    switches: Res<Switches>,
) {
    let mut ranking = Vec::from_iter(pawns);
    ranking.sort_by_key(|(pawn, _)| (Reverse(pawn.score), pawn.seat));
    for (&line, mut text, mut color) in lines {
        let words = match line {
            Line::Round => {
                let left = round.ends.remaining(session.now()).as_secs();
                format!("round {}   {}:{:02}", round.number, left / 60, left % 60)
            }
            Line::Rank(rank) => ranking.get(rank).map_or_else(String::new, |(pawn, owner)| {
                let (name, tint) = seat(pawn);
                color.set_if_neq(TextColor(tint));
                let you = if ***owner == session.me() { " you" } else { "" };
                let host = if Some(***owner) == session.host() {
                    " host"
                } else {
                    ""
                };
                format!("{name:<7}{:>3} {you}{host}", pawn.score)
            }),
            Line::Status if *phase == SessionPhase::Migrating => "The host has gone...".into(),
            Line::Status => last_migration.0.clone(),
            Line::Keys => keys(&switches),
        };
        if text.0 != words {
            text.0 = words;
        }
    }
}
