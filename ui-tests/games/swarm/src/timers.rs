use bevy::ecs::system::SystemParam;

use super::*;

#[derive(Resource)]
pub struct Clocks {
    all: Vec<Timer>,
    next: Option<Timer>,
}

#[expect(dead_code)]
#[derive(Component)]
pub enum Mood {
    Idle(Timer),
}

#[derive(SystemParam)]
pub struct Timing<'w> {
    clocks: ResMut<'w, Clocks>,
}

#[derive(Component, Default)]
pub struct Converted(Timer);

pub fn ticks_every_way(mut timing: Timing, moods: Query<(&mut Mood, &Transform)>, time: Res<Time>) {
    for timer in &mut timing.clocks.all {
        timer.tick(time.delta()); //~ TP011
    }
    if let Some(next) = &mut timing.clocks.next {
        next.tick(time.delta()); //~ TP011
    }
    for (mut mood, _) in moods {
        let Mood::Idle(left) = &mut *mood;
        left.tick(time.delta()); //~ TP011
    }
}

pub fn ticks_what_is_synced(mut converted: Single<&mut Converted>, time: Res<Time>) {
    converted.0.tick(time.delta());
}

pub fn delays(mut commands: Commands) {
    commands.delayed().secs(3.0).spawn(Synced); //~ TP004
}
