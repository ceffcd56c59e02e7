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
