use super::*;

pub fn walk(
    mut boss: Single<&mut Boss, With<Stepping>>,
    time: Res<Time<Shared>>,
    session: Res<Session>,
    mut steps: Local<u32>, //~ TP014
) {
    *steps += 1;
    boss.stride += time.delta_secs();
    boss.stride += time.elapsed_secs(); //~ TP013
    let _now = session.now(); //~ TP013
    boss.health -= 1.0; //~ TP014
}

pub fn hurt(mut boss: Single<&mut Boss>, session: Res<Session>) {
    let _now = session.now();
    boss.health -= 1.0;
}

pub fn heal(mut boss: Single<&mut Boss>) {
    boss.health += 1.0;
}

pub fn bleed(mut boss: Single<&mut Boss>) {
    boss.health -= 1.0;
}

#[derive(Component)]
pub struct Velocity {
    down: f32,
    coyote: Timer,
}

pub fn fall(bodies: Query<(&mut Velocity, &mut Transform)>, time: Res<Time>, session: Option<Res<Session>>) {
    let is_replay = session.is_some_and(|it| it.is_replay());
    for (mut velocity, mut at) in bodies {
        velocity.down += 0.1; //~ TP014
        velocity.coyote.tick(time.delta()); //~ TP014
        at.translation.y -= velocity.down;
        if !is_replay {
            velocity.down += 0.1;
        }
    }
}
